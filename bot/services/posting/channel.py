"""Sends one channel's messages, in order and each once, while this process holds the channel's lease."""

import asyncio
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from bot.render.blocks import Json, plainer
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.posting.clearance import repos_open_to
from bot.services.posting.compose import Composer
from bot.slack.client import Slack, is_direct
from bot.slack.failures import SlackError
from bot.slack.pace import Pace
from bot.store import outbox
from bot.store.outbox import EVERY_CHANNEL, Item, Outgoing

# Slack does not promise that a new message shows in the history at once, so a recent one is looked for twice.
SECOND_LOOK_SECONDS = 4.0
_SETTLED_SECONDS = 30
# Slack allows a channel one post a second, with short bursts.
POST_INTERVAL_SECONDS = 1.0
_BURST = 3
_EDIT_PATIENCE_SECONDS = 600

log = structlog.get_logger()


class _Work(NamedTuple):
    unsent: list[Outgoing]
    items: dict[int, Item]
    addresses: set[str]


class ChannelSender:
    """Composes what is queued for one channel, and posts it."""

    def __init__(self, context: Context, slack: Slack, wording: Wording, channel: str, workspace_pace: Pace) -> None:
        self._context, self._slack, self._wording, self._channel = context, slack, wording, channel
        self._paces = Pace(POST_INTERVAL_SECONDS, _BURST), workspace_pace
        self._has_joined = False
        self.lease = f"channel {channel}"

    async def drain(self, is_stopping: Callable[[], bool]) -> None:
        try:
            await self._drain(is_stopping)
        except SlackError as error:
            # The bot may have been removed, and can then neither post nor look.
            if error.remedy == "fix channel":
                self._has_joined = False
            raise

    async def _drain(self, is_stopping: Callable[[], bool]) -> None:
        while not is_stopping():
            # Whatever lands during the wait joins the same list.
            await self._paces[0].ready()
            work = await asyncio.to_thread(self._load)
            if not (work.unsent or work.items):
                return
            if not self._has_joined:
                await self._slack.join(self._channel)
                self._has_joined = True
            unsent = work.unsent
            if not unsent:
                sees_all = len(repos_open_to(self._context, work.addresses)) == len(self._context.repos)
                is_inside = not sees_all and await self._is_inside()
                unsent = await asyncio.to_thread(self._compose, work, is_inside)
            for position, message in enumerate(unsent):
                if is_stopping():
                    return
                await self._send(message, was_just_cleared=position == 0 and not work.unsent)

    async def _is_inside(self) -> bool:
        def watcher() -> str:
            with self._context.reading() as history:
                subscriptions = self._context.subscriptions(history)
                return next(
                    (
                        subscription.user_id
                        for subscription in subscriptions.of([self._channel])
                        if subscription.user_id
                    ),
                    "",
                )

        user_id = await asyncio.to_thread(watcher) if is_direct(self._channel) else ""
        return await self._slack.is_inside(self._channel, user_id)

    def _load(self) -> _Work:
        with self._context.database.read() as connection:
            # A hold may have begun since this sender was told to run.
            if outbox.held_until(outbox.load_holds(connection), self._channel) > time.time():
                return _Work([], {}, set())
            if unsent := outbox.waiting(connection, self._channel):
                return _Work(unsent, {}, set())
            addresses = outbox.addresses_of(connection, self._channel)
            return _Work([], outbox.queued(connection, addresses), addresses)

    def _compose(self, work: _Work, is_inside: bool) -> list[Outgoing]:
        with self._context.reading() as history:
            composer = Composer(self._context, history, self._wording, self._channel, work.addresses, is_inside)
            composer.compose(list(work.items.values()))
        with self._writing() as connection:
            if outbox.addresses_of(connection, self._channel) != work.addresses:
                return []  # a name has just passed to or from this channel
            outbox.replace_with_messages(connection, work.items, composer.made, composer.carried)
        return composer.made

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._context.database.write() as connection:
            self._context.leases.confirm(connection, self.lease)
            yield connection

    async def _note(self, message: Outgoing, **values: object) -> None:
        def write() -> None:
            with self._writing() as connection:
                outbox.change(connection, message, **values)

        await asyncio.to_thread(write)

    def _parent_of(self, message: Outgoing) -> Outgoing | None:
        with self._context.database.read() as connection:
            return outbox.message(connection, self._channel, message.parent or "")

    async def _send(self, message: Outgoing, was_just_cleared: bool) -> None:
        parent = await asyncio.to_thread(self._parent_of, message) if message.parent else None
        thread = parent.ts if parent else None
        ts = await self._find(message, thread, message.attempted_at) if message.attempted_at else None
        if ts is None and (was_just_cleared or not message.is_private or await self._is_inside()):
            if message.kind != "edit":
                ts = await self._post(message, thread)
            elif parent and parent.ts:
                await self._edit(message, parent, parent.ts)
        await asyncio.to_thread(self._finish, message, ts)

    def _finish(self, message: Outgoing, ts: str | None) -> None:
        with self._writing() as connection:
            outbox.change(connection, message, ts=ts, waiting_since=None, attempted_at=None)
            outbox.clear_holds(connection, [self._channel, EVERY_CHANNEL])

    async def _find(self, message: Outgoing, thread: str | None, attempted_at: float) -> str | None:
        ts = await self._slack.find_post(self._channel, message.key, thread, attempted_at)
        if ts is None and time.time() - attempted_at < _SETTLED_SECONDS:
            await asyncio.sleep(SECOND_LOOK_SECONDS)
            ts = await self._slack.find_post(self._channel, message.key, thread, attempted_at)
        return ts

    async def _post(self, message: Outgoing, thread: str | None) -> str:
        content: Json = json.loads(message.content)
        while True:
            for pace in self._paces:
                await pace.spend()
            await self._note(message, attempted_at=time.time())
            try:
                return await self._slack.post(self._channel, content, message.kind, message.key, thread)
            except SlackError as error:
                if thread and error.is_about_the_thread:
                    log.warning("sending outside the thread", channel=self._channel, error=error.code)
                    await self._note(message, attempted_at=None, parent=None)
                    thread = None
                    continue
                if error.remedy == "look":
                    raise
                await self._note(message, attempted_at=None)
                if error.remedy != "simplify" or not (simpler := plainer(content)):
                    raise
                log.warning("sending plainer", channel=self._channel, error=error.code)
                content = simpler

    async def _edit(self, message: Outgoing, original: Outgoing, ts: str) -> None:
        """An edit can be sent twice with no harm. One that Slack will not take is let go, since posts wait for it."""
        content: Json | None = json.loads(message.content)
        while content:
            await self._paces[0].spend()
            try:
                await self._slack.edit(self._channel, ts, content)
                return await self._note(original, content=message.content)
            except SlackError as error:
                is_recent = time.time() - (message.waiting_since or 0) < _EDIT_PATIENCE_SECONDS
                if error.remedy in ("wait", "fix token") or (error.is_outage and is_recent):
                    raise
                log.warning("edit refused", channel=self._channel, error=error.code)
                content = plainer(content) if error.remedy == "simplify" else None
        return None
