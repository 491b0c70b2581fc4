"""What channels have yet to be told, the messages made of it, and what they have heard."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Executable, bindparam, delete, func, insert, select, union_all, update

from bot.core.language.schedule import Cadence
from bot.store.database import among, insert_rows, upsert
from bot.store.schema.delivery import addresses, heard, holds, messages, outbox

# The name of the hold that stops every channel.
EVERY_CHANNEL = "*"

ItemKind = Literal["commit", "edit", "gone", "digest"]
MessageKind = Literal["commits", "digest", "notice", "edit"]


class Item(NamedTuple):
    """`detail` is a commit's branch, or a digest's cadence and window."""

    address: str
    kind: ItemKind
    commit_id: int | None = None
    subscription_id: int | None = None
    detail: str | None = None


def digest_item(address: str, cadence: Cadence, start: int, end: int) -> Item:
    return Item(address, "digest", detail=json.dumps([cadence, start, end]))


@dataclass
class Outgoing:
    channel: str
    key: str
    kind: MessageKind
    content: str
    parent: str | None = None
    layout: str | None = None
    is_private: bool = False
    waiting_since: float | None = None
    attempted_at: float | None = None
    ts: str | None = None


class Hold(NamedTuple):
    problem: str
    failures: int
    retry_at: float


class Backlog(NamedTuple):
    size: int
    since: float


_ITEMS = select(outbox).where(among(outbox.c.address, "addresses")).order_by(outbox.c.id)
_DEQUEUE = delete(outbox).where(among(outbox.c.id, "ids"))
_MESSAGES = select(*(messages.c[name] for name in Outgoing.__dataclass_fields__))
_IS_WAITING = messages.c.waiting_since.is_not(None)
_WAITING = _MESSAGES.add_columns(messages.c.id).where(_IS_WAITING)
_THIS = (messages.c.channel == bindparam("of")) & (messages.c.key == bindparam("which"))
_MESSAGE, _CHANGE, _ADD = _MESSAGES.where(_THIS), update(messages).where(_THIS), insert(messages)
_HEARD = select(heard).where(among(heard.c.commit_id, "ids"))
_BACKLOG: Executable = union_all(
    select(outbox.c.address, func.count(), func.min(outbox.c.queued_at)).group_by(outbox.c.address),
    select(messages.c.channel, 1, messages.c.waiting_since).where(_IS_WAITING),
)
_BUSY = union_all(select(outbox.c.address).distinct(), select(messages.c.channel).where(_IS_WAITING))
_CLEAR_HOLDS = delete(holds).where(among(holds.c.channel, "channels"))
_HOLDS, _ADDRESSES = select(holds), select(addresses)


def enqueue(connection: Connection, items: Iterable[Item]) -> None:
    now = time.time()
    if rows := [(*item, now) for item in items]:
        insert_rows(connection, outbox, rows)


def queued(connection: Connection, for_addresses: Iterable[str]) -> dict[int, Item]:
    rows: Sequence[Any] = connection.execute(_ITEMS, {"addresses": for_addresses}).all()
    return {row[0]: Item(*row[1:-1]) for row in rows}


def replace_with_messages(
    connection: Connection, item_ids: Iterable[int], made: Sequence[Outgoing], carried: Mapping[int, str]
) -> None:
    """`carried` has the key of the message that tells of each commit."""
    connection.execute(_DEQUEUE, {"ids": item_ids})
    if made:
        connection.execute(_ADD, [asdict(message) for message in made])
        insert_rows(connection, heard, [(number, made[0].channel, key) for number, key in carried.items()])


def waiting(connection: Connection, channel: str) -> list[Outgoing]:
    # Narrowing by channel in SQL would tempt the planner to read all of that channel's old messages.
    rows: Sequence[Any] = connection.execute(_WAITING).all()
    return [Outgoing(*row[:-1]) for row in sorted(rows, key=lambda row: int(row.id)) if row.channel == channel]


def message(connection: Connection, channel: str, key: str) -> Outgoing | None:
    row: Any = connection.execute(_MESSAGE, {"of": channel, "which": key}).first()
    return Outgoing(*row) if row else None


def change(connection: Connection, changed: Outgoing, **values: object) -> None:
    connection.execute(_CHANGE, {"of": changed.channel, "which": changed.key, **values})


def who_heard(connection: Connection, ids: Iterable[int]) -> dict[str, dict[int, str]]:
    """By channel, the key of the message that told of each of these commits."""
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for number, channel, key in connection.execute(_HEARD, {"ids": ids}):
        found[channel][number] = key
    return found


def told_of(connection: Connection, ids: Sequence[int]) -> set[tuple[str, int]]:
    """The addresses that have heard of each of these commits, or are about to."""
    soon = select(outbox.c.address, outbox.c.commit_id).where(
        among(outbox.c.commit_id, "ids"), outbox.c.kind == "commit"
    )
    told = {(channel, number) for channel, keys in who_heard(connection, ids).items() for number in keys}
    return told | {(address, number) for address, number in connection.execute(soon, {"ids": ids})}


def busy_addresses(connection: Connection) -> set[str]:
    return set(connection.scalars(_BUSY))


def backlog(connection: Connection) -> dict[str, Backlog]:
    found: dict[str, Backlog] = {}
    for address, size, since in connection.execute(_BACKLOG):
        before = found.get(address, Backlog(0, since))
        found[address] = Backlog(before.size + size, min(before.since, since))
    return found


def commits_waiting(connection: Connection, of_addresses: Collection[str]) -> list[int]:
    """Those queued, and those in messages that are made but not sent."""
    ids = {item.commit_id for item in queued(connection, of_addresses).values() if item.kind == "commit"}
    for unsent in (message for address in of_addresses for message in waiting(connection, address)):
        ids.update(connection.scalars(select(heard.c.commit_id).filter_by(channel=unsent.channel, message=unsent.key)))
    return sorted(filter(None, ids))


def abandon(connection: Connection, of_addresses: Collection[str]) -> None:
    connection.execute(delete(outbox).where(outbox.c.address.in_(of_addresses)))
    unsent = update(messages).where(_IS_WAITING, messages.c.channel.in_(of_addresses))
    connection.execute(unsent.values(waiting_since=None, attempted_at=None))
    clear_holds(connection, of_addresses)


def load_holds(connection: Connection) -> dict[str, Hold]:
    return {channel: Hold(*rest) for channel, *rest in connection.execute(_HOLDS)}


def held_until(known: Mapping[str, Hold], channel: str) -> float:
    return max((known[name].retry_at for name in (channel, EVERY_CHANNEL) if name in known), default=0)


def save_hold(connection: Connection, channel: str, hold: Hold) -> None:
    upsert(connection, holds, [{"channel": channel, **hold._asdict()}])


def clear_holds(connection: Connection, channels: Iterable[str]) -> None:
    connection.execute(_CLEAR_HOLDS, {"channels": channels})


def lift_holds(connection: Connection) -> None:
    """All but those that only wait out Slack's `Retry-After`, which count no failure."""
    connection.execute(update(holds).where(holds.c.failures > 0).values(retry_at=0, failures=1))


