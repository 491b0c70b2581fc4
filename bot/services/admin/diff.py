"""What another configuration would have told each channel, worked out without changing anything."""

import time
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from pyroaring import BitMap

from bot.config import Config, Repo
from bot.core.commits.commit import Commit
from bot.core.errors import InputError, RebuildingError
from bot.core.index.postings import NOTHING, repo_label, union
from bot.core.query.schedule import Cadence
from bot.core.query.timespans import DAY, Window
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.history.stale_rules import StaleRule, stale_rules
from bot.services.intake.renames import source_of
from bot.services.intake.sync import is_followed
from bot.services.subscriptions.dead_ends import DeadEnd, find_dead_ends
from bot.services.subscriptions.filters import filters_of
from bot.store.database.connections import Database
from bot.store.database.sqlite import file_of
from bot.store.database.upgrade import is_current
from bot.store.delivery.channels import Addresses
from bot.store.facts import batches, commits

DAYS = 90
_CADENCES: tuple[Cadence, ...] = ("live", "daily", "weekly")


class Commits(NamedTuple):
    total: int
    latest: list[Commit]


class ChannelChange(NamedTuple):
    channel: str
    cadences: list[Cadence]
    before: int
    gained: Commits
    lost: Commits


class Difference(NamedTuple):
    commits: int  # that landed in the time compared
    channels: list[ChannelChange]
    dead_ends: list[DeadEnd]
    stale: list[StaleRule]
    # What the stored history cannot speak for: repositories that have none, and those with other branches.
    unread: list[str]
    widened: list[str]
    renamed: dict[str, str]  # the new names, by the old


def compare(old: Config, new: Config, shown: int) -> Difference:
    """Against the database of `old`. `shown` is how many commits of each change to give."""
    if (file := file_of(old.database_url)) and not file.exists():
        raise InputError(f"{file} does not exist, so there is no history to compare on; run `commitcast sync` first")
    database = Database(old.database_url)
    new, renamed = _under_stored_names(old, new)
    with Context(old, database) as current, Context(new, database) as proposed:
        if not is_current(database):
            raise InputError("the database is empty, or another version's; run `commitcast sync` first")
        # Kinds of commit stay as they are stored, whatever the new `bots` and `bumps`: anything else is a rebuild.
        proposed.cache.recipe = current.cache.recipe.with_areas(proposed.cache.recipe)
        try:
            with current.reading() as before, proposed.reading() as after:
                return _compare(Scope(current, before), Scope(proposed, after), shown, renamed)
        except RebuildingError:
            raise InputError("the index is being made again; try later, or run `commitcast sync` first") from None


def _under_stored_names(old: Config, new: Config) -> tuple[Config, dict[str, str]]:
    """A repository that keeps its source keeps all that it has, whatever it is called. Gives the new names too."""

    def is_same(was: Repo, now: Repo) -> bool:
        # The new file may lie in another folder until it takes the old one's place.
        return source_of(old, was) in {source_of(old, now), source_of(new, now)} - {None}

    pairs = [(was.name, now.name) for was in old.repos for now in new.repos if is_same(was, now)]
    kept = {was for was, now in pairs if was == now}
    former = {now: was for was, now in pairs if kept.isdisjoint((was, now))}
    renamed = {was: now for now, was in former.items()}
    names = {was: f"{was} (new)" for was in renamed} | {now: was for was, now in renamed.items()}
    repos = [repo.model_copy(update={"name": names.get(repo.name, repo.name)}) for repo in new.repos]
    return new.model_copy(update={"repos": repos}), renamed


def _may_follow_more(was: Repo, now: Repo, default: str | None) -> bool:
    """Going by the patterns alone, since the source is not asked which branches it has."""
    if not now.branches:
        return not is_followed(default or "", was.branches, default or "")
    before, after = (_patterns(repo.branches or [default or ""]) for repo in (was, now))
    return any(each[0] != "!" for each in after - before) or any(each[0] == "!" for each in before - after)


