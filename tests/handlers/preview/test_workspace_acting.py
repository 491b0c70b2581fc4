"""The workspace calling a small Bolt app, over HTTP and over Socket Mode."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from handlers.preview.fake_slack import NoAnswer, buttons, reading
from tests.support.workspace import FaultyWorkspace

RESPONSES = {
    "Replace": {"text": "replaced", "replace_original": True, "response_type": "in_channel"},
    "Share": {"text": "shared", "response_type": "in_channel"},
    "Another": {"text": "another"},
}
MENU = [
    {
        "type": "actions",
        "elements": [
            {"type": "button", "action_id": label, "text": {"type": "plain_text", "text": label}} for label in RESPONSES
        ],
    }
]


@pytest.fixture
async def ws():
    async with FaultyWorkspace() as workspace:
        workspace.add_channel("team", member=True, id="C0TEAM0001")
        yield workspace


@pytest.fixture
def heard():
    return []


@pytest.fixture
def bolt(ws, heard, monkeypatch):
    for name, value in ws.environment().items():
        monkeypatch.setenv(name, value)
    client = AsyncWebClient(ws.bot_token, base_url=ws.api_url, retry_handlers=[])
    app = AsyncApp(client=client, signing_secret=ws.signing_secret, process_before_response=True)

    @app.command("/commits")
    async def command(ack, respond, command):
        match command["text"]:
            case "menu":
                await ack(text="menu", blocks=MENU)
            case "late":
                await ack()
                heard.extend([(await respond(f"late {count}")).status_code for count in range(6)])
            case "broken":
                await ack(text="x", blocks=[{"type": "section"}])
            case "silent":
                await ack()
            case text:
                heard.append(text)
                await ack("heard")

    async def click(ack, respond, body, action):
        await ack()
        heard.append(body)
        if "response_url" in body:
            await respond(RESPONSES[action["action_id"]])

    for label in RESPONSES:
        app.action(label)(click)

    @app.event("app_home_opened")
    async def home(client, event):
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": MENU})

    return app


@pytest.fixture
async def over_http(ws, bolt):
    async def handle(request):
        return await to_aiohttp_response(await bolt.async_dispatch(await to_bolt_request(request)))

    app = web.Application()
    app.router.add_post("/slack/events", handle)
    async with TestServer(app) as server:
        ws.bot_url = str(server.make_url("/slack/events"))
        yield


@pytest.fixture
async def over_socket(ws, bolt):
    handler = AsyncSocketModeHandler(bolt, ws.app_token, ping_interval=0.2)
    await asyncio.wait_for(handler.connect_async(), 5)
    await ws.socket_connected()
    yield
    await handler.close_async()


@pytest.mark.parametrize(
    ("typed", "delivered"),
    [
        ("a <b> & #23248 @nobody", "a &lt;b&gt; &amp; #23248 @nobody"),
        ("in #team by @you", "in <#C0TEAM0001|team> by <@U0L00000001|you>"),
        ("was https://example.com/pull/1?", "was <https://example.com/pull/1>?"),
        ("setup.py tools/x.py v1.0..v1.1", "<http://setup.py|setup.py> tools/x.py v1.0..v1.1"),
        ("by a@example.com", "by <mailto:a@example.com|a@example.com>"),
    ],
)
async def test_typed_text_is_escaped(ws, over_http, heard, typed, delivered):
    assert reading(await ws.command(typed, "team")) == "heard"
    assert heard == [delivered]


async def test_a_response_url_takes_five_posts(ws, over_http, heard):
    assert reading(await ws.command("late", "team")) == "late 0"
    assert heard == [200] * 5 + [404]
    assert len(ws.channel("team").ephemerals) == 5


@pytest.mark.parametrize(
    ("label", "private", "public"),
    [("Replace", ["replaced"], []), ("Share", ["menu"], ["shared"]), ("Another", ["menu", "another"], [])],
)
async def test_a_response_to_a_click(ws, over_http, heard, label, private, public):
    menu = await ws.command("menu", "team")
    assert (await ws.click(menu, label, "team"))["text"] == RESPONSES[label]["text"]
    assert [answer.body["text"] for answer in ws.channel("team").ephemerals] == private
    assert [message.text for message in ws.channel("team").messages] == public
    assert heard[0]["container"]["is_ephemeral"] and "message" not in heard[0]


async def test_a_click_on_a_post_can_edit_it(ws, over_http, bolt):
    await bolt.client.chat_postMessage(channel="team", text="menu", blocks=MENU)
    (post,) = ws.channel("team").messages
    with pytest.raises(LookupError, match="Replace"):
        await ws.click(post, "Missing", "team")
    await ws.click(post, "Replace", "team")
    assert (reading(post), post.edited) == ("replaced", True)


async def test_home_has_buttons_but_no_response_url(ws, over_http, heard):
    await ws.event({"type": "app_home_opened", "user": ws.you.id, "tab": "home"})
    assert buttons(ws.views[ws.you.id]) == list(RESPONSES)
    assert await ws.click(ws.views[ws.you.id], "Share") == {}
    assert "view" in heard[0] and "response_url" not in heard[0]


async def test_what_a_person_would_see_fail_raises(ws, over_http):
    with pytest.raises(NoAnswer, match="invalid_blocks"):
        await ws.command("broken", "team")
    assert len(ws.violations) == 1
    ws.answer_timeout = 0.05
    with pytest.raises(NoAnswer, match="no response"):
        await ws.command("silent", "team")
    ws.signing_secret = "another"
    with pytest.raises(NoAnswer, match="401"):
        await ws.command("menu", "team")


async def test_a_socket_carries_everything(ws, over_socket):
    assert reading(await ws.click(await ws.command("menu", "team"), "Replace", "team")) == "replaced"
    await ws.event({"type": "app_home_opened", "user": ws.you.id, "tab": "home"})
    assert ws.you.id in ws.views


@pytest.mark.parametrize("interruption", [FaultyWorkspace.refresh_sockets, FaultyWorkspace.drop_sockets])
async def test_the_sdk_reconnects(ws, over_socket, interruption):
    await interruption(ws)
    assert ws.sockets == 0
    await asyncio.wait_for(ws.socket_connected(), 10)
    assert reading(await ws.command("again", "team")) == "heard"
    assert ws.calls["apps.connections.open"] >= 2
