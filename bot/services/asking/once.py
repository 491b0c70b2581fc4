"""Acting once on what may arrive twice, at any replica."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from bot.services.context import Context
from bot.store.delivery import claims

_Result = TypeVar("_Result")


class SavedWork(NamedTuple):
    """One try at work that stays in the store until it is done, and so outlives a process or an outage."""

    context: Context
    key: str
    tries: int  # with this one
    work: dict[str, Any]

    async def note(self, **progress: object) -> None:
        """Adds to the work, for later tries to see."""
        self.work.update(progress)
        await _write(self.context, lambda connection: claims.save_work(connection, self.key, json.dumps(self.work)))

    async def was_taken_over(self) -> bool:
        """Whether another try has begun, because this process froze."""

        def read() -> int:
            with self.context.database.read() as connection:
                return claims.tries(connection, self.key)

        return await asyncio.to_thread(read) > self.tries


async def try_work(context: Context, key: str, do: Callable[[SavedWork], Awaitable[float | None]]) -> float | None:
    """Tries it once, unless it is done or another process is at it.

    `do` gives None if it has finished, or else the seconds to wait before the next try. So does this.
    """
    lease = f"duty {key}"
    if not await asyncio.to_thread(context.leases.take, lease):
        return None
    try:
        if not (begun := await _write(context, lambda connection: claims.begin_try(connection, key))):
            return None
        tries, work = begun
        if (wait := await do(SavedWork(context, key, tries, json.loads(work)))) is None:
            await _write(context, lambda connection: claims.save_work(connection, key, None))
        return wait
    finally:
        await asyncio.to_thread(context.leases.release, lease)


def unfinished_work(context: Context) -> list[str]:
    """The keys of the saved work that is not done yet."""
    with context.database.read() as connection:
        return claims.unfinished(connection)


class Once:
    """One thing to do, named by what its repeats have in common."""

    def __init__(self, context: Context, *names: str) -> None:
        self._context = context
        self.key = hashlib.sha256(repr(names).encode()).hexdigest()[:32]

    async def claim(self, work: dict[str, Any] | None = None) -> bool:
        """True for the first to ask, whose work is saved for `try_work`."""
        saved = None if work is None else json.dumps(work)
        async with self._context.database.time_limit():
            return await _write(self._context, lambda connection: claims.claim(connection, self.key, saved))

    async def release(self) -> None:
        """For when it is certain that nothing was done."""
        await _write(self._context, lambda connection: claims.release(connection, self.key))


async def _write(context: Context, change: Callable[[Connection], _Result]) -> _Result:
    def run() -> _Result:
        with context.database.write() as connection:
            return change(connection)

    return await asyncio.to_thread(run)
