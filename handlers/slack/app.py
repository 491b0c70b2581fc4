"""The Bolt app: which Slack request goes to which answer."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Coroutine
from typing import Any

import structlog
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.context.ack.async_ack import AsyncAck

from bot.core.errors import CommitcastError, QuestionError, StoreError
from bot.core.language.typed_question import TypedQuestion
from bot.render import answers
from bot.render.blocks import Json, dumps, fitted, has_chart, plainer
from bot.services.asking.access import Place
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from handlers.metrics import Metrics
from handlers.slack.conversation import Conversation

_ACK_SECONDS = 2.4
_PATIENCE_SECONDS = 25

log = structlog.get_logger()


class SlackApp:
    def __init__(self, slack: Slack, conversation: Conversation, metrics: Metrics) -> None:
        self._slack, self._conversation, self._metrics = slack, conversation, metrics
        self._background: set[asyncio.Task[None]] = set()
        self.bolt = AsyncApp(
            name="commitcast",
            client=slack.web,
            authorize=_any_installation,
            process_before_response=True,  # otherwise each ack waits for a 10 ms poll
            request_verification_enabled=False,  # the HTTP route verifies; a socket needs none
            ignoring_self_events_enabled=False,
            logger=logging.Logger("slack_bolt", logging.CRITICAL),
        )
        self.bolt.command(re.compile(".*"))(self._command)
        self.bolt.action(re.compile(r"(ask|share|stop):\d+"))(self._click)
        self.bolt.event(re.compile(".*"))(self._event)

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)

    def _later(self, work: Coroutine[Any, Any, None]) -> None:
        """For after the ack."""

        async def run() -> None:
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await work
            except (CommitcastError, TimeoutError) as error:
                log.warning("cannot reply", error=str(error) or "timed out")
            except Exception:
                log.exception("cannot reply")

        task = asyncio.create_task(run())
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def _attempt(self, work: Awaitable[Json]) -> tuple[Json, bool]:
        """The answer, or what to say in its place, and which it is."""
        try:
            with self._metrics.answer_seconds.time():
                return fitted(await work), True
        except QuestionError as error:
            return answers.problem(str(error), error.suggestion), False
        except StoreError as error:
            log.error("cannot answer", error=str(error))
            return answers.problem("My database is unavailable just now. Try again in a moment."), False
        except SlackError as error:
            return answers.problem(f"I could not check with Slack what you may see: {error}."), False
        except Exception:
            log.exception("cannot answer")
            return answers.problem("Something went wrong on my side. My log has the details."), False

    async def _command(self, ack: AsyncAck, command: Json) -> None:
        place = Place(command["user_id"], command["channel_id"], command.get("channel_name") or "")
        attempt = asyncio.ensure_future(
            self._attempt(self._conversation.answer(place, TypedQuestion(command.get("text") or "")))
        )
        await asyncio.wait([attempt], timeout=_ACK_SECONDS)
        # Only a response_url says whether Slack took a chart.
        if attempt.done() and not has_chart(answer := attempt.result()[0]):
            await ack(dumps(answer | {"response_type": "ephemeral"}))
            return

        async def finish() -> None:
            await self._respond(command["response_url"], (await attempt)[0], response_type="ephemeral")

        await ack("" if attempt.done() else answers.problem("That is taking too long for Slack to wait. One moment…"))
        self._later(finish())

    async def _respond(self, url: str, message: Json, **how: object) -> None:
        try:
            await self._slack.respond(url, message | how)
        except SlackError as error:
            if error.remedy != "simplify" or not (simpler := plainer(message)):
                raise
            await self._respond(url, simpler, **how)

    async def _click(self, ack: AsyncAck, body: Json, action: Json) -> None:
        await ack()
        self._later(self._act(body, action["action_id"].partition(":")[0], action.get("value") or ""))

    async def _act(self, body: Json, verb: str, value: str) -> None:
        user_id, channel = body["user"]["id"], body.get("channel") or {}
        if not (url := body.get("response_url")):  # the Home tab
            if verb == "stop":
                await self._attempt(self._conversation.stop_watch(user_id, value))
            return await self._publish_home(user_id)
        place = Place(user_id, channel.get("id") or body["container"]["channel_id"], channel.get("name") or "")

        async def work() -> Json:
            if verb == "stop":
                return await self._conversation.stop(place, value)
            respond = self._conversation.share if verb == "share" else self._conversation.answer
            return await respond(place, TypedQuestion.load(value))

        message, went_well = await self._attempt(work())
        if verb == "share" and went_well:
            how = {"replace_original": False, "delete_original": True, "unfurl_links": False, "unfurl_media": False}
            return await self._respond(url, message, response_type="in_channel", **how)
        # A click on a message that everyone sees must leave that message alone.
        replaces = went_well and bool(body.get("container", {}).get("is_ephemeral"))
        return await self._respond(url, message, response_type="ephemeral", replace_original=replaces)

    async def _event(self, event: Json) -> None:
        if event["type"] == "app_home_opened" and event.get("tab") == "home":
            self._later(self._publish_home(event["user"]))
        # In the composer there is no channel yet to check; Slack sends the link again when it is posted.
        elif event["type"] == "link_shared" and event.get("source") != "composer" and event.get("user"):
            self._later(self._unfurl(event))

    async def _publish_home(self, user_id: str) -> None:
        await self._slack.call(
            self._slack.web.views_publish(user_id=user_id, view=await self._conversation.home(user_id))
        )

    async def _unfurl(self, event: Json) -> None:
        place = Place(event["user"], event["channel"])
        if unfurls := await self._conversation.unfurls(place, [link["url"] for link in event["links"]]):
            await self._slack.call(
                self._slack.web.chat_unfurl(channel=place.channel_id, ts=event["message_ts"], unfurls=unfurls)
            )


async def _any_installation() -> AuthorizeResult:
    """The signature or the socket has shown that a request is ours. Without this, Bolt would call auth.test."""
    return AuthorizeResult(enterprise_id=None, team_id=None)
