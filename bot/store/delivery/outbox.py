"""What channels have yet to be told, and the messages that are made of it.

An item stays until its message has been sent. A waiting message can therefore be taken back at no loss, and made again
for another channel or under another clearance.
"""

import json
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, union_all, update

from bot.core.query.schedule import Cadence
from bot.store.database.statements import among, fetch, insert_rows, upsert
from bot.store.schema.delivery import addresses, heard, messages, outbox, topics
from bot.store.schema.facts import commits

# "gone" and "back": a force push has removed the commit, or returned it.
ItemKind = Literal["commit", "edit", "gone", "back", "digest", "notice"]
MessageKind = Literal["commits", "digest", "notice", "edit"]
Json = dict[str, Any]

# One push can queue millions, so no function here gives more items than this: it gives the oldest.
PAGE_SIZE = 20_000


class Item(NamedTuple):
    """`detail` is a commit's branch, a digest's cadence and window, or a `Notice`."""

    address: str
    kind: ItemKind
    commit_id: int | None = None
    subscription_id: int | None = None
    detail: str | None = None
    repo: str | None = None  # a commit's own is filled in when the item is read


class Notice(NamedTuple):
    content: Json
    repos: list[str] | None  # those that it may speak of; None for any, even one that is no longer configured
    discreet: Json | None = None  # says nothing private, for a channel that is not cleared for them
    may_wait: bool = True  # for clearance, if there is nothing discreet to say
    topic: str | None = None


class DueDigest(NamedTuple):
    cadence: Cadence
    start: int
    end: int


def digest_item(address: str, cadence: Cadence, start: int, end: int, repo: str | None = None) -> Item:
    """Without `repo`, of all that the channel may see."""
    return Item(address, "digest", detail=json.dumps([cadence, start, end]), repo=repo)


def digest_of(item: Item) -> DueDigest:
    return DueDigest(*json.loads(item.detail or ""))


def notice_item(
    address: str, content: Json, repos: Collection[str] | None, discreet: Json | None = None, may_wait: bool = True,
    topic: str | None = None,
) -> Item:  # fmt: skip
    notice = Notice(content, None if repos is None else sorted(repos), discreet, may_wait, topic)
    repo = notice.repos[0] if notice.repos and len(notice.repos) == 1 else None
    return Item(address, "notice", detail=json.dumps(notice._asdict()), repo=repo)


def notice_of(item: Item) -> Notice:
    return Notice(**json.loads(item.detail or ""))


@dataclass
class Outgoing:
    channel: str
    key: str
    kind: MessageKind
    content: str
    parent: str | None = None
    layout: str | None = None
    repos: str | None = None
    facts: str | None = None
    waiting_since: float | None = None
    attempted_at: float | None = None
    ts: str | None = None

    @property
    def speaks_of(self) -> list[str] | None:
        return None if self.repos is None else self.repos.split()


class Backlog(NamedTuple):
    address: str
    repo: str | None
    waits_for: str | None
    size: int
    since: float


