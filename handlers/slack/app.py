"""The Bolt app: it acknowledges each request in time, and sees that no failure goes untold."""

import asyncio
import logging
import re
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import structlog
from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.context.ack.async_ack import AsyncAck
from slack_bolt.error import BoltUnhandledRequestError

from bot.core.errors import CommitcastError, QuestionError, StoreError
from bot.core.query.typed_question import TypedQuestion
from bot.render import answers
from bot.render.blocks import Json, dumps, fitted, has_chart
from bot.services.asking.access import Place
from bot.services.asking.once import SavedWork, try_work, unfinished_work
from bot.slack.client import Slack
from bot.slack.manifest import FIND_SUSPECTS
from handlers.metrics import Metrics
from handlers.slack import clicks, events, shortcuts, written
from handlers.slack.apologies import apology
from handlers.slack.conversation import Conversation
from handlers.slack.replies import Origin, Replies

_ACK_SECONDS = 2.4
# Over a socket, Slack drops an ack of more than 20,480 bytes, its envelope included.
_MAX_ACK_BYTES = 20_000
_PATIENCE_SECONDS = 90
_GRACE_SECONDS = 2
LOOK_FOR_LEFTOVERS_SECONDS = 2.0

log = structlog.get_logger()


class SlackApp:
    """Takes Slack's requests from either transport. All but a quick command are answered after the ack."""

    def __init__(self, slack: Slack, conversation: Conversation, metrics: Metrics) -> None:
        self.conversation, self._replies, self._metrics = conversation, Replies(slack), metrics
        self._background: set[asyncio.Task[None]] = set()
        self._under_way: set[str] = set()  # the keys of the written questions that this process is answering
        self.bolt = AsyncApp(
            name="commitcast",
            client=slack.web,
            authorize=_any_installation,
            process_before_response=True,  # otherwise each ack waits for a 10 ms poll
            request_verification_enabled=False,  # the HTTP route verifies; a socket needs none
            ignoring_self_events_enabled=False,
            raise_error_for_unhandled_request=True,
            logger=logging.Logger("slack_bolt", logging.CRITICAL),  # it would log whole requests
        )
        self.bolt.command(re.compile(".*"))(self._command)
        self.bolt.block_action(re.compile(".*"))(self._click)
        self.bolt.message_shortcut(FIND_SUSPECTS)(self._find_suspects)
        self.bolt.event(re.compile(".*"))(self._event)
        self.bolt.error(self._failed)

    async def close(self) -> None:
        """What has been acknowledged will not come again, so it gets a moment to finish."""
        if self._background:
            await asyncio.wait(self._background, timeout=_GRACE_SECONDS)
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)

    async def _command(self, ack: AsyncAck, command: Json) -> None:
        place = Place(command["user_id"], command["channel_id"], command.get("channel_name") or "")
        attempt = asyncio.ensure_future(self._answer(place, TypedQuestion(command.get("text") or "")))
        await asyncio.wait([attempt], timeout=_ACK_SECONDS)
        # Only a response_url says whether Slack took a chart.
        if attempt.done() and not has_chart(answer := attempt.result()):
            body = dumps(answer | {"response_type": "ephemeral"})
            if len(body.encode()) <= _MAX_ACK_BYTES:
                await ack(body)
                return
        origin = _origin(command)

        async def finish() -> None:
            await self._replies.respond(origin, await attempt, response_type="ephemeral")

        await ack("" if attempt.done() else answers.problem("That is taking too long for Slack to wait. One moment…"))
        self._later(origin, finish())

    async def _answer(self, place: Place, typed: TypedQuestion) -> Json:
        try:
            with self._metrics.answer_seconds.time():
                return fitted(await self.conversation.answer(place, typed))
        except Exception as error:
            return apology(error)

    async def _click(self, ack: AsyncAck, body: Json) -> None:
        await ack()
        origin = _origin(body)
        self._later(origin, self._timed(clicks.click(self.conversation, self._replies, origin, body)))

    async def _find_suspects(self, ack: AsyncAck, body: Json) -> None:
        await ack()
        origin = _origin(body)
        self._later(origin, self._timed(shortcuts.find_suspects(self.conversation, self._replies, origin, body)))

    async def _timed(self, work: Coroutine[Any, Any, None]) -> None:
        with self._metrics.answer_seconds.time():
            await work

    async def _event(self, body: Json) -> None:
        origin, event = _origin(body), body["event"]
        if not written.is_question(origin, event):
            self._later(origin, events.on_event(self.conversation, origin, event))
            return

        async def take_on() -> None:
            if key := await written.take_on(self.conversation, origin, event):
                self._carry_out(key)

        # The ack follows once the question is stored.
        await asyncio.wait([self._start(self._telling(origin, take_on()))], timeout=_ACK_SECONDS)

    async def answer_leftovers(self) -> None:
        """For as long as it runs, answers the questions whose process died, here or on another replica."""
        while True:
            with suppress(StoreError):
                for key in await asyncio.to_thread(unfinished_work, self.conversation.context):
                    self._carry_out(key)
            await asyncio.sleep(LOOK_FOR_LEFTOVERS_SECONDS)

    def _carry_out(self, key: str) -> None:
        async def attempt(saved: SavedWork) -> float | None:
            return await written.Attempt(self.conversation, self._replies, saved).run(_PATIENCE_SECONDS)

        async def run() -> None:
            try:
                while (wait := await try_work(self.conversation.context, key, attempt)) is not None:
                    await asyncio.sleep(wait)
            except StoreError as error:
                log.error("a question waits for the database", error=str(error))
            finally:
                self._under_way.remove(key)

        if key not in self._under_way:
            self._under_way.add(key)
            self._start(run())

    async def _failed(self, error: Exception, body: Json) -> BoltResponse:
        """Handles an error before the ack. Any status but 200 would bring Slack's own notice, or a repeat."""
        if isinstance(error, BoltUnhandledRequestError):
            log.warning("cannot answer", error="no such request is known", type=str(body.get("type"))[:40])
            error = QuestionError("I do not know how to do that. /commits help says what I can do.")
        if "command" in body:
            return BoltResponse(status=200, body=apology(error))
        self._start(self._apologise(_origin(body), error))
        return BoltResponse(status=200)

    def _later(self, origin: Origin, work: Coroutine[Any, Any, None]) -> None:
        """Does the work in the background, after the ack."""
        self._start(self._telling(origin, work))

    async def _telling(self, origin: Origin, work: Coroutine[Any, Any, None]) -> None:
        """Does the work, and tells the asker if it fails."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await work
        except Exception as error:
            await self._apologise(origin, error)

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work, name="after the ack")
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    async def _apologise(self, origin: Origin, error: Exception) -> None:
        message = apology(error)
        try:
            if origin.user_id:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await self._replies.privately(origin, message)
        except (CommitcastError, TimeoutError) as failure:
            log.warning("cannot reply", error=str(failure) or "timed out")
        except Exception:
            log.exception("cannot reply")


def _origin(body: Json) -> Origin:
    """Who sent a request and from where. What it does not say is left empty."""

    def field(*paths: str) -> str | None:
        for path in paths:
            value: object = body
            for name in path.split("."):
                value = value.get(name) if isinstance(value, dict) else None
            if isinstance(value, str):
                return value
        return None

    return Origin(
        user_id=field("user_id", "user.id", "event.user") or "",
        channel_id=field("channel_id", "channel.id", "container.channel_id", "event.channel") or "",
        thread=field("container.thread_ts", "message.thread_ts", "event.thread_ts"),
        response_url=field("response_url"),
        channel_name=field("channel_name", "channel.name") or "",
        user_team=field("event.user_team") or "",
    )


async def _any_installation() -> AuthorizeResult:
    """The signature or the socket has shown that a request is ours. Without this, Bolt would call auth.test."""
    return AuthorizeResult(enterprise_id=None, team_id=None)
