"""Why channels wait, and for how long."""

import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from bot.store.database.statements import among, upsert
from bot.store.schema.delivery import holds

# The name of the hold that stops every channel.
EVERY_CHANNEL = "*"

_ALL, _CLEAR = select(holds), delete(holds).where(among(holds.c.channel, "channels"))


class Hold(NamedTuple):
    problem: str
    failures: int
    retry_at: float
    seconds: float  # its whole length
    is_broken: bool = False  # somebody must mend the channel
    since: float = 0  # the first of the failures in a row, by Slack's clock


class HoldTimer:
    """Counts holds down on the monotonic clock, so that no step of the wall clock makes one longer than it is."""

    def __init__(self) -> None:
        self._ends: dict[str, tuple[Hold, float]] = {}

    def seconds_left(self, known: Mapping[str, Hold], channel: str) -> float:
        ends = (self._end(name, known[name]) for name in (channel, EVERY_CHANNEL) if name in known)
        return max(0, max(ends, default=0) - time.monotonic())

    def _end(self, name: str, hold: Hold) -> float:
        if name not in self._ends or self._ends[name][0] != hold:
            self._ends[name] = hold, time.monotonic() + min(hold.retry_at - time.time(), hold.seconds)
        return self._ends[name][1]


def load(connection: Connection) -> dict[str, Hold]:
    return {channel: Hold(*rest) for channel, *rest in connection.execute(_ALL)}


def save(connection: Connection, channel: str, hold: Hold) -> None:
    upsert(connection, holds, [{"channel": channel, **hold._asdict()}])


def clear(connection: Connection, channels: Iterable[str]) -> None:
    connection.execute(_CLEAR, {"channels": channels})


def lift(connection: Connection) -> None:
    """All but those that only wait out Slack's `Retry-After`, which count no failure."""
    connection.execute(update(holds).where(holds.c.failures > 0).values(retry_at=0, failures=1))
