"""The notices that wait to be sent."""

import json
import time
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from bot.store.database.statements import among, fetch, upsert
from bot.store.schema.delivery import outbox, topics

Json = dict[str, Any]

_ALL = select(outbox).order_by(outbox.c.id)


class Notice(NamedTuple):
    """The table `outbox` explains the fields. What it says is JSON."""

    id: int
    address: str
    content: str
    repos: str | None
    discreet: str | None
    topic: str | None
    feed: str | None
    queued_at: float

    @property
    def speaks_of(self) -> list[str] | None:
        return None if self.repos is None else self.repos.split()

    @property
    def needs(self) -> str | None:
        """The repository that its channel must be cleared for, since there is nothing discreet to say."""
        return None if self.discreet else next(iter(self.speaks_of or ()), None)


def tell(
    connection: Connection, address: str, content: Json, repos: Collection[str] | None, discreet: Json | None = None,
    topic: str | None = None, feed: str | None = None,
) -> None:  # fmt: skip
    """One that speaks of more than one repository must have something discreet to say."""
    row = {"address": address, "content": json.dumps(content), "discreet": discreet and json.dumps(discreet)}
    named = None if repos is None else " ".join(sorted(repos))
    connection.execute(insert(outbox), row | {"repos": named, "topic": topic, "feed": feed, "queued_at": time.time()})


def tell_once(
    connection: Connection, address: str, topic: str, content: Json, repos: Collection[str] | None,
    discreet: Json | None = None, feed: str | None = None,
) -> None:  # fmt: skip
    """Unless the address has had a notice on this topic."""
    if not connection.execute(select(topics).filter_by(address=address, topic=topic)).first():
        upsert(connection, topics, [{"address": address, "topic": topic}])
        tell(connection, address, content, repos, discreet, topic, feed)


def forget_topics(connection: Connection, prefix: str, but: Collection[str] = ()) -> None:
    """Lets notices on the topics that start so be given again."""
    known = connection.scalars(select(topics.c.topic).where(topics.c.topic.startswith(prefix, autoescape=True)))
    connection.execute(delete(topics).where(among(topics.c.topic, "old")), {"old": set(known).difference(but)})


def waiting(connection: Connection) -> list[Notice]:
    return [Notice(*row) for row in fetch(connection, _ALL)]


def remove(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(delete(outbox).where(among(outbox.c.id, "ids")), {"ids": ids})
