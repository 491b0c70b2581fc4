"""Which process is working on a channel or a source. A dead process's lease runs out by itself."""

import threading
import time
import uuid
from contextlib import suppress

from sqlalchemy import Connection, bindparam, delete, select, update

from bot.core.errors import CommitcastError, StoreError
from bot.store.database import Database, among, upsert
from bot.store.schema.delivery import leases

LEASE_SECONDS = 6.0

_HOLDER = select(leases).where(leases.c.name == bindparam("name"))
_MINE = leases.c.owner == bindparam("me")
_RENEW = update(leases).where(_MINE, among(leases.c.name, "names"))
_RELEASE = delete(leases).where(_MINE, leases.c.name == bindparam("which"))


class LeaseLostError(CommitcastError):
    """This process stalled for so long that another took over its work."""


class Leases:
    """The leases that this process holds, which a thread of its own renews."""

    def __init__(self, database: Database) -> None:
        self._database, self._owner = database, uuid.uuid4().hex
        self._held: set[str] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_renewing, name="leases", daemon=True).start()

    def take(self, name: str) -> bool:
        with self._database.write() as connection:
            holder = connection.execute(_HOLDER, {"name": name}).first()
            if holder and holder.owner != self._owner and holder.expires_at > time.time():
                return False
            upsert(
                connection, leases, [{"name": name, "owner": self._owner, "expires_at": time.time() + LEASE_SECONDS}]
            )
        self._held.add(name)
        return True

    def confirm(self, connection: Connection, name: str) -> None:
        """Every write under a lease includes this."""
        renewal = {"me": self._owner, "names": [name], "expires_at": time.time() + LEASE_SECONDS}
        if not connection.execute(_RENEW, renewal).rowcount:
            raise LeaseLostError(f"another process has taken over {name}")

    def release(self, name: str) -> None:
        self._held.discard(name)
        with suppress(StoreError), self._database.write() as connection:
            connection.execute(_RELEASE, {"me": self._owner, "which": name})

    def close(self) -> None:
        self._closed.set()

    def _keep_renewing(self) -> None:
        while not self._closed.wait(LEASE_SECONDS / 4):
            if self._held:
                with suppress(StoreError), self._database.write() as connection:
                    expiry = time.time() + LEASE_SECONDS
                    connection.execute(_RENEW, {"me": self._owner, "names": list(self._held), "expires_at": expiry})
