"""Acting once on what may arrive twice, at any replica."""

import asyncio
import hashlib
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from bot.services.context import Context
from bot.store import claims

_Result = TypeVar("_Result")


class Once:
    """One thing to do, named by what its repeats have in common."""

    def __init__(self, context: Context, *names: str) -> None:
        self._database = context.database
        self.key = hashlib.sha256(repr(names).encode()).hexdigest()[:32]

    async def claim(self) -> bool:
        """True for the first to ask."""
        return await self._write(claims.claim)

    async def release(self) -> None:
        """For when it is certain that nothing was done."""
        await self._write(claims.release)

    async def _write(self, change: Callable[[Connection, str], _Result]) -> _Result:
        def run() -> _Result:
            with self._database.write() as connection:
                return change(connection, self.key)

        return await asyncio.to_thread(run)
