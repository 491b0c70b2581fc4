"""The ways of getting a message to someone who has asked for it."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from bot.render.blocks import Json, fitted, plainer
from bot.services.asking.access import Place
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.ids import is_direct

_TRIES = 4
# What Slack has just taken may not be in the channel's history yet.
SETTLING_SECONDS = 2.0


class Origin(NamedTuple):
    """Where a command, a click or an event came from. A click in the Home tab has only its user."""

    user_id: str
    channel_id: str = ""
    thread: str | None = None
    response_url: str | None = None
    channel_name: str = ""  # an event has none

    @property
    def place(self) -> Place:
        return Place(self.user_id, self.channel_id, self.channel_name)


class Replies:
    """Sends answers, more plainly if Slack refuses their form. They do not wait in the outbox: a late one is no use."""

    def __init__(self, slack: Slack) -> None:
        self._slack = slack

    async def respond(self, origin: Origin, message: Json, **how: object) -> None:
        url, where = origin.response_url or "", {"thread_ts": origin.thread} if origin.thread else {}
        await _plainly(message, lambda form: self._slack.respond(url, form | where | how))

    async def privately(self, origin: Origin, message: Json) -> None:
        """Where they are if that can be done, and otherwise in their DM."""
        try:
            if origin.response_url:
                await self.respond(origin, message, response_type="ephemeral", replace_original=False)
                return
            if origin.channel_id and not is_direct(origin.channel_id):
                await _plainly(message, lambda form: self._whisper(origin, form))
                return
        except SlackError as error:
            if error.remedy == "fix token":
                raise
        direct = await self._slack.direct_channel(origin.user_id)
        await self.post(direct, origin.thread if direct == origin.channel_id else None, message)

    async def _whisper(self, origin: Origin, message: Json) -> None:
        where: Json = {"channel": origin.channel_id, "user": origin.user_id, "thread_ts": origin.thread}
        await self._slack.call(self._slack.web.chat_postEphemeral(parse="none", **where, **message))

    async def post(
        self,
        channel_id: str,
        thread: str | None,
        message: Json,
        afresh: Callable[[], Awaitable[Json]] | None = None,
        key: str = "",
    ) -> None:
        """Once, through rate limits and unclear answers. `afresh` makes it again after a wait, in which the channel
        may have become shared.
        """
        key, since = key or uuid.uuid4().hex, self._slack.now()
        for tries_left in reversed(range(_TRIES)):
            try:
                await _plainly(message, lambda form: self._slack.post(channel_id, form, "answer", key, thread))
                return
            except SlackError as error:
                if error.remedy not in ("wait", "look") or not tries_left:
                    raise
                await asyncio.sleep(error.retry_after or SETTLING_SECONDS)
                if error.remedy == "look" and await self._slack.find_posts(channel_id, key, thread, since):
                    return
            if afresh:
                message = await afresh()


async def _plainly(message: Json, send: Callable[[Json], Awaitable[object]]) -> None:
    form = fitted(message)
    while True:
        try:
            await send(form)
            return
        except SlackError as error:
            if error.remedy != "simplify" or not (simpler := plainer(form)):
                raise
            form = simpler
