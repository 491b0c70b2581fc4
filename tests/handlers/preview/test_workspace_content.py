import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from handlers.preview.fake_slack import Workspace, reading

DIVIDER = {"type": "divider"}


@pytest.fixture
async def ws():
    async with Workspace() as workspace:
        workspace.add_channel("team", member=True)
        yield workspace


@pytest.fixture
def slack(ws):
    return AsyncWebClient(ws.bot_token, base_url=ws.api_url, retry_handlers=[])


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, verbatim=True):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": verbatim}}


def rich(*elements):
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(elements)}]}


def literal(text):
    return {"type": "text", "text": text}


def actions(*buttons):
    return {"type": "actions", "elements": [{"type": "button", "text": plain("Go")} | button for button in buttons]}


def chart(labels, categories=None):
    series = [{"name": "Commits", "data": [{"label": label, "value": 3} for label in labels]}]
    bars = {"type": "bar", "series": series, "axis_config": {"categories": categories or labels}}
    return {"type": "data_visualization", "title": "Weeks", "chart": bars}


@pytest.mark.parametrize(
    ("blocks", "complaint"),
    [
        ([DIVIDER] * 51, "0 to 50 items"),
        ([{"type": "carousel"}], "whose type is one of"),
        ([DIVIDER | {"colour": "red"}], "additional property: colour"),
        ([rich({"type": "broadcast", "range": "here"})], "whose type is one of"),
        ([{"type": "section"}], "missing required field: text"),
        ([section("x" * 3001)], "/blocks/0/text/text"),
        ([{"type": "header", "text": plain("x" * 151)}], "1 to 150"),
        ([{"type": "context", "elements": [plain("x")] * 11}], "1 to 10 items"),
        ([actions({"action_id": "a"}, {"action_id": "a"})], "action_id 'a' is repeated"),
        ([actions({"value": "x" * 2001})], "1 to 2000"),
        ([rich()], "/blocks/0/elements/0/elements"),
        ([rich(literal(""))], "/blocks/0/elements/0/elements/0/text"),
        ([rich(literal("x" * 12_000))], "msg_blocks_too_long"),
        ([chart([str(week) for week in range(21)])], "1 to 20 items"),
        ([chart(["a"], ["a", "b"])], "one point for each category"),
        ([chart(["a"])] * 3, "more than 2 charts"),
    ],
)
async def test_bad_blocks_are_refused_and_recorded(ws, slack, blocks, complaint):
    with pytest.raises(SlackApiError):
        await slack.chat_postMessage(channel="team", text="x", blocks=blocks)
    (violation,) = ws.violations
    assert complaint in violation
    assert ws.channel("team").messages == []


@pytest.mark.parametrize(
    ("message", "pings"),
    [
        ({"text": "<!channel>"}, True),
        ({"text": "@here", "link_names": True}, True),
        ({"blocks": [section("<@U123>")]}, True),
        ({"blocks": [section("@everyone", verbatim=False)]}, True),
        ({"text": "&lt;!channel&gt; @here"}, False),
        ({"blocks": [section("@here <!date^1^{date}|then>"), rich(literal("<!channel> <@U123>"))]}, False),
    ],
)
async def test_a_ping_is_posted_and_recorded(ws, slack, message, pings):
    await slack.chat_postMessage(channel="team", **{"text": "x"} | message)
    assert bool(ws.violations) == pings


async def test_bad_metadata_is_dropped_with_a_warning(ws, slack):
    answer = await slack.chat_postMessage(channel="team", text="x", metadata={"event_type": "a.b", "event_payload": {}})
    assert answer["warning"] == "invalid_metadata_schema"
    assert ws.channel("team").messages[0].metadata is None
    assert len(ws.violations) == 1


async def test_rich_text_cannot_become_a_section(ws, slack):
    posted = await slack.chat_postMessage(channel="team", text="x", blocks=[rich(literal("x"))])
    with pytest.raises(SlackApiError, match="block_mismatch"):
        await slack.chat_update(channel=posted["channel"], ts=posted["ts"], text="x", blocks=[section("x")])


async def test_refusing_charts_is_no_fault_of_the_bot(ws, slack):
    home = {"type": "home", "blocks": [chart(["a", "b"])]}
    await slack.views_publish(user_id=ws.you.id, view=home)
    assert ws.views == {ws.you.id: home}
    ws.refuse_charts = True
    with pytest.raises(SlackApiError, match="invalid_blocks"):
        await slack.views_publish(user_id=ws.you.id, view=home)
    with pytest.raises(SlackApiError, match="invalid_blocks"):
        await slack.chat_postMessage(channel="team", text="x", blocks=home["blocks"])
    assert ws.violations == []


async def test_only_shared_links_unfurl_and_not_as_rich_text(ws, slack):
    url, place = "https://example.com/c/1", {"unfurl_id": "u1", "source": "composer"}
    with pytest.raises(SlackApiError, match="cannot_unfurl_message"):
        await slack.chat_unfurl(**place, unfurls={url: {"blocks": [section("card")]}})
    ws.shared_links.add(url)
    with pytest.raises(SlackApiError, match="invalid_blocks"):
        await slack.chat_unfurl(**place, unfurls={url: {"blocks": [rich(literal("card"))]}})
    await slack.chat_unfurl(**place, unfurls={url: {"blocks": [section("card")]}})
    assert reading(ws.unfurls[url]) == "card"


def test_reading_gives_what_is_shown():
    blocks = [
        section("*<https://example.com|Fix>* _a_b_c_ in `*x*` &lt;T&gt; &amp;lt; <#C1|team>"),
        DIVIDER,
        rich(literal("*as typed* &amp; "), {"type": "link", "url": "https://example.com", "text": "abc1234"}),
        chart(["May 4"]),
        actions({}),
    ]
    assert reading({"text": "hidden", "blocks": blocks}).splitlines() == [
        "Fix a_b_c in *x* <T> &lt; #team",
        "*as typed* &amp; abc1234",
        "Weeks",
        "May 4: 3",
        "Go",
    ]
    assert reading({"text": "*a* &amp; b", "mrkdwn": False}) == "*a* & b"
