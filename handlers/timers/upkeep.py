"""Keeps what is derived from the commits up to date."""

import asyncio

from bot.services.context import Context
from bot.services.history.names import find_people
from bot.services.history.scope import Scope
from handlers.timers.failures import report


async def warm_up(context: Context) -> None:
    """Applies changed rules and loads the index, so that the first question need not."""

    def load() -> None:
        with context.reading() as history:
            scope = Scope(context, history)
            for rule in scope.rules():
                scope.in_area(rule, scope.commits)
            find_people(scope, "anyone")

    try:
        await asyncio.to_thread(load)
    except Exception as error:
        report("cannot load the index", error)
