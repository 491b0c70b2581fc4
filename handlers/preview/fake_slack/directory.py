"""The Web API methods about channels, their history, and people."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from handlers.preview.fake_slack.model import BOT_ID, BOT_USER_ID, TEAM_ID, Channel, Json, Message, Refusal
from handlers.preview.fake_slack.state import State

_SCOPE_FAMILIES = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}


class Directory:
    def __init__(self, state: State) -> None:
        self._state = state

    def identity(self, arguments: Json) -> Json:
        team = {"url": f"{self._state.url}/", "team": "Local workspace", "team_id": TEAM_ID}
        return team | {"user": "commitcast", "user_id": BOT_USER_ID, "bot_id": BOT_ID, "is_enterprise_install": False}

    def channels(self, arguments: Json) -> Json:
        return _page(
            "channels", list(map(_describe, self._listed(arguments))), "id", arguments, self._state.channels_per_page
        )

    def channels_of(self, arguments: Json) -> Json:
        """The bot's, or those that it can see of another user's."""
        user = arguments.get("user")
        own = [each for each in self._listed(arguments) if (user in self._people_in(each) if user else each.member)]
        return _page("channels", list(map(_describe, own)), "id", arguments, most=999)

    def members(self, arguments: Json) -> Json:
        people = [{"id": each} for each in self._people_in(self._channel(arguments, "read"))]
        page = _page("members", people, "id", arguments, most=999)
        return page | {"members": [each["id"] for each in page["members"]]}

    def _people_in(self, channel: Channel) -> list[str]:
        return [user.id for user in self._state.users.values() if user not in channel.absent]

    def _listed(self, arguments: Json) -> list[Channel]:
        types = str(arguments.get("types") or "public_channel").split(",")
        for kind in types:
            if kind not in _SCOPE_FAMILIES:
                raise Refusal("invalid_types")
            self._state.require_scope(f"{_SCOPE_FAMILIES[kind]}:read")
        return [
            channel
            for channel in self._state.channels
            if _type(channel) in types
            and (channel.member or not channel.private)
            and not (channel.archived and _is_set(arguments, "exclude_archived"))
        ]

    def channel_info(self, arguments: Json) -> Json:
        return {"channel": _describe(self._channel(arguments, "read"))}

    def join(self, arguments: Json) -> Json:
        self._state.require_scope("channels:join")
        channel = self._state.visible_channel(arguments.get("channel"))
        if channel.private:
            raise Refusal("method_not_supported_for_channel_type")
        if channel.archived:
            raise Refusal("is_archived")
        channel.member = True
        return {"channel": _describe(channel)}

    def open_direct(self, arguments: Json) -> Json:
        self._state.require_scope("im:write")
        return {"channel": {"id": self._state.direct(self._state.visible_user(arguments.get("users"))).id}}

    def history(self, arguments: Json) -> Json:
        messages = [message for message in self._readable(arguments) if not message.thread_ts]
        return _page_of_messages(messages[::-1], arguments)

    def replies(self, arguments: Json) -> Json:
        ts = arguments.get("ts")
        thread = [message for message in self._readable(arguments) if ts and ts in (message.ts, message.thread_ts)]
        if not (thread or self._channel(arguments, "history").has_message(ts)):
            raise Refusal("thread_not_found")
        return _page_of_messages(thread, arguments)

    def user_info(self, arguments: Json) -> Json:
        self._state.require_scope("users:read")
        user = self._state.visible_user(arguments.get("user"))
        profile = {"real_name": user.name, "display_name": user.handle}
        if user.email and "users:read.email" in self._state.scopes and not user.external:
            profile["email"] = user.email
        offset = datetime.now(ZoneInfo(user.tz)).utcoffset() or timedelta()
        return {
            "user": {
                "id": user.id,
                **({"team_id": user.team_id} if user.is_placed else {}),
                "name": user.handle,
                "real_name": user.name,
                "profile": profile,
                "tz": user.tz,
                "tz_offset": int(offset.total_seconds()),
                "deleted": False,
                "is_bot": False,
                "is_restricted": user.guest,
                "is_ultra_restricted": False,
                "is_stranger": user.external and user.is_placed,
            }
        }

    def _channel(self, arguments: Json, right: str) -> Channel:
        channel = self._state.visible_channel(arguments.get("channel"))
        self._state.require_scope(f"{_SCOPE_FAMILIES[_type(channel)]}:{right}")
        return channel

    def _readable(self, arguments: Json) -> list[Message]:
        channel = self._channel(arguments, "history")
        if not channel.member:
            raise Refusal("not_in_channel")
        return self._state.history(channel)


def _type(channel: Channel) -> str:
    if channel.direct_with or channel.name.startswith("mpdm-"):
        return "im" if channel.direct_with else "mpim"
    return "private_channel" if channel.private else "public_channel"


def _describe(channel: Channel) -> Json:
    if channel.direct_with:
        return {"id": channel.id, "is_im": True, "user": channel.direct_with, "is_archived": channel.archived}
    return {
        "id": channel.id,
        "name": channel.name,
        "is_channel": True,
        "is_im": False,
        "is_private": channel.private,
        "is_member": channel.member,
        "is_archived": channel.archived,
        "is_shared": channel.shared,
        "is_ext_shared": channel.shared,
    }


def _is_set(arguments: Json, flag: str) -> bool:
    return arguments.get(flag) in (True, "1", "true")


def _bound(arguments: Json, name: str, default: str) -> Decimal:
    if not (text := str(arguments.get(name) or "")):
        return Decimal(default)
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise Refusal(f"invalid_ts_{name}")
    return Decimal(text)


def _page_of_messages(messages: list[Message], arguments: Json) -> Json:
    oldest, latest = _bound(arguments, "oldest", "0"), _bound(arguments, "latest", "Infinity")
    edges = (oldest, latest) if _is_set(arguments, "inclusive") else ()
    wanted = [
        message.as_json(with_payload=_is_set(arguments, "include_all_metadata"))
        for message in messages
        if oldest < Decimal(message.ts) < latest or Decimal(message.ts) in edges
    ]
    return _page("messages", wanted, "ts", arguments, most=999)


def _page(name: str, items: list[Json], key: str, arguments: Json, most: int) -> Json:
    """A cursor names the next item, so that what arrives between two pages shifts nothing."""
    limit = str(arguments.get("limit") or 100)
    if not limit.isdecimal() or not 0 < int(limit) < 1000:
        raise Refusal("invalid_limit")
    cursors = [f"next:{item[key]}" for item in items]
    if (cursor := arguments.get("cursor")) and cursor not in cursors:
        raise Refusal("invalid_cursor")
    start = cursors.index(cursor) if cursor else 0
    end = start + min(int(limit), most)
    has_more = end < len(items)
    following = {"next_cursor": cursors[end] if has_more else ""}
    return {name: items[start:end], "has_more": has_more, "response_metadata": following}
