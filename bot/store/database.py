"""Connections and transactions, and the few statements that differ between the two databases."""

import logging
import threading
import time
from collections.abc import AsyncIterator, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from functools import lru_cache
from itertools import chain, islice
from typing import Any, Protocol

from pydantic_core import to_json
from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Dialect,
    Engine,
    Executable,
    Table,
    TypeDecorator,
    bindparam,
)
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType

from bot.core.errors import InputError, StoreError
from bot.store.sqlite import SQLite, file_of
from bot.store.waiting import SILENCE_SECONDS, StalledError, Waits, check_wanted

_ROWS_AT_ONCE = 64
# Each statement is a sign of life to those who wait for the lock.
_ROWS_IN_A_COPY = 10_000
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
        from bot.store.postgresql import PostgreSQL
    except ImportError:
        raise InputError("database: PostgreSQL needs the 'postgres' extra; install commitcast with it") from None
    return PostgreSQL(url, waits)


def fetch(connection: Connection, statement: Executable, **values: Any) -> Generator[Any, None, None]:
    """The rows of a SELECT that is used again and again, as tuples straight from the driver.

    SQLAlchemy only compiles it: its way of running a small lookup takes longer than the database does.
    Close it if it may be left half read: until then SQLite shows that moment to the connection's next users too.
    """
    dialect, driver = connection.dialect, _driver_of(connection)
    text, constants, lists = _compiled(statement, dialect)
    for name in lists:
        values[name] = _as_list(values[name], dialect)
    try:
        yield from driver.execute(text, constants | values)
    except dialect.loaded_dbapi.Error as error:
        raise _wrapped(error, connection) from None


def fetch_value(connection: Connection, statement: Executable, **values: Any) -> Any:
    """Of a SELECT with one column and at most one row; None without a row."""
    rows = list(fetch(connection, statement, **values))
    return rows[0][0] if rows else None


@lru_cache(256)
def _compiled(statement: Any, dialect: Dialect) -> tuple[str, dict[str, object], list[str]]:
    """Its text, the values that it has built in, and which of its parameters are lists."""
    compiled = statement.compile(dialect=dialect)
    lists = [name for name, bind in compiled.binds.items() if isinstance(bind.type, _List)]
    return compiled.string, compiled.params, lists


def _driver_of(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _wrapped(error: Exception, connection: Connection) -> Exception:
    """As SQLAlchemy would have raised it, having given up a connection that is lost."""
    if getattr(_driver_of(connection), "closed", False):
        connection.invalidate()
    return DBAPIError.instance(None, None, error, connection.dialect.loaded_dbapi.Error)


def insert_rows(connection: Connection, table: Table, rows: Iterable[Sequence[object]], with_ids: bool = False) -> None:
    """By the driver's quickest way. Rows are in the table's column order, without a serial id unless `with_ids`."""
    columns = [column.name for column in table.columns if with_ids or column is not table.autoincrement_column]
    target = f"{table.name} ({', '.join(columns)})"
    driver, rest = _driver_of(connection), iter(rows)
    try:
        if connection.dialect.name == "sqlite":
            marks = f"({','.join('?' * len(columns))})"
            many = f"INSERT INTO {target} VALUES {','.join([marks] * _ROWS_AT_ONCE)}"
            while len(some := list(islice(rest, _ROWS_AT_ONCE))) == _ROWS_AT_ONCE:
                driver.execute(many, list(chain.from_iterable(some)))
            driver.executemany(f"INSERT INTO {target} VALUES {marks}", some)
        else:
            while some := list(islice(rest, _ROWS_IN_A_COPY)):
                with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in some:
                        copy.write_row(row)
    except connection.dialect.loaded_dbapi.Error as error:
        raise _wrapped(error, connection) from None


def upsert(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """Inserts each row, or sets the columns given where its key is there already."""
    if rows:
        keys = [column.name for column in table.primary_key]
        changes = ", ".join(f"{name} = excluded.{name}" for name in rows[0] if name not in keys)
        values = ", ".join(f":{name}" if connection.dialect.name == "sqlite" else f"%({name})s" for name in rows[0])
        connection.exec_driver_sql(
            f"INSERT INTO {table.name} ({', '.join(rows[0])}) VALUES ({values}) ON CONFLICT ({', '.join(keys)}) "
            + (f"DO UPDATE SET {changes}" if changes else "DO NOTHING"),
            list(rows),
        )


class _List(TypeDecorator[Iterable[Any]]):
    impl = NullType
    cache_ok = True

    def process_bind_param(self, value: Iterable[Any] | None, dialect: Any) -> object:
        return _as_list(value, dialect)


def _as_list(values: Iterable[Any] | None, dialect: Dialect) -> object:
    return to_json(list(values or ())).decode() if dialect.name == "sqlite" else list(values or ())


class _Among(FunctionElement[bool]):
    inherit_cache = True


def among(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`IN`, with the whole list as one parameter: a statement is then prepared once, for lists of any length."""
    values: BindParameter[Iterable[Any]] = bindparam(parameter, type_=_List())
    return _Among(column, values)


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    return f"{column} = ANY({values})"
