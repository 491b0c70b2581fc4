"""How PostgreSQL is connected to and locked."""

import psycopg
from sqlalchemy import Connection, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError, OperationalError

from bot.core.errors import InputError

_WRITE_LOCK = 0x636F6D6D6974  # any number that other users of the database will not pick
_TURN_SECONDS = 2
_CONNECT_SECONDS = 5

_BEGIN_WRITE = (
    f"BEGIN; SET LOCAL lock_timeout = '{_TURN_SECONDS}s'; SELECT pg_advisory_xact_lock({_WRITE_LOCK});"
    "SET LOCAL lock_timeout TO DEFAULT"
)
# The server's own timeout ends a writer that froze between statements, but not one that froze within a COPY.
_CUT_OFF = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
      AND (classid::bigint << 32 | objid::bigint) = {_WRITE_LOCK}
      AND wait_event_type = 'Client' AND state_change < now() - %s * interval '1 second'
"""


class PostgreSQL:
    """A server that any number of replicas share."""

    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: str, lock_seconds: int) -> None:
        self._lock_seconds = lock_seconds
        try:
            self._url = make_url(url).set(drivername="postgresql+psycopg")
            if "@" in (self._url.host or ""):
                raise ValueError
            self.reader, self.writer = self._engine(), self._engine()
        except (ArgumentError, ValueError):
            raise InputError("database: the URL is malformed; percent-encode any '@' or '/' in its password") from None

    def _engine(self) -> Engine:
        limits = f"-c lock_timeout={self._lock_seconds}s -c idle_in_transaction_session_timeout={self._lock_seconds}s"
        return create_engine(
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

    def begin_write(self, connection: Connection) -> bool:
        try:
            connection.exec_driver_sql(_BEGIN_WRITE)
        except OperationalError as error:
            if not isinstance(error.orig, psycopg.errors.LockNotAvailable):
                raise
            connection.rollback()
            connection.exec_driver_sql(_CUT_OFF, (self._lock_seconds,))
            return False
        return True
