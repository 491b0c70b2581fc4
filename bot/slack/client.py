"""Slack's Web API. Nothing here tries twice: a second try of a post is for the outbox to decide."""

import asyncio
import copy
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.config import Secrets
from bot.core.errors import InputError
from bot.slack import pace
from bot.slack.failures import SlackError
from bot.slack.ids import is_direct
from bot.slack.pace import Budget, Pace, SharedAnswer
from bot.slack.transport import BudgetedClient, Clock, header, proxy_for, refusal, transport_failure

Json = dict[str, Any]

_Answer = TypeVar("_Answer")

TIMEOUT_SECONDS = 10
# Slack's servers need not agree on the time.
_LOOK_BACK_SECONDS = 300
# How often the worker may call each method in a minute. The rest of Slack's tier is left for questions.
_BUDGETS = {
    "conversations.list": 15, "conversations.history": 45, "conversations.replies": 40, "conversations.join": 45,
    "conversations.open": 35, "conversations.members": 50, "users.conversations": 8, "users.info": 60,
    "chat.delete": 40,
}  # fmt: skip
_EDITS_A_MINUTE = 45
# So that a private post waits little for the answer that it shares, this call is spread over the minute.
_CLEARANCES_A_MINUTE, _CLEARANCES_AT_ONCE = 24, 12
# With more channels than these, it is cheaper to ask which a person is in than who is in each.
_FEW_CHANNELS = 10
_EVENT_TYPE = "commitcast_"


class BotIdentity(NamedTuple):
    team: str
    team_id: str
    enterprise_id: str | None
    bot_id: str
    user_id: str
    scopes: set[str] | None


class User(NamedTuple):
    name: str
    email: str
    zone: str | None
    is_limited: bool  # a guest, or a stranger
    # The workspace and the Enterprise Grid organisation that they belong to. Slack may give neither.
    homes: frozenset[str]


class Channel(NamedTuple):
    id: str
    is_member: bool
    is_archived: bool
    is_shared: bool  # with another organisation, or about to be
    name: str
    is_private: bool

    @classmethod
    def of(cls, found: Json) -> Self:
        is_shared = bool(found.get("is_ext_shared") or found.get("is_pending_ext_shared"))
        is_member, is_archived = bool(found.get("is_member")), bool(found.get("is_archived"))
        return cls(
            found["id"], is_member, is_archived, is_shared, found.get("name") or "", bool(found.get("is_private"))
        )


class Posted(NamedTuple):
    """One of our messages, as its metadata describes it."""

    ts: str
    thread: str | None
    kind: str
    key: str
    facts: str  # JSON


