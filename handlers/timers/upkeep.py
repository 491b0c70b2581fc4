"""Keeps what is derived from the commits up to date."""

import asyncio
import ctypes
import time
from collections.abc import Callable

import structlog

from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.intake import routing
from bot.store.derived import pairs, upkeep
from handlers.timers.failures import report

_LOOK_EVERY_SECONDS = 1.0
_TIDY_EVERY_SECONDS = 60
# Between steps, so that other writers get their turn.
_PAUSE_SECONDS = 0.05

log = structlog.get_logger()


async def keep_up(context: Context, on_queued: Callable[[], None]) -> None:
    """Runs until it is cancelled."""
    await asyncio.gather(_rebuild(context, on_queued), _pair_words(context))


async def _pair_words(context: Context) -> None:
    """Apart from the rest, since it takes long and nothing waits for it."""
    while True:
        try:
            await _repeat(context, pairs.pairs_step)
        except Exception as error:
            report("cannot index pairs of words", error)
        await asyncio.sleep(_TIDY_EVERY_SECONDS)


async def _rebuild(context: Context, on_queued: Callable[[], None]) -> None:
    """Whatever another version, other settings or a restore has left behind."""
    is_warm, tidied = False, time.monotonic()
    while True:
        try:
            if await _repeat(context, upkeep.rebuild_step) or not is_warm:
                await _repeat(context, upkeep.areas_step)
                await asyncio.to_thread(_load_index, context)
                is_warm = True
                _return_freed_memory()
            if await asyncio.to_thread(routing.route_waiting, context):
                on_queued()
            if time.monotonic() - tidied > _TIDY_EVERY_SECONDS:
                tidied = time.monotonic()
                await _repeat(context, upkeep.areas_step)
                await _repeat(context, upkeep.tidy_step)
                _return_freed_memory()
        except Exception as error:
            report("cannot bring the index up to date", error)
            await asyncio.sleep(4 * _LOOK_EVERY_SECONDS)
        await asyncio.sleep(_LOOK_EVERY_SECONDS)


async def _repeat(context: Context, step: Callable[..., bool]) -> int:
    steps = 0
    while await asyncio.to_thread(step, context.database, context.cache):
        steps += 1
        await asyncio.sleep(_PAUSE_SECONDS)
    if steps > 1:
        log.info("upkeep done", work=step.__name__, steps=steps)
    return steps


def _return_freed_memory() -> None:
    """glibc keeps what large jobs have freed, unless it is asked. Other C libraries have no such call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _load_index(context: Context) -> None:
    """So that the first question need not."""
    with context.reading() as history:
        scope = Scope(context, history)
        for rule in scope.rules():
            scope.in_area(rule, scope.commits)
        scope.people.find("anyone")
        history.names()
