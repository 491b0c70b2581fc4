"""Gives each channel that has something waiting a sender of its own."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any

import structlog

from bot.core.errors import InputError, RebuildingError, StoreError
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.posting import former
from bot.services.posting.channel import ChannelSender, Shared
from bot.services.posting.directory import Directory
from bot.services.posting.recall import Repeats
from bot.services.posting.rollout import YieldingError
from bot.services.subscriptions.dead_ends import tell_dead_ends
from bot.services.subscriptions.watch_notices import WatchNotices
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.pace import Pace
from bot.store.database.leases import LeaseLostError
from bot.store.delivery import holds, outbox, unrouted
from bot.store.delivery.holds import Hold, HoldTimer

# What this process queues wakes it at once. This is for what other processes queue, or leave behind.
_LOOK_EVERY_SECONDS = 1.0
_FIRST_LOOKUP_SECONDS = 3
# How often a channel whose messages wait for consent is asked about, in case it is no longer shared.
ASK_AGAIN_SECONDS = 60.0
_HOUR = 3600
# The tasks that are no channel's.
_DIRECTORY, _UPKEEP, _REPEATS = "#", "upkeep", "repeats"

log = structlog.get_logger()


def retry(context: Context) -> int:
    """Lets held channels try again now. Returns how many things are waiting."""
    with context.database.write() as connection:
        holds.lift(connection)
        outbox.release(connection)
        return sum(part.size for part in outbox.backlog(connection))


def drop(context: Context, repo: str) -> int:
    """Gives up what waits of a repository that is no longer configured. Returns how many things that was."""
    if repo in context.repos:
        raise InputError(f"{repo} is in the configuration, so what waits of it will be posted; nothing was dropped")
    with context.database.write() as connection:
        channel_of = outbox.load_addresses(connection)
        addresses = {part.address for part in outbox.backlog(connection) if repo in (part.repo, part.waits_for)}
        for channel in {channel_of.get(address, address) for address in addresses}:
            outbox.take_back(connection, channel, even_if_attempted=False)
        groups = [group for group in unrouted.load(connection) if group.repo == repo]
        for group in groups:
            unrouted.remove(connection, group)
        return outbox.drop_repo(connection, repo) + sum(len(group.rows) for group in groups)


class Dispatcher:
    """Watches the outbox, and runs a `ChannelSender` for each channel whose turn it is."""

    def __init__(self, context: Context, slack: Slack, wording: Wording) -> None:
        self._context, self._wording = context, wording
        self._directory, self._repeats = Directory(context, slack), Repeats(context, slack)
        self._shared = Shared(
            context, slack, wording, Pace(0.2, burst=60), HoldTimer(), lambda: self._is_stopping, asyncio.Lock()
        )
        self._woken = asyncio.Event()
        self._senders: dict[str, ChannelSender] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._not_before: dict[str, float] = {}  # on the monotonic clock
        self._ask_again_at = 0.0
        self._hour = time.time() // _HOUR
        self._refs_version: int | None = None
        self._watch_notices = WatchNotices(context, wording)
        self._is_stopping = False

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        await self._prepare()
        while not self._is_stopping:
            self._woken.clear()
            try:
                wait = self._dispatch(*await asyncio.to_thread(self._survey))
            except StoreError as error:
                log.error("cannot read the outbox", error=str(error))
                wait = _LOOK_EVERY_SECONDS
            self._start(_UPKEEP, self._keep_up())
            self._start(_REPEATS, self._repeats.sweep())
            await self._sleep(wait)

    async def stop(self, grace: float) -> None:
        """Lets posts that are under way finish, so that the next start need not look for them."""
        self._is_stopping = True
        self.wake()
        for name in self._running.keys() & {_DIRECTORY, _REPEATS}:
            self._running[name].cancel()
        if tasks := list(self._running.values()):
            await asyncio.wait(tasks, timeout=grace)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()

    async def _prepare(self) -> None:
        """Nothing is posted until replaced channels have handed their queues on, or newer commits would go first."""
        failures = 0
        while not self._is_stopping:
            try:
                await asyncio.to_thread(self._apply_configuration)
                if dropped := await asyncio.to_thread(self._directory.dropped_channels):
                    return await self._directory.try_out(dropped)
                break
            except RebuildingError:
                resume_at = time.monotonic() + _LOOK_EVERY_SECONDS
            except (StoreError, SlackError) as error:
                if isinstance(error, SlackError) and error.remedy == "fix channel":
                    break
                log.error("cannot begin posting", error=str(error))
                failures += 1
                resume_at = time.monotonic() + (getattr(error, "retry_after", None) or min(failures, 15))
            except Exception:
                log.exception("cannot hand on the queues of replaced channels")
                break
            while not self._is_stopping and time.monotonic() < resume_at:
                self._woken.clear()
                await self._sleep(resume_at - time.monotonic())
        self._start(_DIRECTORY, self._directory.look_up([]))
        # Until names are looked up, a channel that is named both ways would get only what is addressed to its id.
        if lookup := self._running.get(_DIRECTORY):
            await asyncio.wait([lookup], timeout=_FIRST_LOOKUP_SECONDS)
        return None

    def _apply_configuration(self) -> None:
        # A restart may have brought the fix, such as a new token.
        with self._context.database.write() as connection:
            holds.lift(connection)
        self._directory.relieve()
        tell_dead_ends(self._context, self._wording, is_start=True)

    def _survey(self) -> tuple[Iterable[str], dict[str, str], dict[str, Hold]]:
        with self._context.database.read() as connection:
            addresses = outbox.busy_addresses(connection, self._context.repos)
            if time.monotonic() >= self._ask_again_at:
                addresses.update(part.address for part in outbox.backlog(connection) if part.waits_for)
                self._ask_again_at = time.monotonic() + ASK_AGAIN_SECONDS
            if not addresses:
                return (), {}, {}
            return addresses, outbox.load_addresses(connection), holds.load(connection)

    def _dispatch(self, addresses: Iterable[str], channel_of: dict[str, str], known: dict[str, Hold]) -> float:
        """Returns how long it is until there may be more to do."""
        wait, unknown = _LOOK_EVERY_SECONDS, []
        for channel in {channel_of.get(address, address) for address in addresses}:
            if (left := max(self._shared.hold_timer.seconds_left(known, channel), self._pause_left(channel))) > 0:
                wait = min(wait, left)
            elif channel.startswith("#"):
                unknown.append(channel)
            else:
                self._start(channel, self._work(channel, ChannelSender.drain))
        if unknown:
            self._start(_DIRECTORY, self._directory.look_up(unknown))
        return wait

    def _pause(self, name: str, seconds: float) -> None:
        self._not_before[name] = max(self._not_before.get(name, 0), time.monotonic() + seconds)

    def _pause_left(self, name: str) -> float:
        return self._not_before.get(name, 0) - time.monotonic()

    def _start(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        if name in self._running or self._is_stopping or self._pause_left(name) > 0:
            work.close()
        else:
            self._running[name] = asyncio.create_task(self._supervise(name, work))
            self._running[name].add_done_callback(lambda _: work.close())  # it may be cancelled before it begins

    async def _supervise(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        is_chore = name in (_UPKEEP, _REPEATS)
        try:
            await work
        except SlackError as error:  # of the directory, which has held what it was looking for
            self._pause(name, error.retry_after or 0)
        except (RebuildingError, YieldingError):
            self._pause(name, _LOOK_EVERY_SECONDS / 2)
        except (StoreError, LeaseLostError) as error:
            log.error("delivery interrupted", channel=name, error=str(error))
            self._pause(name, _LOOK_EVERY_SECONDS)
        except Exception:
            log.exception("delivery failed", channel=name)
            self._pause(name, 30)
            with suppress(StoreError):
                await asyncio.to_thread(self._directory.hold, [name], SlackError("bug_see_the_log"))
        finally:
            del self._running[name]
            if is_chore:
                self._pause(name, _LOOK_EVERY_SECONDS * 1.5)
            else:
                self.wake()

    async def _work(self, channel: str, job: Callable[[ChannelSender], Awaitable[None]]) -> None:
        if channel not in self._senders:
            self._senders[channel] = ChannelSender(self._shared, channel)
        sender, leases = self._senders[channel], self._context.leases
        if not await asyncio.to_thread(leases.take, sender.lease):
            self._pause(channel, _LOOK_EVERY_SECONDS / 2)
            self._ask_again_at = min(self._ask_again_at, time.monotonic() + _LOOK_EVERY_SECONDS)
            return
        try:
            await job(sender)
        except SlackError as error:
            await asyncio.to_thread(self._directory.hold, [channel], error)
            if error.code in ("channel_not_found", "is_archived"):
                self._start(_DIRECTORY, self._directory.look_up([]))  # its name may have passed to a new channel
        finally:
            await asyncio.to_thread(leases.release, sender.lease)

    async def _keep_up(self) -> None:
        await asyncio.to_thread(self._tell_lost_branches)
        if await asyncio.to_thread(self._watch_notices.look):
            self.wake()
        if self._context.leases.restored_at:
            for channel in await asyncio.to_thread(former.unread, self._context):
                self._start(channel, self._work(channel, ChannelSender.look_back))
            if await asyncio.to_thread(former.take_note, self._context):
                self.wake()
        if (hour := time.time() // _HOUR) != self._hour:
            self._hour = hour
            await asyncio.to_thread(self._directory.relieve)
            await self._directory.look_up([])

    def _tell_lost_branches(self) -> None:
        with self._context.database.read() as connection:
            version = self._context.cache.recipe.versions(connection).refs_version
        if version != self._refs_version:
            tell_dead_ends(self._context, self._wording, is_start=False)
            self._refs_version = version
