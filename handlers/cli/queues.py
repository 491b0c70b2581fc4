"""`retry` and `drop`."""

from pathlib import Path

from bot.config import load_config
from bot.services.context import Context
from bot.services.posting import backlog


def retry(config_file: Path | None) -> None:
    with Context.open(load_config(config_file)) as context:
        waiting = backlog.retry(context)
    print(f"{waiting:,} waiting; a running bot tries again now." if waiting else "Nothing is waiting.")


def drop(config_file: Path | None, repo: str) -> None:
    with Context.open(load_config(config_file)) as context:
        dropped = backlog.drop(context, repo)
    print(f"Dropped {dropped:,} waiting." if dropped else f"Nothing of {repo} is waiting.")