def load_addresses(connection: Connection) -> dict[str, str]:
    """The id that each `#name` had when it was last looked up."""
    rows: Sequence[Any] = connection.execute(_ADDRESSES).all()
    return dict(rows)


def addresses_of(connection: Connection, channel: str) -> set[str]:
    return {channel, *(address for address, known in load_addresses(connection).items() if known == channel)}


def save_addresses(connection: Connection, channels: Mapping[str, str]) -> None:
    """Messages that wait for a channel whose name has passed to another go with the name."""
    passed = {old: channels[name] for name, old in load_addresses(connection).items() if channels.get(name, old) != old}
    for unsent, new in [(each, new) for old, new in passed.items() for each in waiting(connection, old)]:
        if unsent.kind != "edit":
            _move(connection, unsent, new)
    upsert(connection, addresses, [{"address": address, "channel": channel} for address, channel in channels.items()])


def _move(connection: Connection, unsent: Outgoing, new: str) -> None:
    """With the note of what it tells, and what is queued about that, so that edits and notices follow it."""
    # Only digests of one slot can share a key.
    key = f"{unsent.key} of {unsent.channel}" if message(connection, new, unsent.key) else unsent.key
    change(connection, unsent, channel=new, key=key, attempted_at=None)
    told = delete(heard).filter_by(channel=unsent.channel, message=unsent.key).returning(heard.c.commit_id)
    ids = list(connection.scalars(told))
    upsert(connection, heard, [{"commit_id": number, "channel": new, "message": unsent.key} for number in ids])
    about_them = outbox.c.address == unsent.channel, outbox.c.kind != "commit", among(outbox.c.commit_id, "ids")
    connection.execute(update(outbox).where(*about_them).values(address=new), {"ids": ids})
