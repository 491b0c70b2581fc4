"""Brings a database to the current schema, whenever it is opened."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from bot.core.errors import StoreError
from bot.store import schema
from bot.store.database import Database

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def upgrade(database: Database) -> None:
    with database.read() as connection:
        if _revision(connection) == schema.REVISION:
            return
    with database.write() as connection:
        revision = _revision(connection)
        if revision is None:
            _create(connection, database.name)
        elif revision > schema.REVISION or not revision.isdecimal() or len(revision) != len(schema.REVISION):
            raise StoreError(
                f"the database {database.name} has format {revision}, and this commitcast knows formats up to "
                f"{schema.REVISION}; upgrade commitcast"
            )
        elif revision != schema.REVISION:
            migrate(connection)


def _revision(connection: Connection) -> str | None:
    return connection.scalar(select(_version)) if inspect(connection).has_table(_version.name) else None


def _create(connection: Connection, name: str) -> None:
    """What the migrations would make, without the quarter of a second that loading Alembic takes."""
    if clashes := sorted(set(inspect(connection).get_table_names()) & set(schema.metadata.tables)):
        raise StoreError(f"the database {name} has another program's table {clashes[0]!r}; use an empty one")
    schema.metadata.create_all(connection, checkfirst=False)
    _version.create(connection, checkfirst=True)
    connection.execute(insert(_version).values(version_num=schema.REVISION))
    connection.execute(insert(schema.facts.state).values(dict.fromkeys(schema.facts.state.columns.keys(), 0)))


def migrate(connection: Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(settings, "head")
