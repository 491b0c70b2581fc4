"""What channels have heard: the effects of a message once Slack has it."""

import base64
import json
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, delete, func, select, update

from bot.store.database.bitmaps import packed
from bot.store.database.statements import among, fetch, upsert
from bot.store.delivery import digest_marks, outbox
from bot.store.delivery.outbox import Item, Outgoing
from bot.store.schema import delivery
from bot.store.schema.delivery import doubts, heard, messages, recalled

# In place of a message's key, for a commit that left the history before the channel's turn came, or that it was spared.
MISSED = ""
# Among the tokens of a channel whose posts have not been read since a restore.
UNREAD = "?"

_OF_THESE = among(heard.c.commit_id, "ids"), heard.c.channel == bindparam("of")
_HEARD, _MARK = select(heard).where(*_OF_THESE), update(heard).where(*_OF_THESE)
_RECALLED = select(recalled.c.token, recalled.c.message).where(recalled.c.channel == bindparam("of"))
_CHANNELS_RECALLED = select(recalled.c.channel).distinct()
_DOUBTS = select(doubts)


class Heard(NamedTuple):
    """The key of the message that told a channel of a commit, and whether it has been told of its removal."""

    message: str
    is_removed: bool


class Doubt(NamedTuple):
    """A message that Slack may have twice, and how often that has been looked for."""

    channel: str
    message: str
    thread: str | None
    since: float
    looks: int = 0


def heard_by(connection: Connection, channel: str, ids: Iterable[int]) -> dict[int, Heard]:
    rows = connection.execute(_HEARD, {"ids": ids, "of": channel})
    return {row.commit_id: Heard(row.message, bool(row.is_removed)) for row in rows}


def note_heard(connection: Connection, channel: str, keys: Mapping[int, str]) -> None:
    """`keys` has, by commit, the message that told of it."""
    rows = [
        {"commit_id": number, "channel": channel, "message": key, "is_removed": None} for number, key in keys.items()
    ]
    upsert(connection, heard, rows)


def pass_over(connection: Connection, old: str, new: str) -> None:
    """A channel that takes another's name is not to be handed what that one has heard, out of a third's queue."""
    queue = delivery.outbox
    waiting = select(queue.c.commit_id).where(queue.c.kind == "commit")
    ids = set(
        connection.scalars(select(heard.c.commit_id).where(heard.c.channel == old, heard.c.commit_id.in_(waiting)))
    )
    note_heard(connection, new, dict.fromkeys(ids - heard_by(connection, new, ids).keys(), MISSED))


def note_removed(connection: Connection, channel: str, ids: Collection[int], is_removed: bool) -> None:
    if ids:
        connection.execute(_MARK, {"ids": ids, "of": channel, "is_removed": is_removed})


def covering(commits: BitMap) -> str:
    """The layout of a digest that accounts for these commits."""
    return json.dumps({"covers": base64.b64encode(packed(commits)).decode()})


def apply(connection: Connection, message: Outgoing, items: Mapping[int, Item]) -> None:
    """Notes that the channel has been told these items by this message, and takes them off its queue."""
    ids = [item.commit_id for item in items.values() if item.commit_id]
    if message.kind == "commits":
        note_heard(connection, message.channel, dict.fromkeys(ids, message.key))
    elif message.kind == "notice":
        note_removed(connection, message.channel, ids, any(item.kind == "gone" for item in items.values()))
    elif message.kind == "digest" and message.layout:
        covers = BitMap.deserialize(base64.b64decode(json.loads(message.layout)["covers"]))
        digest_marks.cover(connection, items.values(), covers)
    outbox.dequeue(connection, items)


def finish(connection: Connection, unsent: Outgoing, ts: str | None) -> bool:
    """False if the post at `ts` is one too many: another process has sent the message, or taken it back."""
    stored = outbox.message(connection, unsent.channel, unsent.key)
    if not (stored and stored.waiting_since):
        return bool(stored and stored.ts == ts)
    is_page_full = True
    while is_page_full:
        apply(connection, stored, items := outbox.told_by(connection, stored))
        is_page_full = len(items) == outbox.PAGE_SIZE
    outbox.change(connection, stored, ts=ts, waiting_since=None, attempted_at=None)
    return True


def last_ts(connection: Connection, channel: str) -> float:
    """When, by Slack's clock, the last message that is known to be in the channel was posted."""
    return float(connection.scalar(select(func.max(messages.c.ts)).where(messages.c.channel == channel)) or 0)


def recall(connection: Connection, forgotten: Outgoing, tokens: Iterable[str]) -> None:
    outbox.add_messages(connection, [forgotten], {})
    rows = [{"channel": forgotten.channel, "token": token, "message": forgotten.key} for token in tokens]
    upsert(connection, recalled, rows)


def channels_known(connection: Connection) -> set[str]:
    return {*connection.scalars(select(messages.c.channel).distinct()), *outbox.load_addresses(connection).values()}


def mark_unread(connection: Connection, channels: Iterable[str]) -> None:
    upsert(connection, recalled, [{"channel": channel, "token": UNREAD, "message": MISSED} for channel in channels])


def channels_recalled(connection: Connection) -> list[str]:
    return list(connection.scalars(_CHANNELS_RECALLED))


def load_recalled(connection: Connection, channel: str) -> dict[str, str]:
    """By token, the key of the message that has it."""
    return dict(fetch(connection, _RECALLED, of=channel))


def spend_recalled(connection: Connection, channel: str, tokens: Collection[str]) -> None:
    if tokens:
        spent = delete(recalled).where(recalled.c.channel == channel, among(recalled.c.token, "tokens"))
        connection.execute(spent, {"tokens": tokens})


def load_doubts(connection: Connection) -> list[Doubt]:
    return [Doubt(*row) for row in connection.execute(_DOUBTS)]


def save_doubt(connection: Connection, doubt: Doubt) -> None:
    upsert(connection, doubts, [doubt._asdict()])


def drop_doubt(connection: Connection, doubt: Doubt) -> None:
    connection.execute(delete(doubts).filter_by(channel=doubt.channel, message=doubt.message))
