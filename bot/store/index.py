"""The history as sets of ids: sealed segments from the database, and the latest commits from memory."""

import math
import threading
import time
from array import array
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, TypeVar, cast

from pyroaring import BitMap
from sqlalchemy import Connection, select

from bot.core.areas.rules import AreaRule, Areas
from bot.core.commits.commit import Identity
from bot.core.commits.paths import PathPattern, has_wildcard, longest_literal
from bot.core.commits.people import People
from bot.core.commits.words import Phrase, has_word
from bot.core.errors import QuestionError
from bot.core.index.postings import IN_A_PATH, NOTHING, Postings, area_members, extension_label, merged, union
from bot.core.index.timeline import Timeline
from bot.store import commits, segments
from bot.store.database import Database
from bot.store.schema.facts import state

_Result = TypeVar("_Result")
_CACHE_SIZE = 2048
_STATE = select(state)


def versions(connection: Connection) -> Any:
    return connection.execute(_STATE).one()


@dataclass(frozen=True)
class Snapshot:
    last_commit: int = 0
    refs_version: int = -1
    # The id of each segment, which is that of its last commit.
    segments: tuple[int, ...] = ()
    tail: Postings = field(default_factory=lambda: Postings({}, {}))
    tail_areas: dict[str, list[int]] = field(default_factory=dict)
    # Whatever holds until a commit lands or a ref moves.
    memo: dict[Hashable, Any] = field(default_factory=dict)


class IndexCache:
    """What a process remembers between questions. Nothing stored changes, so catching up is only ever adding."""

    def __init__(self, database: Database, areas: Mapping[str, Areas]) -> None:
        self.database, self.areas = database, areas
        self.timeline = Timeline()
        self._authors: dict[Identity, int] = {}
        self._people: tuple[Mapping[Identity, int], People] = {}, People()
        self._joining = threading.Lock()
        self._snapshot = Snapshot()
        self._found: OrderedDict[Hashable, Any] = OrderedDict()
        self.applying_rules = threading.Lock()
        self._catching_up, self._finding = threading.Lock(), threading.Lock()

    def authors(self, connection: Connection) -> dict[Identity, int]:
        """The id of each. In a transaction, call this before adding any: what is remembered must be committed."""
        known = self._authors
        if new := commits.authors_after(connection, len(known)):
            known = self._authors = known | {who: number for number, who in enumerate(new, len(known) + 1)}
        return known

    def people(self, authors: Mapping[Identity, int]) -> People:
        with self._joining:
            if self._people[0] is not authors:
                self._people = authors, People(list(authors))
            return self._people[1]

    def snapshot(self, connection: Connection, now: Any) -> Snapshot:
        with self._catching_up:
            old = self._snapshot
            if now.last_commit > old.last_commit:
                self._snapshot = self._caught_up(connection, old, now)
            if now.refs_version > old.refs_version:
                self._snapshot = replace(self._snapshot, refs_version=now.refs_version, memo={})
            return self._snapshot

    def _caught_up(self, connection: Connection, old: Snapshot, now: Any) -> Snapshot:
        sealed = segments.after(connection, max(old.segments[-1:], default=0), now.last_sealed)
        if sealed:
            old = Snapshot(now.last_sealed, old.refs_version, (*old.segments, *(row.id for row in sealed)))
        latest = commits.between(connection, old.last_commit + 1, now.last_commit)
        landed, authors = array("I"), array("I")
        for row in sealed:
            landed.frombytes(row.landed)
            authors.frombytes(row.authors)
        landed.extend(commit.landed for commit in latest)
        authors.extend(commit.author_id for commit in latest)
        known = len(landed) - (now.last_commit - self.timeline.last_id)
        self.timeline.extend(landed[known:], authors[known:])
        members = {key: ids for areas in self.areas.values() for key, ids in area_members(areas, latest).items()}
        tail, tail_areas = old.tail.plus(Postings.of(latest)), merged(old.tail_areas, members)
        return Snapshot(now.last_commit, old.refs_version, old.segments, tail, tail_areas)

    def recall(self, key: Hashable, default: _Result) -> _Result:
        with self._finding:
            if key in self._found:
                self._found.move_to_end(key)
            return cast("_Result", self._found.get(key, default))

    def keep(self, key: Hashable, value: Any) -> None:
        with self._finding:
            self._found[key] = value
            if len(self._found) > _CACHE_SIZE:
                self._found.popitem(last=False)


