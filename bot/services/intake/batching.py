"""Lets concurrent requests share a transaction."""

import asyncio
import contextvars
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bot.services.context import Context
from bot.services.intake.ingest import Shipment, Tally, ingest
from bot.sources.spool import Spool


class _Request(NamedTuple):
    shipment: Shipment
    stored: asyncio.Future[Tally]

    @property
    def is_large(self) -> bool:
        return isinstance(self.shipment.records, Spool)


class Intake:
    """Requests that arrive during one write share the next, and its wait for the disk."""

    def __init__(self, context: Context, on_stored: Callable[[], None]) -> None:
        self._context, self._on_stored = context, on_stored
        self._waiting: list[_Request] = []
        self._writer: asyncio.Task[None] | None = None

    async def accept(self, shipment: Shipment) -> Tally:
        stored: asyncio.Future[Tally] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Request(shipment, stored))
        if self._writer is None or self._writer.done():
            # It outlives this request, and must not share its deadline.
            self._writer = asyncio.create_task(self._write(), context=contextvars.Context())
        return await stored

    async def _write(self) -> None:
        while self._waiting:
            if not (batch := self._next_batch()):
                continue
            outcomes = await asyncio.to_thread(self._store, [shipment for shipment, _ in batch])
            self._on_stored()
            for (_, stored), outcome in zip(batch, outcomes, strict=True):
                if stored.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    stored.set_exception(outcome)
                else:
                    stored.set_result(outcome)

    def _next_batch(self) -> list[_Request]:
        """All the small requests and one large one take turns."""
        waiting = [request for request in self._waiting if not request.stored.cancelled()]
        small = [request for request in waiting if not request.is_large]
        large = [request for request in waiting if request.is_large]
        is_turn_of_large = not waiting or waiting[0].is_large
        batch, self._waiting = (large[:1], small + large[1:]) if is_turn_of_large else (small, large)
        return batch

    def _store(self, shipments: list[Shipment]) -> Sequence[Tally | Exception]:
        """If they fail together while the store works, one of them is the cause, and each is tried alone."""
        try:
            return ingest(self._context, shipments)
        except Exception as error:
            if len(shipments) == 1 or not self._store_works():
                return [error] * len(shipments)
        return [outcome for shipment in shipments for outcome in self._store([shipment])]

    def _store_works(self) -> bool:
        try:
            self._context.check_store()
        except Exception:
            return False
        return True
