"""When `commitcast restore` last replaced the database, which a running process must notice."""

import time

from sqlalchemy import Connection, select, update

from bot.store.database.statements import fetch_value, upsert
from bot.store.schema.delivery import news, restores
from bot.store.schema.sources import repos

_AT = select(restores.c.at)


def note(connection: Connection) -> None:
    """In the restore's own transaction."""
    upsert(
        connection, restores, [{"id": 1, "at": time.time(), "news": connection.scalar(select(news.c.commits)) or b""}]
    )
    connection.execute(update(repos).values(tried_at=None))  # what is known of each source may be out of date


def last(connection: Connection) -> float | None:
    at: float | None = fetch_value(connection, _AT)
    return at


def take_news(connection: Connection) -> bytes | None:
    """What was news in the backup, once. Commits may be read again before anyone has made the marks that it lacks."""
    packed: bytes | None = connection.scalar(select(restores.c.news))
    if packed is not None:
        connection.execute(update(restores).values(news=None))
    return packed
