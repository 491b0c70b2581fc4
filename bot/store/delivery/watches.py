"""What each channel already knows of the changes that it watches."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from bot.store.database.statements import upsert
from bot.store.schema.delivery import topics


def known(connection: Connection, prefix: str) -> dict[str, set[str]]:
    """For each address, its topics that start so."""
    rows = connection.execute(select(topics).where(topics.c.topic.startswith(prefix, autoescape=True)))
    found: dict[str, set[str]] = {}
    for row in rows:
        found.setdefault(row.address, set()).add(row.topic)
    return found


def take_as_known(connection: Connection, address: str, old: Iterable[str]) -> None:
    """What happened before a watch began is no news."""
    if rows := [{"address": address, "topic": topic} for topic in old]:
        upsert(connection, topics, rows)
