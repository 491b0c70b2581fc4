"""Sends one channel's messages, in order and each once."""

import asyncio
import json
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from bot.render.blocks import Json, fitted, plainer
from bot.services.channels.clearance import Audience, Clearance, audience_of, clearance_of, needs_no_answer
from bot.services.channels.draft import Draft
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.posting import recall
from bot.services.posting.backlog import Waiting
from bot.services.posting.compose import Composer, Edit
from bot.services.posting.queue import Queue
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.ids import is_direct
from bot.slack.pace import Pace
from bot.store.database.bitmaps import packed
from bot.store.database.leases import WORKER
from bot.store.delivery import heard, holds, messages
from bot.store.delivery.channels import Addresses
from bot.store.delivery.holds import EVERY_CHANNEL
from bot.store.delivery.messages import Message

# Slack does not promise that a new message shows in the history at once, so a recent one is looked for twice.
SECOND_LOOK_SECONDS = 4.0
_SETTLED_SECONDS = 30
# Slack allows a channel one post a second, with short bursts.
POST_INTERVAL_SECONDS = 1.0
_BURST = 3
_EDIT_PATIENCE_SECONDS = 600
# A message is composed under a fresh clearance, which also serves to send it if that is this soon.
_CLEARANCE_SECONDS = 0.1

log = structlog.get_logger()


class Shared(NamedTuple):
    """What all of the worker's senders share."""

    context: Context
    slack: Slack
    workspace_pace: Pace
    check_again: Callable[[Iterable[int]], None]
    # Digests take turns: each holds many commits, and every channel's is due at the same moment.
    digest_turn: asyncio.Lock


