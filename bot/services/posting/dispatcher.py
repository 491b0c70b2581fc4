"""Gives each channel that has something waiting a sender of its own, and holds back those that fail."""

import asyncio
import time
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any

import structlog

from bot.core.errors import StoreError
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.intake import routing
from bot.services.posting.channel import ChannelSender
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.pace import Pace
from bot.store import commits, outbox
from bot.store.leases import LeaseLostError
from bot.store.outbox import EVERY_CHANNEL, Hold
from bot.store.writer import CommitWriter

# What this process queues wakes it at once. This is for what other processes queue, or leave behind.
_LOOK_EVERY_SECONDS = 1.0
_LONGEST_HOLD = {"fix channel": 300, "fix token": 60}
_DIRECTORY = "#"
_FIRST_LOOKUP_SECONDS = 3
# Time enough to restore a channel that was taken out of the configuration by mistake.
ABANDON_AFTER_SECONDS = 3600

log = structlog.get_logger()


def retry(context: Context) -> int:
    """Lets held channels try again now. Returns how many things are waiting."""
    with context.database.write() as connection:
        outbox.lift_holds(connection)
        return sum(backlog.size for backlog in outbox.backlog(connection).values())


class Dispatcher:
    """Watches the outbox, and runs a `ChannelSender` for each channel whose turn it is."""

    def __init__(self, context: Context, slack: Slack, wording: Wording) -> None:
        self._context, self._slack, self._wording = context, slack, wording
        self._woken = asyncio.Event()
        self._senders: dict[str, ChannelSender] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._not_before: dict[str, float] = {}
        self._workspace_pace = Pace(interval=0.2, burst=60)
        self._is_stopping = False

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        # A restart may have brought the fix, such as a new token.
        with suppress(StoreError):
            await asyncio.to_thread(retry, self._context)
        self._start(_DIRECTORY, self._resolve([]))
        # Until names are looked up, a channel that is named both ways would get only what is addressed to its id.
        if lookup := self._running.get(_DIRECTORY):
            await asyncio.wait([lookup], timeout=_FIRST_LOOKUP_SECONDS)
        while not self._is_stopping:
            self._woken.clear()
            try:
                wait = self._dispatch(*await asyncio.to_thread(self._survey))
            except StoreError as error:
                log.error("cannot read the outbox", error=str(error))
                wait = _LOOK_EVERY_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._woken.wait()

    async def stop(self, grace: float) -> None:
        """Lets posts that are under way finish, so that the next start need not look for them."""
        self._is_stopping = True
        self.wake()
        if tasks := list(self._running.values()):
            await asyncio.wait(tasks, timeout=grace)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _survey(self) -> tuple[Iterable[str], dict[str, str], dict[str, Hold]]:
        with self._context.database.read() as connection:
            if not (addresses := outbox.busy_addresses(connection)):
                return (), {}, {}
            return addresses, outbox.load_addresses(connection), outbox.load_holds(connection)

    def _dispatch(self, addresses: Iterable[str], channel_of: dict[str, str], holds: dict[str, Hold]) -> float:
        """Returns how long it is until there may be more to do."""
        now, wait = time.time(), _LOOK_EVERY_SECONDS
        unknown = []
        for channel in {channel_of.get(address, address) for address in addresses}:
            if (due := max(outbox.held_until(holds, channel), self._not_before.get(channel, 0))) > now:
                wait = min(wait, due - now)
            elif channel.startswith("#"):
                unknown.append(channel)
            else:
                self._start(channel, self._work(channel))
        if unknown:
            self._start(_DIRECTORY, self._resolve(unknown))
        return wait

    def _start(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        if name in self._running or self._is_stopping or self._not_before.get(name, 0) > time.time():
            work.close()
        else:
            self._running[name] = asyncio.create_task(self._supervise(name, work))

    async def _supervise(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except (StoreError, LeaseLostError) as error:
            log.error("delivery interrupted", channel=name, error=str(error))
            self._not_before[name] = time.time() + _LOOK_EVERY_SECONDS
        except Exception:
            log.exception("delivery failed", channel=name)
            self._not_before[name] = time.time() + 30
            with suppress(StoreError):
                await asyncio.to_thread(self._hold, [name], SlackError("bug_see_the_log"))
        finally:
            del self._running[name]
            self.wake()

    async def _work(self, channel: str) -> None:
        if channel not in self._senders:
            self._senders[channel] = ChannelSender(
                self._context, self._slack, self._wording, channel, self._workspace_pace
            )
        sender, leases = self._senders[channel], self._context.leases
        if not await asyncio.to_thread(leases.take, sender.lease):
            self._not_before[channel] = time.time() + _LOOK_EVERY_SECONDS / 2
            return
        try:
            await sender.drain(lambda: self._is_stopping)
        except SlackError as error:
            await asyncio.to_thread(self._hold, [channel], error)
            if error.code in ("channel_not_found", "is_archived"):
                self._start(_DIRECTORY, self._resolve([]))  # its name may have passed to a new channel
        finally:
            await asyncio.to_thread(leases.release, sender.lease)

    async def _resolve(self, waiting: list[str]) -> None:
        """Looks up the id of every channel that is named. One that has been renamed keeps the id that it had."""
        named = {name for repo in self._context.config.repos for name in repo.channels() if name.startswith("#")}
        try:
            channels = await self._slack.channels() if named or waiting else {}
        except SlackError as error:
            self._not_before[_DIRECTORY] = time.time() + (error.retry_after or 0)
            await asyncio.to_thread(self._hold, waiting, error)
            return
        found = {name: channels[name].id for name in named.union(waiting) if name in channels}
        await asyncio.to_thread(self._save_addresses, found)
        if missing := sorted(named.union(waiting) - found.keys()):
            log.warning("channels not found", channels=missing)
        await asyncio.to_thread(
            self._hold, [name for name in waiting if name not in found], SlackError("channel_not_found")
        )

    def _save_addresses(self, found: dict[str, str]) -> None:
        with self._context.database.write() as connection:
            outbox.save_addresses(connection, found)
            outbox.clear_holds(connection, [*found, EVERY_CHANNEL])

    def _hold(self, channels: list[str], error: SlackError) -> None:
        for name in [EVERY_CHANNEL] if error.remedy == "fix token" else channels:
            with self._context.writing() as writer:
                connection = writer.connection
                if error.remedy == "fix channel" and self._hand_on_if_unwanted(writer, name):
                    continue
                before = outbox.load_holds(connection).get(name)
                failures = 0 if error.retry_after is not None else 1 + (before.failures if before else 0)
                backoff = min(0.25 * 2 ** min(failures, 12), _LONGEST_HOLD.get(error.remedy, 15))
                wait = backoff if error.retry_after is None else error.retry_after
                outbox.save_hold(connection, name, Hold(str(error), failures, time.time() + wait))
            log.warning("posting held", channel=name, reason=str(error), seconds=wait)

    def _hand_on_if_unwanted(self, writer: CommitWriter, channel: str) -> bool:
        """Nobody will mend a channel that follows nothing any more, such as a misspelt name since corrected.

        Its commits go where the configuration sends them now. Says whether its own queue has been dropped.
        """
        connection = writer.connection
        addresses = outbox.addresses_of(connection, channel)
        if self._context.subscriptions(writer).of(addresses):
            return False
        waiting = commits.by_id(connection, outbox.commits_waiting(connection, addresses))
        for repo in self._context.repos:
            own = [commit for commit in waiting if commit.repo == repo]
            routing.announce(self._context, writer, own, {}, lambda subscription: subscription.is_configured)
        ages = [time.time() - each.since for name, each in outbox.backlog(connection).items() if name in addresses]
        if max(ages, default=0) < ABANDON_AFTER_SECONDS:
            return False
        outbox.abandon(connection, addresses)
        log.warning("dropped the queue of a broken channel that follows nothing", channel=channel)
        return True
