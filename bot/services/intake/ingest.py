"""Records coming in, from a file, a request or the inbox."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.commits.records import oldest_first
from bot.core.commits.size import in_batches, weight_of
from bot.core.errors import RebuildingError, StoreError
from bot.services.context import Context
from bot.services.intake import routing
from bot.sources.spool import Spool
from bot.store.delivery import digest_marks
from bot.store.derived.writer import Added, CommitWriter
from bot.store.facts import batches, repos


class Tally(NamedTuple):
    new: int
    known: int


class Shipment(NamedTuple):
    """Records for one repository, which are stored together or not at all."""

    repo: str
    records: list[Commit] | Spool


def store(writer: CommitWriter, repo: str, commits: Sequence[Commit], is_whole: bool) -> Added:
    added = writer.store(repo, commits, is_whole)
    with suppress(RebuildingError):
        links = writer.findings().links({commit.id for commit in added.commits})
        routing.mark_originals(writer, added._replace(links=links))
    return added


def store_records(writer: CommitWriter, repo: str, records: Sequence[Commit]) -> list[Commit]:
    """Gives those that are new."""
    if repos.was_renamed(writer.connection, repo):
        raise StoreError(f"a newer configuration has renamed {repo}; restart this process with that configuration")
    return store(writer, repo, none_in_the_future(records), is_whole=False).commits


def none_in_the_future(commits: Sequence[Commit]) -> Sequence[Commit]:
    """Dates those that are ahead of the clock at the present."""
    now = int(time.time())
    for commit in commits:
        commit.landed = min(commit.landed, now)
    return commits


def _announce(
    context: Context, writer: CommitWriter, commits: Sequence[Commit], branches: Mapping[str, BitMap]
) -> None:
    routing.announce(context, writer, commits, branches)
    digest_marks.note_news(writer.connection, [commit.id for commit in commits])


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
                added = store_records(writer, repo, [commit for _, commit in batch])
                if announce:
                    _announce(context, writer, added, branches={})
                are_new = set(map(id, added))
                for place, commit in batch:
                    new[place] += id(commit) in are_new
    return [Tally(count, len(shipment.records) - count) for count, shipment in zip(new, shipments, strict=True)]


def _oldest_first(records: list[Commit] | Spool) -> Iterable[Commit]:
    return records.oldest_first() if isinstance(records, Spool) else oldest_first(records)
