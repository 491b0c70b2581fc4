"""Adds commits to the store and keeps what is derived from them up to date, inside the caller's transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, update

from bot.core.areas.atlas import Atlas
from bot.core.areas.tree import Tree
from bot.core.commits.commit import Commit, Identity
from bot.core.commits.size import BULKIEST_PORTION, HEAVIEST_BATCH, fit_in, in_portions, weight_of
from bot.core.index.postings import repo_label
from bot.core.links.examine import examine
from bot.core.links.link import Link
from bot.store.database.statements import insert_rows
from bot.store.derived import derivations, findings, layouts, segments
from bot.store.derived.derivations import Derivation
from bot.store.derived.findings import Findings
from bot.store.derived.layouts import Layout
from bot.store.derived.memory import IndexCache
from bot.store.facts import ancestry, batches, commits, repo_files
from bot.store.schema.facts import authors, state

# Until there are this many, the latest commits are indexed in each reader's memory.
SEAL_AT = 512
_MAX_SEGMENT = 30_000
_EXAMINED_AT_ONCE = 10_000
_BATCHES_AT_ONCE = 3
_BULKIEST_TAIL = BULKIEST_PORTION // 2
_ADVANCE = update(state)


class Added(NamedTuple):
    commits: list[Commit]
    # None yet during a rebuild.
    links: list[Link]


class CommitWriter:
    """The facts and their derivations, for one transaction. A derivation that is far behind is left to the rebuild."""

    def __init__(self, cache: IndexCache, connection: Connection) -> None:
        self.connection, self._recipe = connection, cache.recipe
        self._memory, self.versions = cache.for_writing(connection)
        self._authors = self._memory.authors(connection)

    def store(self, repo: str, arrived: Sequence[Commit], is_whole: bool) -> Added:
        """Stores those that are new, and gives them their ids. `is_whole`: all their ancestors are stored or here."""
        new = self._unknown(repo, arrived)
        return Added(new, [link for portion in in_portions(new) for link in self._add(repo, portion, is_whole)])

    def _add(self, repo: str, new: Sequence[Commit], is_whole: bool) -> list[Link]:
        before = self.versions
        author_ids = self._author_ids([commit.author for commit in new])
        for number, commit in enumerate(new, before.last_commit + 1):
            commit.repo, commit.id, commit.author_id = repo, number, author_ids[commit.author]
        commits.insert(self.connection, new)
        ancestry.add(self.connection, new, is_whole)
        self.connection.execute(_ADVANCE, {"last_commit": new[-1].id})
        self.versions = before._replace(last_commit=new[-1].id)
        links, last = [], before.last_commit
        if before.moves.is_near(last):
            for portion in self._leading_to(new, before.moves.done_to):
                self._find_moves(portion)
        if before.findings.is_near(last):
            for portion in self._leading_to(new, before.findings.done_to):
                links += self._examine(portion)
        if before.words.is_near(last) and self._is_tail_full(new):
            for portion in self._leading_to(new, before.words.done_to):
                self._seal(portion)
        return links

    def _leading_to(self, new: Sequence[Commit], done_to: int) -> Iterable[Sequence[Commit]]:
        """A portion of new commits, after the earlier ones that a derivation has yet to do."""
        if new[0].id == done_to + 1:
            return [new]
        return in_portions([*self._between(done_to, new[0].id - 1), *new])

    def _is_tail_full(self, new: Sequence[Commit]) -> bool:
        tail = range(self.versions.words.done_to + 1, new[-1].id + 1)
        if len(tail) >= SEAL_AT:
            return True
        # Commits that keep to their share of the tail cannot fill it, and spare it being loaded.
        weight = sum(map(weight_of, new))
        if weight <= len(new) * HEAVIEST_BATCH // SEAL_AT and fit_in(new, len(new) * _BULKIEST_TAIL // SEAL_AT):
            return False
        if weight > HEAVIEST_BATCH:
            return True
        loaded = next(batches.by_id(self.connection, tail))
        return len(loaded) < len(tail) or not fit_in(loaded, _BULKIEST_TAIL)

    def _unknown(self, repo: str, arrived: Sequence[Commit]) -> list[Commit]:
        shas = [commit.sha for commit in arrived]
        known = commits.ids_of(self.connection, repo, shas) if self.versions.last_commit else {}
        if arrived and arrived[0].off_branch:
            known |= commits.ids_of(self.connection, repo, shas, off_branch=True)
        unknown: dict[str, Commit] = {}
        for commit in arrived:
            if commit.sha not in known:
                unknown.setdefault(commit.sha, commit)
        return list(unknown.values())

    def _author_ids(self, used: list[Identity]) -> dict[Identity, int]:
        if new := [who for who in dict.fromkeys(used) if who not in self._authors]:
            numbered = {who: number for number, who in enumerate(new, len(self._authors) + 1)}
            insert_rows(self.connection, authors, [(number, *who) for who, number in numbered.items()])
            self._authors = self._authors | numbered
        return self._authors

    def _between(self, after: int, last: int) -> list[Commit]:
        return commits.between(self.connection, after + 1, last) if last > after else []

    def _portion_after(self, derivation: Derivation) -> Sequence[Commit]:
        some = self._some_after(derivation.done_to, _MAX_SEGMENT)
        return next(in_portions(some, with_messages=derivation.part == "words"))

    def _some_after(self, after: int, most: int) -> Sequence[Commit]:
        """Bounded by their weight alone, which is enough for what unfolds neither words nor folders."""
        ids = range(after + 1, min(after + most, self.versions.last_commit) + 1)
        loaded: list[Commit] = []
        for batch in islice(batches.by_id(self.connection, ids), _BATCHES_AT_ONCE):
            loaded += batch
            if weight_of(batch[0]) > HEAVIEST_BATCH:
                break
        return loaded

    def findings(self) -> Findings:
        """For every stored commit. Raises `RebuildingError` while most of them are missing."""
        last = self.versions.last_commit
        self.versions.findings.check_near(last)
        while (done := self.versions.findings.done_to) < last:
            self._examine(self._some_after(done, _EXAMINED_AT_ONCE))
        return Findings(self.connection, self.versions.findings)

    def atlas(self, repo: str) -> Atlas:
        """After every stored commit. Raises `RebuildingError` while most of them have yet to be looked at."""
        last = self.versions.last_commit
        self.versions.moves.check_near(last)
        while self.versions.moves.done_to < last:
            self._find_moves(self._portion_after(self.versions.moves))
        lineage = self._memory.lineage(self._layout(repo))
        return self._memory.atlas(repo, lineage, self._memory.codeowners(self.connection, repo))

    def tree(self, repo: str) -> Tree:
        """As `atlas` has left it."""
        return Tree(self._layout(repo).folders)

    def _layout(self, repo: str) -> Layout:
        return Layout(self.connection, self.versions.moves.id, repo)

    def rebuild_some(self) -> None:
        """Takes the derivation that is behind one batch further."""
        last, words, found = self.versions.last_commit, self.versions.words, self.versions.findings
        if last - words.done_to >= SEAL_AT:
            self._seal(self._portion_after(words))
        elif last > self.versions.moves.done_to:
            self._find_moves(self._portion_after(self.versions.moves))
        elif last > found.done_to:
            self._examine(self._some_after(found.done_to, _EXAMINED_AT_ONCE))

    def _examine(self, batch: Sequence[Commit]) -> list[Link]:
        derivation = derivations.begun(self.connection, self.versions.findings)
        found = examine(Findings(self.connection, derivation), batch, self._recipe.link_settings)
        findings.store(self.connection, derivation.id, found)
        self.versions = self.versions._replace(findings=derivations.advance(self.connection, derivation, batch[-1].id))
        return found.links

    def _find_moves(self, batch: Sequence[Commit]) -> None:
        derivation = derivations.begun(self.connection, self.versions.moves)
        for repo, some in layouts.by_repo(batch).items():
            Layout(self.connection, derivation.id, repo).store(some)
        self.versions = self.versions._replace(moves=derivations.advance(self.connection, derivation, batch[-1].id))

    def _seal(self, batch: Sequence[Commit]) -> None:
        derivation = derivations.begun(self.connection, self.versions.words)
        segments.seal(self.connection, derivation.id, batch, self._recipe.areas.values())
        self.versions = self.versions._replace(words=derivations.advance(self.connection, derivation, batch[-1].id))

    def amend(self, repo: str, read_again: Sequence[Commit]) -> None:
        """Gives stored commits the time, parents and files that they have here. Links follow after `rederive`."""
        by_sha = {commit.sha: commit for commit in read_again}
        changed, repathed = [], BitMap()
        for old in commits.by_shas(self.connection, repo, by_sha):
            new = by_sha[old.sha]
            changed.append(replace(new, id=old.id))
            if (set(old.paths), old.parents, old.landed) != (set(new.paths), new.parents, new.landed):
                repathed.add(old.id)
        if changed:
            commits.amend(self.connection, changed)
        if not repathed:
            return
        words = self.versions.words
        derivations.drop_others(self.connection, words)
        for segment in segments.listed(self.connection, words.id):
            if repathed.range_cardinality(segment.first, segment.last + 1):
                segments.retire(self.connection, segment)
                members = self._between(segment.first - 1, segment.last)
                segments.seal(self.connection, words.id, members, self._recipe.areas.values())
        self._raise("facts_version")

    def rederive(self) -> None:
        """Has moves, links and kinds worked out again, once commits have been amended."""
        self._raise("facts_version", "evidence_version")

    def rename(self, old: str, new: str) -> None:
        """Of a repository's commits. The new name must have none."""
        commits.rename(self.connection, old, new)
        repo_files.rename(self.connection, old, new)
        segments.relabel(self.connection, repo_label(old), repo_label(new))
        self.rederive()

    def _raise(self, *counters: str) -> None:
        self.connection.execute(update(state).values({name: state.c[name] + 1 for name in counters}))
        self.versions = self._recipe.versions(self.connection)
