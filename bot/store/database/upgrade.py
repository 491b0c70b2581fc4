"""Brings a database to the current schema, whenever it is opened."""

import math
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from bot.core.errors import StoreError
from bot.store import schema
from bot.store.database.connections import Database

version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def is_current(database: Database) -> bool:
    with database.read() as connection:
        return revision(connection) == schema.REVISION


def is_older(database: Database) -> bool:
    with database.read() as connection:
        return (revision(connection) or schema.REVISION) < schema.REVISION


def upgrade(database: Database) -> None:
    if not is_current(database):
        # Another process may be migrating it, which can rightly take many minutes.
        with database.write(wait_seconds=math.inf) as connection:
            bring_up_to_date(connection, database.name)


def bring_up_to_date(connection: Connection, name: str) -> None:
    """Within the caller's write, so that a migration which is cut short leaves no trace."""
    if (found := revision(connection)) is None:
        _create(connection, name)
    elif found != schema.REVISION:
        check_known(found, f"the database {name}")
        migrate(connection)


def revision(connection: Connection) -> str | None:
    return connection.scalar(select(version)) if inspect(connection).has_table(version.name) else None


def check_known(found: str, whose: str) -> None:
    if found > schema.REVISION or not found.isdecimal() or len(found) != len(schema.REVISION):
        raise StoreError(
            f"{whose} has format {found}, and this commitcast knows formats up to {schema.REVISION}; upgrade commitcast"
        )


def _create(connection: Connection, name: str) -> None:
    """What the migrations would make, without the quarter of a second that loading Alembic takes."""
    if clashes := sorted(set(inspect(connection).get_table_names()) & set(schema.metadata.tables)):
        raise StoreError(f"the database {name} has another program's table {clashes[0]!r}; use an empty one")
    schema.metadata.create_all(connection, checkfirst=False)
    version.create(connection, checkfirst=True)
    connection.execute(insert(version).values(version_num=schema.REVISION))
    connection.execute(insert(schema.facts.state).values(dict.fromkeys(schema.facts.state.columns.keys(), 0)))


def migrate(connection: Connection, to: str = "head") -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parents[1] / "migrations").replace("%", "%%"))
    command.upgrade(settings, to)
