"""The messages that have been sent, or may have been.

Each is written just before it is attempted. If the outcome is unclear, it is looked for. If it is not found, the
attempt is given up: what it told is still owed and is composed afresh, and the attempt is deleted should it show up.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from bot.store.database.statements import fetch
from bot.store.delivery.told import Told, ToldCommits, ToldForcePush
from bot.store.schema.delivery import messages

MessageKind = Literal["commits", "digest", "notice"]


@dataclass
class Message:
    """The table `messages` explains the fields."""

    channel: str
    key: str
    kind: MessageKind
    content: str
    listing: str | None = None
    attempted_at: float | None = None
    ts: str | None = None
    thread: str | None = None
    told: str | None = None
    looks: int | None = None
    rest: bytes | None = None


_ALL = select(*(messages.c[name] for name in Message.__dataclass_fields__))
_THIS = (messages.c.channel == bindparam("of")) & (messages.c.key == bindparam("which"))
_ONE, _CHANGE, _REMOVE, _ADD = (
    _ALL.where(_THIS),
    update(messages).where(_THIS),
    delete(messages).where(_THIS),
    insert(messages),
)
_ATTEMPTED = _ALL.where(messages.c.attempted_at.is_not(None))
_UNFINISHED = _ALL.where(messages.c.rest.is_not(None))
_TOLD: TypeAdapter[Told] = TypeAdapter(Told)


def as_json(told: Told) -> str:
    return _TOLD.dump_json(told).decode()


def add(connection: Connection, message: Message) -> None:
    connection.execute(_ADD, vars(message))


def load(connection: Connection, channel: str, key: str) -> Message | None:
    return next((Message(*row) for row in list(fetch(connection, _ONE, of=channel, which=key))), None)


def change(connection: Connection, message: Message, **values: object) -> None:
    connection.execute(_CHANGE, {"of": message.channel, "which": message.key, **values})


def remove(connection: Connection, message: Message) -> None:
    connection.execute(_REMOVE, {"of": message.channel, "which": message.key})


def attempted(connection: Connection) -> list[Message]:
    """Those whose outcome is unclear, and those that were given up and are still looked for."""
    return [Message(*row) for row in fetch(connection, _ATTEMPTED)]


def unfinished(connection: Connection, channel: str) -> list[Message]:
    """Those whose list goes on in their thread."""
    # Narrowing by channel in SQL would tempt the planner to read all of that channel's old messages.
    found = (Message(*row) for row in fetch(connection, _UNFINISHED))
    return [message for message in found if message.channel == channel and message.ts]


def finish(connection: Connection, attempt: Message, ts: str) -> bool:
    """Notes that Slack has it. False if the attempt has been given up, which makes this post one too many."""
    stored = load(connection, attempt.channel, attempt.key)
    if not (stored and stored.told):
        return bool(stored and stored.ts == ts)
    _TOLD.validate_json(stored.told).note(connection, stored.channel, stored.key)
    change(connection, stored, ts=ts, attempted_at=None, told=None)
    return True


def commits_told(attempt: Message) -> list[int]:
    """Those that it posts, or whose removal or return it tells of."""
    told = attempt.told and _TOLD.validate_json(attempt.told)
    return told.ids if isinstance(told, ToldCommits | ToldForcePush) else []


def give_up(connection: Connection, attempt: Message) -> None:
    if (stored := load(connection, attempt.channel, attempt.key)) and stored.told:
        change(connection, stored, told=None, rest=None, looks=0)


def last_ts(connection: Connection, channel: str) -> float:
    """When, by Slack's clock, the last message that is known to be in the channel was posted."""
    return float(connection.scalar(select(func.max(messages.c.ts)).where(messages.c.channel == channel)) or 0)
