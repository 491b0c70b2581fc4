"""What a digest says about a stretch of commits: which matter, in what groups, and which are routine."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import review_of, title_tags
from bot.core.commits.files import is_test, short_folder, source_files
from bot.core.query.schedule import Cadence
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Entry
from bot.core.reports.relevance import Relevance, Routine
from bot.core.reports.results import Restatement

_LINES = 14
_GROUPS = 5
_SERIES = 3
_UNGROUPED_UP_TO = 7
_COMMIT_TYPES = {"feat", "fix", "chore", "refactor", "perf", "nfc", "wip"}


class Change(NamedTuple):
    """A commit with what it is to the reader of a digest or of release notes."""

    entry: Entry
    relevance: Relevance
    is_muted: bool = False
    # The other commits of that merge that share its line.
    companions: tuple[Entry, ...] = ()

    @property
    def is_breaking(self) -> bool:
        return "breaking" in self.relevance.kinds and not self.is_muted

    @property
    def routine(self) -> Routine | None:
        if self.is_muted:
            return "muted"
        return self.relevance.routine or ("nfc" if "nfc" in self.relevance.kinds else None)


class Reversal(NamedTuple):
    """A revert, and what it took out."""

    revert: Entry
    originals: list[Entry]


class Group(NamedTuple):
    """Changes under one heading, of which the best are shown."""

    title: str | None  # None for what has no group of its own
    size: int
    shown: list[Change]


class Release(NamedTuple):
    repo: str
    name: str
    time: int


@dataclass
class Digest:
    """What a period brought to those who follow some filters."""

    typed: TypedQuestion  # lists all its commits
    restated: Restatement
    cadence: Cadence | None
    total: int
    total_anywhere: int
    unread: int  # of a flood, so many older ones are only counted
    reversals: list[Reversal]
    breaking: Group
    releases: list[Release]
    groups: list[Group]
    tests_only: Group
    routine: dict[Routine, list[Commit]]
    contributors: list[tuple[str, int]]
    first_timers: list[str]
    folders: list[tuple[str, int]]
    # Counts by the start of each week or day, ending with this one.
    trend: list[tuple[int, int]]
    trend_unit: str


def breaking_group(changes: Iterable[Change]) -> Group:
    ranked = sorted(changes, key=_weight, reverse=True)
    return Group(None, len(ranked), ranked[:_LINES])


def sort_out(changes: Iterable[Change]) -> tuple[list[Group], Group, dict[Routine, list[Commit]]]:
    """The changes that matter in groups, the best first; those that only touched tests here; the routine ones."""
    main: list[Change] = []
    side: list[Change] = []
    routine: dict[Routine, list[Commit]] = defaultdict(list)
    for change in sorted(changes, key=_weight, reverse=True):
        commit, relevance = change.entry.commit, change.relevance
        if kind := change.routine:
            routine[kind].append(commit)
        elif not relevance.is_named and len(relevance.files) < len(commit.paths) and _are_tests(relevance.files):
            side.append(change)
        else:
            main.append(change)
    main = _by_merge(main)
    shown = side[: min(5, max(3, _LINES - len(main)))]
    return _grouped(main), Group(None, len(side), shown), dict(routine)


def _are_tests(files: Sequence[str]) -> bool:
    return bool(files) and all(map(is_test, files))


def _by_merge(ranked: list[Change]) -> list[Change]:
    """A series that came in under a title or a review of its own takes one line, at the top."""
    series: dict[int, list[Change]] = defaultdict(list)
    for change in ranked:
        if (merge := change.entry.merge) and (review_of(merge) or not merge.title.lower().startswith("merge")):
            series[merge.id].append(change)
    long = [changes for changes in series.values() if len(changes) >= _SERIES]
    merged = {change.entry.commit.id for changes in long for change in changes}
    lines = [best._replace(companions=tuple(change.entry for change in rest)) for best, *rest in long]
    return lines + [change for change in ranked if change.entry.commit.id not in merged]


def _weight(change: Change) -> float:
    """Work that is about this area outranks work that passes through it; then the larger and better explained."""
    commit, relevance = change.entry.commit, change.relevance
    share = len(relevance.files) / max(1, len(commit.paths))
    size = min(4.0, math.log2(1 + len(source_files(relevance.files))))
    return (
        2 * relevance.is_named
        + 2 * share
        + 0.6 * size
        + min(1.0, len(commit.body) / 1000)
        + bool(change.entry.outgoing("relands"))
    )


def _grouped(ranked: list[Change]) -> list[Group]:
    if len(ranked) <= _UNGROUPED_UP_TO:
        return [Group(None, len(ranked), ranked)] if ranked else []
    by_area = len({name for change in ranked for name in change.relevance.here}) > 1
    topics = [_topics(change, by_area) for change in ranked]
    popularity = Counter(topic.casefold() for own in topics for topic in own)
    members: dict[str, list[Change]] = defaultdict(list)
    spelling: dict[str, str] = {}
    for change, own in zip(ranked, topics, strict=True):
        # What nearly all of them share sets none apart.
        telling = (topic for topic in own if by_area or 1 < popularity[topic.casefold()] <= 0.6 * len(ranked))
        topic = next(telling, "")
        members[spelling.setdefault(topic.casefold(), topic)].append(change)
    eligible = [topic for topic, group in members.items() if topic and (by_area or len(group) > 1)]
    titles = sorted(eligible, key=lambda topic: -len(members[topic]))[:_GROUPS]
    grouped = {change.entry.commit.id for title in titles for change in members[title]}
    rest = [change for change in ranked if change.entry.commit.id not in grouped]
    groups: list[tuple[str | None, list[Change]]] = [(title, members[title]) for title in titles]
    if rest:
        groups.append((None, rest))
    # Each group's best line first, then each one's second, until the room is used.
    turns = sorted((rank, place) for place, (_, group) in enumerate(groups) for rank in range(min(_LINES, len(group))))
    room = Counter(place for _, place in turns[:_LINES])
    return [Group(title, len(group), group[: room[place]]) for place, (title, group) in enumerate(groups)]


def _topics(change: Change, by_area: bool) -> list[str]:
    """What it could be filed under, the most telling first."""
    relevance = change.relevance
    tags = [tag for tag in reversed(title_tags(change.entry.commit.title)) if tag.casefold() not in _COMMIT_TYPES]
    if by_area:
        tagged = {tag.casefold() for tag in tags}
        return sorted(relevance.here, key=lambda name: name.casefold() not in tagged)
    files = source_files(relevance.files) or relevance.files
    folders = [folder for folder, _ in Counter(map(short_folder, files)).most_common(1)]
    own_tags = [tag for tag in tags if "/" not in tag and tag != relevance.tag]
    return [*own_tags, *folders, *(path.rpartition("/")[2] for path in files[:3])]


def busiest_folders(changes: Iterable[Change]) -> list[tuple[str, int]]:
    counts = Counter(
        folder
        for change in changes
        if not change.relevance.routine
        for folder in sorted(set(map(short_folder, change.relevance.files)))
        if folder
    )
    return [(folder, count) for folder, count in counts.most_common(3) if count > 1]
