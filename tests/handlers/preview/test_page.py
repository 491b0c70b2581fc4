"""The page against a stub of the bot, so that every block can be drawn."""

import json
import shutil
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from playwright.async_api import async_playwright, expect
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook.async_client import AsyncWebhookClient

from handlers.preview.fake_slack import Workspace
from handlers.preview.page import About, make_page

HOSTILE = "<script>alert(1)</script> <img src=x onerror=alert(1)> <!channel> *stars*"


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def row(value):
    button = {"type": "button", "text": {"type": "plain_text", "text": "Pick"}, "value": value}
    return {"type": "actions", "elements": [button]}


@pytest.fixture
async def ws():
    async with Workspace() as workspace:
        workspace.rate_limited = False
        workspace.add_channel("quiet", member=True)
        workspace.add_channel("busy", member=True, id="C0BUSY0001")
        yield workspace
        assert workspace.violations == []


@pytest.fixture
def slack(ws):
    return AsyncWebClient(ws.bot_token, base_url=ws.api_url, retry_handlers=[])


@pytest.fixture
async def client(ws, slack):
    async def stub_bot(request):
        form = await request.post()
        if "command" in form:
            asked = {"type": "section", "text": mrkdwn(f"Asked [{form['text']}]")}
            return web.json_response({"blocks": [asked, row("one"), row("two")]})
        click = json.loads(form.get("payload", "{}"))
        picked = f"Picked {click['actions'][0]['value']}" if click else "Welcome"
        if "response_url" in click:
            await AsyncWebhookClient(click["response_url"]).send(text=picked, replace_original=True)
        else:
            blocks = [{"type": "header", "text": {"type": "plain_text", "text": picked}}, row("home")]
            await slack.views_publish(user_id=ws.you.id, view={"type": "home", "blocks": blocks})
        return web.Response()

    async def send_digests():
        await slack.chat_postMessage(channel="busy", text="The digest")
        return [ws.channel("busy")]

    bot = web.Application()
    bot.router.add_post("/", stub_bot)
    past = SimpleNamespace(send_digests=send_digests, fill=AsyncMock(), has_earlier=lambda channel: False)
    page = make_page(ws, About("quill", "Made-up sample data", ["ROCDL last 7d"], {}, []), past, [])
    async with TestServer(bot) as server, TestClient(TestServer(page)) as client:
        ws.bot_url = str(server.make_url("/"))
        await slack.chat_postMessage(channel="busy", text="First")
        yield client


@pytest.fixture
async def browser(client):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    async with async_playwright() as playwright:
        page = await (await playwright.chromium.launch(executable_path=chromium)).new_page()
        mishaps = []
        page.on("pageerror", lambda error: mishaps.append(error))
        page.on("dialog", lambda dialog: mishaps.append(dialog))
        page.on("console", lambda line: "Content Security Policy" in line.text and mishaps.append(line.text))
        await page.goto(str(client.make_url("/")))
        await expect(page.locator("#heading")).to_have_text("# busy")
        yield page
        assert mishaps == []


@pytest.mark.parametrize("headers", [{"Host": "example.com"}, {"Origin": "http://example.com"}, {"Origin": "null"}])
async def test_other_sites_are_refused(ws, client, headers):
    assert (await client.get("/state", headers=headers)).status == 403
    assert (await client.post("/digests", headers=headers)).status == 403
    assert len(ws.channel("busy").messages) == 1


async def test_the_page_may_load_only_its_own_files(client):
    response = await client.get("/")
    assert response.status == 200
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize(
    ("path", "form", "status"),
    [
        ("/command", {"text": "help"}, 400),
        ("/command", {"channel": "nowhere", "text": "help"}, 404),
        ("/click", {"channel": "busy", "ts": "1.0", "label": "Pick"}, 404),
        ("/suspects", {"channel": "busy", "ts": "1.0"}, 404),
    ],
)
async def test_bad_requests(client, path, form, status):
    assert (await client.post(path, json=form)).status == status


async def test_answers_to_others_stay_private(ws, client):
    await ws.command("theirs", "busy", ws.add_user("Somebody Else"))
    assert "theirs" not in await (await client.get("/state")).text()


