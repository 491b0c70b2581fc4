"""The ways of getting a message to someone who has asked for it."""

import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from bot.render.blocks import Json, context, fitted, plainer
from bot.services.asking.access import Place
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.ids import is_direct


class Origin(NamedTuple):
    """Where a command, a click or an event came from. A click in the Home tab has only its user."""

    user_id: str
    channel_id: str = ""
    thread: str | None = None
    response_url: str | None = None
    channel_name: str = ""  # an event has none
    user_team: str = ""  # only an event has this

    @property
    def place(self) -> Place:
        return Place(self.user_id, self.channel_id, self.channel_name, self.user_team)


class Replies:
    """Sends answers, more plainly if Slack refuses their form. Each call is one try."""

    def __init__(self, slack: Slack) -> None:
        self._slack = slack

    async def respond(self, origin: Origin, message: Json, **how: object) -> None:
        url, where = origin.response_url or "", {"thread_ts": origin.thread} if origin.thread else {}
        await _plainly(message, lambda form: self._slack.respond(url, form | where | how))

    async def privately(self, origin: Origin, message: Json) -> None:
        """Shows it to the asker alone: where they asked if that can be done, and otherwise in their DM."""
        if not await self.in_place(origin, message):
            await self.post(*await self.dm_of(origin), message, uuid.uuid4().hex)

    async def in_place(self, origin: Origin, message: Json) -> bool:
        """Shows it to the asker alone, where they asked. False if that cannot be done."""
        try:
            if origin.response_url:
                await self.respond(origin, message, response_type="ephemeral", replace_original=False)
                return True
            if origin.channel_id and not is_direct(origin.channel_id):
                await _plainly(message, lambda form: self._whisper(origin, form))
                return True
        except SlackError as error:
            if error.remedy == "fix token":
                raise
        return False

    async def aside(self, origin: Origin, note: str) -> None:
        """Follows an answer that everyone has. That is out, so a failure is no news."""
        if note:
            with suppress(SlackError):
                await self.in_place(origin, {"text": note, "blocks": context(note)})

    async def dm_of(self, origin: Origin) -> tuple[str, str | None]:
        """The asker's DM, and the thread if they asked in one there."""
        direct = await self._slack.direct_channel(origin.user_id)
        return direct, origin.thread if direct == origin.channel_id else None

    async def _whisper(self, origin: Origin, message: Json) -> None:
        where: Json = {"channel": origin.channel_id, "user": origin.user_id, "thread_ts": origin.thread}
        await self._slack.call(self._slack.web.chat_postEphemeral(parse="none", **where, **message))

    async def post(self, channel_id: str, thread: str | None, message: Json, key: str) -> None:
        await _plainly(message, lambda form: self._slack.post(channel_id, form, "answer", key, thread))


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
