"""The running workspace: its server, and the things that people do in it."""

import asyncio
from typing import Self

from aiohttp import web

from handlers.preview.fake_slack import payloads
from handlers.preview.fake_slack.answers import Answers, Exchange
from handlers.preview.fake_slack.bot_link import BotLink, Kind, NoAnswer
from handlers.preview.fake_slack.inspection import Inspection
from handlers.preview.fake_slack.model import BOT_USER_ID, Channel, Ephemeral, Json, Message, Refusal, User
from handlers.preview.fake_slack.reading import buttons, buttons_in
from handlers.preview.fake_slack.sockets import Sockets
from handlers.preview.fake_slack.state import State
from handlers.preview.fake_slack.typed_text import as_delivered
from handlers.preview.fake_slack.web_api import WebApi


class Workspace(State):
    """Listens on a free loopback port for the length of an `async with`."""

    def __init__(self) -> None:
        super().__init__()
        self.bot_url: str | None = None
        self.answer_timeout = 10.0
        self._sockets = Sockets(self)
        self._answers = Answers(self)
        self._api = WebApi(self, self._sockets)

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=16 << 20)
        app.router.add_route("*", "/api/{method}", self._api.handle)
        app.router.add_get("/socket/{ticket}", self._sockets.handle)
        app.router.add_post("/respond/{key}", self._answers.handle)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._link = BotLink(self._sockets)
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._api.release_hung_calls()
        self._sockets.drop()
        await self._link.close()
        await self._runner.cleanup()

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/"

    def environment(self) -> dict[str, str]:
        return {
            "SLACK_API_URL": self.api_url,
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_SIGNING_SECRET": self.signing_secret,
        }

    async def command(self, text: str, channel: Channel | str, user: User | None = None) -> Json:
        """Types `/commits TEXT`, and returns the answer."""
        exchange = self._answers.expect(self.channel(channel), user or self.you)
        ack = await self._send("slash_commands", payloads.command(as_delivered(text, self), exchange))
        if not (ack.get("text") or ack.get("blocks")):
            return await self._first_response(exchange)
        try:
            self._answers.show(exchange, ack, Inspection(self, "command answer"))
        except Refusal as refusal:
            raise NoAnswer(f"the answer was refused: {refusal.error} {refusal.details['errors']}") from None
        return ack

    async def click(
        self,
        message: Message | Json,
        label: str,
        channel: Channel | str | None = None,
        user: User | None = None,
        *,
        nth: int = 0,
        wait: bool = True,
    ) -> Json:
        """Presses the `nth` button with that label, and returns the first response.

        That is empty without `wait`, and in a Home view, which has no response URL and needs no channel.
        """
        user = user or self.you
        matching = [button for button in buttons_in(message) if button["text"]["text"] == label]
        if not 0 <= nth < len(matching):
            raise LookupError(f"there is no button {label!r} among {buttons(message)}")
        button = matching[nth]
        if isinstance(message, dict) and message.get("type") == "home":
            await self._send("interactive", payloads.click_in_home(button, user, message))
            return {}
        if channel is None:
            raise ValueError("a button in a message needs its channel")
        channel = self.channel(channel)
        clicked = message if isinstance(message, Message) else self._ephemeral(message, channel, user)
        exchange = self._answers.expect(channel, user, clicked)
        await self._send("interactive", payloads.click_in_message(button, exchange, clicked.ts))
        return await self._first_response(exchange) if wait else {}

    async def shortcut(self, callback_id: str, about: Json, channel: Channel | str, user: User | None = None) -> Json:
        """Picks a shortcut from a message's menu, and returns the first response."""
        exchange = self._answers.expect(self.channel(channel), user or self.you)
        await self._send("interactive", payloads.shortcut(callback_id, about, exchange))
        return await self._first_response(exchange)

    async def write(
        self, text: str, channel: Channel | str, user: User | None = None, thread: str | None = None, **more: object
    ) -> Json:
        """Writes a message, in which `@commitcast` mentions the bot. Returns its event, whether or not that is sent."""
        channel, mention = self.channel(channel), f"<@{BOT_USER_ID}>"
        delivered = as_delivered(text, self, names_channels=False).replace("@commitcast", mention)
        event: Json = payloads.message(delivered, channel, user or self.you, self.new_ts(), thread) | more
        channel.written.add(event["ts"])
        if channel.direct_with or (mention in delivered and channel.member and "app_mentions:read" in self.scopes):
            await self.event(event)
        return event

    async def event(self, event: Json, *, event_id: str | None = None, retry: int = 0) -> None:
        """Returns once the bot acknowledges it. Slack's own repeats keep the `event_id` and count up `retry`."""
        if event["type"] == "link_shared":
            self.shared_links.update(link["url"] for link in event["links"])
        channel = self.find_channel(str(event.get("channel")))
        await self._send("events_api", payloads.event(event, event_id, channel), retry)

    async def _send(self, kind: Kind, payload: Json, retry: int = 0) -> Json:
        return await self._link.send(kind, payload, url=self.bot_url, secret=self.signing_secret, retry=retry)

    async def _first_response(self, exchange: Exchange) -> Json:
        try:
            return await asyncio.wait_for(exchange.responses.get(), self.answer_timeout)
        except TimeoutError:
            refused = f"; {exchange.uses} were refused: {self.violations[-exchange.uses :]}" if exchange.uses else ""
            raise NoAnswer(f"no response came within {self.answer_timeout:g} s{refused}") from None

    def _ephemeral(self, body: Json, channel: Channel, user: User) -> Ephemeral:
        """An answer that has since been replaced can still be clicked, as on a second, stale screen."""
        shown = (answer for answer in channel.ephemerals if answer.body is body)
        return next(shown, None) or Ephemeral(self.new_ts(), user.id, body)
