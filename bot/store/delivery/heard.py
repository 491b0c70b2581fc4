"""What each channel has heard of each commit, in posts and in digests."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, exists, func, select, update

from bot.core.index.postings import union
from bot.core.query.schedule import Cadence
from bot.store.database.bitmaps import packed, unpacked
from bot.store.database.statements import among, fetch, upsert
from bot.store.schema.delivery import digested, heard
from bot.store.schema.facts import commits

_AT_ONCE = 20_000

_OF_COMMITS = select(heard).where(among(heard.c.commit_id, "ids"))
_OF_CHANNEL = _OF_COMMITS.where(heard.c.channel == bindparam("of"))
_CHANGE = update(heard).where(among(heard.c.commit_id, "ids"), heard.c.channel == bindparam("of"))
_IS_STALE = heard.c.stale_since.is_not(None)
_STALE = select(heard).where(_IS_STALE, heard.c.channel == bindparam("of"))
_STALE_COUNTS = (
    select(heard.c.channel, commits.c.repo, func.count(), func.min(heard.c.stale_since))
    .where(_IS_STALE, commits.c.id == heard.c.commit_id)
    .group_by(heard.c.channel, commits.c.repo)
)


class Heard(NamedTuple):
    """The table `heard` explains the fields."""

    commit_id: int
    channel: str
    message: str
    is_removed: bool | None = None
    marks: str | None = None
    branch: str | None = None
    stale_since: float | None = None


def of_commits(connection: Connection, ids: Iterable[int]) -> dict[str, list[Heard]]:
    """By channel."""
    found = defaultdict(list)
    for row in fetch(connection, _OF_COMMITS, ids=ids):
        found[row[1]].append(Heard(*row))
    return found


def by_channel(connection: Connection, channel: str, ids: Iterable[int]) -> BitMap:
    """Those that it has heard of."""
    return BitMap([row[0] for row in fetch(connection, _OF_CHANNEL, ids=ids, of=channel)])


def with_a_sequel(connection: Connection) -> BitMap:
    """The commits of which some channel has been told more than that they landed."""
    return BitMap(connection.scalars(select(heard.c.commit_id).where((heard.c.marks != "") | heard.c.is_removed)).all())


def add(connection: Connection, rows: Iterable[Heard]) -> None:
    rest = iter(rows)
    while some := [row._asdict() for row in islice(rest, _AT_ONCE)]:
        upsert(connection, heard, some)


def change(connection: Connection, channel: str, ids: Collection[int], **values: object) -> None:
    if ids:
        connection.execute(_CHANGE, {"ids": ids, "of": channel, **values})


def mark_stale(connection: Connection, channel: str, ids: Collection[int]) -> None:
    change(connection, channel, ids, stale_since=time.time())


def note_marks(connection: Connection, channel: str, marks: Mapping[int, str]) -> None:
    for number, shown in marks.items():
        change(connection, channel, [number], marks=shown, stale_since=None)


def leave_as_said(connection: Connection, repo: str) -> None:
    """Gives up the corrections that wait of a repository."""
    is_its = exists().where(commits.c.id == heard.c.commit_id, commits.c.repo == repo)
    connection.execute(update(heard).where(_IS_STALE, is_its).values(stale_since=None))


def stale(connection: Connection, channel: str) -> list[Heard]:
    return sorted(Heard(*row) for row in fetch(connection, _STALE, of=channel))


def stale_counts(connection: Connection) -> list[tuple[str, str, int, float]]:
    """For each channel and repository: how many, and since when."""
    return list(fetch(connection, _STALE_COUNTS))


def in_digests(connection: Connection, channel: str, cadence: Cadence) -> BitMap:
    return union(
        map(unpacked, connection.scalars(select(digested.c.commits).filter_by(channel=channel, cadence=cadence)))
    )


def add_to_digests(connection: Connection, channel: str, cadence: Cadence, ids: BitMap) -> None:
    if ids:
        row = {
            "channel": channel,
            "cadence": cadence,
            "commits": packed(in_digests(connection, channel, cadence) | ids),
        }
        upsert(connection, digested, [row])
