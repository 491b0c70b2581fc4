"""`backup` and `restore`."""

from pathlib import Path

from bot.config import load_config
from bot.render.phrases import count
from bot.services.context import Context
from bot.services.intake import renames
from bot.store.backup import copying


def back_up(config_file: Path | None, file: Path) -> None:
    contents = copying.back_up(load_config(config_file).database_url, file)
    print(f"Saved {_described(contents)} in {file}.")


def restore(config_file: Path | None, file: Path, replace: bool) -> None:
    config = load_config(config_file)
    restored = copying.restore(config.database_url, file, replace)
    if restored.set_aside:
        print(f"The database was damaged, and is kept as {restored.set_aside}. Restart the bot if it is running.")
    # Opening it rebuilds what a backup leaves out.
    with Context.open(config) as context:
        renames.claim_all(context)
        print(f"Restored {_described(restored.contents)} into {restored.database}.")


def _described(contents: copying.Contents) -> str:
    return f"{count(contents.commits, 'commit')} and {count(contents.subscriptions, 'subscription')}"
