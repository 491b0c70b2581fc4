"""Socket Mode: connections, envelopes and their acknowledgements."""

import asyncio
import secrets
import uuid

from aiohttp import WSMsgType, web

from handlers.preview.fake_slack.model import APP_ID, Json
from handlers.preview.fake_slack.state import State

_MOST_CONNECTIONS = 10
_LONGEST_ACK_BYTES = 20_480


class Sockets:
    def __init__(self, state: State) -> None:
        self._state = state
        self._tickets: set[str] = set()
        self._open: dict[web.WebSocketResponse, web.Request] = {}
        self._acks: dict[str, asyncio.Future[Json]] = {}
        self._sent = 0
        # Those that are open and have not been told to go.
        self.listening: list[web.WebSocketResponse] = []

    def invite(self, arguments: Json) -> Json:
        self._tickets.add(ticket := secrets.token_hex(16))
        return {"url": f"{self._state.url.replace('http', 'ws', 1)}/socket/{ticket}"}

    async def handle(self, request: web.Request) -> web.WebSocketResponse:
        if request.match_info["ticket"] not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.match_info["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if len(self._open) >= _MOST_CONNECTIONS:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            return socket
        self._open[socket] = request
        try:
            await socket.send_json(
                {"type": "hello", "num_connections": len(self._open), "connection_info": {"app_id": APP_ID}}
            )
            self.listening.append(socket)
            async for frame in socket:
                if frame.type is not WSMsgType.TEXT:
                    continue
                if (size := len(frame.data.encode())) > _LONGEST_ACK_BYTES:
                    self._state.violations.append(f"socket: an ack of {size} bytes is dropped")
                else:
                    self._acknowledge(frame.json())
        finally:
            del self._open[socket]
            self.listening = [other for other in self.listening if other is not socket]
        return socket

    async def deliver(self, kind: str, payload: Json, retry: int) -> Json:
        """The acknowledgement's payload. Connections take turns, since a bot may rely on none in particular."""
        envelope_id = str(uuid.uuid4())
        envelope: Json = {"envelope_id": envelope_id, "type": kind, "payload": payload}
        envelope["accepts_response_payload"] = kind == "slash_commands"
        if kind == "events_api":
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        self._sent += 1
        self._acks[envelope_id] = asyncio.get_running_loop().create_future()
        try:
            await self.listening[self._sent % len(self.listening)].send_json(envelope)
            return await self._acks[envelope_id]
        finally:
            del self._acks[envelope_id]

    def drop(self) -> None:
        self.listening = []
        for request in self._open.values():
            if request.transport:
                request.transport.abort()

    def _acknowledge(self, frame: Json) -> None:
        if (ack := self._acks.get(frame.get("envelope_id", ""))) and not ack.done():
            ack.set_result(frame.get("payload") or {})
