"""The commits that arrived aloud: not by a first read, as history, or by the cutting of a branch."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, func, select, update

from bot.core.index.postings import union
from bot.store.database.bitmaps import packed, unpacked
from bot.store.database.statements import among, fetch, fetch_value, insert_rows
from bot.store.schema.delivery import news

# "rebuild": it has been routed, but not to the subscriptions whose terms are being worked out.
# "code": only its diffs are yet to be read.
Wait = Literal["routing", "rebuild", "code"]

_ROWS = select(news.c.id, news.c.repo, news.c.branch, news.c.commits, news.c.at, news.c.waits_for)
_WAITING = _ROWS.where(news.c.waits_for.is_not(None))
_OF_REPO = _ROWS.where(news.c.repo == bindparam("repo"))
_BETWEEN = _OF_REPO.where(news.c.id > bindparam("after"), news.c.id <= bindparam("last"))
_SINCE = _OF_REPO.where(news.c.at >= bindparam("moment"))
_REACHING = _OF_REPO.where(news.c.last_commit >= bindparam("commit_id"))
_LATEST = select(func.max(news.c.id))
_MARK = update(news).where(among(news.c.id, "ids"), news.c.repo == bindparam("of"), news.c.waits_for.is_not(None))


class Arrival(NamedTuple):
    """What one push brought to one branch. With no branch, those of its commits that had never been announced."""

    id: int
    repo: str
    branch: str
    commits: BitMap
    at: float
    waits_for: Wait | None


class News(NamedTuple):
    """Some arrivals of one repository, taken together. A record is fresh, and on no branch."""

    fresh: BitMap
    by_branch: Mapping[str, BitMap]

    @classmethod
    def of(cls, arrivals: Iterable[Arrival], after: int = 0) -> Self:
        by_branch = defaultdict(list)
        for arrival in arrivals:
            if arrival.id > after:
                by_branch[arrival.branch].append(arrival.commits)
        return cls(union(by_branch.pop("", [])), {branch: union(some) for branch, some in by_branch.items()})

    @property
    def commits(self) -> BitMap:
        return union([self.fresh, *self.by_branch.values()])

    def only(self, ids: BitMap) -> "News":
        return News(self.fresh & ids, {branch: some & ids for branch, some in self.by_branch.items()})


def add(connection: Connection, repo: str, arrived: News) -> None:
    parts, now = {"": arrived.fresh, **arrived.by_branch}, time.time()
    insert_rows(
        connection, news, [(repo, name, packed(ids), ids.max(), now, "routing") for name, ids in parts.items() if ids]
    )


def latest(connection: Connection) -> int:
    return fetch_value(connection, _LATEST) or 0


def _load(connection: Connection, statement: Any, **values: object) -> list[Arrival]:
    rows = fetch(connection, statement, **values)
    return [Arrival(number, repo, branch, unpacked(ids), *rest) for number, repo, branch, ids, *rest in rows]


def waiting(connection: Connection) -> dict[str, list[Arrival]]:
    """By repository."""
    found = defaultdict(list)
    for arrival in _load(connection, _WAITING):
        found[arrival.repo].append(arrival)
    return dict(found)


def between(connection: Connection, repo: str, after: int, last: int) -> list[Arrival]:
    return _load(connection, _BETWEEN, repo=repo, after=after, last=last)


def since(connection: Connection, repo: str, moment: float) -> list[Arrival]:
    return _load(connection, _SINCE, repo=repo, moment=moment)


def from_commit(connection: Connection, repo: str, commit_id: int) -> list[Arrival]:
    """Those that have this commit or one that was stored later."""
    return _load(connection, _REACHING, repo=repo, commit_id=commit_id)


def mark(connection: Connection, repo: str, arrivals: Collection[Arrival], waits_for: Wait | None) -> bool:
    """False if another process has routed one of them meanwhile, or has renamed the repository."""
    values = {"ids": [arrival.id for arrival in arrivals], "of": repo, "waits_for": waits_for}
    return connection.execute(_MARK, values).rowcount == len(arrivals)
