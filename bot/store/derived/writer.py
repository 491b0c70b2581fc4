"""Adds commits to the store and to the index of words and paths, inside the caller's transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from pyroaring import BitMap
from sqlalchemy import Connection, update

from bot.core.commits.commit import Commit, Identity
from bot.core.commits.size import BULKIEST_PORTION, HEAVIEST_BATCH, fit_in, in_portions, weight_of
from bot.store.database.statements import insert_rows
from bot.store.derived import derivations, segments
from bot.store.derived.memory import IndexCache
from bot.store.facts import ancestry, batches, commits, repo_files
from bot.store.schema.facts import authors, state

# Until there are this many, the latest commits are indexed in each reader's memory.
SEAL_AT = 512
_MAX_SEGMENT = 30_000
_BATCHES_AT_ONCE = 3
_BULKIEST_TAIL = BULKIEST_PORTION // 2
_ADVANCE = update(state)


class CommitWriter:
    """The facts and their index, for one transaction. An index that is far behind is left to the rebuild."""

    def __init__(self, cache: IndexCache, connection: Connection) -> None:
        self.connection, self._recipe = connection, cache.recipe
        self._memory, self.versions = cache.for_writing(connection)
        self._authors = self._memory.authors(connection)

    def store(self, repo: str, arrived: Sequence[Commit], is_whole: bool) -> list[Commit]:
        """Stores those that are new, and gives them their ids. `is_whole`: all their ancestors are stored or here."""
        new = self._unknown(repo, arrived)
        for portion in in_portions(new):
            self._add(repo, portion, is_whole)
        return new

    def _add(self, repo: str, new: Sequence[Commit], is_whole: bool) -> None:
        before = self.versions
        author_ids = self._author_ids([commit.author for commit in new])
        for number, commit in enumerate(new, before.last_commit + 1):
            commit.repo, commit.id, commit.author_id = repo, number, author_ids[commit.author]
        commits.insert(self.connection, new)
        ancestry.add(self.connection, new, is_whole)
        self.connection.execute(_ADVANCE, {"last_commit": new[-1].id})
        self.versions = before._replace(last_commit=new[-1].id)
        if before.are_words_near and self._is_tail_full(new):
            for portion in self._leading_to(new, before.words.done_to):
                self._seal(portion)

    def _leading_to(self, new: Sequence[Commit], done_to: int) -> Iterable[Sequence[Commit]]:
        """A portion of new commits, after the earlier ones that are not sealed yet."""
        if new[0].id == done_to + 1:
            return [new]
        return in_portions([*commits.whole(self.connection, range(done_to + 1, new[0].id)), *new])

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

    def seal_some(self) -> None:
        """Takes an index that is far behind one segment further."""
        done_to, last = self.versions.words.done_to, self.versions.last_commit
        loaded: list[Commit] = []
        ids = range(done_to + 1, min(done_to + _MAX_SEGMENT, last) + 1)
        for batch in islice(batches.by_id(self.connection, ids), _BATCHES_AT_ONCE):
            loaded += batch
            if weight_of(batch[0]) > HEAVIEST_BATCH:
                break
        if loaded:  # or another process has done it
            self._seal(next(in_portions(loaded)))

    def _seal(self, batch: Sequence[Commit]) -> None:
        words = derivations.begin(self.connection, self.versions.words)
        segments.seal(self.connection, words.id, batch, self._recipe.areas.values())
        derivations.advance(self.connection, words, batch[-1].id)
        self.versions = self.versions._replace(words=words._replace(done_to=batch[-1].id))
        if self.versions.are_words_near:
            derivations.retire_others(self.connection, words)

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
        derivations.retire_others(self.connection, words, newer_too=True)
        retired = derivations.begin_retired(self.connection, words)
        for segment in segments.listed(self.connection, words.id):
            if repathed.range_cardinality(segment.first, segment.last + 1):
                segments.hand_over(self.connection, segment, retired.id)
                members = commits.whole(self.connection, range(segment.first, segment.last + 1))
                segments.seal(self.connection, words.id, members, self._recipe.areas.values())
        self._note_changed_facts()

    def rederive(self, repo: str) -> None:
        """Has all that is derived for a repository worked out again, once its commits have been amended."""
        derivations.outdate(self.connection, repo)
        self._note_changed_facts()

    def rename(self, old: str, new: str) -> None:
        """Of a repository's commits, and of all that is derived from them. The new name must have no commits."""
        for table in (commits, repo_files, segments, derivations):
            table.rename(self.connection, old, new)
        self._note_changed_facts()

    def _note_changed_facts(self) -> None:
        self.connection.execute(update(state).values(facts_version=state.c.facts_version + 1))
        self.versions = self._recipe.versions(self.connection)
