"""The two ways that Slack reaches the app: signed HTTP, and Socket Mode."""

import asyncio
import json
from contextlib import suppress

import aiohttp
import structlog
from aiohttp import web
from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

from bot.render.blocks import Json, dumps
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.pace import Pace
from handlers.http.responses import read_body, refusal

MAX_EVENT_BYTES = 2 << 20
_LONGEST_RECONNECT_SECONDS = 30
# Slack warns about ten seconds before it closes a socket.
_OVERLAP_SECONDS = 15
_MOST_CONNECTIONS = 10
_FULL = "socket mode has all ten connections that Slack allows; run fewer replicas, or use HTTP"

log = structlog.get_logger()


def routes(bolt: AsyncApp, signing_secret: str | None) -> list[web.RouteDef]:
    async def events(request: web.Request) -> web.Response:
        if not signing_secret:
            raise refusal(web.HTTPUnauthorized, "closed: SLACK_SIGNING_SECRET is not set on the server")
        body = await read_body(request, MAX_EVENT_BYTES)
        if not _is_signed(request, body, signing_secret):
            raise refusal(web.HTTPUnauthorized, "the signature is wrong or too old")
        try:
            parsed = AsyncBoltRequest(body=body.decode(), headers={"content-type": request.content_type})
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise refusal(web.HTTPBadRequest, "the body is not a Slack request") from None
        response = await bolt.async_dispatch(parsed)
        return web.Response(status=response.status, body=response.body.encode(), headers=response.first_headers())

    return [web.post("/slack/events", events)]


def _is_signed(request: web.Request, body: bytes, secret: str) -> bool:
    stamp, signature = (request.headers.get(f"X-Slack-{name}", "") for name in ("Request-Timestamp", "Signature"))
    with suppress(ValueError, TypeError, OverflowError):
        return SignatureVerifier(secret).is_valid(body, stamp, signature)
    return False


class SocketMode:
    """The SDK's own client retries a bad token for ever, and closes one socket before it opens the next."""

    def __init__(self, bolt: AsyncApp, slack: Slack, app_token: str) -> None:
        self._bolt, self._slack, self._app_token = bolt, slack, app_token

    async def run(self) -> None:
        """Ends only with an `InputError`, when Slack refuses the token."""
        # Slack may greet a socket and end it at once, as when Socket Mode is turned off.
        failures, pace = 0, Pace(interval=5, burst=5)
        async with asyncio.TaskGroup() as tasks:
            while True:
                await pace.spend()
                try:
                    await self._hold_a_socket(tasks)
                    failures = 0
                except (SlackError, aiohttp.ClientError, OSError) as error:
                    failures += 1
                    wait = getattr(error, "retry_after", None) or min(2 ** (failures - 2), _LONGEST_RECONNECT_SECONDS)
                    # aiohttp's messages hold the URL, which is a secret.
                    reason = str(error) if isinstance(error, SlackError) else type(error).__name__
                    log.warning("socket mode is not connected", reason=reason, retry_in=wait)
                    await asyncio.sleep(wait)

    async def _hold_a_socket(self, tasks: asyncio.TaskGroup) -> None:
        url = await self._slack.socket_url(self._app_token)
        socket = await self._slack.session.ws_connect(url, heartbeat=15, proxy=self._slack.web.proxy)
        greeted, ending = asyncio.Event(), asyncio.Event()
        listener = tasks.create_task(self._listen(socket, tasks, greeted, ending))
        await ending.wait()
        asyncio.get_running_loop().call_later(_OVERLAP_SECONDS, listener.cancel)
        if not greeted.is_set():
            raise SlackError("connection_lost")

    async def _listen(
        self,
        socket: aiohttp.ClientWebSocketResponse,
        tasks: asyncio.TaskGroup,
        greeted: asyncio.Event,
        ending: asyncio.Event,
    ) -> None:
        try:
            async for frame in socket:
                envelope: Json = {}
                with suppress(ValueError, TypeError):
                    envelope = dict(json.loads(frame.data))
                if envelope.get("type") == "hello":
                    log.info("socket mode is connected", connections=envelope.get("num_connections"))
                    if envelope.get("num_connections") == _MOST_CONNECTIONS:
                        log.warning(_FULL)
                    greeted.set()
                elif envelope.get("type") == "disconnect":
                    if envelope.get("reason") == "too_many_websockets":
                        log.warning(_FULL)
                    ending.set()
                elif "envelope_id" in envelope:
                    tasks.create_task(self._answer(socket, envelope))
        except (aiohttp.ClientError, OSError) as error:  # as when the answer to a ping cannot be sent
            log.warning("socket mode lost its connection", reason=type(error).__name__)
        finally:
            ending.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), 1)

    async def _answer(self, socket: aiohttp.ClientWebSocketResponse, envelope: Json) -> None:
        try:
            response = await self._bolt.async_dispatch(AsyncBoltRequest(mode="socket_mode", body=envelope["payload"]))
            has_answer = response.status == 200 and response.body.startswith("{")
            payload = {"payload": json.loads(response.body)} if has_answer else {}
            # Not escaped, which would make a letter such as Ж three times as long.
            await socket.send_json({"envelope_id": envelope["envelope_id"], **payload}, dumps=dumps)
        except (aiohttp.ClientError, OSError) as error:
            log.warning("cannot acknowledge", error=type(error).__name__)
        except Exception:
            log.exception("cannot acknowledge")
