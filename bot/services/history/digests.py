"""Gathers what a digest says."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from pyroaring import BitMap

from bot.core.commits.people import Person
from bot.core.commits.size import weight_of
from bot.core.index.postings import NOTHING, repo_label
from bot.core.query.query import Filter, only, terms_of
from bot.core.query.schedule import Cadence
from bot.core.query.timespans import DAY, Window
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.digest import Change, Digest, Release, Reversal, breaking_group, busiest_folders, sort_out
from bot.core.reports.results import Restatement
from bot.services.history.entries import keep_felt_breaks, load_entries, relevances
from bot.services.history.scope import Scope
from bot.services.history.spelling import written_by
from bot.store.facts import commits

_TREND_PERIODS = 8
_READ_AT_ONCE = 500
# In characters: about 10,000 ordinary commits.
_MOST_HELD, _EACH_CHANGE = 25 << 20, 1500


def digest(
    scope: Scope,
    typed: TypedQuestion,
    restated: Restatement,
    filters: Sequence[Filter],
    found: BitMap,
    cadence: Cadence | None = None,
) -> Digest:
    """`found` are the commits of the window that match the filters."""
    window = restated.window
    in_window, ever = scope.within(window), scope.find(filters, scope.commits)
    # A revert's title has lost the tag that routed its original, so it may not match by itself.
    removals = scope.removals
    unmatched = load_entries(scope, (removals & in_window) - found if window.start else NOTHING)
    strays = [entry for entry in unmatched if any(target.id in ever for target in entry.targets("reverts"))]
    ordered = scope.timeline.newest(found, len(found))[::-1]
    changes = _as_many_as_fit(scope, filters, ordered, urgent=removals | scope.of_kind("breaking"))
    entries = [change.entry for change in changes]
    reversals = [
        Reversal(entry, load_entries(scope, (original.id for original in entry.targets("reverts"))))
        for entry in entries + strays
        if entry.commit.id in removals and not entry.is_calm
    ]
    told = {reversal.revert.commit.id for reversal in reversals}
    originals = [original for reversal in reversals for original in reversal.originals]
    told |= {original.commit.id for original in originals if not original.is_standing or original.sources("relands")}
    told |= {step.commit_id for reversal in reversals for step in reversal.revert.sequel[:1]}
    untold = [change for change in changes if change.entry.commit.id not in told]
    groups, tests_only, routine = sort_out(change for change in untold if not change.is_breaking)

    contributors, first_timers = people_behind(scope, ordered, scope.within(Window(end=window.start or 0)))
    repos = [name for name in scope.repos if found.intersect(scope.with_label(repo_label(name)))]
    days = ((window.end or restated.now) - (window.start or 0)) / DAY
    step = 1 if days < 2 else 7
    return Digest(
        typed=replace(typed, window=window),
        restated=restated,
        cadence=cadence,
        total=len(found),
        total_anywhere=len(scope.select(_same_repos(filters), in_window)) if window.start else 0,
        unread=len(found) - len(changes),
        reversals=reversals,
        breaking=breaking_group(change for change in untold if change.is_breaking),
        releases=[
            Release(repo, name, ref.time)
            for repo in sorted(repos)
            for name, ref in scope.repos[repo].releases.all.items()
            if window.start and window.start <= ref.time < (window.end or restated.now + 1)
        ],
        groups=groups,
        tests_only=tests_only,
        routine=routine,
        contributors=contributors,
        first_timers=first_timers,
        folders=busiest_folders(changes),
        trend=_trend(scope, ever, restated, step) if days <= 7 * _TREND_PERIODS else [],
        trend_unit="day" if step == 1 else "week",
    )


def _as_many_as_fit(scope: Scope, filters: Sequence[Filter], ordered: list[int], urgent: BitMap) -> list[Change]:
    """In the order given. A week can have a million commits, so the urgent and the latest are read first."""
    wanted, size = sorted(ordered, key=urgent.__contains__)[::-1], 0
    read: dict[int, Change] = {}
    while len(read) < len(wanted) and size < _MOST_HELD:
        for change in _changes(scope, filters, wanted[len(read) : len(read) + _READ_AT_ONCE]):
            read[change.entry.commit.id] = change
            size += _EACH_CHANGE + min(weight_of(change.entry.commit), commits.LONGEST_HELD)
    return [read[number] for number in ordered if number in read]


def load_changes(scope: Scope, filters: Sequence[Filter], found: BitMap) -> list[Change]:
    """Oldest first."""
    ordered = scope.timeline.newest(found, len(found))[::-1]
    pages = (ordered[start : start + _READ_AT_ONCE] for start in range(0, len(ordered), _READ_AT_ONCE))
    return [change for page in pages for change in _changes(scope, filters, page)]


def _changes(scope: Scope, filters: Sequence[Filter], ids: list[int]) -> list[Change]:
    scope.check_time()
    entries = load_entries(scope, ids)
    keep_felt_breaks(scope, entries, filters)
    found_relevant = relevances(scope, [entry.commit for entry in entries], filters)
    return [
        Change(entry, relevance, scope.context.muting[entry.commit.repo].mutes(entry.commit))
        for entry, relevance in zip(entries, found_relevant, strict=True)
    ]


def people_behind(scope: Scope, ids: Iterable[int], earlier: BitMap) -> tuple[list[tuple[str, int]], list[str]]:
    """The authors with their counts, the busiest first; and those who wrote none of the earlier commits."""
    person_of = scope.people.by_author_id
    people: Counter[Person] = Counter(person_of[scope.timeline.authors[number]] for number in ids)
    humans = [(person, count) for person, count in people.most_common() if not person.is_bot]
    # With no history to go by, nobody can be called new.
    new = [person.name for person, _ in humans if earlier and not written_by(scope, person).intersect(earlier)]
    return [(person.name, count) for person, count in humans], new


def _same_repos(filters: Sequence[Filter]) -> Filter:
    named = [terms_of(clauses, "repo") for clauses in filters]
    return (only("repo", *{name for names in named for name in names}),) if all(named) else ()


def _trend(scope: Scope, ever: BitMap, restated: Restatement, days: int) -> list[tuple[int, int]]:
    end = datetime.fromtimestamp(min(restated.window.end or 1 << 32, restated.now + 1), restated.zone)
    # A bar that is labelled with one day holds that day, so the last has only the part before the end.
    midnight = (end - timedelta(seconds=1)).replace(hour=0, minute=0, second=0, fold=0)
    last = midnight if days == 1 else end - timedelta(days)
    starts = [last - timedelta(days * back) for back in reversed(range(_TREND_PERIODS))]
    edges = [int(edge.timestamp()) for edge in (*starts, end)]
    return [(start, len(scope.timeline.within(ever, Window(start, stop)))) for start, stop in pairwise(edges)]