_WITH_COMMITS = outbox.outerjoin(commits, commits.c.id == outbox.c.commit_id)
_REPO = func.coalesce(outbox.c.repo, commits.c.repo)
_IS_KNOWN = _REPO.is_(None) | among(_REPO, "repos")
_IS_READY = outbox.c.waits_for.is_(None)
_AT, _THESE = among(outbox.c.address, "addresses"), among(outbox.c.id, "ids")
_ITEMS = (
    select(outbox.c.id, *(outbox.c[name] for name in Item._fields[:-1]), _REPO)
    .select_from(_WITH_COMMITS)
    .order_by(outbox.c.id)
    .limit(bindparam("most"))
)
_ALL_AT = _ITEMS.where(_AT)
_READY_AT = _ALL_AT.where(_IS_READY, _IS_KNOWN, outbox.c.id > bindparam("after"))
_CONFIGURED_ELSEWHERE = _ITEMS.where(
    ~_AT, outbox.c.kind == "commit", outbox.c.subscription_id.is_(None), _IS_KNOWN, outbox.c.id > bindparam("after")
)
_WITHHELD_AT, _OLDER_AT = _ALL_AT.where(~_IS_READY), _ALL_AT.where(outbox.c.queued_at < bindparam("moment"))
_TOLD_BY = _ALL_AT.where(outbox.c.message == bindparam("key"))
_AWAITED = select(outbox.c.waits_for).where(_AT, ~_IS_READY).distinct()
_WITH_IDS = _ITEMS.where(_THESE)
_DEQUEUE, _SET = delete(outbox).where(_THESE), update(outbox).where(_THESE)
_MESSAGES = select(*(messages.c[name] for name in Outgoing.__dataclass_fields__))
_IS_WAITING = messages.c.waiting_since.is_not(None)
_WAITING = _MESSAGES.add_columns(messages.c.id).where(_IS_WAITING)
_THIS = (messages.c.channel == bindparam("of")) & (messages.c.key == bindparam("which"))
_MESSAGE, _CHANGE, _ADD = _MESSAGES.where(_THIS), update(messages).where(_THIS), insert(messages)
_HEARD = select(heard.c.channel, heard.c.commit_id).where(among(heard.c.commit_id, "ids"))
_SOON = select(outbox.c.address, outbox.c.commit_id).where(among(outbox.c.commit_id, "ids"), outbox.c.kind == "commit")
_BACKLOG = (
    select(outbox.c.address, _REPO, outbox.c.waits_for, func.count(), func.min(outbox.c.queued_at))
    .select_from(_WITH_COMMITS)
    .group_by(outbox.c.address, _REPO, outbox.c.waits_for)
)
_WITH_ITEMS = select(outbox.c.address).select_from(_WITH_COMMITS).where(_IS_READY).distinct()
_WITH_MESSAGES = select(messages.c.channel).where(_IS_WAITING)
_BUSY, _BUSY_WITH = union_all(_WITH_ITEMS, _WITH_MESSAGES), union_all(_WITH_ITEMS.where(_IS_KNOWN), _WITH_MESSAGES)
_ADDRESSES = select(addresses)


def enqueue(connection: Connection, items: Iterable[Item]) -> None:
    now = time.time()
    if rows := [(*item, now, None, None) for item in items]:
        insert_rows(connection, outbox, rows)


def tell_once(
    connection: Connection, address: str, topic: str, content: Json, repos: Collection[str] | None,
    discreet: Json | None = None,
) -> None:  # fmt: skip
    """Queues a notice, unless the address has had one on this topic. See `Notice` for the rest."""
    if not connection.execute(select(topics).filter_by(address=address, topic=topic)).first():
        upsert(connection, topics, [{"address": address, "topic": topic}])
        enqueue(connection, [notice_item(address, content, repos, discreet, topic=topic)])


def forget_topics(connection: Connection, prefix: str, but: Collection[str] = ()) -> None:
    """Lets notices on the topics that start so be given again."""
    known = connection.scalars(select(topics.c.topic).where(topics.c.topic.startswith(prefix, autoescape=True)))
    connection.execute(delete(topics).where(among(topics.c.topic, "old")), {"old": set(known).difference(but)})


def _items(connection: Connection, statement: Any, **values: object) -> dict[int, Item]:
    return {number: Item(*rest) for number, *rest in fetch(connection, statement, most=PAGE_SIZE, **values)}


def queued(connection: Connection, at: Iterable[str]) -> dict[int, Item]:
    """By id, whatever they wait for."""
    return _items(connection, _ALL_AT, addresses=at)


def ready(connection: Connection, at: Iterable[str], repos: Iterable[str], after: int = 0) -> dict[int, Item]:
    """Those that wait for no consent, and are of these repositories or of none."""
    return _items(connection, _READY_AT, addresses=at, repos=repos, after=after)


def configured_commits(
    connection: Connection, not_at: Iterable[str], repos: Iterable[str], after: int
) -> dict[int, Item]:
    """Those of these repositories that a configuration has queued at any other address."""
    return _items(connection, _CONFIGURED_ELSEWHERE, addresses=not_at, repos=repos, after=after)


def withheld(connection: Connection, at: Iterable[str]) -> dict[int, Item]:
    return _items(connection, _WITHHELD_AT, addresses=at)


def older_than(connection: Connection, at: Iterable[str], moment: float) -> dict[int, Item]:
    return _items(connection, _OLDER_AT, addresses=at, moment=moment)


def told_by(connection: Connection, unsent: Outgoing) -> dict[int, Item]:
    return _items(connection, _TOLD_BY, addresses=addresses_of(connection, unsent.channel), key=unsent.key)


def are_all_queued(connection: Connection, items: Mapping[int, Item]) -> bool:
    """And as they were: under a repository's old name, its commits seem to have left the history."""
    return _items(connection, _WITH_IDS, ids=items) == items


