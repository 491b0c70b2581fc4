"""Records coming in, from a file, a request or the inbox."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.commits.commit import Commit
from bot.core.commits.records import oldest_first
from bot.core.commits.size import in_batches, weight_of
from bot.core.errors import StoreError
from bot.services.context import Context
from bot.sources.spool import Spool
from bot.store.delivery import feeds, news
from bot.store.delivery.news import News
from bot.store.derived.writer import CommitWriter
from bot.store.facts import repos


class Tally(NamedTuple):
    new: int
    known: int


class Shipment(NamedTuple):
    """Records for one repository, which are stored together or not at all."""

    repo: str
    records: list[Commit] | Spool


def store_records(writer: CommitWriter, repo: str, records: Sequence[Commit]) -> list[Commit]:
    """Gives those that are new. One that is ahead of the clock is dated at the present."""
    if repos.was_renamed(writer.connection, repo):
        raise StoreError(f"a newer configuration has renamed {repo}; restart this process with that configuration")
    now = int(time.time())
    for commit in records:
        commit.landed = min(commit.landed, now)
    return writer.store(repo, records, is_whole=False)


def announce(context: Context, connection: Connection, repo: str, arrived: News) -> None:
    """The configuration's subscriptions begin before that, at the latest, so a first post needs no running worker."""
    if arrived.commits:
        feeds.begin(connection, repo, context.feeds[repo])
        news.add(connection, repo, arrived)


def ingest(context: Context, shipments: Sequence[Shipment], is_news: bool = True) -> list[Tally]:
    """All of them or none, in one transaction."""
    new, fresh = [0] * len(shipments), defaultdict[str, BitMap](BitMap)
    with context.writing() as writer:
        # Small shipments in a row share a batch. A commit counts for the first that has it.
        for repo, run in groupby(enumerate(shipments), key=lambda pair: pair[1].repo):
            arrivals = ((place, commit) for place, shipment in run for commit in _oldest_first(shipment.records))
            for batch in in_batches(arrivals, lambda pair: weight_of(pair[1])):
                added = store_records(writer, repo, [commit for _, commit in batch])
                fresh[repo].update([commit.id for commit in added])
                are_new = set(map(id, added))
                for place, commit in batch:
                    new[place] += id(commit) in are_new
        for repo, ids in fresh.items() if is_news else ():
            announce(context, writer.connection, repo, News(ids, {}))
    return [Tally(count, len(shipment.records) - count) for count, shipment in zip(new, shipments, strict=True)]


def _oldest_first(records: list[Commit] | Spool) -> Iterable[Commit]:
    return records.oldest_first() if isinstance(records, Spool) else oldest_first(records)
