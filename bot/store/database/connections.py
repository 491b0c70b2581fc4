"""Connections and transactions."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from bot.core.errors import InputError, StoreError
from bot.store.database.sqlite import SQLite, file_of

REQUEST_SECONDS = 8.0
LOCK_SECONDS = 60
_SAY_AFTER_SECONDS = 10

_Result = TypeVar("_Result")
# A thread cannot be cancelled, so this tells those of a request that its time is up.
_given_up: ContextVar[threading.Event | None] = ContextVar("given_up", default=None)

log = logging.getLogger(__name__)


class _Backend(Protocol):
    reader: Engine
    # The writer has a pool of its own, so that no crowd of readers can keep it waiting.
    writer: Engine
    begin_snapshot: str

    def begin_write(self, connection: Connection) -> bool:
        """False if another process has kept the lock for a second or two."""


class Database:
    """One process's way into SQLite or PostgreSQL. Every failure of either comes out as a `StoreError`."""

    def __init__(self, url: str) -> None:
        self._backend = _backend(url)
        self.name = self._backend.reader.url.set(query={}).render_as_string(hide_password=True)
        self._writer = threading.Lock()
        # Set by any failure; whoever has seen a real write succeed clears it.
        self.is_failing = False

    def close(self) -> None:
        self._backend.reader.dispose()
        self._backend.writer.dispose()

    @asynccontextmanager
    async def time_limit(self, extra_seconds: float = 0) -> AsyncIterator[None]:
        """Around the part of a request that waits for the database. What it began to write is not kept."""
        seconds, given_up = REQUEST_SECONDS + extra_seconds, threading.Event()
        token = _given_up.set(given_up)
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            given_up.set()
            raise self._failure(f"it did not answer within {seconds:.0f} s, or is locked") from None
        finally:
            _given_up.reset(token)

    async def in_time(self, work: Callable[[], _Result]) -> _Result:
        """Runs `work` in a thread, within a request's time limit."""
        async with self.time_limit():
            return await asyncio.to_thread(work)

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
    def write(self, wait_seconds: float | None = None) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Writers take turns, across processes too."""
        with self._writer, self._connect(self._backend.writer) as connection:
            self._await_turn(connection, wait_seconds or LOCK_SECONDS)
            yield connection
            _check_wanted()
            connection.commit()

    def _await_turn(self, connection: Connection, seconds: float) -> None:
        began, has_said = time.monotonic(), False
        while not self._backend.begin_write(connection):
            _check_wanted()
            waited = time.monotonic() - began
            if waited > seconds:
                raise self._failure(f"another process has kept it locked for {seconds:.0f} s")
            if waited > _SAY_AFTER_SECONDS and not has_said:
                log.warning("waiting for another process to finish writing to the database")
                has_said = True

    @contextmanager
    def _connect(self, engine: Engine) -> Iterator[Connection]:
        _check_wanted()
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


def _check_wanted() -> None:
    """Whoever has been told that a request failed must not find it carried out later."""
    if (given_up := _given_up.get()) and given_up.is_set():
        raise StoreError("the request was given up while the database did not answer")


def _backend(url: str) -> _Backend:
    if file := file_of(url):
        return SQLite(file, LOCK_SECONDS)
    try:
        from bot.store.database.postgresql import PostgreSQL
    except ImportError:
        raise InputError("database: PostgreSQL needs the 'postgres' extra; install commitcast with it") from None
    return PostgreSQL(url, LOCK_SECONDS)
