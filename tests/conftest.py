import os

import pytest
from hypothesis import HealthCheck, settings

from bot.services.context import Context
from bot.services.posting import channel as sending
from tests.support import postgres as postgresql
from tests.support.bot import make_config
from tests.support.workspace import FaultyWorkspace

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _without_the_developers_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLACK_", "COMMITCAST_")) or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def postgres():
    if not postgresql.programs():
        pytest.skip("PostgreSQL's initdb is not installed (Debian's package postgresql)")
    with postgresql.Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind in turn."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
async def workspace(monkeypatch):
    """The local Slack with #amd, #cpu and #general, and no waiting between posts. It must see nothing amiss."""
    monkeypatch.setattr(sending, "POST_INTERVAL_SECONDS", 0.001)
    monkeypatch.setattr(sending, "SECOND_LOOK_SECONDS", 0.2)
    async with FaultyWorkspace() as slack:
        slack.rate_limited = False
        for name in ("amd", "cpu", "general"):
            slack.add_channel(name)
        yield slack
    assert slack.violations == []


@pytest.fixture
def context(tmp_path, database_url):
    """An empty store of each kind, for the repository `quill`."""
    with Context.open(make_config(tmp_path, database=database_url)) as opened:
        yield opened
