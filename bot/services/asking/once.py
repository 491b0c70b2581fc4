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
    """Work that stays in the store until it is done, so that it outlives the process that took it on."""

    key: str
    work: dict[str, Any]

    async def carry_out(self, context: Context, do: Callable[[int], Awaitable[None]]) -> None:
        """Unless another process is at it, or it is done. `do` is told how many tries there have been, with its own."""
        lease = f"duty {self.key}"
        if await asyncio.to_thread(context.leases.take, lease):
            try:
                if tries := await _write(context, lambda connection: claims.count_try(connection, self.key)):
                    await do(tries)
                    await _write(context, lambda connection: claims.finish(connection, self.key))
            finally:
                await asyncio.to_thread(context.leases.release, lease)

    async def tries(self, context: Context) -> int:
        """More than a process was told, if it froze for so long that another took over."""

        def read() -> int:
            with context.database.read() as connection:
                return claims.tries(connection, self.key)

        return await asyncio.to_thread(read)


def unfinished_work(context: Context) -> list[SavedWork]:
    with context.database.read() as connection:
        return [SavedWork(key, json.loads(work)) for key, work in claims.unfinished(connection).items()]


class Once:
    """One thing to do, named by what its repeats have in common."""

    def __init__(self, context: Context, *names: str) -> None:
        self._context = context
        self.key = hashlib.sha256(repr(names).encode()).hexdigest()[:32]

    async def claim(self, work: str | None = None) -> bool:
        """True for the first to ask."""
        async with self._context.database.time_limit():
            return await _write(self._context, lambda connection: claims.claim(connection, self.key, work))

    async def take_on(self, work: dict[str, Any]) -> SavedWork | None:
        """For the first to ask."""
        return SavedWork(self.key, work) if await self.claim(json.dumps(work)) else None

    async def release(self) -> None:
        """For when it is certain that nothing was done."""
        await _write(self._context, lambda connection: claims.release(connection, self.key))


async def _write(context: Context, change: Callable[[Connection], _Result]) -> _Result:
    def run() -> _Result:
        with context.database.write() as connection:
            return change(connection)

    return await asyncio.to_thread(run)
