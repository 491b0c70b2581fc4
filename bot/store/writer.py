"""Adds commits to the store, inside the caller's transaction."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, update

from bot.core.commits.commit import Commit, Identity
from bot.core.commits.people import People
from bot.store import ancestry, commits, links, segments
from bot.store.database import insert_rows
from bot.store.index import IndexCache, versions
from bot.store.links import Link
from bot.store.schema.facts import authors, state

# Until there are this many, the latest commits are indexed in each reader's memory.
SEAL_AT = 512
_MAX_SEGMENT = 30_000
_ADVANCE = update(state)


class Added(NamedTuple):
    commits: list[Commit]
    links: list[Link]


class CommitWriter:
    def __init__(self, cache: IndexCache, connection: Connection) -> None:
        self.connection, self._cache = connection, cache
        self.versions = versions(connection)
        self._last, self._sealed = self.versions.last_commit, self.versions.last_sealed
        self._authors = cache.authors(connection)

    @property
    def people(self) -> People:
        return self._cache.people(self._authors)

    def add(self, repo: str, arrived: Sequence[Commit], repo_names: Collection[str], is_whole: bool) -> Added:
        """Stores those that are new, and gives them their ids. `is_whole`: all their ancestors are stored or here."""
        known = commits.ids_of(self.connection, repo, [commit.sha for commit in arrived]) if self._last else {}
        unknown: dict[str, Commit] = {}
        for commit in arrived:
            if commit.sha not in known:
                unknown.setdefault(commit.sha, commit)
        new = list(unknown.values())
        if not new:
            return Added([], [])
        author_ids = self._author_ids([commit.author for commit in new])
        for number, commit in enumerate(new, self._last + 1):
            commit.repo, commit.id, commit.author_id = repo, number, author_ids[commit.author]
        commits.insert(self.connection, new)
        ancestry.add(self.connection, new, is_whole)
        made = links.add(self.connection, new, repo_names)
        self._index(new)
        return Added(new, made)

    def _author_ids(self, used: list[Identity]) -> dict[Identity, int]:
        if new := [who for who in dict.fromkeys(used) if who not in self._authors]:
            numbered = {who: number for number, who in enumerate(new, len(self._authors) + 1)}
            insert_rows(self.connection, authors, [(number, *who) for who, number in numbered.items()])
            self._authors = self._authors | numbered
        return self._authors

    def _index(self, new: list[Commit]) -> None:
        if new[-1].id - self._sealed >= SEAL_AT:
            unsealed = commits.between(self.connection, self._sealed + 1, self._last) + new
            for start in range(0, len(unsealed), _MAX_SEGMENT):
                segments.seal(self.connection, unsealed[start : start + _MAX_SEGMENT], self._cache.areas.values())
            self._sealed = new[-1].id
        self._last = new[-1].id
        self.connection.execute(_ADVANCE, {"last_commit": self._last, "last_sealed": self._sealed})
