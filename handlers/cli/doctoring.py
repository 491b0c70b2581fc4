"""`doctor`."""

import asyncio
import logging
from collections.abc import Iterator
from pathlib import Path

from bot.config import Config, load_config
from bot.core.errors import CommitcastError, InputError
from bot.render.phrases import count
from bot.services.admin import live
from bot.services.admin.doctor import examine
from bot.services.admin.findings import Finding
from bot.slack.client import Slack


def doctor(config_file: Path | None, live_channel: str | None) -> int:
    problems = 0
    for level, subject, words in _findings(config_file, live_channel):
        problems += level == "problem"
        print(f"{level:8}{subject}: {words}".replace("\n", "\n" + " " * 8), flush=True)
    print(f"\n{count(problems, 'problem')} to fix." if problems else "\nAll is well.")
    return int(bool(problems))


def _findings(config_file: Path | None, live_channel: str | None) -> Iterator[Finding]:
    try:
        config = load_config(config_file)
        yield Finding("ok", "configuration", count(config.area_count, "area"))
        yield from examine(config)
    except InputError as error:
        yield Finding("problem", "configuration", str(error))
        return
    if live_channel is not None:
        try:
            yield from _live(config, live_channel)
        except CommitcastError as error:
            yield Finding("problem", "live", f"not tried: {error}")


def _live(config: Config, channel: str) -> list[Finding]:
    from handlers import logs
    from handlers.preview.specimens import make_specimens

    async def in_slack() -> list[Finding]:
        async with Slack(config.secrets) as slack:
            return await live.validate(slack, specimens) + await live.Trial(slack, channel, specimens).run()

    config.secrets.require("SLACK_BOT_TOKEN")
    logs.configure(logging.ERROR)
    specimens = make_specimens()
    return asyncio.run(in_slack())
