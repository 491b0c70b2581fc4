"""Wakes up when a digest is due."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.cron import CronTrigger

from bot.services.context import Context
from bot.services.digests.schedule import queue_due
from handlers.timers.failures import report
from handlers.timers.sources import Poller, read_inbox

# How long a digest waits for the sources to give up what landed just before its slot.
_CATCH_UP_SECONDS = 15
# For a slot that a step of the clock has passed, which the scheduler would sleep through.
_LOOK_EVERY_SECONDS = 5


async def send_digests(context: Context, pollers: list[Poller], on_queued: Callable[[], None]) -> None:
    """The scheduler only wakes this; the store decides what is due."""
    schedule, due = context.config.schedule, asyncio.Event()

    async def wake() -> None:
        due.set()

    scheduler = AsyncIOScheduler(timezone=schedule.zone, job_defaults={"misfire_grace_time": None, "coalesce": True})
    at = schedule.at
    scheduler.add_job(wake, CronTrigger(hour=at.hour, minute=at.minute, second=at.second, timezone=schedule.zone))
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
                            *(read_inbox(context, repo, on_queued) for repo in context.config.repos),
                        )
                try:
                    await asyncio.to_thread(queue_due, context, now)
                    on_queued()
                    done_for = slot
                except Exception as error:
                    report("cannot queue digests", error)
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY_SECONDS):
                    await due.wait()
    finally:
        scheduler.shutdown(wait=False)
