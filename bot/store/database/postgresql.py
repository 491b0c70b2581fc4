"""How PostgreSQL is connected to and locked, and how a frozen server or a frozen writer is found out."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError

from bot.core.errors import InputError
from bot.store.database.waiting import SILENCE_SECONDS, Waits

_Result = TypeVar("_Result")

_WRITE_LOCK = 0x636F6D6D6974  # any number that other users of the database will not pick
_TURN_SECONDS = 2
_PROBE_AFTER_SECONDS = 3
_CONNECT_SECONDS = 5

_BEGIN_WRITE = (
    f"BEGIN; SET LOCAL lock_timeout = '{_TURN_SECONDS}s'; SELECT pg_advisory_xact_lock({_WRITE_LOCK});"
    "SET LOCAL lock_timeout TO DEFAULT"
)
# The server's own timeout ends a writer that froze between statements, but not one that froze within a COPY.
_HOLDER = f"""
    SELECT pid, state_change, wait_event_type = 'Client', extract(epoch FROM now() - state_change)
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
      AND (classid::bigint << 32 | objid::bigint) = {_WRITE_LOCK}
"""


class PostgreSQL:
    """A server that any number of replicas share."""

    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: str, waits: Waits) -> None:
        self._waits = waits
        try:
            self._url = make_url(url).set(drivername="postgresql+psycopg")
            if "@" in (self._url.host or ""):
                raise ValueError
            self.reader, self.writer = self._engine(), self._engine()
        except (ArgumentError, ValueError):
            raise InputError("database: the URL is malformed; percent-encode any '@' or '/' in its password") from None

    def _engine(self) -> Engine:
        limits = f"-c lock_timeout={SILENCE_SECONDS}s -c idle_in_transaction_session_timeout={SILENCE_SECONDS}s"
        engine = create_engine(
            self._url.difference_update_query(["options"]),
            connect_args={
                "autocommit": True,
                "client_encoding": "utf8",
                "connect_timeout": _CONNECT_SECONDS,
                "keepalives_idle": 10,
                "tcp_user_timeout": 20_000,
                "options": f"{limits} -c jit=off {self._url.query.get('options', '')}",
            },
            hide_parameters=True,
            pool_pre_ping=True,
            pool_use_lifo=True,
        )

        @event.listens_for(engine, "do_connect")
        def _connect(_: object, __: object, arguments: list[Any], options: dict[str, Any]) -> _WatchedConnection:
            with self._waits.waiting():
                connection = _WatchedConnection.connect(*arguments, **options)
            connection.waits, connection.probe = self._waits, partial(psycopg.connect, *arguments, **options)
            return connection

        return engine

    def begin_write(self, connection: Connection) -> bool:
        """False if another process has kept the lock for a whole turn."""
        try:
            connection.exec_driver_sql(_BEGIN_WRITE)
        except OperationalError as error:
            if not isinstance(error.orig, psycopg.errors.LockNotAvailable):
                raise
            connection.rollback()
            return False
        return True

    def holders_progress(self, connection: Connection) -> object:
        """Changes while the lock's holder is at work. One that has long kept the server waiting is cut off."""
        if not (holder := connection.exec_driver_sql(_HOLDER).first()):
            return time.monotonic()
        process, changed_at, keeps_server_waiting, seconds = holder
        if keeps_server_waiting and seconds > SILENCE_SECONDS:
            connection.exec_driver_sql(f"SELECT pg_terminate_backend({process})")
        # Another role's session shows nothing of itself.
        return time.monotonic() if changed_at else process


class _WatchedConnection(psycopg.Connection[Any]):
    """No socket to a frozen server times out, since its kernel answers. Unlike a busy server, it lets nobody in."""

    waits: Waits
    probe: Callable[[], psycopg.Connection[Any]]

    def wait(self, gen: PQGen[_Result], *arguments: Any, **options: Any) -> _Result:
        with self.waits.waiting():
            return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: PQGen[_Result]) -> PQGen[_Result]:
        """psycopg resumes this ten times a second, whether or not the socket is ready."""
        try:
            wanted, alive_at = next(steps), time.monotonic()
            while True:
                readiness = yield wanted
                if time.monotonic() - alive_at > _PROBE_AFTER_SECONDS:
                    self._close_if_frozen()
                    alive_at = time.monotonic()
                wanted = steps.send(readiness)
        except StopIteration as end:
            return cast("_Result", end.value)

    def _close_if_frozen(self) -> None:
        # A refusal, as for too many connections, is a sign of life too.
        with suppress(psycopg.OperationalError):
            try:
                self.probe().close()
            except psycopg.errors.ConnectionTimeout:
                self.pgconn.finish()
        if self.closed:
            raise psycopg.OperationalError("its server has stopped answering")