async def test_asking_and_pressing_buttons(ws, browser):
    answers = browser.locator("#messages .ephemeral")
    await browser.fill("#command", "/commits who <ROCDL>")
    await browser.press("#command", "Enter")
    await expect(answers).to_contain_text("Only visible to you")
    await expect(answers).to_contain_text("Asked [who <ROCDL>]")
    await answers.get_by_role("button", name="Pick").last.click()
    await expect(answers).to_contain_text("Picked two")

    await browser.click(".chip")
    await expect(answers.last).to_contain_text("Asked [ROCDL last 7d]")
    await browser.click("#home-tab")
    await browser.locator("#home").get_by_role("button", name="Pick").click()
    await expect(browser.locator("#home h3")).to_have_text("Picked home")
    await browser.click("#send-digests")
    await expect(browser.locator("#messages .message").last).to_contain_text("The digest")

    ws.bot_url = None
    await browser.click(".chip")
    await expect(browser.locator("#problem")).to_contain_text("That failed")


async def test_threads_and_edits_arrive_live(ws, slack, browser):
    (first,) = ws.channel("busy").messages
    await slack.chat_postMessage(channel="busy", text="Continued", thread_ts=first.ts)
    await slack.chat_update(channel="C0BUSY0001", ts=first.ts, text="Corrected")
    await expect(browser.locator("#messages .edited")).to_be_visible()
    await browser.click(".open-thread")
    await expect(browser.locator("#thread .blocks")).to_have_text(["Corrected", "Continued"])
    await expect(browser.locator("[data-channel=busy] .count")).to_have_text("2")
    await browser.click("[data-channel=quiet]")
    await expect(browser.locator(".message")).to_have_count(0)


async def test_a_click_counts_although_a_post_arrives_during_it(slack, browser):
    await browser.click(".chip")
    await browser.get_by_role("button", name="Pick").first.hover()
    await browser.mouse.down()
    await slack.chat_postMessage(channel="busy", text="Pushes\nall\nthe\nrest\nup")
    for _ in range(2):
        await browser.wait_for_event("requestfinished")
    await browser.mouse.up()
    await expect(browser.locator(".ephemeral")).to_contain_text("Picked one")
    await expect(browser.locator(".ephemeral")).to_be_focused()


async def test_a_command_typed_while_it_is_stopped_is_kept(browser):
    await browser.route("**/*", lambda route: route.abort())
    await browser.fill("#command", "who ROCDL")
    await browser.press("#command", "Enter")
    await expect(browser.locator("#problem")).to_contain_text("has stopped")
    await expect(browser.locator("#command")).to_have_value("who ROCDL")


async def test_a_pasted_log_keeps_its_lines(browser):
    await browser.fill("#command", "/commits\nsuspects FAILED\nat a.c:1")
    await browser.press("#command", "Enter")
    await expect(browser.locator(".ephemeral")).to_be_visible()
    assert "Asked [suspects FAILED\nat a.c:1]" in await browser.inner_text(".ephemeral")


async def test_a_reply_that_the_bot_would_not_hear_says_so_and_is_kept(browser):
    await browser.click(".reply")
    await browser.fill("#reply", "who ROCDL")
    await browser.press("#reply", "Enter")
    await expect(browser.locator("#thread-problem")).to_contain_text("@commitcast")
    await expect(browser.locator("#reply")).to_have_value("who ROCDL")
    await browser.keyboard.press("Escape")
    await expect(browser.locator("#problem")).to_be_hidden()


async def test_blocks_are_drawn_and_text_stays_text(slack, browser):
    words = [
        {"type": "text", "text": HOSTILE},
        {"type": "link", "url": "javascript:alert(1)", "text": " trap "},
        {"type": "link", "url": "https://example.com/c/1", "text": "abc1234", "style": {"code": True}},
    ]
    item = {"type": "rich_text_section", "elements": words}
    points = [{"label": "May 4", "value": 2}, {"label": "May 11", "value": 8}]
    bars = {"series": [{"name": "Commits", "data": points}], "axis_config": {"categories": ["May 4", "May 11"]}}
    blocks = [
        {"type": "rich_text", "elements": [{"type": "rich_text_list", "style": "bullet", "elements": [item]}]},
        {"type": "context", "elements": [mrkdwn("*<https://example.com/a*b|Bold>* `a_b_` &lt;i&gt; <data:,x|trap>")]},
        {"type": "data_visualization", "title": "Weeks", "chart": {"type": "bar"} | bars},
    ]
    await slack.chat_postMessage(channel="busy", text="hidden", blocks=blocks)
    drawn = browser.locator("#messages .blocks").nth(1)
    await expect(drawn.locator("li")).to_have_text(f"{HOSTILE} trap abc1234")
    await expect(drawn.locator(".context")).to_have_text("Bold a_b_ <i> trap")
    await expect(drawn.locator("a")).to_have_text(["abc1234", "Bold"])
    await expect(drawn.locator("script, img, i")).to_have_count(0)
    short, tall = [(await bar.bounding_box())["height"] for bar in await drawn.locator(".bar").all()]
    assert tall == pytest.approx(4 * short, abs=1)
