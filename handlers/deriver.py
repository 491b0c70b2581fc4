"""The second process of `serve`. It works out what is derived until nothing is left, or until its parent has ended."""

import gc
import os
import pickle
import sys
import threading
import time

from bot.core.errors import CommitcastError
from bot.services.context import Context
from bot.store.database.connections import Database
from bot.store.derived import upkeep
from handlers import logs
from handlers.timers.failures import report

# Between steps, so that other writers get their turn.
_PAUSE_SECONDS = 0.02


def main() -> int:
    """The configuration comes on standard input, since the file may have changed since the parent read it."""
    gc.set_threshold(1_000_000)
    logs.configure()
    config = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    try:
        with Context(config, Database(config.database_url)) as context:
            while upkeep.any_step(context.database, context.cache):
                time.sleep(_PAUSE_SECONDS)
    except Exception as error:
        report("cannot work out what is derived", error)
        print(error if isinstance(error, CommitcastError) else type(error).__name__)
        return 1
    return 0


def _end_with_the_parent() -> None:
    """However that ends, its end of the pipe is closed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(main())
