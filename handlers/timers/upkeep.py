"""Keeps what is derived from the commits up to date, and starts the second process for whatever takes long."""

import asyncio
import pickle
import sys
import time
from contextlib import suppress
from subprocess import PIPE

from bot.core.errors import CommitcastError, QuestionError
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.intake import code
from bot.store.database.leases import WORKER
from bot.store.delivery import troubles
from bot.store.derived import upkeep
from handlers.timers.failures import report

_LOOK_EVERY_SECONDS = 1.0
_CHORES_EVERY_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 60
_WARMING_SECONDS = 1
# Without -P, whatever lies in the working folder could be imported.
COMMAND = (sys.executable, "-P", "-m", "handlers.deriver")


async def keep_up(context: Context) -> None:
    """Runs until it is cancelled. Only the worker's replica derives, and the others read what it stores."""
    pause, chores_at, is_warm = _LOOK_EVERY_SECONDS, time.monotonic(), False
    while True:
        try:
            is_warm = is_warm or await asyncio.to_thread(_load_index, context)
            if context.leases.holds(WORKER):
                are_chores_due = time.monotonic() >= chores_at
                if not await asyncio.to_thread(_do_what_is_quick, context, are_chores_due):
                    await _run_second_process(context)
                    is_warm = False
                if are_chores_due:
                    chores_at = time.monotonic() + _CHORES_EVERY_SECONDS
                await asyncio.to_thread(troubles.note, context.database, troubles.DERIVING, None)
            pause = _LOOK_EVERY_SECONDS
        except Exception as error:
            report("cannot bring the index up to date", error)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        await asyncio.sleep(pause)


def _do_what_is_quick(context: Context, with_chores: bool) -> bool:
    """False if that leaves work for the second process."""
    database, cache = context.database, context.cache
    if not upkeep.store_small_lags(database, cache) or code.behind(context):
        return False
    if with_chores:
        code.retire_unwanted(context)
    return not (with_chores and upkeep.has_chores(database, cache))


async def _run_second_process(context: Context) -> None:
    """Until it has nothing left to do, or another replica has taken over."""
    # In a session of its own, it gets none of the signals that a terminal sends to the bot.
    process = await asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE, start_new_session=True)
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps(context.config))
        while process.returncode is None:
            if not context.leases.holds(WORKER):
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _LOOK_EVERY_SECONDS)
    finally:
        process.stdin.close()
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        cause = (await process.stdout.read()).decode().strip() or "see the log"
        how = f"failed ({cause})" if process.returncode > 0 else "was killed, perhaps for lack of memory"
        problem = f"the process that works out links, folder moves and code {how}; it will be started again"
        await asyncio.to_thread(troubles.note, context.database, troubles.DERIVING, problem)
        raise CommitcastError(problem)


def _load_index(context: Context) -> bool:
    """So that the first question need not. False while that has to wait for a rebuild or for changed rules."""
    try:
        with context.reading(_WARMING_SECONDS) as history:
            scope = Scope(context, history)
            for rule in scope.rules():
                scope.in_area(rule, scope.commits)
            scope.people.find("anyone")
            history.names()
    except QuestionError:
        return False
    return True
