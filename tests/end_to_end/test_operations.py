"""Health, metrics, logs, stopping, and a store that fails."""

import asyncio
import json
import random
import resource
import signal

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.bot import INGEST_TOKEN, WEBHOOK_SECRET, running_bot, until
from tests.support.git_server import GitServer, hang
from tests.support.gitiles import FakeGitiles
from tests.support.observing import heard, short, status, stuck
from tests.support.process import Server, write_config
from tests.support.records import record
from tests.support.repository import Repository
from tests.support.requests import get, health, push


async def metrics(server, token=None):
    families = text_string_to_metric_families((await get(server, "/metrics", token))[1])
    return {(s.name.removeprefix("commitcast_"), *s.labels.values()): s.value for f in families for s in f.samples}


async def test_metrics_show_lag_queue_errors_and_answers(workspace, tmp_path, database_url):
    Repository(tmp_path / "source").commit("Begin", "docs/a")
    workspace.retry_after = 600
    workspace.faults.append("rate-limit")
    async with running_bot(workspace, tmp_path, repo={"git": "source"}, database=database_url) as bot:
        await until(lambda: status(bot.context).sources[0].read_at)
        await bot.push(record("A", "cpu/a"))
        await stuck(bot.context, "ratelimited")
        await workspace.command("help", "general")
        assert await health(bot) == [200, 200]
        found = await metrics(bot, INGEST_TOKEN)
    for key in ("queue_depth",), ("channels_held",), ("answer_seconds_count",), ("slack_errors_total", "ratelimited"):
        assert found[key] == 1
    assert found["commits", "quill"] == 2
    assert 0 < found["queue_age_seconds",] < found["source_lag_seconds", "quill"] < float("inf")


async def test_metrics_name_a_private_repository_only_to_the_bearer_of_a_token(workspace, tmp_path):
    repos = [{"name": "quill"}, {"name": "unread", "git": "missing"}, {"name": "open", "public": True}]
    async with running_bot(workspace, tmp_path, {"COMMITCAST_METRICS_TOKEN": "made-up"}, repos=repos) as bot:
        await bot.push(record("A", "a"))
        await bot.push(record("B", "a"), repo="unread")
        trusted, *others = [await metrics(bot, token) for token in ("made-up", None, "wrong", "")]
        assert await push(bot, record("C", "a"), token="made-up") == 401
    assert [trusted["commits", name] for name in ("quill", "unread", "open")] == [1, 1, 0]
    for found in others:
        assert not {"quill", "unread"} & {label for key in found for label in key}
        assert (found["commits", "(private)"], found["commits", "open"]) == (2, 0)
        assert found["source_lag_seconds", "(private)"] == float("inf")


async def test_logs_are_json_without_secrets_and_sigterm_is_a_clean_stop(workspace, tmp_path):
    with GitServer(Repository(tmp_path / "source"), authorization="another") as remote:
        write_config(tmp_path, {"git": remote.url, "token_env": "QUILL_TOKEN"})
        workspace.faults.append("stored-drop")
        tokens = {"SLACK_APP_TOKEN": workspace.app_token, "QUILL_TOKEN": "made-up-git-token"}
        async with Server(tmp_path, workspace, **tokens) as server:
            assert await push(server, record("A", "cpu/a")) == 200
            assert await push(server, [], token="made-up-wrong-token") == 401
            reader, writer = await asyncio.open_connection("127.0.0.1", server.url.rpartition(":")[2])
            writer.write(f"POST / HTTP/1.1\r\nAuthorization : Bearer {INGEST_TOKEN}\0\r\n\r\n".encode())
            assert b" 400 " in await reader.readline()
            writer.close()
            events = "posting held", "cannot read the source", "socket mode is connected"
            await until(lambda: all(event in "".join(server.log) for event in events))
            assert await server.stop() == 0
    lines = [json.loads(line) for line in server.log]
    assert all(line.keys() >= {"event", "level", "timestamp"} and "exception" not in line for line in lines)
    assert lines[-1]["event"] == "stopped"
    secrets = *tokens.values(), workspace.bot_token, workspace.signing_secret, INGEST_TOKEN, WEBHOOK_SECRET, "/socket/"
    assert [secret for secret in secrets if secret in "".join(server.log)] == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
