"""Whatever goes wrong with a request, the log has the cause and the person is told, over either transport."""

import json

import pytest
import structlog

from bot.core.errors import StoreError
from bot.services.asking.slack_request import SlackRequest
from bot.store.delivery import subscriptions
from handlers.preview.fake_slack import buttons, reading
from handlers.slack import app
from tests.support.bot import URL, running_bot, shas_in
from tests.support.chatting import finished, land, series, socket_bot
from tests.support.records import record

SORRY = "Something went wrong"


@pytest.fixture(params=[running_bot, socket_bot], ids=["http", "socket"])
async def bot(workspace, tmp_path, request):
    async with request.param(workspace, tmp_path) as running:
        yield running


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


async def test_a_bug_is_logged_and_told_wherever_it_is_met(bot, workspace, monkeypatch):
    await land(bot, record("Tile (#12)", "gpu/amd/a.cpp"), *series(10))
    you, team = workspace.you.id, workspace.add_channel("team", member=True)
    page, bug = await workspace.command("amd", "general"), ValueError("db.internal is odd")
    monkeypatch.setattr(SlackRequest, "read", failing(bug))
    with structlog.testing.capture_logs() as logged:
        told = [await workspace.command("amd", "general"), await workspace.click(page, "Older", "general")]
        await workspace.write("@commitcast amd", team)
        await workspace.write("amd", you)
        await workspace.event({"type": "app_home_opened", "user": you, "tab": "home"})
        link = {"message_ts": "1.0", "links": [{"url": f"{URL}/pull/12"}]}
        await workspace.event({"type": "link_shared", "user": you, "channel": team.id} | link)
        await finished()
    told += [*(each.body for each in team.ephemerals), workspace.views[you]]
    told += [each.as_json() for each in workspace.channel(you).messages]
    assert [SORRY in reading(each) for each in told] == [True] * 6 and "db.internal" not in json.dumps(told)
    assert [each["exc_info"] for each in logged if each["event"] == "cannot answer"] == [bug] * 6


async def test_a_bug_before_the_ack_is_logged_and_told(bot, workspace, monkeypatch):
    bug = ValueError("odd")
    monkeypatch.setattr(app, "Place", failing(bug))
    monkeypatch.setattr(app.written, "is_question", failing(bug))
    with structlog.testing.capture_logs() as logged:
        told = [await workspace.command("amd", "general")]
        await workspace.write("amd", workspace.you.id)
        await finished()
    assert [SORRY in reading(each) for each in [*told, *workspace.channel(workspace.you.id).messages]] == [True] * 2
    assert [each["exc_info"] for each in logged if each["event"] == "cannot answer"] == [bug] * 2


async def test_a_stop_that_fails_says_so_and_keeps_its_button(bot, workspace, monkeypatch):
    you = workspace.you.id
    await workspace.command("subscribe docs/", you)
    listed = await workspace.command("subscriptions", you)
    await workspace.event({"type": "app_home_opened", "user": you, "tab": "home"})
    await finished()
    monkeypatch.setattr(subscriptions, "remove", failing(StoreError("full")))
    assert "unavailable" in reading(await workspace.click(listed, *buttons(listed), you))
    await workspace.click(workspace.views[you], *buttons(listed))
    await finished()
    assert "unavailable" in reading(workspace.views[you]) and buttons(workspace.views[you]) == buttons(listed)


@pytest.mark.parametrize("letter", ["ж", "語", "😀"])
async def test_an_answer_of_many_bytes_arrives_whole(bot, workspace, letter):
    author = f"{letter * 60} <a@example.org>"
    shas = await land(
        bot, *(record(f"{letter * 290} {n}", "docs/a.md", author=author, when=1e9 + n) for n in range(10))
    )
    assert shas_in([await workspace.command("docs/", "general")]) == shas[::-1]


async def test_an_answer_that_is_too_big_for_an_ack_follows_it(bot, workspace, monkeypatch):
    shas = await land(bot, *series(1))
    monkeypatch.setattr(app, "_MAX_ACK_BYTES", 100)
    assert (shas_in([await workspace.command("amd", "general")]), workspace.calls["response_url"]) == (shas, 1)
