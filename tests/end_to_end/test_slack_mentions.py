"""Questions that are written as messages: mentions, and plain text in the DM."""

import signal
from collections import deque

import pytest

from bot.services.asking.once import unfinished_work
from bot.store.database import leases
from handlers.preview.fake_slack import buttons, reading
from handlers.preview.fake_slack.model import BOT_ID, BOT_USER_ID
from handlers.slack import app, replies, written
from tests.support.bot import running_bot, shas_in, until
from tests.support.chatting import finished, land, series, socket_bot
from tests.support.process import Server, write_config
from tests.support.records import record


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
    [("help", "rate-limit", 1, None), ("help", "stored-hang", 1, None), ("unsubscribe 1", None, 0, "may not have")],
)
async def test_a_question_outlives_its_process(workspace, tmp_path, team, monkeypatch, text, fault, posts, whispered):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.3)
    monkeypatch.setattr(app, "LOOK_FOR_LEFTOVERS_SECONDS", 0.05)
    monkeypatch.setattr(written, "SETTLING_SECONDS", 0)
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
    monkeypatch.setattr(written, "SETTLING_SECONDS", 0)
    workspace.retry_after = 1
    write_config(tmp_path)
    async with Server(tmp_path, workspace) as server:
        workspace.bot_url = f"{server.url}/slack/events"
        workspace.faults.append("rate-limit")
        await workspace.write("@commitcast help", team)
        await until(lambda: not workspace.faults)
        server.send(signal.SIGSTOP)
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
async def test_an_answer_is_posted_once_through_slacks_faults(bot, workspace, team, monkeypatch, fault):
    monkeypatch.setattr(replies, "SETTLING_SECONDS", 0)
    workspace.faults.append(fault)
    await write(workspace, "@commitcast help", team)
    assert (len(team.messages), team.ephemerals) == (1, [])


async def test_where_it_cannot_answer_it_says_so_in_the_dm(bot, workspace, team):
    team.archived = True
    await write(workspace, "@commitcast help", team)
    assert "archived" in reading(*workspace.channel(workspace.you.id).messages)


async def test_an_app_without_the_scope_keeps_the_rest(bot, workspace):
    workspace.scopes.remove("app_mentions:read")
    shas = await land(bot, *series(1))
    assert shas_in([await workspace.command("amd", "general")]) == shas_in(workspace.posts("amd")) == shas
