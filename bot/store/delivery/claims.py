"""Which clicks and events have been taken on. Writers take turns, so of two that claim a key, one gets it."""

import time

from sqlalchemy import Connection, delete, insert, select, update

from bot.store.schema.requests import claims

# Slack may send an event again for up to a day.
_KEPT_SECONDS = 3 * 86_400

_IS_UNFINISHED = claims.c.work.is_not(None)
_UNFINISHED = select(claims.c.key, claims.c.work).where(_IS_UNFINISHED)


def claim(connection: Connection, key: str, work: str | None = None) -> bool:
    now = time.time()
    if connection.execute(select(claims.c.key).where(claims.c.key == key)).first():
        return False
    connection.execute(delete(claims).where(claims.c.claimed_at < now - _KEPT_SECONDS))
    connection.execute(insert(claims), {"key": key, "claimed_at": now, "work": work, "tries": 0})
    return True


def unfinished(connection: Connection) -> dict[str, str]:
    return {row.key: row.work for row in connection.execute(_UNFINISHED)}


def count_try(connection: Connection, key: str) -> int:
    """How often its work has now been begun, or 0 if it is finished."""
    counted = update(claims).where(claims.c.key == key, _IS_UNFINISHED).values(tries=claims.c.tries + 1)
    return connection.scalar(counted.returning(claims.c.tries)) or 0


def tries(connection: Connection, key: str) -> int:
    return connection.scalar(select(claims.c.tries).filter_by(key=key)) or 0


def finish(connection: Connection, key: str) -> None:
    connection.execute(update(claims).filter_by(key=key).values(work=None))


def release(connection: Connection, key: str) -> None:
    connection.execute(delete(claims).where(claims.c.key == key))
