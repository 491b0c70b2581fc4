"""The release that wrote format 0001, taken from this repository's own history."""

import subprocess
import sys
from pathlib import Path

import pytest

_COMMIT = "7cb3941"
_LAUNCHER = """
import sys, time
sys.path.insert(0, {folder!r})
real_time = time.time
time.time = lambda: real_time() - {seconds_ago}
from handlers.cli import main
main()
"""


def check_out(folder):
    archive = ["git", "archive", _COMMIT, "bot", "handlers"]
    found = subprocess.run(archive, cwd=Path(__file__).parents[2], capture_output=True, check=False)
    if found.returncode:
        pytest.skip(f"commit {_COMMIT} is not in this copy of the project; clone it with its history")
    subprocess.run(["tar", "-x"], cwd=folder, input=found.stdout, check=True)


def command(folder, seconds_ago=0):
    """Its `commitcast`, running that long ago."""
    return sys.executable, "-c", _LAUNCHER.format(folder=str(folder), seconds_ago=seconds_ago)
