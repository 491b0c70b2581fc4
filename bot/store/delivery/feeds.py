"""What each subscription owes its channel. A feed belongs to one subscription and one repository."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, delete, select

from bot.core.index.subscriptions import Subscription
from bot.core.query.schedule import Cadence
from bot.store.database.bitmaps import packed, unpacked
from bot.store.database.statements import among, fetch, upsert
from bot.store.delivery import news
from bot.store.schema.delivery import feeds

# The name of a feed that no subscription has: the reverts of what its channel has heard.
REVERTS = "reverts"

_ALL = select(feeds)
_WAITING = _ALL.where(feeds.c.waiting_since.is_not(None))
_NAMED = _ALL.where(feeds.c.repo == bindparam("repo"), among(feeds.c.name, "names"))
_KEYS = _NAMED.with_only_columns(*feeds.primary_key)
_REMOVE = delete(feeds).where(*(column == bindparam(f"its_{column.name}") for column in feeds.primary_key))


class FeedKey(NamedTuple):
    repo: str
    name: str
    address: str
    cadence: Cadence


@dataclass
class Feed:
    """The table `feeds` explains the fields."""

    repo: str
    name: str
    address: str
    cadence: Cadence
    since: int = 0
    is_in_force: bool = False
    owed: BitMap = field(default_factory=BitMap)
    waiting_since: float | None = None
    read_to: int = 0
    schedule: str = ""
    due_after: float = 0
    covered_to: int | None = None
    slot: int | None = None

    @property
    def key(self) -> FeedKey:
        return FeedKey(self.repo, self.name, self.address, self.cadence)

    @property
    def is_waiting(self) -> bool:
        return bool(self.owed if self.cadence == "live" else self.slot)

    @property
    def is_configured(self) -> bool:
        """Whether it is, or once was, the configuration's."""
        return self.name != REVERTS and not self.name.startswith(Subscription.MADE_IN_SLACK)


def key_of(subscription: Subscription, repo: str) -> FeedKey:
    return FeedKey(repo, subscription.name, subscription.address, subscription.cadence)


def _load(connection: Connection, statement: Any, **values: object) -> list[Feed]:
    return [
        Feed(repo, name, address, cadence, since, bool(is_in_force), unpacked(owed), *rest)
        for repo, name, address, cadence, since, is_in_force, owed, *rest in fetch(connection, statement, **values)
    ]


def load_all(connection: Connection) -> list[Feed]:
    return _load(connection, _ALL)


def waiting(connection: Connection) -> list[Feed]:
    return _load(connection, _WAITING)


def load(connection: Connection, keys: Collection[FeedKey]) -> dict[FeedKey, Feed]:
    """Those that there are."""
    names = {key.name for key in keys}
    found = (feed for repo in {key.repo for key in keys} for feed in _load(connection, _NAMED, repo=repo, names=names))
    return {feed.key: feed for feed in found if feed.key in keys}


def begin(connection: Connection, repo: str, keys: Collection[FeedKey]) -> None:
    """Makes those that are missing. They are owed nothing of the news so far."""
    if missing := set(keys).difference(fetch(connection, _KEYS, repo=repo, names={key.name for key in keys})):
        latest = news.latest(connection)
        save(connection, [Feed(*key, since=latest, read_to=latest) for key in missing])


def save(connection: Connection, changed: Iterable[Feed]) -> None:
    """A live feed that is not the configuration's has a row only while it owes something."""
    rows, now = [], time.time()
    for feed in changed:
        feed.waiting_since = (feed.waiting_since or now) if feed.is_waiting else None
        if feed.owed or feed.is_configured or feed.cadence != "live":
            rows.append(vars(feed) | {"owed": packed(feed.owed)})
        else:
            remove(connection, [feed])
    upsert(connection, feeds, rows)


def discharge(connection: Connection, addresses: Collection[str], ids: BitMap) -> None:
    """These commits are no longer owed, as posts, to any of the addresses."""
    owing = [f for f in waiting(connection) if f.address in addresses and f.cadence == "live" and f.owed.intersect(ids)]
    for feed in owing:
        feed.owed -= ids
    save(connection, owing)


def remove(connection: Connection, ended: Iterable[Feed]) -> None:
    for feed in ended:
        connection.execute(_REMOVE, {f"its_{name}": value for name, value in feed.key._asdict().items()})


def remove_named(connection: Connection, names: Collection[str]) -> None:
    connection.execute(delete(feeds).where(feeds.c.name.in_(names)))
