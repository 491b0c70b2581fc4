"""The second process of `serve`. It works out what is derived until nothing is left, or until its parent has ended."""

import gc
import os
import pickle
import sys
import threading
import time
from contextlib import closing

from bot.core.errors import CommitcastError, SourceError
from bot.services.context import Context
from bot.services.intake import code, sync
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
            _work(context)
    except Exception as error:
        report("cannot work out what is derived", error)
        print(error if isinstance(error, CommitcastError) else type(error).__name__)
        return 1
    return 0


def _work(context: Context) -> None:
    """Code comes last, and makes way between its steps. A source that fails holds up no other."""

    def do_the_rest() -> None:
        while upkeep.any_step(context.database, context.cache):
            time.sleep(_PAUSE_SECONDS)

    do_the_rest()
    failure = None
    for repo in code.behind(context):
        try:
            with closing(sync.open_source(context.config, repo)) as source:
                for _ in code.steps(context, repo, source):
                    do_the_rest()
        except SourceError as error:
            failure = SourceError(f"cannot read the code of {repo.name}: {error}")
    if failure:
        raise failure


def _end_with_the_parent() -> None:
    """However that ends, its end of the pipe is closed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(main())