def dequeue(connection: Connection, ids: Collection[int]) -> None:
    if ids:
        connection.execute(_DEQUEUE, {"ids": ids})


def drop_repo(connection: Connection, repo: str) -> int:
    """Takes all that is of a repository off the queues, and says how many items that was."""
    theirs = select(outbox.c.id).select_from(_WITH_COMMITS).where(_REPO.in_([repo]) | (outbox.c.waits_for == repo))
    return connection.execute(delete(outbox).where(outbox.c.id.in_(theirs.correlate(None)))).rowcount


def add_messages(connection: Connection, made: Sequence[Outgoing], told: Mapping[str, Iterable[int]]) -> None:
    """`told` has, by a message's key, the items that it tells."""
    if made:
        connection.execute(_ADD, [asdict(message) for message in made])
    _set_each(connection, "message", told)


def withhold(connection: Connection, items: Mapping[str, Iterable[int]]) -> None:
    """By repository, the items that are to wait until their channel is cleared for it."""
    _set_each(connection, "waits_for", items)


def _set_each(connection: Connection, column: str, groups: Mapping[str, Iterable[int]]) -> None:
    for value, ids in groups.items():
        rest = iter(ids)
        while some := list(islice(rest, PAGE_SIZE)):
            connection.execute(_SET, {"ids": some, column: value})


def awaited(connection: Connection, at: Iterable[str]) -> set[str]:
    """The repositories whose consent items there wait for."""
    return {repo for (repo,) in fetch(connection, _AWAITED, addresses=at)}


def release(connection: Connection, at: Collection[str] | None = None, repos: Collection[str] = ()) -> None:
    """Has withheld items judged afresh: those at these addresses that wait for these repositories, or else all."""
    which: list[ColumnElement[bool]] = [] if at is None else [outbox.c.address.in_(at), outbox.c.waits_for.in_(repos)]
    connection.execute(update(outbox).where(~_IS_READY, *which).values(waits_for=None))


def take_back(connection: Connection, channel: str, even_if_attempted: bool) -> None:
    """Undoes the composing of a channel's waiting messages, but for one that Slack may have and that tells anything."""
    at = outbox.c.address.in_(addresses_of(connection, channel))
    for unsent in waiting(connection, channel):
        if even_if_attempted or not (unsent.attempted_at and told_by(connection, unsent)):
            connection.execute(update(outbox).where(at, outbox.c.message == unsent.key).values(message=None))
            connection.execute(delete(messages).filter_by(channel=channel, key=unsent.key))


def waiting(connection: Connection, channel: str) -> list[Outgoing]:
    # Narrowing by channel in SQL would tempt the planner to read all of that channel's old messages.
    by_id = {number: Outgoing(*fields) for *fields, number in fetch(connection, _WAITING)}
    return [by_id[number] for number in sorted(by_id) if by_id[number].channel == channel]


def message(connection: Connection, channel: str, key: str) -> Outgoing | None:
    rows = list(fetch(connection, _MESSAGE, of=channel, which=key))
    return Outgoing(*rows[0]) if rows else None


def change(connection: Connection, changed: Outgoing, **values: object) -> bool:
    """Says whether the message is still there."""
    return bool(connection.execute(_CHANGE, {"of": changed.channel, "which": changed.key, **values}).rowcount)


def told_of(connection: Connection, ids: Sequence[int]) -> set[tuple[str, int]]:
    """The addresses that have heard of each of these commits, are about to, or would have if it had stayed."""
    return {*fetch(connection, _HEARD, ids=ids), *fetch(connection, _SOON, ids=ids)}


def busy_addresses(connection: Connection, repos: Iterable[str] | None = None) -> set[str]:
    """Those with something to send, which needs no consent; if `repos` are given, something of theirs."""
    return {address for (address,) in fetch(connection, _BUSY if repos is None else _BUSY_WITH, repos=repos)}


def backlog(connection: Connection) -> list[Backlog]:
    return [Backlog(*row) for row in connection.execute(_BACKLOG)]


def load_addresses(connection: Connection) -> dict[str, str]:
    """The id that each `#name` had when it was last looked up, and the new id of each that Slack has changed."""
    return dict(fetch(connection, _ADDRESSES))


def addresses_of(connection: Connection, channel: str) -> set[str]:
    return {channel, *(address for address, known in load_addresses(connection).items() if known == channel)}
