"""What is wrong with a process, kept where every other process can see it."""

from sqlalchemy import Connection, bindparam, delete, select

from bot.store.database.statements import upsert
from bot.store.schema.delivery import troubles

RELOAD = "reload"

_PROBLEM = select(troubles.c.problem).where(troubles.c.name == bindparam("name"))


def load(connection: Connection, name: str) -> str | None:
    problem: str | None = connection.scalar(_PROBLEM, {"name": name})
    return problem


def save(connection: Connection, name: str, problem: str | None) -> None:
    if problem:
        upsert(connection, troubles, [{"name": name, "problem": problem}])
    else:
        connection.execute(delete(troubles).filter_by(name=name))
