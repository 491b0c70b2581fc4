"""Records coming in, from a file, a request or the inbox."""

import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.commits.records import oldest_first
from bot.core.commits.weight import in_batches, weight_of
from bot.services.context import Context
from bot.services.intake import routing
from bot.sources.spool import Spool
from bot.store import batches
from bot.store.writer import Added, CommitWriter


class Tally(NamedTuple):
    new: int
    known: int


class Shipment(NamedTuple):
    repo: str
    records: list[Commit] | Spool


def store(context: Context, writer: CommitWriter, repo: str, commits: Sequence[Commit], is_whole: bool) -> Added:
    url = context.hosts[repo].url or repo
    added = writer.add(repo, commits, {repo.lower(), url.rpartition("/")[2].lower()}, is_whole)
    routing.mark_originals(writer, added)
    return added


def store_records(context: Context, writer: CommitWriter, repo: str, records: Sequence[Commit]) -> list[Commit]:
    """Gives those that are new."""
    now = int(time.time())
    for commit in records:
        commit.landed = min(commit.landed, now)
    return store(context, writer, repo, records, is_whole=False).commits


def _announce(
    context: Context, writer: CommitWriter, commits: Sequence[Commit], branches: Mapping[str, BitMap]
) -> None:
    routing.announce(context, writer, commits, branches)


def announce_stored(context: Context, writer: CommitWriter, ids: BitMap, branches: Mapping[str, BitMap]) -> None:
    """In one transaction, so that channels hear of them as one push."""
    for batch in batches.by_id(writer.connection, ids):
        _announce(context, writer, batch, branches)


def ingest(context: Context, shipments: Sequence[Shipment], announce: bool = True) -> list[Tally]:
    """All of them or none, in one transaction."""
    new = [0] * len(shipments)
    with context.writing() as writer:
        # Small shipments in a row share a batch. A commit counts for the first that has it.
        for repo, run in groupby(enumerate(shipments), key=lambda pair: pair[1].repo):
            arrivals = ((place, commit) for place, shipment in run for commit in _oldest_first(shipment.records))
            for batch in in_batches(arrivals, lambda pair: weight_of(pair[1])):
                added = store_records(context, writer, repo, [commit for _, commit in batch])
                if announce:
                    _announce(context, writer, added, branches={})
                are_new = set(map(id, added))
                for place, commit in batch:
                    new[place] += id(commit) in are_new
    return [Tally(count, len(shipment.records) - count) for count, shipment in zip(new, shipments, strict=True)]


def _oldest_first(records: list[Commit] | Spool) -> Iterable[Commit]:
    return records.oldest_first() if isinstance(records, Spool) else oldest_first(records)
