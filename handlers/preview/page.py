"""The page that shows a local workspace, and lets one person act in it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from bot.slack.manifest import FIND_SUSPECTS
from handlers.preview.fake_slack import Channel, Ephemeral, Message, NoAnswer, Workspace
from handlers.preview.fake_slack.model import BOT_USER_ID, Json
from handlers.preview.past import Past
from handlers.preview.tour import Stop

_MORE_LANDINGS = 30
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_CONTENT_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_Form = TypeVar("_Form", bound=BaseModel)


class About(NamedTuple):
    """What the page says around the messages."""

    title: str
    note: str
    suggestions: list[str]
    topics: dict[str, str]  # by channel id
    tour: list[Stop]


class _InChannel(BaseModel):
    channel: str


class _Typed(_InChannel):
    text: str
    thread: str | None = None


class _OnMessage(_InChannel):
    ts: str


class _Click(_InChannel):
    """One in the Home view has no `ts`."""

    ts: str | None = None
    label: str
    nth: int = 0


def make_page(ws: Workspace, about: About, past: Past, written: list[Json]) -> web.Application:
    """`written` has the events of the messages that people have written so far."""
    page = _Page(ws, about, past, written)
    app = web.Application(middlewares=[_only_from_here, _explain_failures])
    app.on_response_prepare.append(_add_headers)
    app.router.add_get("/state", page.state)
    app.router.add_post("/command", page.command)
    app.router.add_post("/message", page.write)
    app.router.add_post("/suspects", page.find_suspects)
    app.router.add_post("/earlier", page.earlier)
    app.router.add_post("/click", page.click)
    app.router.add_post("/home", page.open_home)
    app.router.add_post("/digests", page.digests)
    for file in files(__package__).joinpath("static").iterdir():
        if content_type := _CONTENT_TYPES.get(file.name.rpartition(".")[2]):
            path = "/" + file.name.removesuffix("index.html")
            app.router.add_get(path, _serving(file.read_bytes(), content_type))
    return app


@dataclass(frozen=True)
class _Page:
    ws: Workspace
    about: About
    past: Past
    written: list[Json]

    async def state(self, request: web.Request) -> web.Response:
        """Everything on screen, for the channel asked for or else the first that has posts."""
        direct = self.ws.direct(self.ws.you)
        listed = [channel for channel in self.ws.channels if not channel.direct_with] + [direct]
        first = max(listed, key=lambda channel: bool(channel.messages))
        shown = next((channel for channel in listed if channel.id == request.query.get("channel")), first)
        await self.past.fill(shown)
        tour = [stop._asdict() for stop in self.about.tour]
        return web.json_response(
            {
                "about": self.about._asdict() | {"tour": tour, "zone": self.ws.you.tz},
                "channels": [
                    {"id": each.id, "name": each.name, "direct": each is direct, "count": len(each.messages)}
                    for each in listed
                ],
                "people": {user.id: user.name for user in self.ws.users.values()} | {BOT_USER_ID: "commitcast"},
                "channel": shown.id,
                "messages": self._timeline(shown),
                "earlier": self.past.has_earlier(shown),
                "home": self.ws.views.get(self.ws.you.id),
            }
        )

    async def command(self, request: web.Request) -> web.Response:
        form = await _read(request, _Typed)
        await self.ws.command(re.sub(r"(?i)^\s*/commits(\s+|$)", "", form.text), self._channel(form.channel))
        return web.Response(status=204)

    async def write(self, request: web.Request) -> web.Response:
        form = await _read(request, _Typed)
        self.written.append(await self.ws.write(form.text, self._channel(form.channel), thread=form.thread))
        return web.Response(status=204)

    async def find_suspects(self, request: web.Request) -> web.Response:
        form = await _read(request, _OnMessage)
        channel = self._channel(form.channel)
        if not (event := next((event for event in self._written_in(channel) if event["ts"] == form.ts), None)):
            raise web.HTTPNotFound(text="That message is no longer there.")
        about: Json = {key: event[key] for key in ("ts", "thread_ts", "user", "text") if key in event}
        await self.ws.shortcut(FIND_SUSPECTS, about, channel)
        return web.Response(status=204)

    async def earlier(self, request: web.Request) -> web.Response:
        form = await _read(request, _InChannel)
        await self.past.show_earlier(self._channel(form.channel), _MORE_LANDINGS)
        return web.Response(status=204)

    async def click(self, request: web.Request) -> web.Response:
        form = await _read(request, _Click)
        channel = self._channel(form.channel)
        answers = {answer.ts: answer.body for answer in channel.ephemerals if answer.user_id == self.ws.you.id}
        clicked = (channel.message(form.ts) or answers.get(form.ts)) if form.ts else self.ws.views.get(self.ws.you.id)
        try:
            await self.ws.click(clicked or {}, form.label, channel, nth=form.nth, wait=False)
        except LookupError:
            raise web.HTTPNotFound(text="That button is no longer there.") from None
        return web.Response(status=204)

    async def open_home(self, request: web.Request) -> web.Response:
        you = self.ws.you
        await self.ws.event(
            {"type": "app_home_opened", "user": you.id, "channel": self.ws.direct(you).id, "tab": "home"}
        )
        return web.Response(status=204)

    async def digests(self, request: web.Request) -> web.Response:
        return web.json_response([channel.id for channel in await self.past.send_digests()])

    def _channel(self, id: str) -> Channel:
        if not (channel := self.ws.find_channel(id)):
            raise web.HTTPNotFound(text="There is no such channel.")
        return channel

    def _written_in(self, channel: Channel) -> list[Json]:
        return [event for event in self.written if event["channel"] == channel.id]

    def _timeline(self, channel: Channel) -> list[Json]:
        entries = [*map(_post, channel.messages), *map(_writing, self._written_in(channel))]
        entries += [_answer(answer) for answer in channel.ephemerals if answer.user_id == self.ws.you.id]
        threads: dict[str | None, list[Json]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: entry["ts"]):
            threads[entry["thread"]].append(entry)
        return [entry | {"replies": threads[entry["ts"]]} for entry in threads[None]]


def _post(message: Message) -> Json:
    content = {"text": message.text, "blocks": message.blocks, "mrkdwn": message.mrkdwn}
    return content | {"ts": message.ts, "thread": message.thread_ts, "edited": message.edited}


def _writing(event: Json) -> Json:
    return {"text": event["text"], "ts": event["ts"], "thread": event.get("thread_ts"), "user": event["user"]}


def _answer(answer: Ephemeral) -> Json:
    content = {key: answer.body.get(key) for key in ("text", "blocks", "mrkdwn")}
    return content | {"ts": answer.ts, "thread": answer.body.get("thread_ts"), "ephemeral": True}


async def _read(request: web.Request, form: type[_Form]) -> _Form:
    try:
        return form.model_validate_json(await request.read())
    except ValidationError as error:
        raise web.HTTPBadRequest(text=str(error)) from None


def _serving(content: bytes, content_type: str) -> Handler:
    async def serve(request: web.Request) -> web.Response:
        return web.Response(body=content, content_type=content_type, charset="utf-8")

    return serve


@web.middleware
async def _only_from_here(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A private repository's commits are here, and any site in the same browser can address loopback."""
    name, _, port = request.host.rpartition(":")
    is_local = (name if port.isdecimal() else request.host).strip("[]").lower() in _LOOPBACK_NAMES
    own_origin = f"http://{request.host}"
    if not is_local or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text="The preview answers only its own page, at 127.0.0.1 or localhost.")
    return await handler(request)


@web.middleware
async def _explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except NoAnswer as failure:
        raise web.HTTPBadGateway(text=f"That failed: {failure}.") from None


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
