"""Questions that are written as messages: mentions, and plain text in the DM."""

import os
import signal
import sqlite3
import time
from collections import deque
from contextlib import closing

import pytest

from bot.core.query.timespans import DAY
from bot.services.asking.once import Once, unfinished_work
from bot.store.database import leases
from bot.store.delivery import claims
from handlers.preview.fake_slack import buttons, reading
from handlers.preview.fake_slack.model import BOT_ID, BOT_USER_ID
from handlers.slack import app, written
from tests.support.bot import running_bot, shas_in, until
from tests.support.chatting import finished, land, series, socket_bot
from tests.support.process import Server, write_config
from tests.support.records import record


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(written, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(written, "WAIT_STEP_SECONDS", 0.01)


@pytest.fixture
def team(workspace):
    return workspace.add_channel("team", member=True)


@pytest.fixture
async def bot(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as running:
        yield running


async def write(workspace, *arguments, **options):
    event = await workspace.write(*arguments, **options)
    await finished()
    return event


@pytest.mark.parametrize("transport", [running_bot, socket_bot])
async def test_a_mention_and_a_dm_are_each_answered_once(workspace, tmp_path, team, transport):
    async with transport(workspace, tmp_path) as bot:
        amd, _ = await land(bot, *series(1), record("Unroll", "cpu/b.cpp"))
        mention = await write(workspace, "@commitcast: amd last 7d?", team)
        direct = await write(workspace, "amd", workspace.you.id)
        for event in (mention, direct, direct | {"type": "app_mention"}):
            await workspace.event(event, retry=1)
        await finished()
    answers = [*team.messages, *workspace.channel(workspace.you.id).messages]
    assert [(each.thread_ts, shas_in([each]), buttons(each)) for each in answers] == [
        (mention["ts"], [amd], []),
        (None, [amd], []),
    ]


async def test_a_retry_that_reaches_another_replica_is_not_answered(workspace, tmp_path, team, database_url):
    async with running_bot(workspace, tmp_path, database=database_url):
        event = await workspace.write("@commitcast help", team)
        async with running_bot(workspace, tmp_path, database=database_url):
            await workspace.event(event, retry=1)
            await finished()
    assert len(team.messages) == 1


@pytest.mark.parametrize(
    ("text", "fault", "posts", "whispered"),
    [("help", "rate-limit", 1, None), ("help", "stored-hang", 1, None), ("unsubscribe 1", None, 0, "Nothing")],
)
async def test_a_question_outlives_its_process(workspace, tmp_path, team, monkeypatch, text, fault, posts, whispered):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.3)
    monkeypatch.setattr(app, "LOOK_FOR_LEFTOVERS_SECONDS", 0.05)
    workspace.retry_after = 600
    write_config(tmp_path)
    async with Server(tmp_path, workspace) as server:
        workspace.bot_url = f"{server.url}/slack/events"
        if fault:
            workspace.faults.append(fault)
        else:
            workspace.refusals["chat.postEphemeral"] = Killing(server)
        await workspace.write(f"@commitcast {text}", team)
        await until(lambda: not (workspace.faults or workspace.refusals.get("chat.postEphemeral")))
    async with running_bot(workspace, tmp_path) as bot:
        await until(lambda: not unfinished_work(bot.context))
    assert len(team.messages) == posts
    assert [whispered in reading(each.body) for each in team.ephemerals] == [True] * bool(whispered)


async def test_the_answer_of_a_replica_that_froze_is_deleted_as_a_repeat(workspace, tmp_path, team, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.3)
    monkeypatch.setattr(app, "LOOK_FOR_LEFTOVERS_SECONDS", 0.05)
    write_config(tmp_path)
    async with Server(tmp_path, workspace) as server:
        workspace.bot_url = f"{server.url}/slack/events"
        # It freezes between a refusal of the answer's form and the plainer post.
        workspace.refusals["chat.postMessage"] = refusal = Freezing(server, tmp_path / "commitcast.db")
        await workspace.write("@commitcast help", team)
        await until(lambda: not refusal)
        async with running_bot(workspace, tmp_path) as bot:
            await until(lambda: not unfinished_work(bot.context))
        (first,) = team.messages
        server.send(signal.SIGCONT)
        await until(lambda: workspace.calls["chat.delete"] and len(team.messages) == 1)
    assert team.messages == [first]


class Killing(deque):
    """Kills the bot as Slack takes the call that it refuses."""

    def __init__(self, server):
        super().__init__(["internal_error"])
        self._server = server

    def popleft(self):
        self._server.send(signal.SIGKILL)
        return super().popleft()


class Freezing(deque):
    """Stops the bot between two writes, since one that froze with SQLite's lock would hold up the other replica."""

    def __init__(self, server, database):
        super().__init__(["invalid_blocks"])
        self._server, self._database = server, database

    def popleft(self):
        with closing(sqlite3.connect(self._database)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            self._server.send(signal.SIGSTOP)
            os.waitid(os.P_PID, self._server.process.pid, os.WSTOPPED | os.WNOWAIT)
        return super().popleft()


async def test_a_mention_in_a_thread_is_answered_and_paged_there(bot, workspace, team):
    shas = (await land(bot, *series(11)))[::-1]
    thread = (await write(workspace, "The build is red", team))["ts"]
    await write(workspace, "what landed in amd, @commitcast?", team, thread=thread)
    (answer,) = team.messages
    older = await workspace.click(answer, "Older", team)
    assert (answer.thread_ts, older["thread_ts"], shas_in([answer, older])) == (thread, thread, shas)
    assert not answer.edited


async def test_mine_stays_the_askers_whoever_turns_the_page(bot, workspace, team):
    shas = await land(bot, *series(11))
    await write(workspace, "@commitcast mine", team, workspace.add_user("Ada Quill", "ada@example.org"))
    assert shas_in([await workspace.click(*team.messages, "Older", team)]) == shas[:1]


@pytest.mark.parametrize(
    ("text", "said"), [("status", "quill"), ("repo:other", "No repository"), ("subscriptions", "Nothing is followed")]
)
async def test_what_cannot_be_shared_is_for_the_asker_alone(bot, workspace, team, text, said):
    await write(workspace, f"@commitcast {text}", team)
    (answer,) = team.ephemerals
    assert (said in reading(answer.body), answer.user_id, team.messages) == (True, workspace.you.id, [])


async def test_subscribing_by_a_mention_and_in_the_dm(bot, workspace, team):
    await write(workspace, "@commitcast subscribe docs/", team)
    await write(workspace, "subscribe tools/", workspace.you.id)
    docs, tools = await land(bot, record("Explain", "docs/a.md"), record("Sharpen", "tools/a.py"))
    assert (shas_in(workspace.posts(team)), shas_in(workspace.posts(workspace.you.id))) == ([docs], [tools])


@pytest.mark.parametrize(
    "change",
    [{"user": BOT_USER_ID}, {"bot_id": BOT_ID}, {"subtype": "message_changed"}, {"channel_type": "channel"}],
    ids=str,
)
async def test_only_what_a_person_writes_to_the_bot_is_a_question(bot, workspace, change):
    direct = workspace.channel(workspace.you.id)
    event = {"type": "message", "channel_type": "im", "channel": direct.id, "user": workspace.you.id, "ts": "1.0"}
    await workspace.event(event | {"text": "help"} | change)
    await finished()
    assert workspace.calls["chat.postMessage"] == 0


@pytest.mark.parametrize("fault", ["rate-limit", "unavailable", "stored-error", "stored-drop", "drop"])
async def test_an_answer_is_posted_once_through_slacks_faults(bot, workspace, team, fault):
    workspace.faults.extend([fault] * (1 if fault == "rate-limit" else 6))
    await write(workspace, "@commitcast help", team)
    assert (len(team.messages), team.ephemerals) == (1, [])


async def test_an_apology_waits_for_slack_and_comes_once(bot, workspace, team):
    team.archived = True
    workspace.faults.extend([None, "unavailable", "refuse:is_archived", "stored-drop"])
    await write(workspace, "@commitcast help", team)
    assert "archived" in reading(*workspace.channel(workspace.you.id).messages)


async def test_an_order_is_carried_out_once_whenever_slack_fails(bot, workspace):
    workspace.refusals["users.info"] = deque(["service_unavailable"] * 3)
    workspace.faults.extend(["unavailable"] * 3)
    await write(workspace, "subscribe docs/", workspace.you.id)
    said = reading(*workspace.channel(workspace.you.id).messages)
    assert ("docs/" in said, "already" in said, len(workspace.faults)) == (True, False, 0)
    assert "docs/" in reading(await workspace.command("my subscriptions", "general"))


async def test_a_later_try_goes_by_the_configuration_then_in_force(workspace, tmp_path, team):
    team.shared, workspace.retry_after = True, 600
    async with running_bot(workspace, tmp_path, repo={"share_with": [team.id], "public": False}) as bot:
        await land(bot, *series(1))
        workspace.faults.append("rate-limit")
        await workspace.write("@commitcast amd", team)
        await until(lambda: not workspace.faults)
    async with running_bot(workspace, tmp_path, repo={"public": False}) as bot:
        await until(lambda: not unfinished_work(bot.context))
    (answer,) = team.ephemerals
    assert ("Only you see this" in reading(answer.body), team.messages) == (True, [])


async def test_an_order_that_was_cut_off_is_not_carried_out_again(bot, workspace, team):
    work = {"origin": [workspace.you.id, team.id], "ts": "1.0", "text": "subscribe docs/", "has_acted": True}
    await Once(bot.context, "cut off").claim(work)
    await until(lambda: team.ephemerals)
    assert "may not have been done" in reading(team.ephemerals[0].body)


def test_unfinished_work_never_expires(context, monkeypatch):
    later = time.time() + 30 * DAY
    with context.database.write() as connection:
        claims.claim(connection, "question", "{}")
        monkeypatch.setattr(time, "time", lambda: later)
        claims.claim(connection, "click")
    assert unfinished_work(context) == ["question"]


async def test_where_it_cannot_answer_it_says_so_in_the_dm(bot, workspace, team):
    team.archived = True
    await write(workspace, "@commitcast help", team)
    assert "archived" in reading(*workspace.channel(workspace.you.id).messages)


async def test_an_app_without_the_scope_keeps_the_rest(bot, workspace):
    workspace.scopes.remove("app_mentions:read")
    shas = await land(bot, *series(1))
    assert shas_in([await workspace.command("amd", "general")]) == shas_in(workspace.posts("amd")) == shas
