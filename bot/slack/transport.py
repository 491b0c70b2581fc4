"""How a call reaches Slack, and what the HTTP answer says apart from its content."""

import time
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.slack.failures import SlackError
from bot.slack.pace import Budget


class Clock:
    """Slack's time, going by its last answer. Ours may be wrong, and its history is searched by its own."""

    def __init__(self) -> None:
        self._ahead, self.is_set = time.time() - time.monotonic(), False

    def set(self, now: float) -> None:
        self._ahead, self.is_set = now - time.monotonic(), True

    def now(self) -> float:
        return time.monotonic() + self._ahead


class BudgetedClient(AsyncWebClient):
    budgets: dict[str, Budget]

    async def api_call(self, api_method: str, **arguments: Any) -> AsyncSlackResponse:
        if budget := self.budgets.get(api_method):
            await budget.spend()
        return await super().api_call(api_method, **arguments)


def proxy_for(url: str) -> str | None:
    """The SDK would ignore NO_PROXY, and send the proxy even what is meant for this machine."""
    scheme, host = urlsplit(url).scheme, urlsplit(url).hostname or ""
    return None if host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(host) else getproxies().get(scheme)


def header(response: Any, wanted: str) -> str | None:
    return next((value for name, value in response.headers.items() if name.lower() == wanted), None)


def refusal(response: Any) -> SlackError:
    status = getattr(response, "status_code", None) or getattr(response, "status", 0)
    data = getattr(response, "data", None)
    code = str(data.get("error") or "") if isinstance(data, dict) else ""
    if status == 429 or code in ("ratelimited", "rate_limited"):
        wait = header(response, "retry-after") or ""
        return SlackError("ratelimited", min(3600, max(1, int(wait))) if wait.isdecimal() else 5)
    return SlackError(code[:80] if code.isidentifier() and status < 500 else f"http_{status}")


def transport_failure(error: Exception) -> SlackError:
    if isinstance(error, aiohttp.ClientConnectorError):
        return SlackError("unreachable")
    return SlackError("timeout" if isinstance(error, TimeoutError) else "connection_lost")
