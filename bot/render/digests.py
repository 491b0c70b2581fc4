"""A week or a day, in a few grouped lines."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from bot.core.commits.commit import Commit
from bot.core.query.timespans import DAY, WEEK
from bot.core.reports.digest import Change, Digest, Group, Reversal
from bot.core.reports.entry import Entry
from bot.core.reports.relevance import Routine
from bot.render import blocks as b
from bot.render import code
from bot.render.blocks import Inline, Json
from bot.render.phrases import count, day, dotted, some
from bot.render.terms import period
from bot.render.wording import Wording, author, passive

_REVERSALS = 5
ROUTINE_NOUNS: dict[Routine, str] = {
    "bump": "bump", "bot": "bot commit", "sweep": "sweep", "nfc": "NFC change", "muted": "muted commit",
}  # fmt: skip


def digest(wording: Wording, found: Digest, buttons: Iterable[Json | None] = ()) -> Json:
    subject = b.clip(wording.subject(found.restated.filters), 120)
    title = f"{subject} · {found.cadence or 'digest'}"
    tally = count(found.total, "commit")
    if found.total_anywhere > found.total:
        tally += f", of {found.total_anywhere:,} in all"
    browse = b.button(f"Browse all {found.total:,}", "ask", replace(found.typed, as_list=True))
    drawn = f"drawn from {found.total - found.unread:,} of them, reverts and the newest first" if found.unread else ""
    top = b.header(title) + b.context(dotted(period(found.restated), tally, drawn))
    releases = _releases(wording, found)
    bottom = _people(found) + _chart(found) + b.actions(browse if found.total > 1 else None, *buttons)
    # Long titles and links can outgrow a message, and fewer lines are better than fewer links.
    for lines in (20, 5, 3, 2, 1):
        urgent = _reversals(wording, found, lines) + _group(wording, "Breaking changes", found.breaking, max(3, lines))
        blocks = top + urgent + releases + _changes(wording, found, lines) + bottom
        if b.size(blocks) <= b.MAX_MESSAGE_SIZE - 500:
            break
    reverts = f", {count(len(found.reversals), 'revert')}" if found.reversals else ""
    return b.message(f"{title}: {count(found.total, 'commit')}{reverts}", blocks)


def _section(heading: str, rows: list[Inline], total: int = 0) -> list[Json]:
    more = b.text(f" ({len(rows)} of {total:,})") if total > len(rows) else []
    return b.rich(b.line(b.text(b.clip(heading, 100), bold=True) + more), b.bullets(rows)) if rows else []


def _name(wording: Wording, entry: Entry) -> Inline:
    commit = entry.commit
    name = wording.title(commit)
    if not wording.review(commit):
        name += b.text(" ") + wording.reference(entry.reviewed_merge or commit)
    credit = dotted(author(entry), wording.place(commit))
    return name + b.text(" · " + credit)


def _row(wording: Wording, entry: Entry) -> Inline:
    return b.joined([_name(wording, entry), code.names(entry), wording.origin(entry), wording.fate(entry)])


def _change(wording: Wording, change: Change) -> Inline:
    entry = change.entry
    if not change.companions:
        return _row(wording, entry)
    return wording.series([entry, *change.companions], wording.place(entry.commit))


def _reversals(wording: Wording, found: Digest, lines: int) -> list[Json]:
    shown = found.reversals[-min(lines, _REVERSALS) :]
    return _section("Reverted", [_reversal(wording, found, each) for each in shown], len(found.reversals))


def _reversal(wording: Wording, found: Digest, reversal: Reversal) -> Inline:
    def when(commit: Commit) -> str:
        zone, start = found.restated.zone, found.restated.window.start or 0
        # A weekday names one day only in a digest of about a week.
        length = (found.restated.window.end or found.restated.now) - start
        is_that_week = start <= commit.landed < start + WEEK and 2 * DAY <= length < WEEK + DAY
        return f"{datetime.fromtimestamp(commit.landed, zone):%a}" if is_that_week else day(commit.landed, zone, start)

    revert, related = reversal.revert, reversal.revert.related
    reason = b.text("\n“") + summary + b.text("”") if (summary := wording.summary(revert.commit, 200)) else []
    why = [part | {"style": part.get("style", {}) | {"italic": True}} for part in reason]
    originals = [each for each in reversal.originals if not each.commit.is_merge] or reversal.originals
    if not originals:
        return _name(wording, revert) + why
    *others, original = originals
    link = next(link for link in revert.outgoing("reverts") if link.target == original.commit.id)
    line = _name(wording, original) + b.text(f" · with {count(len(others), 'other commit')}" if others else "")
    line += b.text(f"\nLanded {when(original.commit)}, {passive(link).removesuffix(' by')} {when(revert.commit)} in ")
    line += wording.reference(revert.commit)
    for step in revert.sequel[-2:]:
        later = related[step.commit_id]
        event = "relanded" if step.puts_in else "reverted again"
        line += b.text(f"; {event} {when(later)} in ") + wording.reference(later)
    is_out = not revert.sequel and link.nuance != "partial" and not original.is_standing
    return line + b.text("; no reland found" if is_out else "") + why


def _releases(wording: Wording, found: Digest) -> list[Json]:
    rows = [
        b.text(f"{release.repo} " if wording.has_several_repos else "")
        + b.text(b.clip(release.name, 80), wording.hosts[release.repo].tag(release.name))
        + b.text(f" · {day(release.time, found.restated.zone, found.restated.now)}")
        for release in found.releases[-3:]
    ]
    return _section("Released", rows, len(found.releases))


def _group(wording: Wording, heading: str, group: Group, lines: int) -> list[Json]:
    return _section(heading, [_change(wording, change) for change in group.shown[:lines]], group.size)


def _changes(wording: Wording, found: Digest, lines: int) -> list[Json]:
    unnamed = "Other changes" if len(found.groups) > 1 or found.breaking.size else "Changes"
    blocks = [block for group in found.groups for block in _group(wording, group.title or unnamed, group, lines)]
    blocks += _group(wording, "Shared changes that touched only tests here", found.tests_only, lines)
    kinds = [_routine(wording, kind, commits) for kind, commits in found.routine.items()]
    return blocks + (b.rich(b.line(b.text("Routine: ", bold=True) + b.joined(kinds, ", "))) if kinds else [])


def _routine(wording: Wording, kind: Routine, commits: list[Commit]) -> Inline:
    tally = b.text(count(len(commits), ROUTINE_NOUNS[kind]))
    if len(commits) > 2 or kind == "muted":
        return tally
    return tally + b.text(" (") + b.joined(map(wording.reference, commits), ", ") + b.text(")")


def _people(found: Digest) -> list[Json]:
    names = [b.clip(name, 50) + (f" ({commits:,})" if commits > 1 else "") for name, commits in found.contributors]
    folders = [f"{b.clip(folder, 60)} ({commits:,})" for folder, commits in found.folders]
    lines = [
        names and f"{count(len(names), 'contributor')}: {some(names, 5)}",
        found.first_timers and f"First commit here from {some(found.first_timers, 5)}. Welcome!",
        folders and f"Busiest: {', '.join(folders)}",
    ]
    return [block for line in lines if line for block in b.context(line)]


def _chart(found: Digest) -> list[Json]:
    zone = found.restated.zone
    points = [(day(start, zone, start), commits) for start, commits in found.trend]
    return b.chart(f"Commits per {found.trend_unit}", points) if any(commits for _, commits in points) else []
