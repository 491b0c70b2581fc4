"""Carries a payload to the bot, signed over HTTP or down a socket, and brings back its acknowledgement."""

import asyncio
import hmac
import json
import time
from typing import Literal
from urllib.parse import urlencode

import aiohttp

from handlers.preview.fake_slack.model import Json
from handlers.preview.fake_slack.sockets import Sockets

Kind = Literal["slash_commands", "interactive", "events_api"]

_ACK_SECONDS = 3


class NoAnswer(Exception):
    """The person would have seen an error, or nothing."""


class BotLink:
    def __init__(self, sockets: Sockets) -> None:
        self._sockets = sockets
        # A connection kept alive would go stale whenever the bot restarts.
        self._http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))

    async def close(self) -> None:
        await self._http.close()

    async def send(self, kind: Kind, payload: Json, *, url: str | None, secret: str, retry: int) -> Json:
        if not url and not self._sockets.listening:
            raise NoAnswer("the bot has neither a URL nor a socket")
        try:
            async with asyncio.timeout(_ACK_SECONDS):
                if url:
                    return await self._post(url, *_signed(kind, payload, secret, retry))
                return await self._sockets.deliver(kind, payload, retry)
        except TimeoutError:
            raise NoAnswer(f"the bot did not acknowledge within {_ACK_SECONDS} s") from None
        except (aiohttp.ClientError, ConnectionError) as error:
            raise NoAnswer(f"the bot could not be reached: {error}") from error

    async def _post(self, url: str, body: bytes, headers: dict[str, str]) -> Json:
        async with self._http.post(url, data=body, headers=headers, allow_redirects=False) as response:
            text = await response.text()
        if response.status != 200:
            raise NoAnswer(f"the bot answered with status {response.status}: {text:.200}")
        if text and response.content_type == "application/json":
            return dict(json.loads(text))
        return {"text": text} if text else {}


def _signed(kind: Kind, payload: Json, secret: str, retry: int) -> tuple[bytes, dict[str, str]]:
    if kind == "events_api":
        body, content_type = json.dumps(payload), "application/json"
    else:
        form = {"payload": json.dumps(payload)} if kind == "interactive" else payload
        body, content_type = urlencode(form, errors="replace"), "application/x-www-form-urlencoded"
    now = str(int(time.time()))
    signature = hmac.new(secret.encode(), f"v0:{now}:{body}".encode(), "sha256").hexdigest()
    headers = {"Content-Type": content_type, "X-Slack-Request-Timestamp": now, "X-Slack-Signature": f"v0={signature}"}
    if retry:
        headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
    return body.encode(), headers
