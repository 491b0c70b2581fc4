"""The command line. Each command imports what it needs, so that the others start quickly."""

import gc
import os
import sys
from io import TextIOWrapper
from typing import cast

from bot.core.errors import CommitcastError, InputError


def main() -> None:
    # Importing and indexing make millions of small objects and hardly a cycle.
    gc.set_threshold(1_000_000)
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="replace")  # the terminal may lack a character
    from cyclopts import CycloptsError

    from handlers.cli.commands import app

    try:
        status = app(_config_last(sys.argv[1:]), exit_on_error=False, result_action="return_value")
        sys.stdout.flush()
    except CycloptsError:
        status = 2
    except CommitcastError as error:
        print(f"commitcast: {error}", file=sys.stderr)
        status = 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python reports it again on exit
        status = 141
    gc.freeze()  # or Python spends a tenth of a second tidying up what is about to vanish
    sys.exit(status)


def _config_last(arguments: list[str]) -> list[str]:
    """`--config` may also come before the command."""
    if arguments and arguments[0].partition("=")[0] == "--config":
        length = 1 if "=" in arguments[0] else 2
        return arguments[length : length + 1] + arguments[:length] + arguments[length + 1 :]
    return arguments
