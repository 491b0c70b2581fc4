"""Commits whose message or files stay in the database, and are read each time that they are used.

Any number of loaded commits then fit in memory, and whoever uses them need not know.
"""

import threading
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from bot.core.commits.commit import Commit
from bot.core.commits.long_lists import LongList
from bot.core.commits.weight import weight_of
from bot.store.schema.facts import commits

HEAVIEST_HELD = 32 << 10
_READ_AT_ONCE = 4 << 20
_SPLIT_AT_ONCE = 1 << 16
# SQLite holds the whole of a value while it cuts a part out.
_READING = threading.Lock()


class _Row(NamedTuple):
    connection: Connection
    commit_id: int

    def read(self, value: ColumnElement[Any]) -> Any:
        """A commit may outlive the connection that loaded it."""
        known = self.connection
        turn = _READING if known.dialect.name == "sqlite" else nullcontext()
        with known.engine.connect() if known.closed else nullcontext(known) as connection, turn:
            return connection.execute(select(value).where(commits.c.id == self.commit_id)).scalar_one()


class _StoredPaths(LongList):
    def __init__(self, row: _Row) -> None:
        self._row, self._count = row, 0

    def _parts(self) -> Iterator[bytes]:
        start, size = 1, _READ_AT_ONCE
        while size == _READ_AT_ONCE:
            part = self._row.read(func.substr(commits.c.paths, start, _READ_AT_ONCE)) or b""
            start, size = start + _READ_AT_ONCE, len(part)
            yield from (part[at : at + _SPLIT_AT_ONCE] for at in range(0, size, _SPLIT_AT_ONCE))

    def __iter__(self) -> Iterator[str]:
        rest = b""
        for part in self._parts():
            whole, _, rest = (rest + part).rpartition(b"\0")
            yield from whole.decode().split("\0") if whole else ()
        yield rest.decode()

    def __len__(self) -> int:
        self._count = self._count or 1 + sum(part.count(0) for part in self._parts())
        return self._count

    def __bool__(self) -> bool:
        return True


def held_size(commit: Commit) -> int:
    """At most how many characters of it are in memory."""
    return 2 * HEAVIEST_HELD if isinstance(commit, HeavyCommit) else weight_of(commit)


class HeavyCommit(Commit):
    __slots__ = ("_row",)

    def leave_in_store(self, connection: Connection, message: bool, files: bool) -> None:
        self._row = _Row(connection, self.id)
        if message:
            del self.message
        if files:
            self.paths = _StoredPaths(self._row)
            del self.blobs

    def __getattr__(self, name: str) -> Any:
        if name not in ("message", "blobs"):
            raise AttributeError(name)
        return self._row.read(commits.c[name]) or b""
