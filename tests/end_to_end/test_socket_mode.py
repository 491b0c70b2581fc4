import asyncio

import aiohttp
import pytest
import structlog

from handlers.preview.fake_slack import reading
from tests.support.bot import shas_in, until
from tests.support.chatting import socket_bot
from tests.support.observing import refuse, short
from tests.support.process import Server, write_config
from tests.support.records import record


async def test_commands_clicks_and_events_are_answered(workspace, tmp_path):
    records = [record(f"Change {number}", "cpu/a", when=1e9 + number) for number in range(40)]
    async with socket_bot(workspace, tmp_path) as bot:
        await bot.push(records)
        newest = await workspace.command("CPU", "general")
        older = await workspace.click(newest, "Older", "general")
        await workspace.event({"type": "app_home_opened", "tab": "home", "user": workspace.you.id})
        assert "ROCDL" in reading(await until(lambda: workspace.views.get(workspace.you.id)))
    shown = shas_in([newest, older])
    assert shown == short(*reversed(records))[: len(shown)]
    assert shas_in([older])


@pytest.mark.parametrize("mishap", ["refresh_sockets", "drop_sockets"])
async def test_it_reconnects(workspace, tmp_path, mishap):
    async with socket_bot(workspace, tmp_path):
        refusals = refuse(workspace, "apps.connections.open", "internal_error")
        for _ in range(2):
            await getattr(workspace, mishap)()
            await until(lambda: workspace.sockets)
            assert "ROCDL" in reading(await workspace.command("areas", "general"))
    assert not refusals


async def test_an_error_while_reading_a_socket_costs_only_that_socket(workspace, tmp_path, monkeypatch):
    receive, errors = aiohttp.ClientWebSocketResponse.receive, [aiohttp.ClientConnectionResetError()]

    async def failing_once(socket, *arguments):
        frame = await receive(socket, *arguments)
        if errors:
            raise errors.pop()
        return frame

    monkeypatch.setattr(aiohttp.ClientWebSocketResponse, "receive", failing_once)
    async with socket_bot(workspace, tmp_path):
        await until(lambda: workspace.calls["apps.connections.open"] > 1 and workspace.sockets)
        assert "ROCDL" in reading(await workspace.command("areas", "general"))


async def test_sockets_that_end_at_once_are_not_opened_in_a_tight_loop(workspace, tmp_path):
    async with socket_bot(workspace, tmp_path):
        for _ in range(100):
            await workspace.refresh_sockets()
            await asyncio.sleep(0.01)
    assert workspace.calls["apps.connections.open"] < 9


@pytest.mark.parametrize("others", [8, 9, 10])
async def test_the_log_counts_the_connections_and_warns_at_slacks_limit(workspace, tmp_path, others):
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {workspace.app_token}"}) as http:
        held = []
        for _ in range(others):
            invited = await (await http.post(f"{workspace.api_url}apps.connections.open")).json()
            held.append(await http.ws_connect(invited["url"]))
        with structlog.testing.capture_logs() as logged:
            async with socket_bot(workspace, tmp_path):
                await until(lambda: any(line["event"].startswith("socket mode is") for line in logged))
    assert [line["connections"] for line in logged if "connections" in line] == [others + 1] * (others < 10)
    assert any("all ten connections" in line["event"] for line in logged) == (others > 8)


@pytest.mark.parametrize("name", ["SLACK_APP_TOKEN", "SLACK_BOT_TOKEN"])
async def test_a_bad_token_ends_the_start_and_is_named_but_not_shown(workspace, tmp_path, name):
    write_config(tmp_path)
    async with Server(tmp_path, workspace, **{"SLACK_APP_TOKEN": workspace.app_token, name: "xapp-wrong"}) as server:
        assert await server.ended() == 2
    assert name in server.log[-1]
    assert not any(word in "".join(server.log) for word in ("Traceback", "xapp-wrong"))
