"""What is wrong with a process, kept where every other process can see it."""

from sqlalchemy import Connection, bindparam, delete, select

from bot.store.database.connections import Database
from bot.store.database.statements import upsert
from bot.store.schema.delivery import troubles

RELOAD, DERIVING = "reload", "deriving"

_PROBLEM = select(troubles.c.problem).where(troubles.c.name == bindparam("name"))


def load(connection: Connection, name: str) -> str | None:
    problem: str | None = connection.scalar(_PROBLEM, {"name": name})
    return problem


def save(connection: Connection, name: str, problem: str | None) -> None:
    if problem:
        upsert(connection, troubles, [{"name": name, "problem": problem}])
    else:
        connection.execute(delete(troubles).filter_by(name=name))


def note(database: Database, name: str, problem: str | None) -> None:
    """Only a change takes the write lock."""
    with database.read() as connection:
        is_noted = load(connection, name) == problem
    if not is_noted:
        with database.write() as connection:
            save(connection, name, problem)
