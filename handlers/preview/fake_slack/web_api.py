"""The Web API on the wire: encodings and tokens."""

import contextlib
import json
import math
import time
from collections import deque
from collections.abc import Callable

from aiohttp import web

from handlers.preview.fake_slack.chat import Chat
from handlers.preview.fake_slack.directory import Directory
from handlers.preview.fake_slack.model import Json, Refusal
from handlers.preview.fake_slack.sockets import Sockets
from handlers.preview.fake_slack.state import State

# How many calls a minute Slack allows, by its tiers. Of posts it says only "several hundred".
_TIERS = {
    20: ("conversations.list",),
    50: (
        "apps.connections.open", "blocks.validate", "chat.delete", "chat.unfurl", "chat.update",
        "conversations.history", "conversations.info", "conversations.join", "conversations.open",
        "conversations.replies", "users.conversations",
    ),
    100: (
        "auth.test", "chat.postEphemeral", "conversations.members", "users.info", "views.publish",
    ),
    400: ("chat.postMessage",),
}  # fmt: skip
_LIMITS = {method: calls for calls, methods in _TIERS.items() for method in methods}
MINUTE_SECONDS = 60.0
_JSON_IN_FORMS = ("blocks", "metadata", "unfurls", "view")


class WebApi:
    def __init__(self, state: State, sockets: Sockets) -> None:
        self._state = state
        self._called_at: dict[str, deque[float]] = {method: deque(maxlen=calls) for method, calls in _LIMITS.items()}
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
            "conversations.members": directory.members,
            "conversations.open": directory.open_direct,
            "conversations.replies": directory.replies,
            "users.conversations": directory.channels_of,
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
            if wait := self._wait_for(method):
                self._state.throttled[method] += 1
                return web.json_response(
                    {"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": str(wait)}
                )
            return await self._call(method, arguments, request)
        except Refusal as refusal:
            return self._respond({"ok": False, "error": refusal.error} | refusal.details)

    def _wait_for(self, method: str) -> int:
        """The seconds until its tier allows another call, which is counted if that is now."""
        called_at, now = self._called_at[method], time.monotonic()
        if self._state.has_tiers and len(called_at) == called_at.maxlen and called_at[0] + MINUTE_SECONDS > now:
            return math.ceil(called_at[0] + MINUTE_SECONDS - now)
        called_at.append(now)
        return 0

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
