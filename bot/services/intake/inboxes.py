"""One look at an inbox folder."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pyroaring import BitMap

from bot.core.commits.size import in_batches, weight_of
from bot.core.errors import InputError, SourceError
from bot.services.context import Context
from bot.services.intake import ingest, renames
from bot.services.intake.pacing import leaving_room
from bot.sources import inbox
from bot.sources.spool import Spool
from bot.store.delivery.news import News
from bot.store.derived.writer import CommitWriter
from bot.store.facts import repos
from bot.store.facts.repos import InboxFile

# Large files take minutes, so they are read apart from the rest.
Lane = Literal["small files", "large files"]
LANES: tuple[Lane, ...] = ("small files", "large files")
LARGE_FILE_BYTES = 8 << 20

# A file that does not parse and has changed this recently is taken to be still under way.
_SETTLING_SECONDS = 3
# No file has this stamp. A fault of the disk can pass without the file changing.
_READ_AGAIN = ""


def read_inbox(
    context: Context, repo: str, folder_name: str, announce: bool = True, lanes: tuple[Lane, ...] = LANES
) -> bool:
    """Reads each file that is new or has changed, and says whether there was any."""
    if not renames.is_ours(context, context.repos[repo]):
        return False
    looks = [_Look(context, repo, folder_name, announce, lane).run() for lane in lanes]
    return any(looks)


class _Look:
    """Stores a lane's files in as many transactions as they need, and announces their commits in the last."""

    def __init__(self, context: Context, repo: str, folder_name: str, announce: bool, lane: Lane) -> None:
        self._context, self._repo, self._announce, self._lane = context, repo, announce, lane
        self._folder, self._lease = context.config.path(folder_name), f"inbox {repo} {lane}"

    def run(self) -> bool:
        with self._context.database.read() as connection:
            before = repos.load_inbox(connection, self._repo)
            was_cut_short = bool(repos.load_unannounced(connection, self._repo, self._lane))
        results: dict[str, InboxFile] = {}
        try:
            files = inbox.list_files(self._folder)
        except SourceError as error:
            files, results = {}, {".": InboxFile(_READ_AGAIN, str(error))}
        changed = {
            name: file
            for name, file in files.items()
            if (file.size >= LARGE_FILE_BYTES) == (self._lane == "large files")
            and (name not in before or before[name].stamp != file.stamp)
        }
        vanished = before.keys() - files.keys() - results.keys()
        if not (changed or vanished or was_cut_short or results.items() - before.items()):
            return False
        return self._context.leases.run(self._lease, lambda: self._store(changed, results, vanished))

    def _store(self, files: dict[str, inbox.File], results: dict[str, InboxFile], vanished: set[str]) -> None:
        spool = Spool()
        results = results | _read_files(files, spool)
        for batch in leaving_room(in_batches(spool.oldest_first(), weight_of)):
            with self._writing() as writer:
                added = ingest.store_records(writer, self._repo, batch)
                if self._announce:
                    waiting = repos.load_unannounced(writer.connection, self._repo, self._lane)
                    waiting.update([commit.id for commit in added])
                    repos.save_unannounced(writer.connection, self._repo, self._lane, waiting)
        with self._writing() as writer:
            waiting = repos.load_unannounced(writer.connection, self._repo, self._lane)
            ingest.announce(self._context, writer.connection, self._repo, News(waiting, {}))
            repos.save_unannounced(writer.connection, self._repo, self._lane, BitMap())
            repos.save_inbox(writer.connection, self._repo, results, vanished)

    @contextmanager
    def _writing(self) -> Iterator[CommitWriter]:
        with self._context.writing() as writer:
            yield writer
            self._context.leases.confirm(writer.connection, self._lease)


def _read_files(files: dict[str, inbox.File], spool: Spool) -> dict[str, InboxFile]:
    results = {}
    for name, file in files.items():
        try:
            spool.extend(inbox.read_records(file.path))
            results[name] = InboxFile(file.stamp, None)
        except SourceError as error:
            results[name] = InboxFile(_READ_AGAIN, str(error))
        except InputError as error:
            if not 0 <= time.time() - file.modified < _SETTLING_SECONDS:
                results[name] = InboxFile(file.stamp, str(error))
    return results
