"""Which clicks and events have been taken on. Writers take turns, so of two that claim a key, one gets it."""

import time

from sqlalchemy import Connection, delete, insert, select, update

from bot.store.schema.requests import claims

# Slack may send an event again for up to a day.
_KEPT_SECONDS = 3 * 86_400

_IS_UNFINISHED = claims.c.work.is_not(None)
_UNFINISHED = select(claims.c.key).where(_IS_UNFINISHED)


def claim(connection: Connection, key: str, work: str | None = None) -> bool:
    now = time.time()
    if connection.execute(select(claims.c.key).where(claims.c.key == key)).first():
        return False
    connection.execute(delete(claims).where(claims.c.claimed_at < now - _KEPT_SECONDS, ~_IS_UNFINISHED))
    connection.execute(insert(claims), {"key": key, "claimed_at": now, "work": work, "tries": 0})
    return True


def unfinished(connection: Connection) -> list[str]:
    """The keys of the claims that still have work, the oldest first."""
    return list(connection.scalars(_UNFINISHED.order_by(claims.c.claimed_at)))


def begin_try(connection: Connection, key: str) -> tuple[int, str] | None:
    """The number of this try and the work, unless that is finished."""
    counted = update(claims).where(claims.c.key == key, _IS_UNFINISHED).values(tries=claims.c.tries + 1)
    row = connection.execute(counted.returning(claims.c.tries, claims.c.work)).first()
    return (row.tries, row.work) if row else None


def tries(connection: Connection, key: str) -> int:
    return connection.scalar(select(claims.c.tries).filter_by(key=key)) or 0


def save_work(connection: Connection, key: str, work: str | None) -> None:
    """Replaces a claim's work. None finishes it, and finished work is never changed."""
    connection.execute(update(claims).where(claims.c.key == key, _IS_UNFINISHED).values(work=work))


def release(connection: Connection, key: str) -> None:
    connection.execute(delete(claims).where(claims.c.key == key))
