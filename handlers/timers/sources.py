"""Polls sources and inboxes."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from bot.config import Repo
from bot.core.errors import SourceError
from bot.services.context import Context
from bot.services.intake import sync, watching
from handlers.timers.failures import report

FIRST_RETRY_SECONDS = 5.0
_LONGEST_BACKOFF_SECONDS = 300
_INBOX_SECONDS = 2


class Poller:
    """Reads one source on its own thread, so that a hung one delays nothing else."""

    def __init__(self, context: Context, repo: Repo, on_stored: Callable[[], None]) -> None:
        self._context, self._repo, self._on_stored = context, repo, on_stored
        self._source = sync.open_source(context.config, repo)
        self._rung = asyncio.Event()
        self._rung_at = time.time()
        self._finished = asyncio.Condition()
        self._fresh_as_of = 0.0

    def ring(self) -> None:
        self._rung_at = time.time()
        self._rung.set()

    async def catch_up(self, moment: float) -> None:
        """Returns once a read that began after `moment` has ended, well or not."""
        if max(self._fresh_as_of, self._rung_at) < moment:
            self.ring()
        async with self._finished:
            await self._finished.wait_for(lambda: self._fresh_as_of >= moment)

    async def run(self) -> None:
        thread, failures, wait = ThreadPoolExecutor(1, f"source-{self._repo.name}"), 0, 0.0
        loop = asyncio.get_running_loop()

        def read(since: float) -> bool:
            return sync.sync(self._context, self._repo, self._source, since, lambda _: self._stored(loop))

        try:
            while True:
                self._rung.clear()
                # Another replica's read during the wait will do, unless a webhook has said otherwise.
                since, wait = max(self._rung_at, time.time() - wait * 0.9), self._repo.poll
                try:
                    while not await loop.run_in_executor(thread, read, since):
                        await asyncio.sleep(0.5)
                    failures = 0
                except Exception as error:
                    failures += 1
                    wait = min(min(wait, FIRST_RETRY_SECONDS) * 2 ** min(failures - 1, 10), _LONGEST_BACKOFF_SECONDS)
                    report("cannot read the source", error, repo=self._repo.name, retry_in=wait)
                    quota_wait = error.retry_after if isinstance(error, SourceError) else 0
                else:
                    quota_wait = 0
                async with self._finished:
                    self._fresh_as_of = since
                    self._finished.notify_all()
                await asyncio.sleep(quota_wait)
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait - quota_wait):
                        await self._rung.wait()
        finally:
            self._source.close()
            await asyncio.to_thread(thread.shutdown)

    def _stored(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.call_soon_threadsafe(self._on_stored)


async def read_inbox(
    context: Context, repo: Repo, on_stored: Callable[[], None], lane: watching.Lane = "small files"
) -> None:
    if not repo.inbox:
        return
    try:
        if await asyncio.to_thread(watching.read_inbox, context, repo.name, repo.inbox, True, (lane,)):
            on_stored()
    except Exception as error:
        report("cannot read the inbox", error, repo=repo.name)


async def watch_inbox(context: Context, repo: Repo, on_stored: Callable[[], None]) -> None:
    await asyncio.gather(*(_watch_lane(context, repo, on_stored, lane) for lane in watching.LANES))


async def _watch_lane(context: Context, repo: Repo, on_stored: Callable[[], None], lane: watching.Lane) -> None:
    quickest = 0.001
    while True:
        began = time.monotonic()
        await read_inbox(context, repo, on_stored, lane)
        # A pass that also stores files says little of the folder.
        quickest = min(time.monotonic() - began, 2 * quickest)
        # Listing a folder is cheap, so it is done more often than a poll, unless the folder is huge.
        await asyncio.sleep(min(repo.poll, max(_INBOX_SECONDS, 200 * quickest)))