def _patterns(branches: list[str]) -> set[str]:
    """A list that only leaves branches out takes all the rest."""
    return {*filter(None, branches), *(["*"] if all(each.startswith("!") for each in branches) else [])}


def _compare(old: Scope, new: Scope, shown: int, renamed: dict[str, str]) -> Difference:
    window = Window(int(time.time()) - DAYS * DAY)
    # A running bot may have stored more between the two looks.
    landed, recent = old.within(window), new.within(window) & BitMap(range(old.history.last_id + 1))
    names = Addresses(old.connection).known
    before, after = _heard(old, landed, names), _heard(new, recent - _no_longer_followed(new), names)

    def some(ids: BitMap) -> Commits:
        return Commits(len(ids), commits.by_id(new.connection, new.timeline.newest(ids, shown), with_paths=False))

    named = [address for scope in (old, new) for address in scope.context.config.channels]
    labels = {names.get(address, address): address for address in [*names, *named]}
    channels: list[ChannelChange] = []
    for channel in before.keys() | after.keys():
        alike: dict[tuple[bytes, bytes], ChannelChange] = {}
        for cadence in _CADENCES:
            was, now = (heard.get(channel, {}).get(cadence, NOTHING) for heard in (before, after))
            if was != now:
                change = ChannelChange(labels.get(channel, channel), [], len(was), some(now - was), some(was - now))
                alike.setdefault((was.to_array().tobytes(), now.to_array().tobytes()), change).cadences.append(cadence)
        channels += alike.values()

    ended_before = {dead_end.subscription.id: dead_end for dead_end in find_dead_ends(old)}
    stale = {(name, rule.as_written) for name in old.repos for rule in stale_rules(old, name)}
    return Difference(
        len(landed | recent),
        sorted(channels, key=lambda change: change.channel),
        [each for each in find_dead_ends(new) if each != ended_before.get(each.subscription.id)],
        [
            rule
            for name in new.repos
            for rule in stale_rules(new, name)
            if (name, rule.as_written) not in stale and not rule.serves_others
        ],
        [name for name in new.repos if not new.with_label(repo_label(name))],
        [
            name
            for name, repo in new.context.repos.items()
            if name in old.repos
            and _may_follow_more(old.context.repos[name], repo, old.repos[name].state.default_branch)
        ],
        renamed,
    )


def _heard(scope: Scope, among: BitMap, names: Mapping[str, str]) -> dict[str, dict[Cadence, BitMap]]:
    """By channel, under its id where that is known."""
    unmuted = among - _muted(scope, among)
    heard: dict[str, dict[Cadence, BitMap]] = defaultdict(lambda: defaultdict(BitMap))
    for subscription in scope.context.subscriptions(scope.history).all:
        if subscription.is_of_a_change:
            continue
        cadence, address = subscription.cadence, subscription.address
        is_muting = subscription.is_configured and cadence == "live"
        found = scope.find(filters_of(scope, [subscription], cadence), unmuted if is_muting else among)
        heard[names.get(address, address)][cadence] |= found
    return heard


def _muted(scope: Scope, among: BitMap) -> BitMap:
    muting = {name: each for name, each in scope.context.muting.items() if each.authors or each.titles}
    ids = among & union(scope.with_label(repo_label(name)) for name in muting)
    loaded = (commit for batch in batches.by_id(scope.connection, ids) for commit in batch)
    return BitMap([commit.id for commit in loaded if muting[commit.repo].mutes(commit)])


def _no_longer_followed(scope: Scope) -> BitMap:
    """The commits that only branches which its patterns leave out have."""
    dropped = []
    for name, revisions in scope.repos.items():
        patterns, branches = scope.context.repos[name].branches, revisions.on_branches("*")
        kept = [ids for b, ids in branches.items() if is_followed(b, patterns, revisions.state.default_branch)]
        dropped.append(union(branches.values()) - union(kept))
    return union(dropped)
