"""SIGHUP."""

import asyncio
import json
import signal

import pytest

from bot.config import load_config
from bot.store.derived import segments, writer
from handlers.preview.fake_slack import reading
from handlers.server import running
from tests.support.bot import AREAS, until
from tests.support.history import store, titles
from tests.support.observing import heard, short
from tests.support.process import Server, commitcast, write_config
from tests.support.records import record
from tests.support.repository import Repository
from tests.support.requests import get, push

DOCS = {"name": "Manual", "channels": ["#general"], "prefixes": ["docs"]}


async def reload(server):
    """What the bot logs about it, ending with the outcome."""
    start = len(server.log)
    server.send(signal.SIGHUP)
    await until(lambda: any("reload" in json.loads(line)["event"] for line in server.log[start:]))
    return "".join(server.log[start:])


async def test_new_areas_and_sources_take_effect_on_the_same_socket(workspace, tmp_path):
    source = Repository(tmp_path / "source")
    source.commit("Begin", "README")
    write_config(tmp_path)
    async with Server(tmp_path, workspace, SLACK_APP_TOKEN=workspace.app_token) as server:
        await until(lambda: workspace.sockets)
        write_config(tmp_path, {"areas": [*AREAS, DOCS], "git": "source", "poll": "0.1s"})
        assert "configuration reloaded" in await reload(server)
        assert "Manual" in reading(await workspace.command("areas", "general"))
        async with asyncio.timeout(20):
            while "Begin" not in reading(await workspace.command("/README", "general")):
                await asyncio.sleep(0.1)
        news = source.commit("Explain", "docs/a.md")
        assert await until(lambda: heard(workspace, "general")) == short(news)
        assert await server.stop() == 0
    assert workspace.calls["apps.connections.open"] == 1
    assert "Traceback" not in "".join(server.log)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda folder: (folder / "commitcast.toml").write_text("nonsense = = 1"), "line 1"),
        (
            lambda folder: write_config(folder, {"areas": [], "git": "source", "token_env": "UNSET_TOKEN"}),
            "UNSET_TOKEN",
        ),
    ],
    ids=["unreadable", "unusable"],
)
async def test_a_bad_file_leaves_the_running_one_in_force(workspace, tmp_path, spoil, reason):
    write_config(tmp_path)
    async with Server(tmp_path, workspace) as server:
        spoil(tmp_path)
        said = await reload(server)
        assert "stays in force" in said and reason in said and "Traceback" not in said
        assert await push(server, work := record("Work", "cpu/a")) == 200
        assert await until(lambda: heard(workspace, "cpu")) == short(work)
        assert "commitcast_reload_failed 1" in (await get(server, "/metrics"))[1]
        write_config(tmp_path)
        async with asyncio.timeout(60):
            while reason not in (await commitcast(tmp_path, "status")).output:
                await asyncio.sleep(0.1)
        await reload(server)
        assert "commitcast_reload_failed 0" in (await get(server, "/metrics"))[1]
        assert "refused" not in (await commitcast(tmp_path, "status")).output


async def test_what_needs_a_restart_is_named_and_the_rest_applies(workspace, tmp_path):
    write_config(tmp_path)
    async with Server(tmp_path, workspace) as server:
        write_config(tmp_path, {"areas": [DOCS]}, database="sqlite:///other.db", listen="127.0.0.1:1")
        said = await reload(server)
        assert "only with a restart" in said and '["database", "listen"]' in said
        assert await push(server, work := record("Explain", "docs/a.md")) == 200
        assert await until(lambda: heard(workspace, "general")) == short(work)
    assert not (tmp_path / "other.db").exists()


async def test_no_request_is_refused_and_no_post_lost_or_repeated_meanwhile(workspace, tmp_path, database_url):
    write_config(tmp_path, database=database_url)
    async with Server(tmp_path, workspace) as server:
        workspace.bot_url = f"{server.url}/slack/events"
        pushed = []

        async def reload_often():
            for _ in range(4):
                assert "configuration reloaded" in await reload(server)

        reloads = asyncio.create_task(reload_often())
        while not reloads.done() and len(pushed) < 200:
            pushed.append(record("Work", "cpu/a"))
            assert await push(server, pushed[-1]) == 200
            assert "ROCDL" in reading(await workspace.command("areas", "general"))
        await reloads
        await until(lambda: short(pushed[-1])[0] in heard(workspace, "cpu"), 60)
    assert heard(workspace, "cpu") == short(*pushed)


async def test_changed_rules_are_in_force_at_once_and_stored_by_the_second_process(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 1)
    write_config(tmp_path)
    for name, value in workspace.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("COMMITCAST_LISTEN", "127.0.0.1:0")
    async with running(load_config(tmp_path / "commitcast.toml")) as bot:
        store(bot.context, record("Explain", "docs/a.md"))
        write_config(tmp_path, {"areas": [*AREAS, DOCS]})
        await bot.reload(load_config(tmp_path / "commitcast.toml"))
        assert titles(bot.context, "area:Manual", now=None) == ["Explain"]
        with bot.context.reading() as history:
            rules = bot.context.rules_named("Manual")
            await until(lambda: not segments.rules_missing(history.connection, history.versions.words.id, rules))
            assert segments.listed(history.connection, history.versions.words.id)