class ChannelSender:
    """Takes one turn at a time, for as long as this process holds the lease."""

    def __init__(self, shared: Shared, channel: str) -> None:
        self._shared, self._context, self._slack, self._channel = shared, shared.context, shared.slack, channel
        self._pace = Pace(POST_INTERVAL_SECONDS, _BURST)
        self._has_joined = self._has_recalled = False
        self._unused_clearance: Clearance | None = None
        self._cleared_at = 0.0

    async def take_turn(self, waiting: Sequence[Waiting], attempt: Message | None) -> None:
        """Sends one message at most. With nothing waiting and no attempt to look for, it only reads the channel."""
        try:
            if (waiting or attempt) and not self._has_joined:
                await self._slack.enter(self._channel)
                self._has_joined = True
            if not self._has_recalled:
                await self._recall()
            if attempt:
                await self._look_for(attempt)
            elif waiting:
                await self._send_next({part.kind for part in waiting})
            else:
                await asyncio.to_thread(self._absorb_recalled)
        except SlackError as error:
            if error.remedy == "fix channel":
                self._has_joined = False  # the bot may have been removed, and can then neither post nor look
            if waiting or attempt or error.remedy != "fix channel":
                raise
            await self._write(lambda connection: recall.note_posts(connection, self._channel, []))

    async def _recall(self) -> None:
        """Any tool may have put an older database back, so this comes before each process's first post."""
        found = await recall.forgotten_posts(self._context, self._slack, self._channel)
        await self._write(lambda connection: recall.note_posts(connection, self._channel, found))
        self._has_recalled = True

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._context.database.write() as connection:
            self._context.leases.confirm(connection, WORKER)
            yield connection

    async def _write(self, change: Callable[[Connection], object]) -> None:
        def write() -> None:
            with self._writing() as connection:
                change(connection)

        await asyncio.to_thread(write)

    async def _look_for(self, attempt: Message) -> None:
        where, since = (self._channel, attempt.key, attempt.thread), attempt.attempted_at or 0
        found = await self._slack.find_posts(*where, since)
        if not found and self._slack.clock.now() - since < _SETTLED_SECONDS:
            await asyncio.sleep(SECOND_LOOK_SECONDS)
            found = await self._slack.find_posts(*where, since)
        if found:
            await self._finish(attempt, min(found))
        else:
            await self._write(lambda connection: messages.give_up(connection, attempt))

    async def _send_next(self, kinds: set[str]) -> None:
        # Whatever lands during these waits joins the same list.
        await self._pace.spend()
        await self._shared.workspace_pace.spend()
        clearance = await self._clearance(must_ask="notice" in kinds)
        self._unused_clearance, self._cleared_at = clearance, time.monotonic()
        async with self._shared.digest_turn if kinds == {"digest"} else nullcontext():
            made = await asyncio.to_thread(self._compose, clearance)
        if isinstance(made, Edit):
            await self._edit(made)
        elif made:
            await self._post(*made)

    async def _clearance(self, must_ask: bool) -> Clearance:
        """Slack is asked afresh who is there, unless that makes no difference. A passing doubt is no refusal."""
        if needs_no_answer(self._context, self._channel) and not must_ask:
            audience = Audience(False, self._channel)
        else:
            watcher = await asyncio.to_thread(self._watcher) if is_direct(self._channel) else ""
            audience = await audience_of(self._slack, self._channel, watcher, max_age=0)
        clearance = await clearance_of(self._context, self._slack, audience)
        if clearance.doubt and clearance.doubt.may_pass:
            raise clearance.doubt
        return clearance

    def _watcher(self) -> str:
        with self._context.reading() as history:
            own = self._context.subscriptions(history).of([self._channel])
        return next((each.user_id for each in own if each.user_id), "")

    def _absorb_recalled(self) -> Queue:
        """Notes what its forgotten messages told of the commits that are stored by now. Gives its queue after that."""
        while True:
            with self._context.database.read() as connection:
                queue = Queue(connection, self._channel)
            if not queue.recalled:
                return queue
            with self._context.reading() as history:
                history.never_wait()
                if not (recollection := recall.Recollection(Scope(self._context, history), queue)):
                    return queue
                with self._writing() as connection:
                    recollection.save(connection)
            self._shared.check_again([*recollection.posted, *recollection.removed])

    def _compose(self, clearance: Clearance) -> tuple[Draft, Message] | Edit | None:
        """A new message is saved as attempted."""
        queue = self._absorb_recalled()
        with self._context.reading() as history:
            history.never_wait()
            composer = Composer(history, queue, clearance)
            made = composer.compose()
        step = (made, self._attempt_at(made)) if isinstance(made, Draft) else made
        with self._writing() as connection:
            if Addresses(connection).of(self._channel) != queue.addresses:
                return None  # a name has just passed to or from this channel
            composer.save(connection)
            if isinstance(step, tuple):
                messages.add(connection, step[1])
            elif not step:
                holds.clear(connection, [self._channel])
        self._shared.check_again(composer.settled)
        return step

    def _attempt_at(self, draft: Draft) -> Message:
        return Message(
            self._channel, uuid.uuid4().hex, draft.kind, json.dumps(fitted(draft.content)),
            listing=json.dumps(draft.listing) if draft.listing else None, attempted_at=self._slack.clock.now(),
            thread=draft.thread, told=messages.as_json(draft.told), rest=packed(draft.rest) if draft.rest else None,
        )  # fmt: skip

    async def _is_cleared(self, repos: Collection[str] | None) -> bool:
        """The last thing before each call that shows anything. Nothing may wait between this and that call."""
        while True:
            clearance, self._unused_clearance = self._unused_clearance, None
            if not clearance or time.monotonic() - self._cleared_at > _CLEARANCE_SECONDS:
                clearance = await self._clearance(
                    must_ask=repos is None or not self._context.repos.keys() >= set(repos)
                )
            if self._context.leases.is_fresh(WORKER):
                return clearance.allows(repos)
            await self._write(lambda _: None)  # the process has been frozen, and another may have taken over

    async def _post(self, draft: Draft, attempt: Message) -> None:
        """If Slack surely does not have it, the attempt is removed, and what it tells is composed afresh."""
        content, facts, is_unclear = json.loads(attempt.content), draft.metadata, False
        try:
            while await self._is_cleared(draft.repos):
                try:
                    is_unclear = True
                    ts = await self._slack.post(self._channel, content, draft.kind, attempt.key, attempt.thread, facts)
                    return await self._finish(attempt, ts)
                except SlackError as error:
                    is_unclear = error.remedy == "look" and not error.is_about_the_thread
                    if attempt.thread and error.is_about_the_thread:
                        attempt.thread = None
                        await self._write(lambda connection: messages.change(connection, attempt, thread=None))
                    elif error.code == "metadata_too_large" and facts:
                        facts = {}
                    elif not (error.remedy == "simplify" and (content := plainer(content))):
                        raise
                    log.warning("sending in another way", channel=self._channel, error=error.code)
                await self._pace.spend()
        finally:
            if not is_unclear:
                await self._write(lambda connection: messages.remove(connection, attempt))

    async def _finish(self, attempt: Message, ts: str) -> None:
        """Without the lease: a process that was frozen as it sent must still say what Slack has."""

        def finish() -> bool:
            with self._context.database.write() as connection:
                holds.clear(connection, [self._channel, EVERY_CHANNEL])
                return messages.finish(connection, attempt, ts)

        if not await asyncio.to_thread(finish):
            log.warning("deleting a repeated post", channel=self._channel)
            await self._slack.delete(self._channel, ts)
        self._shared.check_again(messages.commits_told(attempt))

    async def _edit(self, edit: Edit) -> None:
        """An edit can be sent twice with no harm. One that Slack will not take is let go, since posts wait for it."""
        content: Json | None = edit.content
        while content:
            await self._slack.edits.spend()
            if not await self._is_cleared(edit.repos):
                return
            try:
                await self._slack.edit(self._channel, edit.original.ts or "", content)
                break
            except SlackError as error:
                is_recent = abs(time.time() - edit.stale_since) < _EDIT_PATIENCE_SECONDS
                if error.remedy in ("wait", "fix token") or (error.is_outage and is_recent):
                    raise
                log.warning("edit refused", channel=self._channel, error=error.code)
                content = plainer(content) if error.remedy == "simplify" else None

        def note(connection: Connection) -> None:
            holds.clear(connection, [self._channel, EVERY_CHANNEL])
            heard.note_marks(connection, self._channel, edit.marks)
            messages.change(connection, edit.original, content=json.dumps(edit.content if content else {}))

        await self._write(note)
        self._shared.check_again(edit.marks)
