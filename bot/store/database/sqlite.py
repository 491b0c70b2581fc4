"""How SQLite is connected to and locked."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import OperationalError

from bot.core.errors import InputError

_TURN_SECONDS = 1


def file_of(url: str) -> Path | None:
    """None for any other database."""
    return Path(url.removeprefix("sqlite:///")) if url.startswith("sqlite") else None


class SQLite:
    """A file that the processes of one machine share."""

    begin_snapshot = "BEGIN"

    def __init__(self, file: Path, lock_seconds: int) -> None:
        self.file, self._lock_seconds = file, lock_seconds
        if not self.file.parent.is_dir():
            raise InputError(f"database: the folder {self.file.parent} does not exist")
        self.reader, self.writer = self._engine(lock_seconds), self._engine(_TURN_SECONDS)

    def _engine(self, busy_seconds: int) -> Engine:
        engine = create_engine(
            make_url("sqlite://").set(database=str(self.file)),
            connect_args={"timeout": _TURN_SECONDS, "isolation_level": None},
            hide_parameters=True,
            paramstyle="named",
            pool_size=4,
            max_overflow=-1,
            pool_use_lifo=True,
        )

        @event.listens_for(engine, "connect")
        def _prepare(connection: sqlite3.Connection, _: object) -> None:
            _use_write_ahead_log(connection, self._lock_seconds)
            connection.executescript(
                "PRAGMA synchronous=FULL; PRAGMA cache_size=-6000; PRAGMA journal_size_limit=67108864;"
                f"PRAGMA busy_timeout={busy_seconds * 1000}"
            )

        return engine

    def begin_write(self, connection: Connection) -> bool:
        try:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        except OperationalError as error:
            if not _is_busy(error.orig):
                raise
            return False
        return True


def set_aside_if_damaged(file: Path) -> Path | None:
    """No transaction can mend such a file. Gives its new name."""
    if not file.exists() or not _is_damaged(file):
        return None
    file = file.resolve()
    aside = file.with_name(f"{file.name}.damaged-{int(time.time())}")
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{file}{suffix}").rename(f"{aside}{suffix}")
    return aside


def _is_damaged(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file)) as connection:
            return connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _use_write_ahead_log(connection: sqlite3.Connection, seconds: int) -> None:
    """When two processes make the switch together, SQLite fails one of them without waiting."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def _is_busy(error: BaseException | None) -> bool:
    return isinstance(error, sqlite3.Error) and error.sqlite_errorname.startswith("SQLITE_BUSY")
