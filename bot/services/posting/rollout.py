"""Keeps a channel's commits in order while replicas disagree on which channel an area has."""

import time
from collections.abc import Collection

from sqlalchemy import Connection

from bot.services.context import Context
from bot.services.posting import broken
from bot.services.posting.plan import Items
from bot.store.delivery import outbox
from bot.store.derived.writer import CommitWriter

# How long a channel that only another configuration names is left to a process that has that configuration.
YIELD_SECONDS = 30.0


class YieldingError(Exception):
    """The channel is left to another process for now."""


class Rollout:
    """One channel's view of the queues of channels that this process's configuration does not name."""

    def __init__(self, context: Context, channel: str) -> None:
        self._context, self._channel = context, channel
        self._named = set(context.config.channels)
        self._examined = 0  # the last item
        self._yielding_since: float | None = None

    def strays(self, connection: Connection, at: Collection[str]) -> Items:
        """Commits that another configuration has queued for other channels, and that may be this one's."""
        if self._named.isdisjoint(at):
            return {}
        return outbox.configured_commits(connection, {*self._named, *at}, self._context.repos, self._examined)

    def adopt(self, writer: CommitWriter, strays: Items) -> None:
        """Before anything newer is posted. Their own channel may yet hear them, so they stay there too."""
        broken.copy_to(self._context, writer, self._channel, strays)
        self._examined = max(strays)

    def must_yield(self, at: Collection[str], items: Items) -> bool:
        """Only a process that names the channel knows what its digest holds, and which older commits it inherits."""
        if self._named.isdisjoint(at) and self._needs_its_configuration(at, items):
            self._yielding_since = self._yielding_since or time.monotonic()
            return time.monotonic() - self._yielding_since < YIELD_SECONDS
        self._yielding_since = None
        return False

    def _needs_its_configuration(self, at: Collection[str], items: Items) -> bool:
        with self._context.reading() as history:
            if self._context.subscriptions(history).of(at):
                return False
            elsewhere = outbox.queued(history.connection, self._named)
        if any(item.kind == "digest" for item in items.values()):
            return True
        own = {item.commit_id or 0: item.repo for item in items.values() if item.kind == "commit"}
        last, repos = max(own, default=0), set(own.values())
        return any(
            item.kind == "commit" and item.repo in repos and (item.commit_id or 0) < last and item.commit_id not in own
            for item in elsewhere.values()
        )
