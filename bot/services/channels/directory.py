"""Finds out which channel each name stands for, and which channels are broken."""

import asyncio
import time

import structlog

from bot.core.query.timespans import DAY
from bot.services.channels import broken
from bot.services.context import Context
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.store.delivery import channels, holds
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
        # Whether names have been looked up, or Slack has refused that for good.
        self.has_answered = False

    async def look_up(self, waiting: list[str]) -> None:
        """Finds the id of every channel that is named. One that has been renamed keeps the id that it had."""
        config = self._context.config
        readers = (name for repo in config.repos if not repo.is_for_everyone for name in repo.readers)
        named = {name for name in (*config.channels, *readers) if name.startswith("#")}
        named.update(waiting)
        subscribed = await asyncio.to_thread(self._subscribed)
        try:
            listed = await self._slack.channels() if named or subscribed else {}
        except SlackError as error:
            self.has_answered |= not error.may_pass
            await asyncio.to_thread(self.hold, waiting, error)
            raise
        found = {name: listed[name].id for name in named if name in listed}
        are_archived = {each.id: each.is_archived for each in listed.values() if each.id in subscribed}
        await asyncio.to_thread(self._save, found, are_archived)
        self.has_answered = True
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
                    broken.end_subscriptions(
                        self._context, writer.connection, self._context.subscriptions(writer), channel
                    )

    def hold(self, names: list[str], error: SlackError) -> None:
        is_broken = error.remedy == "fix channel"
        for name in [EVERY_CHANNEL] if error.remedy == "fix token" else names:
            with self._context.writing() as writer:
                before = holds.load(writer.connection).get(name)
                failures = 0 if error.retry_after is not None else 1 + (before.failures if before else 0)
                backoff = min(0.25 * 2 ** min(failures, 12), _LONGEST_HOLD.get(error.remedy, 15))
                wait = backoff if error.retry_after is None else error.retry_after
                since = before.since if before and before.is_broken else self._slack.clock.now()
                holds.save(
                    writer.connection, name, Hold(str(error), failures, time.time() + wait, wait, is_broken, since)
                )
                if is_broken:
                    self._limit_what_waits(writer, name)
            log.warning("posting held", channel=name, reason=str(error), seconds=wait)

    def _limit_what_waits(self, writer: CommitWriter, channel: str) -> None:
        """A channel that follows nothing is timed on the monotonic clock, so a step of the other gives up nothing."""
        context, connection = self._context, writer.connection
        if context.subscriptions(writer).of(channels.Addresses(connection).of(channel)):
            if self._slack.clock.is_set:
                broken.drop_the_oldest(context, connection, channel, self._slack.clock.now())
        elif (
            time.monotonic() - self._broken_since.setdefault(channel, time.monotonic()) >= broken.ABANDON_AFTER_SECONDS
        ):
            broken.abandon(context, connection, channel)
