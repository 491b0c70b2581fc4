"""Finds out which channel each name stands for, and which channels are broken."""

import asyncio
import time

import structlog

from bot.core.query.timespans import DAY
from bot.services.context import Context
from bot.services.posting import broken
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.store.delivery import channels, holds, outbox
from bot.store.delivery import subscriptions as stored_subscriptions
from bot.store.delivery.holds import EVERY_CHANNEL, Hold
from bot.store.derived.writer import CommitWriter

_LONGEST_HOLD = {"fix channel": 300, "fix token": 60}

log = structlog.get_logger()


class Directory:
    """Keeps the store's picture of the workspace's channels, and holds back those that fail."""

    def __init__(self, context: Context, slack: Slack) -> None:
        self._context, self._slack = context, slack
        self._broken_since: dict[str, float] = {}

    async def look_up(self, waiting: list[str]) -> None:
        """Finds the id of every channel that is named. One that has been renamed keeps the id that it had."""
        named = {name for name in self._context.config.channels if name.startswith("#")}
        named.update(waiting)
        subscribed = await asyncio.to_thread(self._subscribed)
        try:
            listed = await self._slack.channels() if named or subscribed else {}
        except SlackError as error:
            await asyncio.to_thread(self.hold, waiting, error)
            raise
        found = {name: listed[name].id for name in named if name in listed}
        are_archived = {each.id: each.is_archived for each in listed.values() if each.id in subscribed}
        await asyncio.to_thread(self._save, found, are_archived)
        if missing := sorted(named - found.keys()):
            log.warning("channels not found", channels=missing)
        not_found = [name for name in waiting if name not in found]
        await asyncio.to_thread(self.hold, not_found, SlackError("channel_not_found"))

    def _subscribed(self) -> set[str]:
        with self._context.database.read() as connection:
            return {subscription.address for subscription in stored_subscriptions.load(connection)}

    def _save(self, found: dict[str, str], are_archived: dict[str, bool]) -> None:
        with self._context.writing() as writer:
            channels.save_addresses(writer.connection, found)
            holds.clear(writer.connection, [*found, EVERY_CHANNEL])
            for channel, since in channels.note_archived(writer.connection, are_archived).items():
                if time.time() - since >= broken.KEPT_DAYS * DAY:
                    broken.end_subscriptions(self._context, writer, channel)

    def dropped_channels(self) -> list[str]:
        """Those that the configuration has sent things to, and no longer names."""
        with self._context.reading() as history:
            connection, subscriptions = history.connection, self._context.subscriptions(history)
            channel_of = outbox.load_addresses(connection)
            found = []
            for channel in {channel_of.get(address, address) for address in outbox.busy_addresses(connection)}:
                at = outbox.addresses_of(connection, channel)
                if not any(each.is_configured for each in subscriptions.of(at)):
                    items = outbox.ready(connection, at, self._context.repos).values()
                    if any(item.kind in ("commit", "digest") and not item.subscription_id for item in items):
                        found.append(channel)
            return sorted(found)

    async def try_out(self, dropped: list[str]) -> None:
        """Holds those that are broken, which hands their queues on."""
        await self.look_up([name for name in dropped if name.startswith("#")])
        for channel in await asyncio.to_thread(self.dropped_channels):
            try:
                if not channel.startswith("#"):
                    await self._slack.join(channel)
            except SlackError as error:
                await asyncio.to_thread(self.hold, [channel], error)
                if error.remedy != "fix channel":
                    raise

    def relieve(self) -> None:
        """Applies the configuration to what waits for a channel that is known to be broken, or not cleared."""
        with self._context.writing() as writer:
            connection = writer.connection
            for channel in [name for name, hold in holds.load(connection).items() if hold.is_broken]:
                self._relieve(writer, channel)
            channel_of = outbox.load_addresses(connection)
            for address in {part.address for part in outbox.backlog(connection) if part.waits_for}:
                withheld = outbox.withheld(connection, [address])
                broken.hand_on(self._context, writer, channel_of.get(address, address), withheld)

    def hold(self, names: list[str], error: SlackError) -> None:
        """Raises `RebuildingError`, with the holds in place, if a broken channel's queue cannot be routed yet."""
        is_broken = error.remedy == "fix channel"
        for name in [EVERY_CHANNEL] if error.remedy == "fix token" else names:
            with self._context.database.write() as connection:
                before = holds.load(connection).get(name)
                failures = 0 if error.retry_after is not None else 1 + (before.failures if before else 0)
                backoff = min(0.25 * 2 ** min(failures, 12), _LONGEST_HOLD.get(error.remedy, 15))
                wait = backoff if error.retry_after is None else error.retry_after
                since = before.since if before and before.is_broken else self._slack.now()
                holds.save(connection, name, Hold(str(error), failures, time.time() + wait, wait, is_broken, since))
            log.warning("posting held", channel=name, reason=str(error), seconds=wait)
        for name in names if is_broken else []:
            with self._context.writing() as writer:
                self._relieve(writer, name)

    def _relieve(self, writer: CommitWriter, channel: str) -> None:
        since = self._broken_since.setdefault(channel, time.monotonic())
        slack_now = self._slack.now() if self._slack.has_told_the_time else None
        broken.relieve(self._context, writer, channel, time.monotonic() - since, slack_now)
