"""Polls sources and inboxes."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from itertools import count

from bot.config import Repo
from bot.core.errors import SourceError
from bot.services.context import Context
from bot.services.intake import inboxes, rereading, sync
from bot.sources.source import Source
from handlers.timers.failures import report

FIRST_RETRY_SECONDS = 5.0
_LONGEST_BACKOFF_SECONDS = 300
_INBOX_SECONDS = 2
_TIDY_SECONDS = 600


class Poller:
    """Reads one source on its own thread, so that a hung one delays nothing else."""

    def __init__(self, context: Context, repo: Repo, on_stored: Callable[[], None]) -> None:
        self._context, self._repo, self._on_stored = context, repo, on_stored
        self._source = sync.open_source(context.config, repo)
        self._rung = asyncio.Event()
        self._has_read = asyncio.Event()
        # Reads are counted, not timed, since the clock may be set back or forward.
        self._begun = self._ended = 0
        self._one_ended = asyncio.Condition()
        self._fresh_as_of = 0.0  # of the read that was begun last

    def ring(self) -> None:
        self._rung.set()

    async def catch_up(self, moment: float) -> None:
        """Returns once a read that began after `moment` has ended, well or not."""
        wanted = self._begun
        if not moment <= self._fresh_as_of <= time.time():
            wanted += 1
            self.ring()
        async with self._one_ended:
            await self._one_ended.wait_for(lambda: self._ended >= wanted)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._gain_evidence())
            group.create_task(self._tidy())
            await self._poll()

    async def _poll(self) -> None:
        failures, wait = 0, 0.0
        loop = asyncio.get_running_loop()

        def read(since: float) -> bool:
            return sync.sync(self._context, self._repo, self._source, since, lambda _: self._stored(loop))

        async with _thread_for(self._repo, self._source) as thread:
            while True:
                # Another replica's read during the wait will do, unless a webhook has said otherwise.
                self._fresh_as_of = time.time() - (0 if self._rung.is_set() else wait * 0.9)
                since, wait = math.inf if self._rung.is_set() else self._fresh_as_of, self._repo.poll
                self._rung.clear()
                self._begun += 1
                try:
                    while not await loop.run_in_executor(thread, read, since):
                        await asyncio.sleep(0.5)
                    failures, quota_wait = 0, 0.0
                    self._has_read.set()
                except Exception as error:
                    failures += 1
                    wait = _backoff(wait, failures)
                    report("cannot read the source", error, repo=self._repo.name, retry_in=wait)
                    quota_wait = _quota_wait(error)
                async with self._one_ended:
                    self._ended += 1
                    self._one_ended.notify_all()
                await asyncio.sleep(quota_wait)
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait - quota_wait):
                        await self._rung.wait()

    async def _gain_evidence(self) -> None:
        """After the new commits, and beside later polls: a long history takes minutes."""
        await self._has_read.wait()
        context, repo, loop = self._context, self._repo, asyncio.get_running_loop()
        source = sync.open_source(context.config, repo)
        async with _thread_for(repo, source) as thread:
            for failures in count(1):
                try:
                    while not await loop.run_in_executor(thread, rereading.gain_evidence, context, repo, source):
                        await asyncio.sleep(1)
                    return
                except Exception as error:
                    wait = max(_backoff(repo.poll, failures), _quota_wait(error))
                    report("cannot read the older history again", error, repo=repo.name, retry_in=wait)
                await asyncio.sleep(wait)

    async def _tidy(self) -> None:
        await self._has_read.wait()
        source = sync.open_source(self._context.config, self._repo)
        async with _thread_for(self._repo, source) as thread:
            while True:
                await asyncio.sleep(_TIDY_SECONDS)
                await asyncio.get_running_loop().run_in_executor(thread, source.tidy)

    def _stored(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.call_soon_threadsafe(self._on_stored)


@asynccontextmanager
async def _thread_for(repo: Repo, source: Source) -> AsyncIterator[ThreadPoolExecutor]:
    thread = ThreadPoolExecutor(1, f"source-{repo.name}")
    try:
        yield thread
    finally:
        source.close()
        await asyncio.to_thread(thread.shutdown)


def _backoff(poll: float, failures: int) -> float:
    return min(min(poll, FIRST_RETRY_SECONDS) * 2.0 ** min(failures - 1, 10), _LONGEST_BACKOFF_SECONDS)


def _quota_wait(error: Exception) -> float:
    return error.retry_after if isinstance(error, SourceError) else 0


async def read_inbox(
    context: Context, repo: Repo, on_stored: Callable[[], None], lane: inboxes.Lane = "small files"
) -> None:
    if not repo.inbox:
        return
    try:
        if await asyncio.to_thread(inboxes.read_inbox, context, repo.name, repo.inbox, True, (lane,)):
            on_stored()
    except Exception as error:
        report("cannot read the inbox", error, repo=repo.name)


async def watch_inbox(context: Context, repo: Repo, on_stored: Callable[[], None]) -> None:
    await asyncio.gather(*(_watch_lane(context, repo, on_stored, lane) for lane in inboxes.LANES))


async def _watch_lane(context: Context, repo: Repo, on_stored: Callable[[], None], lane: inboxes.Lane) -> None:
    quickest = 0.001
    while True:
        began = time.monotonic()
        await read_inbox(context, repo, on_stored, lane)
        # A pass that also stores files says little of the folder.
        quickest = min(time.monotonic() - began, 2 * quickest)
        # Listing a folder is cheap, so it is done more often than a poll, unless the folder is huge.
        await asyncio.sleep(min(repo.poll, max(_INBOX_SECONDS, 200 * quickest)))
