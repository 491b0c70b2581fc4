"""Answers to commands and clicks, whether in the acknowledgement or posted to a response URL."""

import asyncio
import secrets
import time
from dataclasses import dataclass, field

from aiohttp import web

from handlers.preview.fake_slack.chat import edit_message, store_message
from handlers.preview.fake_slack.inspection import Inspection
from handlers.preview.fake_slack.model import Channel, Ephemeral, Json, Message, Refusal, User
from handlers.preview.fake_slack.state import State

_USES = 5
_LIFETIME_SECONDS = 30 * 60


@dataclass
class Exchange:
    """One command or click, and the answers accepted for it."""

    url: str
    channel: Channel
    user: User
    clicked: Message | Ephemeral | None
    uses: int = 0
    began: float = field(default_factory=time.monotonic)
    responses: asyncio.Queue[Json] = field(default_factory=asyncio.Queue)


class Answers:
    """The response URLs that have been handed out."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._exchanges: dict[str, Exchange] = {}

    def expect(self, channel: Channel, user: User, clicked: Message | Ephemeral | None = None) -> Exchange:
        key = secrets.token_hex(16)
        self._exchanges[key] = Exchange(f"{self._state.url}/respond/{key}", channel, user, clicked)
        return self._exchanges[key]

    async def handle(self, request: web.Request) -> web.Response:
        exchange = self._exchanges.get(request.match_info["key"])
        self._state.calls["response_url"] += 1
        if not exchange or time.monotonic() - exchange.began > _LIFETIME_SECONDS:
            return web.Response(status=404, text="expired_url")
        exchange.uses += 1
        if exchange.uses > _USES:
            return web.Response(status=404, text="used_url")
        inspection = Inspection(self._state, "response_url")
        try:
            body = await _json_object(request, inspection)
            self.show(exchange, body, inspection)
        except Refusal as refusal:
            if refusal.error == "invalid_blocks":  # as real response URLs are reported to
                return web.Response(status=500)
            return web.Response(status=400, text=refusal.error)
        exchange.responses.put_nowait(body)
        return web.Response(text="ok")

    def show(self, exchange: Exchange, body: Json, inspection: Inspection) -> None:
        channel, clicked = exchange.channel, exchange.clicked
        if body.get("delete_original"):
            if len(body) > 1:
                inspection.refuse("invalid_payload", "delete_original is documented as a sole attribute")
            channel.messages[:] = [message for message in channel.messages if message is not clicked]
            channel.ephemerals[:] = [answer for answer in channel.ephemerals if answer is not clicked]
            return
        replaced = clicked if body.get("replace_original") else None
        # A replacement keeps the visibility of what it replaces.
        public = isinstance(replaced, Message) if replaced else body.get("response_type") == "in_channel"
        inspection.message(body, public=public)
        if isinstance(replaced, Message):
            edit_message(replaced, body, inspection)
        elif replaced:
            replaced.body = body
        elif public:
            store_message(self._state, channel, body, inspection)
        else:
            channel.ephemerals.append(Ephemeral(self._state.new_ts(), exchange.user.id, body))


async def _json_object(request: web.Request, inspection: Inspection) -> Json:
    try:
        body = await request.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        inspection.refuse("invalid_payload", "the body must be a JSON object")
    return body