async def test_a_post_under_way_at_the_end_is_found_by_the_next_start(workspace, tmp_path, number):
    write_config(tmp_path)
    first, second = record("A", "cpu/a"), record("B", "cpu/a")
    workspace.faults.append("stored-hang")
    async with Server(tmp_path, workspace) as server:
        await push(server, first)
        await until(lambda: heard(workspace, "cpu"))
        await push(server, second)
        assert await server.stop(number) == (0 if number == signal.SIGTERM else -number)
    async with running_bot(workspace, tmp_path) as bot:
        await bot.settled()
    assert heard(workspace, "cpu") == short(first, second)


async def test_sigterm_waits_for_no_hung_source_or_first_index_and_the_index_resumes(workspace, tmp_path):
    source = Repository(tmp_path / "source")
    source.grow_at_random(random.Random(1), 30)
    with GitServer(source) as git, FakeGitiles(source) as gitiles:
        git.faults.append(hang)
        gitiles.faults.extend([None, None, hang])
        repos = [
            {"name": name, name: remote.url, "timeout": "1h", "fallback_channel": "general"}
            for name, remote in (("git", git), ("gitiles", gitiles))
        ]
        write_config(tmp_path, repos=repos)
        async with Server(tmp_path, workspace) as server:
            await until(lambda: git.stalled.is_set() and gitiles.stalled.is_set())
            assert await health(server) == [200, 200]
            assert await server.stop() == 0
        assert "Traceback" not in "".join(server.log)
        async with running_bot(workspace, tmp_path, repos=repos) as bot:
            await until(lambda: all(each.read_at and each.commits for each in status(bot.context).sources))
            await bot.settled()
    assert workspace.calls["chat.postMessage"] == 0


async def outage(server, workspace, begin, end):
    """The store fails just as Slack takes a post, so that the bot cannot note that it has."""
    before, during = record("Before", "cpu/a"), record("During", "cpu/a")
    accepted, begun = asyncio.Event(), asyncio.Event()

    def at_the_post():
        if not accepted.is_set():
            return "rate-limit"
        workspace.pick_fault = None
        begin()
        return begun.set()

    workspace.pick_fault = at_the_post
    assert await push(server, before) == 200
    accepted.set()
    await until(begun.is_set)
    assert await push(server, during) == 503
    assert await health(server) == [200, 503]
    end()
    assert await health(server) == [200, 200]
    assert await push(server, during) == 200
    await until(lambda: len(heard(workspace, "cpu")) > 1)
    assert heard(workspace, "cpu") == short(before, during)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit a running process's files")
async def test_a_full_disk_gives_503_and_the_bot_recovers(workspace, tmp_path):
    write_config(tmp_path)
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    async with Server(tmp_path, workspace) as server:

        def limit_files_to(size):
            return lambda: resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, hard))

        await outage(server, workspace, limit_files_to(0), limit_files_to(soft))
    assert "Traceback" not in "".join(server.log)


async def test_a_stopped_postgresql_gives_503_and_the_bot_recovers(workspace, tmp_path, postgres):
    async with running_bot(workspace, tmp_path, database=postgres.new_database()) as bot:
        await outage(bot, workspace, postgres.stop, postgres.start)


async def test_an_address_in_use_is_explained(workspace, tmp_path):
    write_config(tmp_path, listen=workspace.url.removeprefix("http://"))
    async with Server(tmp_path, workspace) as server:
        assert await server.ended() == 2
    assert ["cannot listen" in line for line in server.log] == [True]
