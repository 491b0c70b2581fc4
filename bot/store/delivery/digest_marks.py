"""How far each channel's digests have got, and which commits they owe it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, delete, select, update

from bot.core.index.postings import union
from bot.core.query.schedule import Cadence
from bot.store.database.bitmaps import packed, unpacked
from bot.store.database.statements import fetch_value, upsert
from bot.store.delivery import outbox, restores
from bot.store.delivery.outbox import Item
from bot.store.schema.delivery import digest_marks, news

# The repository of a mark of format 0001.
EVERY_REPO = ""
# The schedule of a mark that its address no longer wants. The channel may go on under another address.
RETIRED = ""

_NEWS = select(news.c.commits)


class MarkKey(NamedTuple):
    address: str
    cadence: Cadence
    repo: str


class DigestMark(NamedTuple):
    """The schedule that a mark was made under, the moment after which the next slot is due, and the last slot sent."""

    schedule: str
    due_after: float
    covered_to: int | None


def note_news(connection: Connection, ids: Iterable[int]) -> None:
    """These commits are announced. A digest takes such a one however late it comes, unlike history read silently."""
    if arrived := BitMap(ids):
        upsert(connection, news, [{"id": 1, "commits": packed(load_news(connection) | arrived)}])


def load_news(connection: Connection) -> BitMap:
    return unpacked(fetch_value(connection, _NEWS))


def load_marks(connection: Connection) -> dict[MarkKey, DigestMark]:
    rows = connection.execute(select(*(digest_marks.c[name] for name in (*MarkKey._fields, *DigestMark._fields))))
    return {MarkKey(*row[:3]): DigestMark(*row[3:]) for row in rows}


def add_marks(connection: Connection, marks: Mapping[MarkKey, DigestMark]) -> None:
    """What has been news until now is owed to them only if it falls in their time."""
    restored = restores.take_news(connection)
    if marks:
        earlier = load_news(connection) if restored is None else unpacked(restored)
        save_marks(connection, marks, earlier_news=packed(earlier))


def save_marks(connection: Connection, marks: Mapping[MarkKey, DigestMark], **others: object) -> None:
    upsert(connection, digest_marks, [key._asdict() | mark._asdict() | others for key, mark in marks.items()])


def drop_marks(connection: Connection, keys: Iterable[MarkKey]) -> None:
    for key in keys:
        connection.execute(delete(digest_marks).filter_by(**key._asdict()))


def _marks_of(connection: Connection, items: Iterable[Item]) -> list[Any]:
    """Under any address of their channel, so that a change of address neither drops nor repeats a commit."""
    channel_of, listed = outbox.load_addresses(connection), list(items)
    addresses = {item.address for item in listed}
    at = {each: outbox.addresses_of(connection, channel_of.get(each, each)) for each in addresses}
    wanted = {(each, outbox.digest_of(item).cadence, item.repo) for item in listed for each in at[item.address]}
    rows = connection.execute(select(digest_marks).where(digest_marks.c.address.in_({key[0] for key in wanted})))
    return [row for row in rows if wanted & {(row.address, row.cadence, repo) for repo in (row.repo, None)}]


def owed(connection: Connection, items: Iterable[Item], of_their_time: BitMap) -> BitMap:
    """What the digest of these items must account for: their time's commits and all later news, but each only once."""
    marks, all_news = _marks_of(connection, items), load_news(connection)
    due = union([of_their_time, *(all_news - unpacked(mark.earlier_news) for mark in marks)])
    return due - union(unpacked(mark.covered) for mark in marks)


def cover(connection: Connection, items: Iterable[Item], commits: BitMap) -> None:
    for mark in _marks_of(connection, items):
        _set_covered(connection, mark, unpacked(mark.covered) | commits)


def uncover(connection: Connection, addresses: Iterable[str], cadence: Cadence, commits: BitMap) -> None:
    """These were passed over by a channel's digests and have turned out to be its own, so the next one owes them."""
    marks = select(digest_marks).where(digest_marks.c.address.in_(addresses), digest_marks.c.cadence == cadence)
    for mark in connection.execute(marks).all():
        _set_covered(connection, mark, unpacked(mark.covered) - commits)


def _set_covered(connection: Connection, mark: Any, covered: BitMap) -> None:
    this = update(digest_marks).filter_by(address=mark.address, cadence=mark.cadence, repo=mark.repo)
    connection.execute(this.values(covered=packed(covered)))
