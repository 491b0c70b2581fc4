"""What a workspace holds."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

TEAM_ID = "T0LOCAL0001"
APP_ID = "A0LOCAL0001"
BOT_ID = "B0LOCAL0001"
BOT_USER_ID = "U0LOCALBOT1"


class Refusal(Exception):
    """An `ok: false` answer; `details` are its other fields."""

    def __init__(self, error: str, **details: object) -> None:
        super().__init__(error)
        self.error = error
        self.details = details


@dataclass(eq=False)
class User:
    id: str
    name: str
    email: str
    tz: str = "UTC"
    guest: bool = False
    external: bool = False
    is_placed: bool = True  # Enterprise Grid may leave a user's team out

    @property
    def handle(self) -> str:
        """What follows `@` in a mention."""
        return ".".join(self.name.lower().split())

    @property
    def team_id(self) -> str:
        return "T0ELSEWHERE" if self.external else TEAM_ID


@dataclass(eq=False)
class Message:
    """One of the bot's, seen by the whole channel."""

    ts: str
    text: str = ""
    blocks: list[Json] = field(default_factory=list)
    thread_ts: str | None = None
    metadata: Json | None = None
    mrkdwn: bool = True
    edited: bool = False
    received: float = field(default_factory=time.monotonic)

    def as_json(self, *, with_payload: bool = True) -> Json:
        metadata = self.metadata
        if metadata and not with_payload:
            metadata = {"event_type": metadata["event_type"]}
        optional = {
            "blocks": self.blocks,
            "thread_ts": self.thread_ts,
            "metadata": metadata,
            "edited": self.edited and {"user": BOT_ID},
        }
        sender = {"user": BOT_USER_ID, "bot_id": BOT_ID, "app_id": APP_ID}
        present = {key: value for key, value in optional.items() if value}
        return {"type": "message", "ts": self.ts, "text": self.text} | sender | present


@dataclass(eq=False)
class Ephemeral:
    """An answer that only `user_id` sees."""

    ts: str
    user_id: str
    body: Json


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    private: bool = False
    member: bool = False
    archived: bool = False
    shared: bool = False
    direct_with: str | None = None
    absent: set[User] = field(default_factory=set, repr=False)  # everyone else is in it
    messages: list[Message] = field(default_factory=list, repr=False)
    ephemerals: list[Ephemeral] = field(default_factory=list, repr=False)
    # The `ts` of each message that a person wrote.
    written: set[str] = field(default_factory=set, repr=False)

    def has_message(self, ts: object) -> bool:
        return ts in self.written or bool(self.message(ts))

    def message(self, ts: object) -> Message | None:
        return next((message for message in reversed(self.messages) if message.ts == ts), None)


def objects_in(value: object) -> Iterator[Json]:
    """Every object in a JSON value, in the order written."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)
