"""Which clicks and events have been taken on. Writers take turns, so of two that claim a key, one gets it."""

import time

from sqlalchemy import Connection, delete, insert, select

from bot.store.schema.wishes import claims

# Slack may send an event again for up to a day.
_KEPT_SECONDS = 3 * 86_400


def claim(connection: Connection, key: str) -> bool:
    now = time.time()
    if connection.execute(select(claims.c.key).where(claims.c.key == key)).first():
        return False
    connection.execute(delete(claims).where(claims.c.claimed_at < now - _KEPT_SECONDS))
    connection.execute(insert(claims), {"key": key, "claimed_at": now})
    return True


def release(connection: Connection, key: str) -> None:
    connection.execute(delete(claims).where(claims.c.key == key))
