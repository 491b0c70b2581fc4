"""The Web API on the wire: encodings and tokens."""

import contextlib
import json
from collections.abc import Callable

from aiohttp import web

from handlers.preview.fake_slack.chat import Chat
from handlers.preview.fake_slack.directory import Directory
from handlers.preview.fake_slack.model import Json, Refusal
from handlers.preview.fake_slack.sockets import Sockets
from handlers.preview.fake_slack.state import State

_JSON_IN_FORMS = ("blocks", "metadata", "unfurls", "view")


class WebApi:
    def __init__(self, state: State, sockets: Sockets) -> None:
        self._state = state
        chat, directory = Chat(state), Directory(state)
        self._methods: dict[str, Callable[[Json], Json]] = {
            "apps.connections.open": sockets.invite,
            "auth.test": directory.identity,
            "blocks.validate": chat.validate,
            "chat.delete": chat.delete,
            "chat.postEphemeral": chat.post_ephemeral,
            "chat.postMessage": chat.post_message,
            "chat.unfurl": chat.unfurl,
            "chat.update": chat.update,
            "conversations.history": directory.history,
            "conversations.info": directory.channel_info,
            "conversations.join": directory.join,
            "conversations.list": directory.channels,
            "conversations.open": directory.open_direct,
            "conversations.replies": directory.replies,
            "users.info": directory.user_info,
            "views.publish": chat.publish_view,
        }

    def release_hung_calls(self) -> None:
        """Here each call is answered at once."""

    async def handle(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]
        self._state.calls[method] += 1
        try:
            if method not in self._methods:
                self._state.violations.append(f"{method}: unknown_method")
                raise Refusal("unknown_method")
            arguments = await _arguments(request)
            self._check_token(method, request.headers.get("Authorization", "").removeprefix("Bearer "))
            return await self._call(method, arguments, request)
        except Refusal as refusal:
            return self._respond({"ok": False, "error": refusal.error} | refusal.details)

    async def _call(self, method: str, arguments: Json, request: web.Request) -> web.Response:
        return self._respond({"ok": True} | self._methods[method](arguments))

    def _respond(self, answer: Json) -> web.Response:
        if answer.get("error") == "ratelimited":
            return web.json_response(answer, status=429, headers={"Retry-After": "1"})
        return web.json_response(answer, headers={"x-oauth-scopes": ",".join(sorted(self._state.scopes))})

    def _check_token(self, method: str, token: str) -> None:
        if not token:
            raise Refusal("not_authed")
        if token not in (self._state.bot_token, self._state.app_token):
            raise Refusal("invalid_auth")
        if (token == self._state.app_token) != (method == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")


async def _arguments(request: web.Request) -> Json:
    arguments: Json = {**request.query, **await request.post()}
    for name in arguments.keys() & _JSON_IN_FORMS:
        # What does not parse stays a string, which the method then refuses in its own words.
        with contextlib.suppress(ValueError):
            arguments[name] = json.loads(arguments[name])
    if request.content_type == "application/json" and (body := await request.read()):
        try:
            arguments |= json.loads(body)
        except (ValueError, TypeError):
            raise Refusal("invalid_json") from None
    return arguments
