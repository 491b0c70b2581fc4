"""The history as sets of ids: sealed segments from the database, and the latest commits from memory."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.areas.atlas import Atlas
from bot.core.areas.codeowners import Codeowners
from bot.core.areas.lineage import Lineage
from bot.core.areas.moves import Move, in_force
from bot.core.areas.rules import AreaRule, Areas
from bot.core.areas.tree import Tree
from bot.core.code.reader import Progress
from bot.core.commits.paths import PathPattern, has_wildcard, longest_literal
from bot.core.commits.people import People
from bot.core.commits.words import Phrase, has_part
from bot.core.errors import QuestionError
from bot.core.index.file_names import Names
from bot.core.index.postings import (
    IN_A_PATH,
    NOTHING,
    OFF_BRANCH,
    extension_label,
    repo_label,
    union,
)
from bot.core.links.ledger import Found
from bot.store.derived import segments
from bot.store.derived.area_members import NewRules
from bot.store.derived.cache import Caches, cached, cached_while
from bot.store.derived.code import StoredCode
from bot.store.derived.derivations import Derivation
from bot.store.derived.findings import Findings
from bot.store.derived.lags import CaughtUp, Lags
from bot.store.derived.memory import IndexCache
from bot.store.derived.moves import FileHistory
from bot.store.derived.parts import LINKS, MOVES
from bot.store.derived.segments import Segment
from bot.store.facts import commits, repo_files, repos
from bot.store.facts.repos import RepoState

_Wanted = TypeVar("_Wanted", bound=Hashable)
_Item = TypeVar("_Item")
_MAKING_DO, _NEVER_WAITING = "making do", "never waiting"


class History:
    """The history at one moment, for one thread and one job. It never writes."""

    cache_key = None

    def __init__(self, cache: IndexCache, connection: Connection, seconds: float = math.inf) -> None:
        self.connection = connection
        self._deadline = time.monotonic() + seconds
        self._memory, self.versions, self._snapshot = cache.for_reading(connection)
        self.timeline, self.last_id = self._memory.timeline, self._snapshot.last_commit
        self._recipe = cache.recipe
        self._trees: dict[str, Tree] = {}
        self._new_rules: dict[AreaRule, NewRules] = {}
        self.caches = Caches(self._snapshot.cache, self._memory.cache)

    @property
    def lags(self) -> Lags:
        """They are the same in every mode. Kept here, they would make a cycle that holds on to the caches."""
        return Lags(self.connection, self._recipe, Caches(self._snapshot.cache, self._memory.cache), self.commits_of)

    def make_do(self) -> None:
        """From now on, what is being rebuilt is read as it was before. Whoever calls this must show `outdated`."""
        if self.outdated():
            self.caches.mode = self.caches.mode or _MAKING_DO

    def never_wait(self) -> None:
        """For posts. As `make_do`, and where there are no links to make do with, commits have none."""
        if self.outdated():
            self.caches.mode = _NEVER_WAITING

    def outdated(self) -> list[str]:
        """How far the rebuild has got with each part that is too far behind to be read."""
        unfinished = {each.part: each for each in self.lags.behind() if not self.lags.caught_up(each)}
        return [self.lags.unfinished(each).progress for each in unfinished.values()]

    def _in_use(self, part: str, repo: str) -> CaughtUp | None:
        wanted = self.lags.wanted(part, repo)
        return self.lags.caught_up(wanted) or (self.lags.stand_in(wanted) if self.caches.mode else None)

    def derivation_in_use(self, part: str, repo: str) -> int | None:
        """Its id, which changes when the part has been worked out afresh. None while that part is unknown."""
        used = self._in_use(part, repo)
        return used.derivation.id if used else None

    def check_time(
        self, doing: str = "That search was taking too long, so I stopped it. Add a time or an area."
    ) -> None:
        if time.monotonic() > self._deadline:
            raise QuestionError(doing)

    def in_time(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """The items, for as long as the question has time left."""
        for item in items:
            self.check_time()
            yield item

    def findings(self, about: Iterable[int] | None = None) -> Findings:
        """Raises `RebuildingError` while those of the commits that it is `about`, or else of any, are unknown.

        After `make_do`, it is enough for a question about no commits in particular that some repository's are known.
        """
        stored, unstored, unknown = self._links_in_use()
        if unknown and self.caches.mode != _NEVER_WAITING:
            if about is not None:
                needed = [repo for repo in unknown if self.commits_of(repo).intersect(BitMap(about))]
            else:
                needed = [] if self.caches.mode and stored else unknown
            if needed:
                raise self.lags.unfinished(self.lags.wanted(LINKS.name, needed[0]))
        unexamined = [(self.commits_of(repo), self._recipe.link_settings[repo].habits) for repo in unknown]
        breaking = union([self.code_progress(repo).breaking for repo in self._recipe.with_code])
        return Findings(self.connection, stored, unstored, unexamined, breaking)

    def code(self, repo: str) -> StoredCode:
        """As far as it has been read, which may be not at all."""
        derivation = self.lags.of_code(repo)
        return StoredCode(self.connection, derivation.id if derivation else 0)

    def last_from_the_source(self, repo: str) -> int:
        """The last commit that its source is known to have had."""
        had = self.repo_state(repo).seen | (self.commits_of(repo) & self.label(OFF_BRANCH))
        return had.max() if had else 0

    def is_code_behind(self, repo: str) -> bool:
        """Whether there are diffs that can be read now."""
        return bool(unread := self.lags.unread_code(repo)) and unread.min() <= self.last_from_the_source(repo)

    @cached_while(lambda self, repo: self.lags.of_code(repo))
    def code_progress(self, repo: str) -> Progress:
        return self.code(repo).progress()

    @cached
    def _links_in_use(self) -> tuple[list[Derivation], list[Found], list[str]]:
        """With the repositories that have none."""
        used = {repo: self._in_use(LINKS.name, repo) for repo in self._recipe.areas if self.commits_of(repo)}
        known = list(filter(None, used.values()))
        unstored = [each.unstored for each in known if each.unstored]
        return [each.derivation for each in known], unstored, [repo for repo in used if not used[repo]]

    def files(self, repo: str) -> FileHistory:
        """Raises `RebuildingError` during a rebuild: nothing can stand in for the list of every file."""
        wanted = self.lags.wanted(MOVES.name, repo)
        if not (found := self.lags.caught_up(wanted)):
            raise self.lags.unfinished(wanted)
        return FileHistory(self.connection, *found)

    def _files_in_use(self, repo: str) -> FileHistory:
        if not self.caches.mode:
            return self.files(repo)
        # With no moves known, an area is still what its rules say.
        used = self._in_use(MOVES.name, repo) or CaughtUp(Derivation(MOVES.name, repo, ""))
        return FileHistory(self.connection, *used)

    def tree(self, repo: str) -> Tree:
        if repo not in self._trees:
            self._trees[repo] = Tree(self._files_in_use(repo).folders)
        return self._trees[repo]

    @cached_while(lambda self, repo: (self._files_in_use(repo).digest(), self.repo_state(repo).gone))
    def _moves(self, repo: str) -> tuple[Move, ...]:
        _, moves = self._files_in_use(repo).load()
        return tuple(in_force(moves, self.repo_state(repo).gone))

    @cached_while(_moves)
    def _lineage(self, repo: str) -> Lineage:
        return Lineage(self._moves(repo))

    @cached
    def basis_of_atlas(self, repo: str) -> Hashable:
        """It changes whenever the atlas does."""
        return hash(self._moves(repo)), self.basis_of_codeowners(repo)

    @cached_while(basis_of_atlas)
    def atlas(self, repo: str) -> Atlas:
        """Raises `RebuildingError` while most commits have yet to be searched for moves."""
        return Atlas(self._recipe.areas[repo], self._lineage(repo), self.codeowners(repo))

    @cached
    def basis_of_codeowners(self, repo: str) -> Hashable:
        return hash(self._codeowners_text(repo))

    @cached_while(basis_of_codeowners)
    def codeowners(self, repo: str) -> Codeowners:
        return Codeowners(self._codeowners_text(repo), self._recipe.host_kinds.get(repo, "github"))

    @cached
    def _codeowners_text(self, repo: str) -> str:
        return repo_files.load(self.connection, repo_files.CODEOWNERS, [repo]).get(repo, "")

    @cached
    def repo_state(self, repo: str) -> RepoState:
        return repos.load(self.connection, repo)

    @cached
    def people(self, names: tuple[str, ...]) -> People:
        """As these repositories alone know them."""
        mailmap = "\n".join(repo_files.load(self.connection, repo_files.MAILMAP, names).values())
        return self._memory.people(self.connection, names, union(map(self.commits_of, names)), mailmap)

    @cached
    def commits_of(self, repo: str) -> BitMap:
        """All that are stored, also those that a force push removed or that only a tag has."""
        return self.label(repo_label(repo)) & BitMap(range(1, self.last_id + 1))

    def label(self, label: str) -> BitMap:
        return self._sealed(History._with_label, label) | self._snapshot.tail.label(label)

    def path(self, pattern: PathPattern, among: BitMap) -> BitMap:
        if pattern.place:
            return self.at(pattern.place)
        # `*.cpp` and `*target*` can match much of a tree, but the names' extensions and words have labels of their own.
        if extension := pattern.shortcut("*.{}"):
            return self.label(extension_label(extension))
        found = self._sealed(History._touching, pattern, among) | self._snapshot.tail.path(pattern, self.check_time)
        return found | self.label(IN_A_PATH + word) if (word := pattern.shortcut("*{}*")) else found

    def paths_matching(self, pattern: PathPattern) -> set[str]:
        """Every path that there has been, in lower case. Its last segment has no wildcard."""
        rows = (
            row for each in self._snapshot.segments for row in segments.named(self.connection, each.id, [pattern.name])
        )
        latest = (path for path in self._snapshot.tail.paths if path.endswith(pattern.name))
        return set(filter(pattern.matches, {*(path for path, _ in rows), *latest}))

    def at(self, place: str) -> BitMap:
        """The commits that touch one file or folder, given from the root and in lower case."""
        return self._sealed(History._at, place) | self._snapshot.tail.at(place)

    def area(self, rule: AreaRule, among: BitMap) -> BitMap:
        return self._sealed(History._in_area, rule, among) | BitMap(self._snapshot.tail_areas.get(rule.key))

    def having(self, phrase: Phrase, candidates: BitMap) -> BitMap:
        """Reads the messages only of those that the pairs of words leave in doubt."""
        among, sure = self._segments_with(candidates), NOTHING
        for first, second in pairwise(phrase.words):
            both = self.label(first) & self.label(second)
            known, found = segments.in_a_row(self.connection, among, first, second, both)
            if known and phrase.may_be_in_a_path:
                known = known - (self.label(IN_A_PATH + first) & self.label(IN_A_PATH + second))
            candidates = candidates - (known - found)
            if len(phrase.words) == 2 and phrase.is_only_words:
                sure = found
        return sure | self.sifted(_with_phrase, phrase, candidates - sure)

    def sifted(
        self,
        keep: Callable[["History", _Wanted, Iterable[int]], list[int]],
        wanted: _Wanted,
        candidates: BitMap,
        basis: Hashable = None,
    ) -> BitMap:
        """Those that `keep` keeps, and any that it has kept before on the same basis. It reads each only once."""
        checked, found = self.caches.lasting.get((keep, wanted), basis, (NOTHING, NOTHING))
        unread = (candidates - checked).to_array()
        for start in range(0, len(unread), 1000):
            self.check_time()
            some = unread[start : start + 1000]
            found, checked = found | BitMap(keep(self, wanted, some)), checked | BitMap(some)
            self.caches.lasting.put((keep, wanted), basis, (checked, found))
        return found

    @cached_while(lambda history: len(history._snapshot.segments))
    def names(self) -> Names:
        return Names(segments.all_names(self.connection))

    def _sealed(
        self,
        find: Callable[["History", _Wanted, Sequence[Segment]], BitMap],
        wanted: _Wanted,
        among: BitMap | None = None,
    ) -> BitMap:
        """Looks only in segments where it has not looked before, and that have some of `among`."""
        covered, ids = self.caches.lasting.get((find, wanted), None, (NOTHING, NOTHING))
        known = self._snapshot.segments
        if not known or covered.rank(known[-1].last) == len(known):
            return ids
        if new := [
            each for each in (known if among is None else self._segments_with(among)) if each.last not in covered
        ]:
            self.check_time()
            ids = ids | find(self, wanted, new)
            ids.run_optimize()
            self.caches.lasting.put((find, wanted), None, (covered | BitMap([each.last for each in new]), ids))
        return ids

    def _segments_with(self, ids: BitMap) -> list[Segment]:
        return [each for each in self._snapshot.segments if ids.range_cardinality(each.first, each.last + 1)]

    def _with_label(self, label: str, some: Sequence[Segment]) -> BitMap:
        return segments.with_label(self.connection, _ids(some), label)

    def _at(self, place: str, some: Sequence[Segment]) -> BitMap:
        return segments.at(self.connection, _ids(some), place)

    def _touching(self, pattern: PathPattern, some: Sequence[Segment]) -> BitMap:
        """But for the names that the label of a `*word*` covers."""
        named, word = {pattern.name}, pattern.shortcut("*{}*")
        if has_wildcard(pattern.name):
            named = {
                name
                for name, written in self.in_time(self.names().having(longest_literal(pattern.name)))
                if pattern.matches_name(name) and not (word and has_part(written, word))
            }
        return segments.touching(self.connection, _ids(some), pattern, list(named), self.check_time)

    def _in_area(self, rule: AreaRule, some: Sequence[Segment]) -> BitMap:
        stored = segments.in_area(self.connection, rule.key)
        found = [BitMap.deserialize(stored[each.id]) for each in some if each.id in stored]
        return union(found + [self._apply(rule, each) for each in reversed(some) if each.id not in stored])

    @cached_while(lambda *_: None)
    def _apply(self, rule: AreaRule, segment: Segment) -> BitMap:
        """A rule that is not stored yet. What is done counts for the next question, if this one runs out of time."""
        self.check_time("Changed area rules are still being applied to the history. Try again in a moment.")
        if rule not in self._new_rules:
            self._new_rules[rule] = NewRules(self.connection, Areas([rule]))
        return self._new_rules[rule].members(segment)[rule.key]


def _with_phrase(history: History, phrase: Phrase, ids: Iterable[int]) -> list[int]:
    return commits.having(history.connection, phrase, ids, history.check_time)


def _ids(some: Sequence[Segment]) -> list[int]:
    return [segment.id for segment in some]
