"""The worker. Of all replicas, the one that holds its lease routes and posts, by its own configuration."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from bot.core.errors import CommitcastError, RebuildingError
from bot.services.context import Context
from bot.services.digests import schedule
from bot.services.intake import renames
from bot.services.posting.dispatcher import Dispatcher
from bot.services.subscriptions import handover
from bot.slack.client import Slack
from bot.store.database.leases import WORKER
from bot.store.delivery import holds

# What this process stores wakes the worker at once. This is for what other processes store.
_LOOK_EVERY_SECONDS = 0.5

log = structlog.get_logger()


class Worker:
    """Waits for the lease, and posts for as long as it holds it."""

    def __init__(self, context: Context, slack: Slack, beside: Callable[[], Awaitable[None]] | None = None) -> None:
        """`beside` is more work that only the holder of the lease may do. It runs until it is cancelled."""
        self._context, self._slack, self._beside = context, slack.in_background, beside
        self._woken, self._is_stopping = asyncio.Event(), False

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Has `run` end. Posts that are under way may finish, so that the next start need not look for them."""
        self._is_stopping = True
        self.wake()

    async def run(self) -> None:
        """It keeps the lease while it waits for a rebuild, since that is done under the same one."""
        while not self._is_stopping:
            pause = _LOOK_EVERY_SECONDS
            try:
                if await asyncio.to_thread(self._context.leases.take, WORKER):
                    await self._post()
            except RebuildingError:
                pass
            except Exception as error:
                log.error("posting interrupted", error=str(error), exc_info=not isinstance(error, CommitcastError))
                pause *= 4
            resume_at = time.monotonic() + pause
            while not self._is_stopping and time.monotonic() < resume_at:
                self._woken.clear()
                await self._sleep(resume_at - time.monotonic())
        await asyncio.to_thread(self._context.leases.release, WORKER)

    async def _post(self) -> None:
        await asyncio.to_thread(self._apply_configuration)
        dispatcher = Dispatcher(self._context, self._slack, self.wake)
        try:
            await dispatcher.begin()
            while not self._is_stopping:
                self._woken.clear()
                if self._beside:
                    dispatcher.chores.start("beside", self._beside)
                await self._sleep(min(await dispatcher.take_a_round(), _LOOK_EVERY_SECONDS))
        finally:
            await dispatcher.end()

    def _apply_configuration(self) -> None:
        context = self._context
        renames.claim_all(context)
        handover.put_in_force(context, time.time())
        schedule.queue_due(context, time.time(), send=False)
        with context.database.write() as connection:
            holds.lift(connection)  # a restart may have brought the fix, such as a new token

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()
