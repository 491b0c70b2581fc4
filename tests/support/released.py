"""The releases that wrote older formats, taken from this repository's own history."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.process import commitcast

_COMMITS = {"0001": "7cb3941", "0002": "8fabdde"}
_LAUNCHER = """
import sys, time
sys.path.insert(0, {folder!r})
real_time = time.time
time.time = lambda: real_time() - {seconds_ago}
from handlers.cli import main
main()
"""
_SUBSCRIBER = """
import sys
sys.path.insert(0, {folder!r})
from bot.config import load_config
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import only
from bot.services.context import Context
from bot.store import subscriptions
with Context.open(load_config()) as context, context.database.write() as connection:
    for term in {terms!r}:
        subscriptions.add(connection, Subscription({channel!r}, (only(*term), only("repo", "quill")), "live"))
"""


def check_out(folder, format_written="0001"):
    folder.mkdir(exist_ok=True)
    commit = _COMMITS[format_written]
    archive = ["git", "archive", commit, "bot", "handlers"]
    found = subprocess.run(archive, cwd=Path(__file__).parents[2], capture_output=True, check=False)
    if found.returncode:
        pytest.skip(f"commit {commit} is not in this copy of the project; clone it with its history")
    subprocess.run(["tar", "-x"], cwd=folder, input=found.stdout, check=True)


def command(folder, seconds_ago=0):
    """Its `commitcast`, running that long ago."""
    return sys.executable, "-c", _LAUNCHER.format(folder=str(folder), seconds_ago=seconds_ago)


async def subscribe(folder, release, channel, *terms):
    """To each term in its repository `quill`, by the code that wrote format 0002."""
    script = _SUBSCRIBER.format(folder=str(release), channel=channel, terms=terms)
    assert (await commitcast(folder, command=(sys.executable, "-c", script))).status == 0
