"""Who is being kept waiting by the database, and the requests that will not wait for long."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

from bot.core.errors import StoreError

REQUEST_SECONDS = 7.5
# A writer that shows no sign of life for this long is taken to be frozen.
SILENCE_SECONDS = 60
# A shorter wait is ordinary.
_STALL_SECONDS = 1.0
_LOOK_EVERY_SECONDS = 0.25

_withdrawn: ContextVar[threading.Event | None] = ContextVar("withdrawn", default=None)


class Waits:
    """The threads of this process that wait for the database's server, or for another process's write."""

    def __init__(self) -> None:
        self._began: dict[object, float] = {}

    @contextmanager
    def waiting(self) -> Iterator[None]:
        token = object()
        self._began[token] = time.monotonic()
        try:
            yield
        finally:
            del self._began[token]

    @property
    def is_stalled(self) -> bool:
        return any(time.monotonic() - began >= _STALL_SECONDS for began in self._began.copy().values())

    @asynccontextmanager
    async def limited(self) -> AsyncIterator[None]:
        """Cancels the block once it is overdue while the database is stalled, and raises `StalledError`.

        Time alone is no reason, since a large push may rightly take longer. A thread cannot be cancelled, so those
        that the block started find out from `check_wanted`.
        """
        loop, withdrawn = asyncio.get_running_loop(), threading.Event()
        timer: asyncio.TimerHandle

        def look() -> None:
            nonlocal timer
            if self.is_stalled:
                withdrawn.set()
                limit.reschedule(loop.time())
            else:
                timer = loop.call_later(_LOOK_EVERY_SECONDS, look)

        timer, token = loop.call_later(REQUEST_SECONDS, look), _withdrawn.set(withdrawn)
        try:
            async with asyncio.timeout(None) as limit:
                yield
        except TimeoutError:
            if withdrawn.is_set():
                raise StalledError from None
            raise
        finally:
            timer.cancel()
            _withdrawn.reset(token)


class StalledError(Exception):
    """The database has stopped making progress."""


def check_wanted() -> None:
    """Whoever has been told that a request failed must not find it carried out later."""
    if (withdrawn := _withdrawn.get()) and withdrawn.is_set():
        raise StoreError("the request was given up while the database did not answer")
