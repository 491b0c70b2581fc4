import subprocess
import sys

import pytest


@pytest.mark.parametrize("module", ["handlers.cli.asking", "handlers.cli.feeding"])
def test_commands_that_do_not_speak_to_slack_load_no_http_library(module):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert {"aiohttp", "slack_sdk", "slack_bolt", "alembic"}.isdisjoint(loaded.split())
