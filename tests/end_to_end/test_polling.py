"""When a running bot reads its sources: polls, webhooks, failures and replicas."""

import asyncio
import hmac
import json
import time
from urllib.parse import urlencode

import pytest

from handlers.preview.fake_slack import reading
from handlers.timers import sources
from tests.support.bot import AREAS, WEBHOOK_SECRET, running_bot, until
from tests.support.git_server import GitServer, hang, reply
from tests.support.gitiles import FakeGitiles
from tests.support.observing import heard, short, status
from tests.support.process import commitcast, write_config
from tests.support.repository import Repository

PAYLOAD = json.dumps({"ref": "refs/heads/main", "commits": []})
FORM = urlencode({"payload": PAYLOAD})


def signed(text):
    return hmac.new(WEBHOOK_SECRET.encode(), text.encode(), "sha256").hexdigest()


HOOKS = {
    "GitHub": (PAYLOAD, {"X-Hub-Signature-256": "sha256=" + signed(PAYLOAD)}),
    "GitHub's form": (FORM, {"X-Hub-Signature-256": "sha256=" + signed(FORM)}),
    "GitLab": (PAYLOAD, {"X-Gitlab-Token": WEBHOOK_SECRET}),
    "Gitea's form": (FORM, {"X-Gitea-Signature": signed(PAYLOAD)}),
    "Forgejo": (PAYLOAD, {"X-Forgejo-Signature": signed(PAYLOAD)}),
}


@pytest.fixture
def source(tmp_path):
    repository = Repository(tmp_path / "source")
    repository.commit("Begin", "cpu/a")
    return repository


async def first_read(bot, position=0):
    await until(lambda: status(bot.context).sources[position].read_at)


async def ring(bot, body, headers, repo="quill"):
    async with bot.http.post(f"{bot.url}/repos/{repo}/webhook", data=body, headers=headers) as response:
        return response.status


async def test_each_forges_webhook_has_the_source_read_at_once(workspace, tmp_path, source):
    async with running_bot(workspace, tmp_path, repo={"git": "source", "poll": "1h"}) as bot:
        await first_read(bot)
        for forge, (body, headers) in HOOKS.items():
            sha = source.commit(f"Pushed to {forge}", "cpu/a")
            assert await ring(bot, body, {name: value[:-1] + "x" for name, value in headers.items()}) == 401
            assert await ring(bot, body, headers) == 202
            await until(lambda sha=sha: heard(workspace, "cpu")[-1:] == short(sha))
        assert await ring(bot, PAYLOAD, {}) == 401
        assert await ring(bot, *HOOKS["GitHub"], repo="other") == 404


async def test_a_webhook_for_a_repository_without_a_source_is_no_error(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as bot:
        assert await ring(bot, *HOOKS["GitLab"]) == 200


async def test_a_hung_source_delays_no_other_and_repositories_are_named(workspace, tmp_path, source, database_url):
    with GitServer(source) as server:
        server.faults.append(hang)
        repos = [
            {"name": name, "git": git, "poll": "100ms", "areas": AREAS}
            for name, git in (("hung", server.url), ("quill", "source"))
        ]
        async with running_bot(workspace, tmp_path, repos=repos, database=database_url) as bot:
            await first_read(bot, position=1)
            await until(server.stalled.is_set)
            sha = source.commit("Change", "cpu/a")
            assert await until(lambda: heard(workspace, "cpu")) == short(sha)
    assert "quill" in reading(workspace.posts("cpu")[0])


async def test_a_hung_source_times_out_and_is_tried_again_before_the_next_poll(
    workspace, tmp_path, source, monkeypatch
):
    monkeypatch.setattr(sources, "FIRST_RETRY_SECONDS", 1)
    with GitServer(source) as server:
        server.faults.append(hang)
        async with running_bot(workspace, tmp_path, repo={"git": server.url, "poll": "1h", "timeout": "2s"}) as bot:
            await until(lambda: "timed out" in str(status(bot.context).sources[0].problems))
            await first_read(bot)
            assert status(bot.context).sources[0].problems == []


async def test_a_failing_source_is_tried_ever_less_often(workspace, tmp_path, source, monkeypatch):
    waits = []
    monkeypatch.setattr(sources, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(sources, "report", lambda *_, retry_in, **__: waits.append(retry_in))
    with GitServer(source) as server:
        server.faults.extend([reply(500)] * 4)
        async with running_bot(workspace, tmp_path, repo={"git": server.url}) as bot:
            await first_read(bot)
    assert waits == [0.05, 0.1, 0.2, 0.4]


async def test_a_webhook_does_not_override_a_servers_quota(workspace, tmp_path, source):
    with FakeGitiles(source) as server:
        server.faults.append(reply(429, headers={"Retry-After": "600"}))
        async with running_bot(workspace, tmp_path, repo={"gitiles": server.url, "poll": "50ms"}) as bot:
            await until(lambda: status(bot.context).sources[0].problems)
            assert await ring(bot, *HOOKS["GitHub"]) == 202
            await asyncio.sleep(0.3)
        assert len(server.requests) == 1


async def test_two_replicas_polling_one_remote_announce_each_commit_once(workspace, tmp_path, source, database_url):
    made = []
    with GitServer(source) as server:
        repo = {"git": server.url, "poll": "100ms"}
        async with (
            running_bot(workspace, tmp_path, repo=repo, database=database_url, mirrors="one") as one,
            running_bot(workspace, tmp_path, repo=repo, database=database_url, mirrors="other") as other,
        ):
            await first_read(one)
            for bot in (one, other) * 2:
                made.append(source.commit("Change", "cpu/a"))
                await ring(bot, *HOOKS["GitHub"])
                await until(lambda: len(heard(workspace, "cpu")) >= len(made))
    assert heard(workspace, "cpu") == short(*made)


async def test_what_sync_queues_a_server_posts_and_one_bad_source_stops_no_other(workspace, tmp_path, source):
    write_config(tmp_path, {"git": "source"})
    assert (await commitcast(tmp_path, "sync")).status == 0
    sha = source.commit("Change", "cpu/a")
    write_config(
        tmp_path, repos=[{"name": "absent", "git": "nowhere"}, {"name": "quill", "git": "source", "areas": AREAS}]
    )
    done = await commitcast(tmp_path, "sync")
    assert (done.status, "absent" in done.errors, "Traceback" in done.errors) == (2, True, False)
    async with running_bot(workspace, tmp_path) as bot:
        await bot.settled()
    assert heard(workspace, "cpu") == short(sha)


async def test_polling_goes_on_when_the_clock_is_set_back(workspace, tmp_path, source, monkeypatch):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 3600)
    async with running_bot(workspace, tmp_path, repo={"git": "source", "poll": "50ms"}) as bot:
        await first_read(bot)
        monkeypatch.setattr(time, "time", real)
        sha = source.commit("Change", "cpu/a")
        assert await until(lambda: heard(workspace, "cpu")) == short(sha)


async def test_an_unsigned_webhook_is_refused_before_its_body_is_sent(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as bot:
        reader, writer = await asyncio.open_connection("127.0.0.1", bot.url.rpartition(":")[2])
        writer.write(b"POST /repos/quill/webhook HTTP/1.1\r\nHost: bot\r\nContent-Length: 9999999\r\n\r\n")
        assert b" 401 " in await reader.readline()
        writer.close()
