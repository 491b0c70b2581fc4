"""Each repository's files and folder moves, as they are stored for one derivation."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, delete, func, select

from bot.core.areas.moves import Move, MoveFinder, Progress, adds_or_removes
from bot.core.areas.tree import Folder, Tree
from bot.core.commits.commit import Commit
from bot.core.commits.size import in_batches
from bot.store.database.statements import among, fetch, fetch_value, upsert
from bot.store.facts import ancestry, commits
from bot.store.schema.derived import folders, layouts

_CLEARED_AT_ONCE = 20_000

_THIS = (layouts.c.derivation == bindparam("of")) & (layouts.c.repo == bindparam("repo"))
_LAYOUT = select(layouts.c.progress, layouts.c.digest, layouts.c.moves).where(_THIS)
_DIGEST = select(layouts.c.digest).where(_THIS)
_ALL_FOLDERS = select(folders.c.entries).where(
    folders.c.derivation == bindparam("of"), folders.c.repo == bindparam("repo")
)
_FOLDERS = _ALL_FOLDERS.where(among(folders.c.folder, "keys"))
_SIZES = _ALL_FOLDERS.with_only_columns(folders.c.folder, func.length(folders.c.entries))


def _key(text: str) -> int:
    """A path can be longer than PostgreSQL will index."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


class Layout:
    """One repository's rows."""

    def __init__(self, connection: Connection, derivation: int, repo: str) -> None:
        self._connection, self._repo, self._derivation = connection, repo, derivation
        self._which = {"of": derivation, "repo": repo}

    def digest(self) -> int:
        """Of its moves, so that they are loaded only when they have changed."""
        return fetch_value(self._connection, _DIGEST, **self._which) or 0

    def load(self) -> tuple[Progress, int, list[Move]]:
        """With the digest of the moves."""
        if not (row := self._connection.execute(_LAYOUT, self._which).first()):
            return Progress(), 0, []
        return Progress(**json.loads(row.progress)), row.digest, [Move(*move) for move in json.loads(row.moves)]

    def folders(self, paths: Collection[str]) -> Mapping[str, Folder]:
        rows = fetch(self._connection, _FOLDERS, **self._which, keys=map(_key, paths))
        return {path: Folder(*entries) for path, *entries in (json.loads(text) for (text,) in rows)}

    def all_folders(self) -> Iterator[tuple[str, Folder]]:
        """Read a memory's worth at a time."""
        sizes: Sequence[Any] = self._connection.execute(_SIZES, self._which).all()
        for batch in in_batches(sizes, lambda row: int(row[1])):
            rows = self._connection.scalars(_FOLDERS, self._which | {"keys": [key for key, _ in batch]})
            yield from ((path, Folder(*entries)) for path, *entries in map(json.loads, rows))

    def commits(self, ids: Sequence[int]) -> list[Commit]:
        return commits.by_id(self._connection, ids)

    def ancestors(self, commit_id: int) -> BitMap:
        return ancestry.ancestors(self._connection, self._repo, [commit_id])

    def after(self, batch: Sequence[Commit]) -> MoveFinder:
        """What follows from these commits too. Nothing is stored."""
        progress, _, moves = self.load()
        finder = MoveFinder(self, progress, moves)
        if batch:
            finder.read(batch)
        return finder

    def store(self, batch: Sequence[Commit]) -> None:
        # Most commits only edit files that are known, and change nothing here.
        paths = {path for commit in batch for path in commit.paths}
        if paths and not any(map(adds_or_removes, batch)) and not Tree(self.folders).unknown(paths):
            return
        finder, which = self.after(batch), {"derivation": self._derivation, "repo": self._repo}
        rows = [
            which | {"folder": _key(path), "entries": _dumped([path, *folder])}
            for path, folder in finder.tree.changed.items()
        ]
        upsert(self._connection, folders, rows)
        moves, progress = _dumped(finder.moves), _dumped(asdict(finder.progress))
        upsert(self._connection, layouts, [which | {"progress": progress, "digest": _key(moves), "moves": moves}])


_dumped = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def by_repo(batch: Sequence[Commit]) -> dict[str, list[Commit]]:
    """What only a release's tag has moves no folder of the followed branches."""
    found: dict[str, list[Commit]] = defaultdict(list)
    for commit in batch:
        if not commit.off_branch:
            found[commit.repo].append(commit)
    return found


def stored_derivations(connection: Connection) -> set[int]:
    return set(connection.scalars(select(layouts.c.derivation).distinct()))


def clear_some(connection: Connection, derivation: int) -> None:
    """Its layouts go last, so that `stored_derivations` finds it until all is gone."""
    ours = folders.c.derivation == derivation
    some = select(folders.c.folder).where(ours).limit(_CLEARED_AT_ONCE)
    if not connection.execute(delete(folders).where(ours, folders.c.folder.in_(some))).rowcount:
        connection.execute(delete(layouts).filter_by(derivation=derivation))
