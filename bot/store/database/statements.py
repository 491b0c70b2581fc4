"""The few statements that differ between the two databases, and the quick ways to run them."""

from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache
from importlib import import_module
from itertools import chain, islice
from typing import Any

from pydantic_core import to_json
from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Dialect,
    Executable,
    Table,
    TypeDecorator,
    bindparam,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType

_ROWS_AT_ONCE = 64
# A writer whose one COPY lasts a minute is taken to be frozen.
_ROWS_IN_A_COPY = 10_000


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
        connection.exec_driver_sql(_upsert_text(table, tuple(rows[0]), connection.dialect), list(rows))


@lru_cache(256)
def _upsert_text(table: Table, columns: tuple[str, ...], dialect: Dialect) -> str:
    insert = import_module(f"sqlalchemy.dialects.{dialect.name}").insert(table).inline()
    keys = table.primary_key.columns
    changes = {name: insert.excluded[name] for name in columns if name not in keys}
    statement = (
        insert.on_conflict_do_update(index_elements=keys, set_=changes) if changes else insert.on_conflict_do_nothing()
    )
    return str(statement.compile(dialect=dialect, column_keys=columns))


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