class Slack:
    """Its calls go out at once, for a question. Those of `in_background` wait for their turn within Slack's tiers."""

    def __init__(self, secrets: Secrets, on_error: Callable[[str], None] = lambda _: None) -> None:
        token, url = secrets.require("SLACK_BOT_TOKEN"), secrets.get("SLACK_API_URL") or AsyncWebClient.BASE_URL
        if not url.startswith(("http://", "https://")):
            raise InputError("SLACK_API_URL must be an http or https URL that ends in /api/")
        self.session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS))
        # The SDK logs whole requests, and its retries would post twice.
        self._silent = logging.Logger("slack_sdk", logging.CRITICAL)
        self.web = AsyncWebClient(token, url, session=self.session, retry_handlers=[], logger=self._silent)
        self.web.proxy = proxy_for(url)
        self._on_error = on_error
        self._identity: BotIdentity | None = None
        self.clock = Clock()
        self._direct: dict[str, str] = {}
        self._answers: dict[tuple[str, ...], SharedAnswer[Any]] = {}
        self._joined = SharedAnswer(
            self._ask_joined, Pace(pace.MINUTE_SECONDS / _CLEARANCES_A_MINUTE, _CLEARANCES_AT_ONCE)
        )
        # Spent by the caller, since nothing may wait between a clearance and its edit.
        self.edits = Budget(_EDITS_A_MINUTE)
        self.in_background = background = copy.copy(self)
        background.web = BudgetedClient(token, url, session=self.session, retry_handlers=[], logger=self._silent)
        background.web.budgets = {method: Budget(calls) for method, calls in _BUDGETS.items()}
        background.web.proxy, background._answers = self.web.proxy, {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.session.close()

    async def call(self, request: Awaitable[AsyncSlackResponse]) -> AsyncSlackResponse:
        try:
            response = await request
        except SlackApiError as error:
            failure = refusal(error.response)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            failure = transport_failure(error)
        else:
            if date := parsedate_tz(header(response, "date")):
                self.clock.set(mktime_tz(date))
            return response
        self._on_error(failure.code)
        raise failure

    async def identity(self) -> BotIdentity:
        if not self._identity:
            found = await self.call(self.web.auth_test())
            granted = header(found, "x-oauth-scopes")
            scopes = None if granted is None else {scope.strip() for scope in granted.split(",")}
            self._identity = BotIdentity(
                found["team"], found["team_id"], found["enterprise_id"], found["bot_id"], found["user_id"], scopes
            )
        return self._identity

    async def socket_url(self, app_token: str) -> str:
        try:
            return str((await self.call(self.web.apps_connections_open(app_token=app_token)))["url"])
        except SlackError as error:
            if error.remedy != "fix token" and error.code != "missing_scope":
                raise
            advice = "set an app-level token (xapp-…) with the scope connections:write"
            raise InputError(f"Slack refuses SLACK_APP_TOKEN ({error.code}); {advice}") from None

    async def _recent(
        self, ask: Callable[..., Awaitable[_Answer]], *given: str, max_age: float | None = None
    ) -> _Answer:
        """An answer is kept for a minute, unless a younger one is wanted."""
        shared: SharedAnswer[_Answer] = self._answers.setdefault(
            (ask.__name__, *given), SharedAnswer(partial(ask, *given))
        )
        return await shared.get(pace.MINUTE_SECONDS if max_age is None else max_age)

    async def user(self, user_id: str, max_age: float | None = None) -> User:
        return await self._recent(self._ask_user, user_id, max_age=max_age)

    async def _ask_user(self, user_id: str) -> User:
        found: Json = (await self.call(self.web.users_info(user=user_id)))["user"]
        profile, grid = found.get("profile") or {}, found.get("enterprise_user") or {}
        homes = frozenset(filter(None, [found.get("team_id"), found.get("enterprise_id"), grid.get("enterprise_id")]))
        is_limited = any(found.get(flag) for flag in ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted"))
        name = profile.get("real_name") or found.get("real_name") or found.get("name") or user_id
        return User(name, profile.get("email") or "", found.get("tz"), is_limited, homes)

    async def is_member(self, user_id: str, max_age: float | None = None, team: str = "") -> bool:
        """Whether Slack places them in our organisation, as a full member. `team` is what an event has said of that."""
        ours, user = await self.identity(), await self.user(user_id, max_age)
        return not user.is_limited and not (user.homes or {team}).isdisjoint({ours.team_id, ours.enterprise_id})

    async def is_in_any(self, user_id: str, private_channels: Collection[str]) -> bool:
        if len(private_channels) > _FEW_CHANNELS:
            return not (await self._recent(self._ask_joined, user_id)).keys().isdisjoint(private_channels)
        found = await asyncio.gather(*(self._recent(self._ask_members, each) for each in private_channels))
        return any(user_id in members for members in found)

    async def _ask_members(self, channel_id: str) -> set[str]:
        return {
            each async for each in self._pages(self.web.conversations_members, "members", channel=channel_id, limit=999)
        }

    async def joined(self, max_age: float | None = None) -> dict[str, Channel]:
        """The channels that the bot is in, by id and by `#name`. One call tells of them all."""
        return await self._joined.get(pace.MINUTE_SECONDS if max_age is None else max_age)

    async def _ask_joined(self, user_id: str | None = None) -> dict[str, Channel]:
        has_group_dms = "mpim:read" in ((await self.identity()).scopes or ())
        types = "public_channel,private_channel" + (",mpim" if has_group_dms else "")
        pages = self._pages(self.web.users_conversations, "channels", user=user_id, types=types, limit=999)
        return _by_address([Channel.of(found) async for found in pages])

    async def listed(self) -> dict[str, Channel]:
        """As `joined`, with the public channels that the bot is not in."""
        return _by_address((await self._recent(self.channels)).values())

    async def channels(self) -> dict[str, Channel]:
        """All that the bot can see, by `#name`."""
        pages = self._pages(self.web.conversations_list, "channels", types="public_channel,private_channel", limit=999)
        return {"#" + found["name"].lower(): Channel.of(found) async for found in pages}

    async def channel(self, channel_id: str) -> Channel:
        return Channel.of((await self.call(self.web.conversations_info(channel=channel_id)))["channel"])

    async def enter(self, channel_id: str) -> None:
        """As `join`, for any number of channels at once."""
        if not is_direct(channel_id) and channel_id not in await self.joined(max_age=0):
            await self.call(self.web.conversations_join(channel=channel_id))

    async def join(self, channel_id: str) -> None:
        """Only a member can read a channel, and so find out whether a post arrived."""
        if is_direct(channel_id):
            return
        channel = await self.channel(channel_id)
        if channel.is_archived:
            raise SlackError("is_archived")
        if not channel.is_member:
            await self.call(self.web.conversations_join(channel=channel_id))

    async def direct_channel(self, user_id: str) -> str:
        if user_id not in self._direct:
            self._direct[user_id] = (await self.call(self.web.conversations_open(users=user_id)))["channel"]["id"]
        return self._direct[user_id]

    async def post(
        self, channel: str, message: Json, kind: str, key: str, thread: str | None, facts: Json | None = None
    ) -> str:
        said = {name: value for name, value in (facts or {}).items() if value != ""}
        metadata = {"event_type": _EVENT_TYPE + kind, "event_payload": {"key": key} | said}
        request = self.web.chat_postMessage(
            channel=channel, thread_ts=thread, metadata=metadata, parse="none", unfurl_links=False, unfurl_media=False,
            **message,
        )  # fmt: skip
        return str((await self.call(request))["ts"])

    async def edit(self, channel: str, ts: str, message: Json) -> None:
        content = {"text": message["text"], "blocks": message.get("blocks", [])}
        await self.call(self.web.chat_update(channel=channel, ts=ts, parse="none", **content))

    async def delete(self, channel: str, ts: str) -> None:
        """A message that is gone already counts as deleted."""
        try:
            await self.call(self.web.chat_delete(channel=channel, ts=ts))
        except SlackError as error:
            if error.code != "message_not_found":
                raise

    async def find_posts(self, channel: str, key: str, thread: str | None, since: float) -> list[str]:
        """The `ts` of each of our messages with this key that was sent from about `since`, by Slack's clock."""
        return [
            post.ts for post in await self.own_posts(channel, thread, since - _LOOK_BACK_SECONDS) if post.key == key
        ]

    async def own_posts(self, channel: str, thread: str | None, after: float) -> list[Posted]:
        try:
            return await self._own_posts(channel, thread, after)
        except SlackError as error:
            if not (thread and error.is_about_the_thread):
                raise
        # Slack may put a reply to a deleted message in the channel itself.
        return await self._own_posts(channel, None, after)

    async def _own_posts(self, channel: str, thread: str | None, after: float) -> list[Posted]:
        ours, posts = (await self.identity()).bot_id, []
        method = self.web.conversations_replies if thread else self.web.conversations_history
        where = {"channel": channel, "oldest": f"{max(after, 0):.6f}"} | ({"ts": thread} if thread else {})
        async for found in self._pages(method, "messages", include_all_metadata=True, limit=999, **where):
            metadata = found.get("metadata") or {}
            facts, kind = dict(metadata.get("event_payload") or {}), str(metadata.get("event_type"))
            if found.get("bot_id") == ours and kind.startswith(_EVENT_TYPE) and (key := facts.pop("key", None)):
                posts.append(Posted(found["ts"], thread, kind.removeprefix(_EVENT_TYPE), key, json.dumps(facts)))
        return posts

    async def respond(self, url: str, message: Json) -> None:
        client = AsyncWebhookClient(url, session=self.session, retry_handlers=[], logger=self._silent)
        client.proxy = proxy_for(url)
        try:
            response = await client.send_dict(message)
        except (aiohttp.ClientError, OSError) as error:
            raise transport_failure(error) from None
        said, status = response.body or "", response.status_code
        # Slack does not document the status with which it refuses blocks here: a bare 500 has been reported.
        if status in (400, 500) or "invalid_blocks" in said or "msg_blocks_too_long" in said:
            raise SlackError("invalid_blocks")
        if status != 200:
            raise SlackError(f"http_{status}")

    async def _pages(
        self, method: Callable[..., Awaitable[AsyncSlackResponse]], field: str, **arguments: Any
    ) -> AsyncIterator[Any]:
        cursor = None
        while True:
            try:
                page = await self.call(method(cursor=cursor, **arguments))
            except SlackError as error:
                # Starting a long list again would only meet the limit again.
                if cursor is None or error.retry_after is None:
                    raise
                await asyncio.sleep(error.retry_after)
                continue
            for item in page[field]:
                yield item
            if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
                return


def _by_address(channels: Iterable[Channel]) -> dict[str, Channel]:
    return {address: each for each in channels for address in (each.id, "#" + each.name.lower())}
