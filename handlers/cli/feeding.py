"""`sync` and `ingest`."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from bot.config import Repo, load_config
from bot.core.errors import InputError, SourceError
from bot.render.phrases import count
from bot.services.context import Context
from bot.services.intake import code, ingest, renames, rereading, sync
from bot.services.subscriptions import routing
from bot.sources import inbox
from bot.sources.source import Source
from bot.sources.spool import Spool


def sync_all(config_file: Path | None) -> int:
    config = load_config(config_file)
    sources = [(repo, sync.open_source(config, repo)) for repo in config.repos if repo.is_polled]
    if not sources:
        print("No repository has a git or gitiles source.")
    with Context.open(config) as context, progress_bars() as new_bar, ThreadPoolExecutor(4) as threads:
        try:
            renames.claim_all(context)
            code.retire_unwanted(context)
            worked = list(threads.map(lambda pair: _sync_one(context, pair[0], pair[1], new_bar), sources))
        finally:
            for _, source in sources:
                source.close()
        context.catch_up()
        routing.route_all(context)
    return 0 if all(worked) else 2


def _sync_one(context: Context, repo: Repo, source: Source, new_bar: Callable[[str], Callable[[int], None]]) -> bool:
    stored: list[int] = []
    advance = new_bar(repo.name)

    def on_stored(commits: int) -> None:
        stored.append(commits)
        advance(commits)

    since = time.time()
    try:
        while not sync.sync(context, repo, source, since, on_stored):
            time.sleep(0.2)
        while not rereading.gain_evidence(context, repo, source):
            time.sleep(0.2)
        advance_code = new_bar(f"{repo.name}, code") if repo.has_code else advance
        for diffs in code.steps(context, repo, source):
            advance_code(diffs)
        source.tidy()
    except SourceError as error:
        print(f"commitcast: {repo.name}: {error}", file=sys.stderr)
        return False
    print(f"{repo.name}: {count(sum(stored), 'new commit')}")
    return True


@contextmanager
def progress_bars() -> Iterator[Callable[[str], Callable[[int], None]]]:
    """Gives a way to add a named bar, which gives a way to advance it. Only a terminal shows them."""
    if not sys.stderr.isatty():
        yield lambda _: lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), "{task.completed:,.0f} commits", TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bars:

        def new_bar(name: str) -> Callable[[int], None]:
            bar = bars.add_task(name, total=None)
            return lambda commits: bars.advance(bar, commits)

        yield new_bar


def ingest_paths(config_file: Path | None, paths: Sequence[str], repo_name: str | None, announce: bool) -> None:
    config = load_config(config_file)
    if not paths:
        raise InputError("name a file, a folder, or - for standard input")
    if repo_name is None and len(config.repos) > 1:
        raise InputError(f"say which repository with --repo: {', '.join(repo.name for repo in config.repos)}")
    repo = config.repo(repo_name) if repo_name else config.repos[0]
    records = Spool()
    for path in paths:
        _read_path(path, records)
    with Context.open(config) as context:
        renames.claim_all(context)
        (tally,) = ingest.ingest(context, [ingest.Shipment(repo.name, records)], announce)
        context.catch_up()
        routing.route_all(context)
    print(f"{repo.name}: {count(tally.new, 'new commit')}, {tally.known:,} known")


def _read_path(path: str, records: Spool) -> None:
    if path == "-":
        with _blaming("standard input"):
            records.extend(inbox.read_stream(sys.stdin.buffer))
        return
    with _blaming(path):
        files = [file.path for file in inbox.list_files(Path(path)).values()] if Path(path).is_dir() else [Path(path)]
    for file in files:
        with _blaming(file):
            records.extend(inbox.read_records(file))


@contextmanager
def _blaming(name: object) -> Iterator[None]:
    try:
        yield
    except (InputError, SourceError) as error:
        raise InputError(f"{name}: {error}; nothing was stored") from None
