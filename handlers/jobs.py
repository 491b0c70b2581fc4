"""What the server does by itself: polling sources and inboxes, and sending digests."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from bot.config import Repo
from bot.core.errors import CommitcastError, SourceError
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.intake import ingest, sync
from bot.services.posting import digest_schedule

FIRST_RETRY_SECONDS = 5.0
_LONGEST_BACKOFF_SECONDS = 300
_INBOX_SECONDS = 2
# How long a digest waits for the sources to give up what landed just before its slot.
_CATCH_UP_SECONDS = 15

log = structlog.get_logger()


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
                    _report("cannot read the source", error, repo=self._repo.name, retry_in=wait)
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


async def _read_inbox(context: Context, repo: Repo, on_stored: Callable[[], None]) -> None:
    if not repo.inbox:
        return
    try:
        if await asyncio.to_thread(ingest.read_inbox, context, repo.name, repo.inbox):
            on_stored()
    except Exception as error:
        _report("cannot read the inbox", error, repo=repo.name)


async def watch_inbox(context: Context, repo: Repo, on_stored: Callable[[], None]) -> None:
    quickest = 0.001
    while True:
        began = time.monotonic()
        await _read_inbox(context, repo, on_stored)
        quickest = min(
            time.monotonic() - began, 2 * quickest
        )  # a pass that also stores files says little of the folder
        # Listing a folder is cheap, so it is done more often than a poll, unless the folder is huge.
        await asyncio.sleep(min(repo.poll, max(_INBOX_SECONDS, 200 * quickest)))


async def send_digests(context: Context, pollers: list[Poller], on_queued: Callable[[], None]) -> None:
    """The scheduler only wakes this; the store decides what is due. The interval covers a slot that a clock skips."""
    schedule, due = context.config.schedule, asyncio.Event()

    async def wake() -> None:
        due.set()

    scheduler = AsyncIOScheduler(timezone=schedule.zone, job_defaults={"misfire_grace_time": None, "coalesce": True})
    at = schedule.at
    scheduler.add_job(wake, CronTrigger(hour=at.hour, minute=at.minute, second=at.second, timezone=schedule.zone))
    scheduler.add_job(wake, IntervalTrigger(minutes=1, timezone=schedule.zone))
    scheduler.start()
    done_for = None
    try:
        while True:
            due.clear()
            now = time.time()
            if (slot := schedule.latest_slot("daily", now)) != done_for:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CATCH_UP_SECONDS):
                        await asyncio.gather(
                            *(poller.catch_up(slot) for poller in pollers),
                            *(_read_inbox(context, repo, on_queued) for repo in context.config.repos),
                        )
                try:
                    await asyncio.to_thread(digest_schedule.queue_due, context, now)
                    on_queued()
                    done_for = slot
                except Exception as error:
                    _report("cannot queue digests", error)
            await due.wait()
    finally:
        scheduler.shutdown(wait=False)


async def warm_up(context: Context) -> None:
    """Applies changed rules and loads the index, so that the first question need not."""

    def load() -> None:
        with context.reading() as history:
            scope = Scope(context, history)
            for rule in scope.rules():
                scope.in_area(rule, scope.commits)
            scope.find_people("anyone")

    try:
        await asyncio.to_thread(load)
    except Exception as error:
        _report("cannot load the index", error)


def _report(event: str, error: Exception, **facts: object) -> None:
    log.error(event, error=str(error), exc_info=not isinstance(error, CommitcastError) and error, **facts)
