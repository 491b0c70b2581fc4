"""Records coming in, from a file, a request or the inbox."""

import time
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from bot.core.commits.commit import Commit
from bot.core.commits.records import oldest_first
from bot.core.errors import InputError, SourceError
from bot.services.context import Context
from bot.services.intake import routing
from bot.sources import inbox
from bot.store import repos
from bot.store.repos import InboxFile
from bot.store.writer import Added, CommitWriter

# A file that does not parse and has changed this recently is taken to be still under way.
_SETTLING_SECONDS = 3
# No file has this stamp. A fault of the disk can pass without the file changing.
_READ_AGAIN = ""


class Tally(NamedTuple):
    new: int
    known: int


class Shipment(NamedTuple):
    repo: str
    records: list[Commit]


def store(context: Context, writer: CommitWriter, repo: str, commits: Sequence[Commit], is_whole: bool) -> Added:
    url = context.hosts[repo].url or repo
    added = writer.add(repo, commits, {repo.lower(), url.rpartition("/")[2].lower()}, is_whole)
    routing.mark_originals(writer, added)
    return added


def ingest(context: Context, shipments: Sequence[Shipment], announce: bool = True) -> list[Tally]:
    """All of them or none, in one transaction."""
    with context.writing() as writer:
        return _ingest(context, writer, shipments, announce)


def _ingest(context: Context, writer: CommitWriter, shipments: Sequence[Shipment], announce: bool) -> list[Tally]:
    now = int(time.time())
    new: set[int] = set()
    for repo, run in groupby(shipments, key=lambda shipment: shipment.repo):
        commits = [commit for shipment in run for commit in oldest_first(shipment.records)]
        for commit in commits:
            commit.landed = min(commit.landed, now)
        added = store(context, writer, repo, commits, is_whole=False).commits
        new.update(map(id, added))
        if announce:
            routing.announce(context, writer, added, branches={})
    counts = [sum(id(commit) in new for commit in shipment.records) for shipment in shipments]
    return [Tally(count, len(shipment.records) - count) for count, shipment in zip(counts, shipments, strict=True)]


def read_inbox(context: Context, repo: str, folder_name: str, announce: bool = True) -> bool:
    """Reads each file that is new or has changed, and says whether any had records.

    Replicas may race: the second finds the records known.
    """
    folder = context.config.path(folder_name)
    with context.database.read() as connection:
        before = repos.load_inbox(connection, repo)
    results: dict[str, InboxFile] = {}
    records: list[Commit] = []
    try:
        files = inbox.list_files(folder)
    except SourceError as error:
        files, results = {}, {".": InboxFile(_READ_AGAIN, str(error))}
    for name, file in files.items():
        if name in before and before[name].stamp == file.stamp:
            continue
        try:
            records += inbox.read_records(file.path)
            results[name] = InboxFile(file.stamp, None)
        except SourceError as error:
            results[name] = InboxFile(_READ_AGAIN, str(error))
        except InputError as error:
            if not 0 <= time.time() - file.modified < _SETTLING_SECONDS:
                results[name] = InboxFile(file.stamp, str(error))
    vanished = before.keys() - files.keys() - results.keys()
    if vanished or any(before.get(name) != result for name, result in results.items()):
        with context.writing() as writer:
            _ingest(context, writer, [Shipment(repo, records)], announce)
            repos.save_inbox(writer.connection, repo, results, vanished)
    return bool(records)
