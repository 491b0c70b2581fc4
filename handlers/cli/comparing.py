"""`diff`."""

from collections.abc import Iterator
from pathlib import Path

from bot.config import load_config
from bot.render.phrases import count, day
from bot.render.wording import Wording, title_of
from bot.services.admin.diff import DAYS, ChannelChange, Difference, compare


def diff(config_file: Path | None, new_file: Path, limit: int) -> None:
    old, new = load_config(config_file), load_config(new_file)
    wording = Wording(old if len(old.repos) > len(new.repos) else new)
    for line in _lines(wording, compare(old, new, limit)):
        print("".join(character if character.isprintable() else " " for character in line))


def _lines(wording: Wording, found: Difference) -> Iterator[str]:
    channels = len({change.channel for change in found.channels})
    outcome = f"{count(channels, 'channel')} would have heard otherwise" if channels else "no channel would differ"
    yield f"Over the last {DAYS} days ({count(found.commits, 'commit')}), {outcome}."
    for change in found.channels:
        yield ""
        yield from _channel(wording, change)
    notes = [
        f"The subscription of {each.subscription.address} to “{wording.filter(each.subscription.filter)}” would "
        f"{'stop' if each.is_whole else 'match less'}: {each.reason}."
        for each in found.dead_ends
    ]
    notes += [f"In {rule.repo}, area {rule.area}: {rule}." for rule in found.stale]
    notes += [f"{old} becomes {new}, and keeps its history and subscriptions." for old, new in found.renamed.items()]
    notes += [f"No commit is stored under the name {repo}, so none is counted for it." for repo in found.unread]
    notes += [f"Branches of {repo} that are not followed yet are not counted." for repo in found.widened]
    yield ""
    yield from notes if found.dead_ends else ["No subscription would stop.", *notes]


def _channel(wording: Wording, change: ChannelChange) -> Iterator[str]:
    gained, lost = change.gained.total, change.lost.total
    totals = f"{change.before:,} → {count(change.before + gained - lost, 'commit')}"
    yield f"{change.channel} ({', '.join(change.cadences)}): {totals}, {gained:,} gained and {lost:,} lost"
    for sign, (total, latest) in (("+", change.gained), ("-", change.lost)):
        for commit in latest:
            repo = f"{commit.repo} " if wording.has_several_repos else ""
            when = day(commit.landed, wording.config.zone)
            yield f"  {sign} {repo}{commit.short_sha} {title_of(commit)[:120]} ({when})"
        if total > len(latest):
            yield f"  {sign} and {total - len(latest):,} more"
