"""`serve` and `preview`."""

import gc
import logging
import signal
import sys
import tempfile
from pathlib import Path

import uvloop

from bot.config import load_config
from handlers import logs, server


def _prepare(level: int) -> None:
    logs.configure(level)
    # A question takes the interpreter back many times, and must not wait 5 ms each while a source is indexed.
    sys.setswitchinterval(0.0002)
    gc.freeze()
    gc.set_threshold(50_000)


def serve(config_file: Path | None) -> None:
    _prepare(logging.INFO)
    uvloop.run(server.serve(lambda: load_config(config_file)))


def preview(source: str | None, config_file: Path | None, port: int | None, replay: int) -> None:
    from handlers.cli.feeding import progress_bars
    from handlers.preview import run, setup

    _prepare(logging.WARNING)
    # The slow part runs outside the event loop, where a signal ends it at once, with git and the folder cleared away.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    with run.reserve_port(port) as listener, tempfile.TemporaryDirectory(prefix="commitcast-preview-") as folder:
        print("Reading the history…", flush=True)
        with progress_bars() as new_bar:
            stage = setup.prepare(source, config_file, Path(folder))
            suggestions = run.read(stage, new_bar)
        uvloop.run(run.show(stage, suggestions, replay, listener))
