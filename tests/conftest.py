import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from bot.services.context import Context
from bot.services.posting import channel as sending
from tests.support import postgres as postgresql
from tests.support import quick
from tests.support.bot import make_config
from tests.support.workspace import FaultyWorkspace

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-postgresql", action="store_true", help="skip the tests that need PostgreSQL")


def pytest_collection_finish():
    """Or the garbage collector walks every module and test, again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _without_the_developers_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLACK_", "COMMITCAST_")) or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def _with_short_waits():
    for wait in quick.waits():
        setattr(*wait)


@pytest.fixture(scope="session")
def _postgres_server(pytestconfig):
    if pytestconfig.getoption("--no-postgresql"):
        pytest.skip("--no-postgresql")
    if not postgresql.programs():
        pytest.skip("PostgreSQL's initdb is not installed (Debian's package postgresql)")
    with postgresql.Postgres() as server:
        yield server


@pytest.fixture
def postgres(_postgres_server):
    """This worker's own server, so a test may freeze it."""
    yield _postgres_server
    _postgres_server.take_back_databases()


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
