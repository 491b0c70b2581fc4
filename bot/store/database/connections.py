"""Connections and transactions."""

import logging
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from typing import Protocol

from sqlalchemy import (
    Connection,
    Engine,
)
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from bot.core.errors import InputError, StoreError
from bot.store.database.sqlite import SQLite, file_of
from bot.store.database.waiting import SILENCE_SECONDS, StalledError, Waits, check_wanted

_SAY_AFTER_SECONDS = 10

log = logging.getLogger(__name__)


class _Backend(Protocol):
    reader: Engine
    # The writer has a pool of its own, so that no crowd of readers can keep it waiting.
    writer: Engine
    begin_snapshot: str

    def begin_write(self, connection: Connection) -> bool: ...

    def holders_progress(self, connection: Connection) -> object: ...


class Database:
    """One process's way into SQLite or PostgreSQL. Every failure of either comes out as a `StoreError`."""

    def __init__(self, url: str) -> None:
        self._waits = Waits()
        self._backend = _backend(url, self._waits)
        self.name = self._backend.reader.url.set(query={}).render_as_string(hide_password=True)
        self._writer = threading.Lock()
        self._is_patient = True
        # Set by any failure; whoever has seen a real write succeed clears it.
        self.is_failing = False

    def close(self) -> None:
        self._backend.reader.dispose()
        self._backend.writer.dispose()

    def stop_waiting(self) -> None:
        """For a process that is ending: from now on a write that cannot begin soon fails."""
        self._is_patient = False

    @asynccontextmanager
    async def promptly(self) -> AsyncIterator[None]:
        """Around a request: fails it within ten seconds if the database is frozen, or locked by another process."""
        try:
            async with self._waits.limited():
                yield
        except StalledError:
            raise self._failure("it does not answer, or another process keeps it locked") from None

    def read(self) -> AbstractContextManager[Connection]:
        """Each statement sees what was committed before it."""
        return self._connect(self._backend.reader)

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every statement sees what the first saw. It keeps no writer waiting."""
        with self.read() as connection:
            connection.exec_driver_sql(self._backend.begin_snapshot)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Writers take turns, across processes too."""
        queued_at = time.monotonic()
        with self._writer:
            if self.is_failing and not self._is_patient:
                raise self._failure("it failed while this process was stopping")
            with self._connect(self._backend.writer) as connection:
                with self._waits.waiting():
                    self._await_turn(connection, queued_at)
                yield connection
                check_wanted()
                connection.commit()

    def _await_turn(self, connection: Connection, queued_at: float) -> None:
        """Waits for as long as the other writer makes progress, since a migration may rightly take many minutes."""
        progress: object = None
        progressed_at, has_said = time.monotonic(), False
        while not self._backend.begin_write(connection):
            check_wanted()
            now, latest = time.monotonic(), self._backend.holders_progress(connection)
            if latest != progress:
                progress, progressed_at = latest, now
            if now - progressed_at > SILENCE_SECONDS or not self._is_patient:
                raise self._failure("another process keeps it locked, and seems to be frozen")
            if now - queued_at > _SAY_AFTER_SECONDS and not has_said:
                log.warning("waiting for another process to finish writing to the database")
                has_said = True

    @contextmanager
    def _connect(self, engine: Engine) -> Iterator[Connection]:
        check_wanted()
        try:
            with engine.connect() as connection:
                yield connection
        except (IntegrityError, ProgrammingError) as error:
            if "permission denied" not in str(error.orig):
                raise
            raise self._failure(error.orig) from None
        except (DBAPIError, PoolTimeoutError) as error:
            raise self._failure(getattr(error, "orig", error)) from None

    def _failure(self, cause: object) -> StoreError:
        self.is_failing = True
        reason = str(cause).strip().partition("\n")[0]
        if password := self._backend.reader.url.password:
            reason = reason.replace(password, "***") if len(password) > 3 else reason
        return StoreError(f"the database {self.name} is unavailable: {reason}")


def _backend(url: str, waits: Waits) -> _Backend:
    if file := file_of(url):
        return SQLite(file, waits)
    try:
        from bot.store.database.postgresql import PostgreSQL
    except ImportError:
        raise InputError("database: PostgreSQL needs the 'postgres' extra; install commitcast with it") from None
    return PostgreSQL(url, waits)
