"""Sends one channel's messages, in order and each once, while this process holds the channel's lease."""

import asyncio
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from bot.core.errors import RebuildingError
from bot.render.blocks import Json, plainer
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.posting.clearance import Clearance, clearance_of
from bot.services.posting.compose import Composer
from bot.services.posting.plan import Items, Plan
from bot.services.posting.recall import recall
from bot.services.posting.rollout import Rollout, YieldingError
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.pace import Pace
from bot.store.delivery import holds, outbox, sent
from bot.store.delivery.holds import EVERY_CHANNEL, HoldTimer
from bot.store.delivery.outbox import Item, Outgoing
from bot.store.delivery.sent import Doubt

# Slack does not promise that a new message shows in the history at once, so a recent one is looked for twice.
SECOND_LOOK_SECONDS = 4.0
_SETTLED_SECONDS = 30
# Slack allows a channel one post a second, with short bursts.
POST_INTERVAL_SECONDS = 1.0
_BURST = 3
_FEW_ITEMS = 50
_EDIT_PATIENCE_SECONDS = 600
# The first message is composed under a fresh clearance, and saved as attempted. Both serve if it is sent this soon.
_CLEARANCE_SECONDS = 0.1

log = structlog.get_logger()


class Shared(NamedTuple):
    """What all of one process's senders share."""

    context: Context
    slack: Slack
    wording: Wording
    workspace_pace: Pace
    hold_timer: HoldTimer
    is_stopping: Callable[[], bool]
    # Digests and long lists take turns: each holds many commits, and every channel's is due at the same moment.
    bulky_turn: asyncio.Lock


class _Work(NamedTuple):
    unsent: list[Outgoing]
    items: dict[int, Item]
    addresses: set[str]
    awaited: set[str]  # the repositories for which items are withheld
    strays: Items

    @property
    def is_bulky(self) -> bool:
        return len(self.items) > _FEW_ITEMS or any(item.kind == "digest" for item in self.items.values())


class _HeadStart(NamedTuple):
    clearance: Clearance
    asked_at: float

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self.asked_at < _CLEARANCE_SECONDS


class _NotNowError(Exception):
    """The message may not be sent as it is, or the process is stopping."""


