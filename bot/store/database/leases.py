"""Which process is the worker, or reading a source. A dead process's lease runs out by itself.

No clocks are compared. The holder keeps changing its row, and whoever has watched the row stand still may take it.
"""

import math
import secrets
import threading
import time
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress

from sqlalchemy import Connection, bindparam, delete, select, update

from bot.core.errors import CommitcastError, StoreError
from bot.store.database.connections import Database
from bot.store.database.statements import among, upsert
from bot.store.schema.delivery import leases

LEASE_SECONDS = 6.0
# Its holder derives, routes and posts.
WORKER = "worker"

_HOLDER = select(leases).where(leases.c.name == bindparam("name"))
_MINE = leases.c.owner == bindparam("me")
_RENEW = update(leases).where(_MINE, among(leases.c.name, "names")).returning(leases.c.name)
_RELEASE = delete(leases).where(_MINE, leases.c.name == bindparam("which"))


class LeaseLostError(CommitcastError):
    """This process stalled for so long that another took over its work."""


class Leases:
    """The leases that this process holds, which a thread of its own renews."""

    def __init__(self, database: Database) -> None:
        self._database, self._owner = database, uuid.uuid4().hex
        self._held: set[str] = set()
        self._renewed_at: dict[str, float] = {}
        # Others' leases: the last beat seen, and since when.
        self._watched: dict[str, tuple[int, float]] = {}
        self._closed = threading.Event()
        threading.Thread(target=self._keep_renewing, name="leases", daemon=True).start()

    def take(self, name: str) -> bool:
        """A dead holder's lease passes only to a caller that keeps trying for `LEASE_SECONDS`."""
        with self._database.write() as connection:
            holder = connection.execute(_HOLDER, {"name": name}).first()
            if holder and holder.owner != self._owner and not self._has_stood_still(name, holder.beat):
                return False
            upsert(connection, leases, [{"name": name, "owner": self._owner, "beat": _new_beat()}])
            self._renewed_at[name] = time.monotonic()
        self._held.add(name)
        return True

    def run(self, name: str, work: Callable[[], None]) -> bool:
        """Does the work under the lease. False if another process has that, or took it meanwhile."""
        if not self.take(name):
            return False
        try:
            work()
        except LeaseLostError:
            return False
        finally:
            self.release(name)
        return True

    def _has_stood_still(self, name: str, beat: int) -> bool:
        if name not in self._watched or self._watched[name][0] != beat:
            self._watched[name] = beat, time.monotonic()
        return time.monotonic() - self._watched[name][1] >= LEASE_SECONDS

    def confirm(self, connection: Connection, name: str) -> None:
        """Every write under a lease includes this."""
        if not self._renew(connection, [name]):
            raise LeaseLostError(f"another process has taken over {name}")

    def holds(self, name: str) -> bool:
        """As far as this process has noticed."""
        return name in self._held

    def is_fresh(self, name: str) -> bool:
        """Whether it was renewed so lately that nobody can have taken it. It asks nothing of the database."""
        return time.monotonic() - self._renewed_at.get(name, -math.inf) < LEASE_SECONDS * 0.75

    def release(self, name: str) -> None:
        self._held.discard(name)
        with suppress(StoreError), self._database.write() as connection:
            connection.execute(_RELEASE, {"me": self._owner, "which": name})

    def close(self) -> None:
        self._closed.set()

    def _renew(self, connection: Connection, names: Collection[str]) -> list[str]:
        began = time.monotonic()
        renewed = list(connection.scalars(_RENEW, {"me": self._owner, "names": names, "beat": _new_beat()}))
        self._held -= set(names) - set(renewed)
        self._renewed_at |= dict.fromkeys(renewed, began)
        return renewed

    def _keep_renewing(self) -> None:
        while not self._closed.wait(LEASE_SECONDS / 4):
            if self._held:
                with suppress(StoreError), self._database.write() as connection:
                    self._renew(connection, list(self._held))


def revoke_all(connection: Connection) -> None:
    """They run out as a dead process's would, which gives whatever was under way the time to end."""
    connection.execute(update(leases).values(owner="", beat=_new_beat()))


def _new_beat() -> int:
    return secrets.randbits(63)
