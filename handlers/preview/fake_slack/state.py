"""The workspace's contents and settings."""

import secrets
import time
from collections import Counter

from handlers.preview.fake_slack.model import Channel, Json, Message, Refusal, User

_SCOPES = (
    "app_mentions:read",
    "channels:history",
    "channels:join",
    "channels:read",
    "chat:write",
    "commands",
    "groups:history",
    "groups:read",
    "im:history",
    "im:write",
    "links:read",
    "links:write",
    "mpim:history",
    "mpim:read",
    "users:read",
    "users:read.email",
)


class State:
    """All that the parts of the workspace share: tokens, channels, people, and what the bot has done wrong."""

    def __init__(self) -> None:
        self.bot_token = f"xoxb-{secrets.token_hex(16)}"
        self.app_token = f"xapp-{secrets.token_hex(16)}"
        self.signing_secret = secrets.token_hex(16)
        self.scopes = set(_SCOPES)
        self.url = ""

        self.channels: list[Channel] = []
        self.users: dict[str, User] = {}
        self.views: dict[str, Json] = {}
        self.shared_links: set[str] = set()
        self.unfurls: dict[str, Json] = {}
        self.calls: Counter[str] = Counter()
        self.violations: list[str] = []

        self.has_tiers = True
        self.throttled: Counter[str] = Counter()  # the calls that a tier has refused
        self.rate_limited = True
        self.posts_per_second = 1
        self.refuse_charts = False
        # Slack may fill a page less than asked. Doing so shows up a caller that ignores the cursor.
        self.channels_per_page = 3

        self._last_id = 0
        self._last_microsecond = 0
        self.you = self.add_user("You")

    def add_channel(
        self,
        name: str,
        private: bool = False,
        member: bool = False,
        archived: bool = False,
        shared: bool = False,
        id: str | None = None,
    ) -> Channel:
        """`member` says whether the bot is in it; `shared`, whether it is a Slack Connect channel."""
        channel = Channel(id or self._new_id("C"), name.removeprefix("#"), private, member, archived, shared)
        if self.find_channel(channel.name) or self.find_channel(channel.id):
            raise ValueError(f"#{channel.name} or {channel.id} exists already")
        self.channels.append(channel)
        return channel

    def add_user(
        self, name: str, email: str | None = None, tz: str = "UTC", guest: bool = False, external: bool = False
    ) -> User:
        user = User(self._new_id("U"), name, "", tz, guest, external)
        user.email = f"{user.handle}@example.com" if email is None else email
        self.users[user.id] = user
        return user

    def find_channel(self, name_or_id: str) -> Channel | None:
        wanted = name_or_id.removeprefix("#")
        return next((channel for channel in self.channels if wanted in (channel.id, channel.name)), None)

    def channel(self, name_or_id: Channel | str) -> Channel:
        """A user's id stands for their direct messages with the bot."""
        if isinstance(name_or_id, Channel):
            return name_or_id
        if name_or_id in self.users:
            return self.direct(self.users[name_or_id])
        if channel := self.find_channel(name_or_id):
            return channel
        raise KeyError(f"there is no channel {name_or_id!r}")

    def direct(self, user: User) -> Channel:
        """The user's direct messages with the bot, opened if need be."""
        if not (channel := self.find_channel(f"@{user.id}")):
            channel = self.add_channel(f"@{user.id}", private=True, member=True, id=self._new_id("D"))
            channel.direct_with = user.id
        return channel

    def posts(self, channel: Channel | str, event_type: str = "commitcast_commits") -> list[Message]:
        """Oldest first, thread replies included."""
        messages = self.channel(channel).messages
        return [message for message in messages if message.metadata and message.metadata["event_type"] == event_type]

    def history(self, channel: Channel) -> list[Message]:
        """What the Web API shows of a channel's messages."""
        return channel.messages

    def visible_channel(self, id: object) -> Channel:
        """As the bot finds it: by id alone, and a private one only from inside."""
        for channel in self.channels:
            if channel.id == id and (channel.member or not channel.private):
                return channel
        raise Refusal("channel_not_found")

    def visible_user(self, id: object) -> User:
        if not isinstance(id, str) or id not in self.users:
            raise Refusal("user_not_found")
        return self.users[id]

    def require_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def new_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        return "{}.{:06d}".format(*divmod(self._last_microsecond, 1_000_000))

    def _new_id(self, kind: str) -> str:
        self._last_id += 1
        return f"{kind}0L{self._last_id:08d}"
