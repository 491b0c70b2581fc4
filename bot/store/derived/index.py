"""The history as sets of ids: sealed segments from the database, and the latest commits from memory."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Literal, TypeVar, cast

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.areas.atlas import Atlas
from bot.core.areas.codeowners import Codeowners
from bot.core.areas.lineage import Lineage
from bot.core.areas.moves import MoveFinder
from bot.core.areas.rules import AreaRule, Areas
from bot.core.areas.tree import Tree
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern, has_wildcard, longest_literal
from bot.core.commits.people import People
from bot.core.commits.words import Phrase, has_part
from bot.core.errors import QuestionError
from bot.core.index.file_names import Names
from bot.core.index.postings import (
    IN_A_PATH,
    NOTHING,
    extension_label,
    repo_label,
    union,
)
from bot.core.links.examine import examine
from bot.core.links.ledger import Found
from bot.store.derived import derivations, pairs, segments
from bot.store.derived.area_members import NewRules
from bot.store.derived.findings import Findings
from bot.store.derived.layouts import Layout, by_repo
from bot.store.derived.memory import CACHE_SIZE, IndexCache
from bot.store.derived.segments import Segment
from bot.store.facts import commits, repo_files

_Result = TypeVar("_Result")


class History:
    """The history at one moment, for one thread and one job. It never writes."""

    def __init__(self, cache: IndexCache, connection: Connection, seconds: float = math.inf) -> None:
        self.connection = connection
        self._deadline = time.monotonic() + seconds
        self._memory, self.versions, self._snapshot = cache.for_reading(connection)
        self.timeline, self.last_id = self._memory.timeline, self._snapshot.last_commit
        self._trees: dict[str, Tree] = {}
        self._memo = self._snapshot.memo
        self._moves, self._findings = self.versions.moves, self.versions.findings

    def make_do(self) -> None:
        """From now on, what is being rebuilt is read as it was before. Whoever calls this must show `outdated`."""
        moves, findings, last = self.versions.moves, self.versions.findings, self.last_id
        self._moves, self._findings = (derivations.readiest(self.connection, part, last) for part in (moves, findings))
        if not self._moves.is_near(last):  # with no moves known, an area is still what its rules say
            self._moves = moves._replace(id=0, done_to=last)
        if self.outdated():  # nothing that follows from them may reach a post
            self._memo = self._snapshot.memo.setdefault((self._moves, self._findings), {})

    def never_wait(self) -> None:
        """For posts. As `make_do`, and where there are no links to make do with, commits have none."""
        self.make_do()
        if not self._findings.is_near(self.last_id):
            self._findings = self.versions.findings._replace(id=0, done_to=self.last_id)
            self._memo = self._snapshot.memo.setdefault((self._moves, self._findings), {})

    def derivation_in_use(self, part: Literal["links", "moves"], repo: str) -> int | None:
        """Its id, which changes when the part has been worked out afresh. None while that part is unknown."""
        used = self._findings if part == "links" else self._moves
        return None if not used.is_near(self.last_id) or (used.done_to and not used.id) else used.id

    def outdated(self) -> list[str]:
        """How far the rebuild has got with each part that is being read as it was before."""
        parts = (self.versions.moves, self._moves), (self.versions.findings, self._findings)
        return [wanted.progress(self.last_id) for wanted, used in parts if used != wanted]

    def check_time(
        self, doing: str = "That search was taking too long, so I stopped it. Add a time or an area."
    ) -> None:
        if time.monotonic() > self._deadline:
            raise QuestionError(doing)

    def memo(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Remembers a result until the database changes."""
        memo = self._memo
        with suppress(KeyError):
            return cast("_Result", memo[key])
        if len(memo) > CACHE_SIZE:
            memo.clear()
        found = memo[key] = compute()
        return found

    def lasting(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Remembers a result that no later commit can change."""
        return self._memory.lasting(key, compute)

    def findings(self) -> Findings:
        """Raises `RebuildingError` while most of them are missing."""
        stored, last = self._findings, self.last_id
        if stored.done_to >= last:
            return Findings(self.connection, stored)
        stored.check_near(last)

        def examine_the_rest() -> Found:
            rest = commits.between(self.connection, stored.done_to + 1, last)
            return examine(Findings(self.connection, stored), rest, self._memory.recipe.link_settings)

        return Findings(self.connection, stored, self.memo("unstored findings", examine_the_rest))

    def atlas(self, repo: str) -> Atlas:
        """Raises `RebuildingError` while most commits have yet to be searched for moves."""

        def find() -> Atlas:
            layout, unstored = self._layout(repo)
            lineage = Lineage(unstored.moves) if unstored else self._memory.lineage(layout)
            return self._memory.atlas(repo, lineage, self.codeowners(repo))

        return self.memo(("atlas", repo), find)

    def layout(self, repo: str) -> tuple[Layout, MoveFinder | None]:
        """What is stored of a repository's files and moves, and what follows from any commits after that."""
        self.versions.moves.check_near(self.last_id)  # nothing can stand in for the list of every file
        return self._layout(repo)

    def _layout(self, repo: str) -> tuple[Layout, MoveFinder | None]:
        stored, last = self._moves, self.last_id
        stored.check_near(last)
        layout = Layout(self.connection, stored.id, repo)
        if stored.done_to >= last:
            return layout, None
        rest = self.memo("unsearched", lambda: by_repo(commits.between(self.connection, stored.done_to + 1, last)))
        return layout, layout.after(rest[repo]) if repo in rest else None

    def tree(self, repo: str) -> Tree:
        if repo not in self._trees:
            layout, unstored = self._layout(repo)
            self._trees[repo] = unstored.tree if unstored else Tree(layout.folders)
        return self._trees[repo]

    def codeowners(self, repo: str) -> Codeowners:
        return self.memo(("codeowners", repo), lambda: self._memory.codeowners(self.connection, repo))

    def people(self, repos: tuple[str, ...]) -> People:
        """As these repositories alone know them."""

        def find() -> People:
            ids = union(self.label(repo_label(name)) for name in repos) & BitMap(range(1, self.last_id + 1))
            mailmap = "\n".join(repo_files.load(self.connection, repo_files.MAILMAP, repos).values())
            return self._memory.people(self.connection, repos, ids, mailmap)

        return self.memo(("people", repos), find)

    def label(self, label: str) -> BitMap:
        sealed = self._sealed(label, lambda new: segments.with_label(self.connection, _ids(new), label))
        return sealed | self._snapshot.tail.label(label)

    def path(self, pattern: PathPattern, among: BitMap) -> BitMap:
        if pattern.place:
            return self.at(pattern.place)
        # `*.cpp` and `*target*` can match much of a tree, but the names' extensions and words have labels of their own.
        if extension := pattern.shortcut("*.{}"):
            return self.label(extension_label(extension))
        word = pattern.shortcut("*{}*")

        def find(new: Sequence[Segment]) -> BitMap:
            return segments.touching(self.connection, _ids(new), pattern, self._named(pattern, word), self.check_time)

        found = self._sealed(pattern, find, among) | self._snapshot.tail.path(pattern)
        return found | self.label(IN_A_PATH + word) if word else found

    def at(self, place: str) -> BitMap:
        """The commits that touch one file or folder, given from the root and in lower case."""
        sealed = self._sealed(("at", place), lambda new: segments.at(self.connection, _ids(new), place))
        return sealed | self._snapshot.tail.at(place)

    def area(self, rule: AreaRule, among: BitMap) -> BitMap:
        sealed = self._sealed(rule.key, lambda new: self._area_in(rule, new), among)
        return sealed | BitMap(self._snapshot.tail_areas.get(rule.key))

    def having(self, phrase: Phrase, candidates: BitMap) -> BitMap:
        """Reads the messages only of those that the pairs of words leave in doubt."""
        among, sure = self._segments_with(candidates), NOTHING
        for first, second in pairwise(phrase.words):
            both = self.label(first) & self.label(second)
            known, found = pairs.in_a_row(self.connection, among, first, second, both)
            if known and phrase.may_be_in_a_path:
                known = known - (self.label(IN_A_PATH + first) & self.label(IN_A_PATH + second))
            candidates = candidates - (known - found)
            if len(phrase.words) == 2 and phrase.is_only_words:
                sure = found
        doubtful = candidates - sure
        return sure | self._sifted(phrase, doubtful, lambda some: commits.having(self.connection, phrase, some))

    def confirmed(self, key: Hashable, candidates: BitMap, holds: Callable[[Commit], bool]) -> BitMap:
        """Those for which it holds, and any that were found under this key before."""
        return self._sifted(
            key, candidates, lambda some: [each.id for each in commits.by_id(self.connection, some) if holds(each)]
        )

    def _sifted(self, key: Hashable, candidates: BitMap, keep: Callable[[Iterable[int]], list[int]]) -> BitMap:
        checked, found = self._memory.recall(key, (NOTHING, NOTHING))
        unread = (candidates - checked).to_array()
        for start in range(0, len(unread), 1000):
            self.check_time()
            some = unread[start : start + 1000]
            found, checked = found | BitMap(keep(some)), checked | BitMap(some)
            self._memory.keep(key, (checked, found))
        return found

    def _named(self, pattern: PathPattern, without_word: str | None) -> list[str]:
        """The names that the pattern's last segment matches, but for those that the word's own label covers."""
        if not has_wildcard(pattern.name):
            return [pattern.name]
        found = {
            name
            for name, written in self.names().having(longest_literal(pattern.name))
            if pattern.matches_name(name) and not (without_word and has_part(written, without_word))
        }
        return list(found)

    def names(self) -> Names:
        covered, names = self._memory.recall(("names",), (0, Names()))
        if covered < len(self._snapshot.segments):
            names = Names(segments.all_names(self.connection))
            self._memory.keep(("names",), (len(self._snapshot.segments), names))
        return names

    def _sealed(
        self, key: Hashable, find: Callable[[Sequence[Segment]], BitMap], among: BitMap | None = None
    ) -> BitMap:
        """Looks only in segments where it has not looked before, and that have some of `among`."""
        covered, ids = self._memory.recall(key, (NOTHING, NOTHING))
        known = self._snapshot.segments
        if not known or covered.rank(known[-1].last) == len(known):
            return ids
        if new := [
            each for each in (known if among is None else self._segments_with(among)) if each.last not in covered
        ]:
            self.check_time()
            ids = ids | find(new)
            ids.run_optimize()
            self._memory.keep(key, (covered | BitMap([segment.last for segment in new]), ids))
        return ids

    def _segments_with(self, ids: BitMap) -> list[Segment]:
        return [each for each in self._snapshot.segments if ids.range_cardinality(each.first, each.last + 1)]

    def _area_in(self, rule: AreaRule, wanted: Sequence[Segment]) -> BitMap:
        stored = segments.in_area(self.connection, rule.key)
        found = [BitMap.deserialize(stored[each.id]) for each in wanted if each.id in stored]
        if missing := [each for each in reversed(wanted) if each.id not in stored]:
            new = NewRules(self.connection, Areas([rule]))
            found += [self.lasting((rule.key, each), partial(self._apply, new, rule, each)) for each in missing]
        return union(found)

    def _apply(self, new: NewRules, rule: AreaRule, segment: Segment) -> BitMap:
        self.check_time("Changed area rules are still being applied to the history. Try again in a moment.")
        return new.members(segment)[rule.key]


def _ids(some: Sequence[Segment]) -> list[int]:
    return [segment.id for segment in some]
