"""Copies what cannot be worked out again to a file, and back into either kind of database.

The file holds a database in the format of the one that it was taken from. A later release therefore restores it by
way of the ordinary migrations.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, MetaData, Table, delete, func, inspect, literal, select, text, update

from bot.core.errors import InputError, StoreError
from bot.store import schema
from bot.store.backup import backup_file
from bot.store.database import leases, sqlite, upgrade
from bot.store.database.connections import Database
from bot.store.database.statements import insert_rows
from bot.store.delivery import channels, recalled

_ROWS_AT_ONCE = 500
# What some process was doing at that moment.
_PASSING = {schema.delivery.leases.name, schema.delivery.holds.name, schema.delivery.troubles.name}
_DERIVED = {table.name for table in vars(schema.derived).values() if isinstance(table, Table)}


class Contents(NamedTuple):
    commits: int
    subscriptions: int


class Restored(NamedTuple):
    contents: Contents
    database: str
    # Where the damaged SQLite file that was in the way has gone.
    set_aside: Path | None


def back_up(url: str, file: Path) -> Contents:
    """Of one moment. It neither changes the database nor keeps its writers waiting."""
    if (path := sqlite.file_of(url)) and not path.exists():
        raise InputError(f"there is nothing to back up: {path} does not exist")
    with closing(Database(url)) as database, backup_file.packing(file) as made, database.snapshot() as source:
        if not (revision := upgrade.revision(source)):
            raise InputError(f"there is nothing to back up: the database {database.name} is empty")
        upgrade.check_known(revision, f"the database {database.name}")
        with closing(Database(f"sqlite:///{made}")) as scratch, scratch.write() as target:
            target.exec_driver_sql(f"PRAGMA application_id = {backup_file.APPLICATION_ID}")
            upgrade.migrate(target, revision)
            tables = MetaData()
            tables.reflect(target, only=lambda name, _: name != upgrade.version.name)
            # What an older format derives may be what its migration starts from.
            left_out = _PASSING | _DERIVED if revision == schema.REVISION else _PASSING
            _replace_rows(source, target, tables.sorted_tables, left_out)
            return _contents(target)


def restore(url: str, file: Path, replace: bool) -> Restored:
    """In one transaction, so that a failure or a kill leaves the database as it was."""
    with backup_file.unpacked(file) as path, closing(Database(f"sqlite:///{path}")) as saved:
        with saved.read() as source:
            try:
                upgrade.check_known(upgrade.revision(source) or "", f"the backup {file}")
            except StoreError as error:
                raise InputError(f"{error}; nothing was changed") from None
        upgrade.upgrade(saved)
        in_the_way = sqlite.file_of(url)
        set_aside = sqlite.set_aside_if_damaged(in_the_way) if replace and in_the_way else None
        with closing(Database(url)) as database, saved.read() as source, database.write() as target:
            if not replace and _is_in_use(target):
                raise InputError(f"the database {database.name} is not empty; add --replace to overwrite it")
            upgrade.bring_up_to_date(target, database.name)
            counters = target.execute(select(schema.facts.state)).one()._asdict()
            posted_to = channels.known(source) | channels.known(target)
            tables = [table for table in schema.metadata.sorted_tables if table is not schema.delivery.leases]
            _replace_rows(source, target, tables, _PASSING | _DERIVED)
            _keep_counting_up(target, counters)
            # Whoever posts next starts afresh: it reads each source and each channel before it believes the backup.
            leases.revoke_all(target)
            recalled.mark_unread(target, posted_to)
            target.execute(update(schema.sources.repos).values(tried_at=None))
            return Restored(_contents(target), database.name, set_aside)


def _is_in_use(connection: Connection) -> bool:
    """Merely opening a database, as `doctor` does, gives it tables and a row of counters."""
    names = set(inspect(connection).get_table_names()) - _PASSING - _DERIVED - {schema.facts.state.name}
    tables = [table for name, table in schema.metadata.tables.items() if name in names]
    return any(connection.scalar(select(literal(1)).select_from(table).limit(1)) for table in tables)


def _keep_counting_up(connection: Connection, before: dict[str, int]) -> None:
    """A running bot trusts what it remembers for as long as a counter has a value that it has seen."""
    state = schema.facts.state
    if raised := {
        name: state.c[name] + seen + 1 for name, seen in before.items() if name.endswith("_version") and seen
    }:
        connection.execute(update(state).values(raised))


def _contents(connection: Connection) -> Contents:
    tables = schema.facts.commits, schema.requests.subscriptions
    return Contents(*(connection.scalar(select(func.count()).select_from(table)) or 0 for table in tables))


def _replace_rows(source: Connection, target: Connection, tables: Iterable[Table], left_out: set[str]) -> None:
    for table in tables:
        target.execute(delete(table))
        if table.name not in left_out:
            insert_rows(target, table, _rows(source, table), with_ids=True)
            _carry_serial(source, target, table)


def _rows(connection: Connection, table: Table) -> Iterator[tuple[object, ...]]:
    with connection.execute(select(table), execution_options={"yield_per": _ROWS_AT_ONCE}) as rows:
        yield from map(tuple, rows)


def _carry_serial(source: Connection, target: Connection, table: Table) -> None:
    """No id is given out twice, even if its row is gone: a button in Slack may still name it."""
    if (column := table.autoincrement_column) is None:
        return
    names = {"table": table.name, "column": column.name}
    given = [_last_serial(each, names) for each in (source, target)]
    if (last := max(*given, target.scalar(select(func.max(column))) or 0)) <= 0:
        return
    if target.dialect.name == "sqlite":
        target.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), names)
        target.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), names | {"last": last})
    else:
        target.execute(text("SELECT setval(pg_get_serial_sequence(:table, :column), :last)"), names | {"last": last})


def _last_serial(connection: Connection, names: dict[str, str]) -> int:
    if connection.dialect.name == "sqlite":
        statement = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    else:
        statement = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column)::regclass)"
    return connection.scalar(text(statement), names) or 0
