"""The local Slack, with the switches that make it misbehave."""

import asyncio
import time
from collections import deque

from aiohttp import web

from handlers.preview.fake_slack import Workspace
from handlers.preview.fake_slack.model import Refusal
from handlers.preview.fake_slack.web_api import WebApi


class FaultyWorkspace(Workspace):
    """Each post takes the next of `faults`, or else what `pick_fault` gives; None there lets it through."""

    def __init__(self):
        super().__init__()
        self.faults, self.pick_fault = deque(), None
        self.refusals = {}  # by method, the errors that its next calls get
        self.history_lag, self.retry_after = 0.0, 1
        self._api = _FaultyApi(self, self._sockets)

    def history(self, channel):
        settled = time.monotonic() - self.history_lag
        return [message for message in channel.messages if message.received <= settled]

    @property
    def sockets(self):
        """How many Socket Mode connections can take a payload now."""
        return len(self._sockets.listening)

    async def socket_connected(self):
        while not self.sockets:
            await asyncio.sleep(0.01)

    async def refresh_sockets(self):
        leaving, self._sockets.listening = self._sockets.listening, []
        for socket in leaving:
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def drop_sockets(self):
        self._sockets.drop()

    def next_fault(self):
        if self.faults:
            return self.faults.popleft()
        return self.pick_fault() if self.pick_fault else None


class _FaultyApi(WebApi):
    def __init__(self, workspace, sockets):
        super().__init__(workspace, sockets)
        self._closing = asyncio.Event()

    def release_hung_calls(self):
        self._closing.set()

    async def _call(self, method, arguments, request):
        if errors := self._state.refusals.get(method):
            raise Refusal(errors.popleft())
        if method == "chat.postMessage" and (fault := self._state.next_fault()):
            return await self._post_with(fault, arguments, request)
        return await super()._call(method, arguments, request)

    def _respond(self, answer):
        response = super()._respond(answer)
        if "Retry-After" in response.headers:
            response.headers["Retry-After"] = str(self._state.retry_after)
        return response

    async def _post_with(self, fault, arguments, request):
        if fault.startswith("stored-"):
            self._methods["chat.postMessage"](arguments)
        match fault.split(":", 1):
            case ["refuse", error]:
                raise Refusal(error)
            case ["rate-limit"]:
                raise Refusal("ratelimited")
            case ["stored-error"]:
                raise Refusal("internal_error")
            case ["unavailable"]:
                page = "<html><h1>Service Unavailable</h1></html>"
                return web.Response(status=503, text=page, content_type="text/html")
            case ["drop" | "stored-drop"]:
                return _cut(request)
            case ["stored-hang"]:
                await self._closing.wait()
                return _cut(request)
            case _:
                self._state.violations.append(f"no fault is called {fault!r}")
                raise Refusal("fatal_error")


def _cut(request):
    if request.transport:
        request.transport.abort()
    return web.Response()
