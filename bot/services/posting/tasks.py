"""Runs named jobs side by side, one of each name at a time."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Set

import structlog

from bot.core.errors import CommitcastError

_PAUSE_AFTER_AN_ERROR_SECONDS, _PAUSE_AFTER_A_BUG_SECONDS = 1, 30

log = structlog.get_logger()


class Tasks:
    """A job that fails is logged, and its name then rests for a while."""

    def __init__(self, on_ended: Callable[[], None]) -> None:
        self._on_ended = on_ended
        self._running: dict[str, asyncio.Task[None]] = {}
        self._not_before: dict[str, float] = {}  # on the monotonic clock

    @property
    def running(self) -> Set[str]:
        return set(self._running)

    def start(self, name: str, job: Callable[[], Awaitable[object]], rest: float = 0) -> None:
        """Unless one of that name is running or resting. This one rests for `rest` seconds after it."""
        if name not in self._running and time.monotonic() >= self._not_before.get(name, 0):
            self._running[name] = asyncio.create_task(self._run(name, job, rest))

    async def _run(self, name: str, job: Callable[[], Awaitable[object]], rest: float) -> None:
        is_awaited = not rest
        try:
            await job()
        except CommitcastError as error:
            log.error("delivery interrupted", job=name, error=str(error))
            rest = getattr(error, "retry_after", None) or _PAUSE_AFTER_AN_ERROR_SECONDS
        except Exception:
            log.exception("delivery failed", job=name)
            rest = _PAUSE_AFTER_A_BUG_SECONDS
        finally:
            del self._running[name]
            self._not_before[name] = time.monotonic() + rest
            if is_awaited:
                self._on_ended()

    async def wait(self, seconds: float) -> None:
        if self._running:
            await asyncio.wait(self._running.values(), timeout=seconds)

    async def cancel(self) -> None:
        tasks = list(self._running.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