class History:
    """The history at one moment, for one thread and one job."""

    def __init__(self, cache: IndexCache, connection: Connection, seconds: float = math.inf) -> None:
        self.connection, self.timeline, self._cache = connection, cache.timeline, cache
        self._deadline = time.monotonic() + seconds
        self.versions = versions(connection)
        self._snapshot = cache.snapshot(connection, self.versions)
        self.last_id = self._snapshot.last_commit

    def check_time(
        self, doing: str = "That search was taking too long, so I stopped it. Add a time or an area."
    ) -> None:
        if time.monotonic() > self._deadline:
            raise QuestionError(doing)

    def memo(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Remembers a result until a commit lands or a ref moves."""
        memo = self._snapshot.memo
        with suppress(KeyError):
            return cast("_Result", memo[key])
        if len(memo) > _CACHE_SIZE:
            memo.clear()
        found = memo[key] = compute()
        return found

    @property
    def people(self) -> People:
        return self.memo("people", lambda: self._cache.people(self._cache.authors(self.connection)))

    def term(self, term: str) -> BitMap:
        sealed = self._sealed(term, lambda new: segments.with_label(self.connection, new, term))
        return sealed | self._snapshot.tail.term(term)

    def path(self, pattern: PathPattern, among: BitMap) -> BitMap:
        # `*.cpp` and `*target*` can match much of a tree, but the names' extensions and words have terms of their own.
        if extension := pattern.shortcut("*.{}"):
            return self.term(extension_label(extension))
        word = pattern.shortcut("*{}*")

        def find(new: Sequence[int]) -> BitMap:
            return segments.touching(self.connection, new, pattern, self._named(pattern, word), self.check_time)

        found = self._sealed(pattern, find, among) | self._snapshot.tail.path(pattern)
        return found | self.term(IN_A_PATH + word) if word else found

    def area(self, rule: AreaRule, among: BitMap) -> BitMap:
        sealed = self._sealed(rule.key, lambda new: self._area_in(rule, new), among)
        return sealed | BitMap(self._snapshot.tail_areas.get(rule.key))

    def having(self, phrase: Phrase, candidates: BitMap) -> BitMap:
        checked, found = self._cache.recall(phrase, (NOTHING, NOTHING))
        unread = (candidates - checked).to_array()
        for start in range(0, len(unread), 1000):
            self.check_time()
            some = unread[start : start + 1000]
            found = found | BitMap(commits.having(self.connection, phrase, some))
            checked = checked | BitMap(some)
            self._cache.keep(phrase, (checked, found))
        return found

    def _named(self, pattern: PathPattern, without_word: str | None) -> list[str]:
        """The names that the pattern's last segment matches, but for those that the word's own term covers."""
        if not has_wildcard(pattern.name):
            return [pattern.name]
        clue = longest_literal(pattern.name)
        found = {
            name
            for name, written in zip(*self._names(), strict=True)
            if clue in name and pattern.matches_name(name) and not (without_word and has_word(written, without_word))
        }
        return list(found)

    def _names(self) -> tuple[list[str], list[str]]:
        covered, names = self._cache.recall(("names",), (0, (list[str](), list[str]())))
        if covered < len(self._snapshot.segments):
            names = segments.all_names(self.connection)
            self._cache.keep(("names",), (len(self._snapshot.segments), names))
        return names

    def _sealed(self, key: Hashable, find: Callable[[Sequence[int]], BitMap], among: BitMap | None = None) -> BitMap:
        """Looks only in segments where it has not looked before, and that have some of `among`."""
        covered, ids = self._cache.recall(key, (NOTHING, NOTHING))
        ends = self._snapshot.segments
        if not ends or covered.rank(ends[-1]) == len(ends):
            return ids
        new = [
            end
            for start, end in pairwise((0, *ends))
            if end not in covered and (among is None or among.range_cardinality(start + 1, end + 1))
        ]
        if new:
            self.check_time()
            ids = ids | find(new)
            ids.run_optimize()
            self._cache.keep(key, (covered | BitMap(new), ids))
        return ids

    def _area_in(self, rule: AreaRule, wanted: Sequence[int]) -> BitMap:
        stored = segments.in_area(self.connection, rule.key)
        if missing := [segment for segment in wanted if segment not in stored]:
            # The newest first, since most questions are about those.
            for segment in reversed(missing):
                self._apply_rules(self._cache.areas[rule.repo], segment)
            stored = segments.in_area(self.connection, rule.key)
        return union(BitMap.deserialize(stored[segment]) for segment in wanted)

    def _apply_rules(self, areas: Areas, segment: int) -> None:
        """Matches a repository's new and changed rules against a segment, or waits while another thread does."""
        while changed := segments.rules_missing(self.connection, segment, areas.rules):
            self.check_time("Changed area rules are still being applied to the history. Try again in a moment.")
            if self._cache.applying_rules.acquire(timeout=0.02):
                try:
                    if changed == segments.rules_missing(self.connection, segment, areas.rules):
                        self._store_areas(Areas(changed), segment)
                finally:
                    self._cache.applying_rules.release()

    def _store_areas(self, areas: Areas, segment: int) -> None:
        before = max((end for end in self._snapshot.segments if end < segment), default=0)
        members = area_members(areas, commits.between(self.connection, before + 1, segment))
        with self._cache.database.write() as connection:
            segments.store_areas(connection, segment, areas, members)
