"""`doctor`."""

from collections.abc import Iterator
from pathlib import Path

from bot.config import load_config
from bot.core.errors import InputError
from bot.render.phrases import count
from bot.services.admin.doctor import Finding, examine


def doctor(config_file: Path | None) -> int:
    problems = 0
    for level, subject, words in _findings(config_file):
        problems += level == "problem"
        print(f"{level:8}{subject}: {words}".replace("\n", "\n" + " " * 8), flush=True)
    print(f"\n{count(problems, 'problem')} to fix." if problems else "\nAll is well.")
    return int(bool(problems))


def _findings(config_file: Path | None) -> Iterator[Finding]:
    try:
        config = load_config(config_file)
        yield Finding("ok", "configuration", count(sum(len(repo.areas) for repo in config.repos), "area"))
        yield from examine(config)
    except InputError as error:
        yield Finding("problem", "configuration", str(error))
