"""A repository's folder moves, and when each of its files came and went, as one derivation has them."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, func, select

from bot.core.areas.moves import Move, MoveFinder, Progress, adds_or_removes
from bot.core.areas.tree import Folder, Tree
from bot.core.commits.commit import Commit
from bot.core.commits.size import in_batches
from bot.store.database.statements import among, fetch, fetch_value, upsert
from bot.store.derived.derivations import Derivation, Recipe
from bot.store.facts import ancestry, commits
from bot.store.schema.derived import folders, moves

_MOVES = select(moves.c.progress, moves.c.moves).where(moves.c.derivation == bindparam("of"))
_DIGEST = _MOVES.with_only_columns(moves.c.digest)
_ALL_FOLDERS = select(folders.c.entries).where(folders.c.derivation == bindparam("of"))
_FOLDERS = _ALL_FOLDERS.where(among(folders.c.folder, "keys"))
_SIZES = _ALL_FOLDERS.with_only_columns(folders.c.folder, func.length(folders.c.entries))

_dumped = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _key(text: str) -> int:
    """A path can be longer than PostgreSQL will index."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


class Searched(NamedTuple):
    """All of a repository's moves after some more commits, and the folders that those have changed."""

    progress: Progress
    moves: list[Move]
    changed: dict[str, Folder]


class FileHistory:
    """One derivation's rows, with `unstored` for the commits after its last. It is the `Past` of the finder."""

    def __init__(self, connection: Connection, derivation: Derivation, unstored: Searched | None = None) -> None:
        self._connection, self._derivation, self._unstored = connection, derivation, unstored
        self._changed = unstored.changed if unstored else {}

    def digest(self) -> int:
        """Of its moves, so that they are loaded only when they have changed."""
        if self._unstored:
            return _key(_dumped(self._unstored.moves))
        return fetch_value(self._connection, _DIGEST, of=self._derivation.id) or 0

    def load(self) -> tuple[Progress, list[Move]]:
        if self._unstored:
            return self._unstored.progress, self._unstored.moves
        if not (row := self._connection.execute(_MOVES, {"of": self._derivation.id}).first()):
            return Progress(), []
        return Progress(**json.loads(row.progress)), [Move(*move) for move in json.loads(row.moves)]

    def folders(self, paths: Collection[str]) -> Mapping[str, Folder]:
        stored = dict(self._folders_by_key([_key(path) for path in paths]))
        return stored | {path: self._changed[path] for path in paths if path in self._changed}

    def _folders_by_key(self, keys: list[int]) -> list[tuple[str, Folder]]:
        rows = fetch(self._connection, _FOLDERS, of=self._derivation.id, keys=keys)
        return [(path, Folder(*entries)) for path, *entries in (json.loads(text) for (text,) in rows)]

    def all_folders(self) -> Iterator[tuple[str, Folder]]:
        """Read a memory's worth at a time."""
        sizes: Sequence[Any] = self._connection.execute(_SIZES, {"of": self._derivation.id}).all()
        for batch in in_batches(sizes, lambda row: int(row[1])):
            yield from (
                each for each in self._folders_by_key([key for key, _ in batch]) if each[0] not in self._changed
            )
        yield from self._changed.items()

    def commits(self, ids: Sequence[int]) -> list[Commit]:
        return commits.by_id(self._connection, ids)

    def ancestors(self, commit_id: int) -> BitMap:
        return ancestry.ancestors(self._connection, self._derivation.repo, [commit_id])


def work(connection: Connection, _: Recipe, derivation: Derivation, batch: Sequence[Commit]) -> Searched | None:
    """None where nothing changes, as for most commits: they only edit files that are known."""
    past = FileHistory(connection, derivation)
    # What only a release's tag has moves no folder of the followed branches.
    batch = [commit for commit in batch if not commit.off_branch]
    paths = {path for commit in batch for path in commit.paths}
    if not batch or (paths and not any(map(adds_or_removes, batch)) and not Tree(past.folders).unknown(paths)):
        return None
    finder = MoveFinder(past, *past.load())
    finder.read(batch)
    return Searched(finder.progress, finder.moves, finder.tree.changed)


def store(connection: Connection, derivation: Derivation, found: Searched) -> None:
    ours, text = {"derivation": derivation.id}, _dumped(found.moves)
    rows = [ours | {"folder": _key(path), "entries": _dumped([path, *each])} for path, each in found.changed.items()]
    upsert(connection, folders, rows)
    upsert(
        connection, moves, [ours | {"progress": _dumped(asdict(found.progress)), "digest": _key(text), "moves": text}]
    )