class ChannelSender:
    """Composes what is queued for one channel, and posts it."""

    def __init__(self, shared: Shared, channel: str) -> None:
        self._shared, self._context, self._slack, self._channel = shared, shared.context, shared.slack, channel
        self._pace = Pace(POST_INTERVAL_SECONDS, _BURST)
        self._has_joined = self._has_recalled = False
        self._last_sent: Outgoing | None = None
        self._rollout = Rollout(self._context, channel)
        self.lease = f"channel {channel}"

    async def drain(self) -> None:
        try:
            while not self._shared.is_stopping() and await self._take_turn():
                pass
        except SlackError as error:
            # The bot may have been removed, and can then neither post nor look.
            if error.remedy == "fix channel":
                self._has_joined = False
            raise

    async def look_back(self) -> None:
        """Reads a channel that has nothing waiting. It is not joined for that, nor held if it cannot be read."""
        try:
            await self._recall()
        except SlackError as error:
            log.warning("cannot read a former channel", channel=self._channel, error=error.code)
            if error.remedy == "fix channel":
                await self._note_read()
            else:
                await asyncio.sleep(error.retry_after or SECOND_LOOK_SECONDS)

    async def _recall(self) -> None:
        restored_at = self._context.leases.restored_at
        # What was posted just before a restore may not show in the history yet.
        if restored_at and 0 <= (age := time.time() - restored_at) < SECOND_LOOK_SECONDS:
            await asyncio.sleep(SECOND_LOOK_SECONDS - age)
        await recall(self._context, self._slack, self._channel, self.lease)
        if restored_at:
            await self._note_read()
        self._has_recalled = True

    async def _note_read(self) -> None:
        await self._write(lambda connection: sent.spend_recalled(connection, self._channel, [sent.UNREAD]))

    async def _take_turn(self) -> bool:
        """Says whether there may be more to do."""
        # Whatever lands during the wait joins the same list.
        await self._pace.ready()
        work = await asyncio.to_thread(self._load)
        if not (work.unsent or work.items or work.awaited):
            return False
        if not self._has_joined:
            await self._slack.join(self._channel)
            self._has_joined = True
        if not self._has_recalled:
            await self._recall()
            return True
        if work.strays:
            await asyncio.to_thread(self._adopt, work.strays)
            return True
        unsent, start = work.unsent, None
        if not unsent:
            clearance = await self._clearance(must_ask=any(item.kind == "notice" for item in work.items.values()))
            if cleared := work.awaited & clearance.repos:
                await self._write(lambda connection: outbox.release(connection, work.addresses, cleared))
                return True
            if not work.items:
                await self._write(lambda connection: holds.clear(connection, [self._channel]))
                return False
            start = _HeadStart(clearance, time.monotonic())
            async with self._shared.bulky_turn if work.is_bulky else nullcontext():
                unsent = await asyncio.to_thread(self._compose, work, clearance)
        try:
            for message in unsent:
                await self._send(message, start)
                start = None
        except _NotNowError:
            if not self._shared.is_stopping():
                await self._write(lambda connection: outbox.take_back(connection, self._channel, False))
        return True

    async def _clearance(self, must_ask: bool) -> Clearance:
        return await clearance_of(self._context, self._slack, self._channel, must_ask)

    def _load(self) -> _Work:
        with self._context.database.read() as connection:
            # A hold may have begun since this sender was told to run.
            if self._shared.hold_timer.seconds_left(holds.load(connection), self._channel):
                return _Work([], {}, set(), set(), {})
            if last := self._last_sent:
                stored = outbox.message(connection, self._channel, last.key)
                if not (stored and stored.ts):  # the database has been put back under this process
                    self._has_recalled, self._last_sent = False, None
            if unsent := outbox.waiting(connection, self._channel):
                return _Work(unsent, {}, set(), set(), {})
            at, known = outbox.addresses_of(connection, self._channel), self._context.repos
            items, awaited = outbox.ready(connection, at, known), outbox.awaited(connection, at) & known.keys()
            strays = self._rollout.strays(connection, at)
        if self._rollout.must_yield(at, items):
            raise YieldingError
        return _Work([], items, at, awaited, strays)

    def _adopt(self, strays: Items) -> None:
        with self._context.writing() as writer:
            self._context.leases.confirm(writer.connection, self.lease)
            self._rollout.adopt(writer, strays)

    def _compose(self, work: _Work, clearance: Clearance) -> list[Outgoing]:
        with self._context.reading() as history:
            plan = Plan(self._channel, work.items, sent.load_recalled(history.connection, self._channel))
            Composer(self._context, history, self._shared.wording, plan, clearance).compose()
        with self._writing() as connection:
            is_same_channel = outbox.addresses_of(connection, self._channel) == work.addresses
            if not (is_same_channel and outbox.are_all_queued(connection, work.items)):
                return []  # a name has just passed to or from this channel, or items have gone or been renamed
            plan.save(connection)
            if not plan.made:
                holds.clear(connection, [self._channel])
            elif plan.made[0].kind != "edit":
                outbox.change(connection, plan.made[0], attempted_at=self._slack.now())
        return plan.made

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._context.database.write() as connection:
            self._context.leases.confirm(connection, self.lease)
            yield connection

    async def _write(self, change: Callable[[Connection], object]) -> object:
        def write() -> object:
            with self._writing() as connection:
                return change(connection)

        return await asyncio.to_thread(write)

    async def _note(self, message: Outgoing, **values: object) -> None:
        if not await self._write(lambda connection: outbox.change(connection, message, **values)):
            raise _NotNowError  # it has been taken back

    def _parent_of(self, message: Outgoing) -> Outgoing | None:
        with self._context.database.read() as connection:
            return outbox.message(connection, self._channel, message.parent or "")

    async def _send(self, message: Outgoing, start: _HeadStart | None) -> None:
        parent = await asyncio.to_thread(self._parent_of, message) if message.parent else None
        thread = parent.ts if parent else None
        ts = await self._find(message, thread, message.attempted_at) if message.attempted_at else None
        if message.kind == "edit":
            if parent and parent.ts:
                await self._edit(message, parent, parent.ts)
        elif ts is None:
            ts = await self._post(message, thread, start)
        if await asyncio.to_thread(self._finish, message, thread, ts):
            self._last_sent = message if ts else self._last_sent
        elif ts:
            log.warning("deleting a repeated post", channel=self._channel)
            await self._slack.delete(self._channel, ts)

    def _finish(self, message: Outgoing, thread: str | None, ts: str | None) -> bool:
        """Without the lease: a process that was frozen as it sent must still say what Slack has."""
        with self._context.database.write() as connection:
            if self._context.leases.is_outdated(connection):
                return True  # it is recalled with the rest that the restored database has forgotten
            holds.clear(connection, [self._channel, EVERY_CHANNEL])
            if not (is_first := sent.finish(connection, message, ts)) and ts:
                sent.save_doubt(
                    connection, Doubt(self._channel, message.key, thread, message.attempted_at or float(ts))
                )
            return is_first

    async def _find(self, message: Outgoing, thread: str | None, attempted_at: float) -> str | None:
        """An attempt that is not found may yet show up beside the next, so that message is looked at again later."""
        doubt = Doubt(self._channel, message.key, thread, attempted_at)
        found = await self._slack.find_posts(self._channel, message.key, thread, attempted_at)
        if not found and self._slack.now() - attempted_at < _SETTLED_SECONDS:
            await asyncio.sleep(SECOND_LOOK_SECONDS)
            found = await self._slack.find_posts(self._channel, message.key, thread, attempted_at)
        if len(found) != 1:
            await self._write(lambda connection: sent.save_doubt(connection, doubt))
        return min(found, default=None)

    async def _await_clearance(self, message: Outgoing, known: Clearance | None = None) -> None:
        """The last thing before each call that shows anything. Nothing may wait between this and that call."""
        while True:
            clearance, known = known or await self._clearance(must_ask=message.speaks_of is None), None
            if self._shared.is_stopping() or not clearance.allows(message.speaks_of):
                raise _NotNowError
            if self._context.leases.is_fresh(self.lease):
                return
            await self._write(lambda _: None)  # the process has been frozen, and another may have taken over

    async def _post(self, message: Outgoing, thread: str | None, start: _HeadStart | None) -> str:
        content: Json = json.loads(message.content)
        facts: Json = json.loads(message.facts or "{}")
        while True:
            await self._pace.spend()
            await self._shared.workspace_pace.spend()
            known, start = start.clearance if start and start.is_fresh else None, None
            if not known:
                await self._note(message, attempted_at=self._slack.now())
            try:
                await self._await_clearance(message, known)
            except (SlackError, RebuildingError, _NotNowError):
                await self._note(message, attempted_at=None)
                raise
            try:
                return await self._slack.post(self._channel, content, message.kind, message.key, thread, facts)
            except SlackError as error:
                if thread and error.is_about_the_thread:
                    log.warning("sending outside the thread", channel=self._channel, error=error.code)
                    await self._note(message, attempted_at=None, parent=None)
                    thread = None
                    continue
                if error.remedy == "look":
                    raise
                await self._note(message, attempted_at=None)
                if error.code == "metadata_too_large" and facts:
                    facts = {}
                    continue
                if error.remedy != "simplify" or not (simpler := plainer(content)):
                    raise
                log.warning("sending plainer", channel=self._channel, error=error.code)
                content = simpler

    async def _edit(self, message: Outgoing, original: Outgoing, ts: str) -> None:
        """An edit can be sent twice with no harm. One that Slack will not take is let go, since posts wait for it."""
        content: Json | None = json.loads(message.content)
        while content:
            await self._pace.spend()
            await self._await_clearance(message)
            try:
                await self._slack.edit(self._channel, ts, content)
                return await self._note(original, content=message.content)
            except SlackError as error:
                is_recent = abs(time.time() - (message.waiting_since or 0)) < _EDIT_PATIENCE_SECONDS
                if error.remedy in ("wait", "fix token") or (error.is_outage and is_recent):
                    raise
                log.warning("edit refused", channel=self._channel, error=error.code)
                content = plainer(content) if error.remedy == "simplify" else None
        return None
