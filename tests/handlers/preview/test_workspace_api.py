import asyncio
import json

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from tests.support.workspace import FaultyWorkspace

METADATA = {"event_type": "commitcast_commits", "event_payload": {"key": "k1"}}


@pytest.fixture
async def ws():
    async with FaultyWorkspace() as workspace:
        workspace.rate_limited = False
        workspace.add_channel("team", member=True, id="C0TEAM0001")
        yield workspace


@pytest.fixture
def slack(ws):
    return AsyncWebClient(ws.bot_token, base_url=ws.api_url, retry_handlers=[])


async def refusal(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response


async def error(call):
    return (await refusal(call))["error"]


def texts(response):
    return [message["text"] for message in response["messages"]]


async def test_tokens_and_scopes(ws, slack):
    ws.scopes = {"commands", "users:read"}
    assert (await slack.auth_test()).headers["x-oauth-scopes"] == "commands,users:read"
    assert (await refusal(slack.chat_postMessage(channel="team", text="x")))["needed"] == "chat:write"
    assert await error(slack.apps_connections_open(app_token=ws.bot_token)) == "not_allowed_token_type"
    assert await error(AsyncWebClient(base_url=ws.api_url).auth_test()) == "not_authed"
    ws.bot_token = "xoxb-another"
    assert await error(slack.auth_test()) == "invalid_auth"


async def test_the_same_post_is_stored_each_time(ws, slack):
    answers = [await slack.chat_postMessage(channel="#team", text="x", metadata=METADATA) for _ in range(2)]
    assert [post.ts for post in ws.posts("team")] == [answer["ts"] for answer in answers]
    assert answers[0]["ts"] < answers[1]["ts"]
    assert ws.posts("team", "commitcast_digest") == []
    assert ws.calls["chat.postMessage"] == 2


@pytest.mark.parametrize(
    ("flags", "posting", "joining"),
    [
        ({"private": True}, "channel_not_found", "channel_not_found"),
        ({"archived": True, "member": True}, "is_archived", "is_archived"),
    ],
)
async def test_closed_channels(ws, slack, flags, posting, joining):
    channel = ws.add_channel("closed", **flags)
    assert await error(slack.chat_postMessage(channel=channel.id, text="x")) == posting
    assert await error(slack.conversations_join(channel=channel.id)) == joining
    assert ws.violations == []


async def test_a_public_channel_must_be_joined(ws, slack):
    channel = ws.add_channel("open", shared=True)
    assert await error(slack.chat_postMessage(channel=channel.id, text="x")) == "not_in_channel"
    assert await error(slack.conversations_history(channel=channel.id)) == "not_in_channel"
    await slack.conversations_join(channel=channel.id)
    await slack.chat_postMessage(channel=channel.id, text="x")
    assert (await slack.conversations_info(channel=channel.id))["channel"]["is_ext_shared"]


async def test_a_private_channel_is_reached_only_by_id(ws, slack):
    channel = ws.add_channel("secret", private=True, member=True)
    assert await error(slack.chat_postMessage(channel="#secret", text="x")) == "channel_not_found"
    assert (await slack.chat_postMessage(channel=channel.id, text="x"))["ok"]


async def test_channels_come_in_short_pages(ws, slack):
    for name in "abcd":
        ws.add_channel(name)
    ws.add_channel("old", archived=True)
    ws.add_channel("inside", private=True, member=True)
    ws.add_channel("outside", private=True)

    async def names(**options):
        pages = await slack.conversations_list(limit=200, **options)
        return [channel["name"] async for page in pages for channel in page["channels"]]

    assert await names() == ["team", *"abcd", "old"]
    assert ws.calls["conversations.list"] > 1
    assert await names(types="public_channel,private_channel", exclude_archived=True) == ["team", *"abcd", "inside"]


async def test_direct_messages(ws, slack):
    posted = await slack.chat_postMessage(channel=ws.you.id, text="x")
    opened = await slack.conversations_open(users=[ws.you.id])
    assert posted["channel"] == opened["channel"]["id"] == ws.direct(ws.you).id
    assert await error(slack.chat_update(channel=ws.you.id, ts=posted["ts"], text="y")) == "channel_not_found"


async def test_history_and_replies(ws, slack):
    team = "C0TEAM0001"
    stamps = [(await slack.chat_postMessage(channel=team, text=text, metadata=METADATA))["ts"] for text in "abc"]
    await slack.chat_postMessage(channel=team, text="reply", thread_ts=stamps[0])
    assert [texts(page) async for page in await slack.conversations_history(channel=team, limit=2)] == [
        ["c", "b"],
        ["a"],
    ]
    assert texts(await slack.conversations_history(channel=team, oldest=stamps[1])) == ["c"]
    assert texts(await slack.conversations_history(channel=team, oldest=stamps[1], inclusive=True)) == ["c", "b"]
    assert texts(await slack.conversations_replies(channel=team, ts=stamps[0])) == ["a", "reply"]
    assert "event_payload" not in (await slack.conversations_history(channel=team))["messages"][0]["metadata"]
    assert (await slack.conversations_history(channel=team, include_all_metadata=True))["messages"][0][
        "metadata"
    ] == METADATA
    ws.history_lag = 60
    assert texts(await slack.conversations_history(channel=team)) == []


async def test_an_update_keeps_the_metadata(ws, slack):
    posted = await slack.chat_postMessage(channel="team", text="before", metadata=METADATA)
    place = {"channel": posted["channel"], "ts": posted["ts"]}
    await slack.chat_update(**place, text="after")
    assert [(post.text, post.edited) for post in ws.posts("team")] == [("after", True)]
    assert await error(slack.chat_update(**place, text="x" * 4001)) == "msg_too_long"
    assert await error(slack.chat_update(channel=posted["channel"], ts="1.000000", text="x")) == "message_not_found"


async def test_people(ws, slack):
    guest = ws.add_user("Gil Guest", tz="Asia/Tokyo", guest=True)
    found = (await slack.users_info(user=guest.id))["user"]
    assert (found["is_restricted"], found["tz_offset"], found["profile"]["email"]) == (True, 9 * 3600, guest.email)
    ws.scopes.remove("users:read.email")
    assert "email" not in (await slack.users_info(user=guest.id))["user"]["profile"]
    assert await error(slack.users_info(user="U0NOBODY")) == "user_not_found"


async def test_each_channel_takes_a_burst_and_then_one_a_second(ws, slack):
    ws.rate_limited = True
    ws.add_channel("other", member=True)
    posts = [slack.chat_postMessage(channel="team", text="x") for _ in range(5)]
    (refused,) = [each for each in await asyncio.gather(*posts, return_exceptions=True) if isinstance(each, Exception)]
    assert (refused.response.status_code, refused.response.headers["Retry-After"]) == (429, "1")
    await slack.chat_postMessage(channel="other", text="x")
    await asyncio.sleep(1)
    assert (await slack.chat_postMessage(channel="team", text="x"))["ok"]


@pytest.mark.parametrize(
    ("fault", "failure", "words", "stored"),
    [
        ("rate-limit", SlackApiError, "ratelimited", 0),
        ("unavailable", SlackApiError, "503", 0),
        ("refuse:invalid_blocks", SlackApiError, "invalid_blocks", 0),
        ("drop", aiohttp.ClientConnectionError, None, 0),
        ("stored-error", SlackApiError, "internal_error", 1),
        ("stored-drop", aiohttp.ClientConnectionError, None, 1),
        ("stored-hang", TimeoutError, None, 1),
    ],
)
async def test_a_fault_befalls_one_post(ws, slack, fault, failure, words, stored):
    ws.faults.append(fault)
    with pytest.raises(failure) as raised:
        await asyncio.wait_for(slack.chat_postMessage(channel="team", text="x"), 1)
    assert words is None or words in f"{raised.value} {raised.value.response.status_code}"
    await slack.chat_postMessage(channel="team", text="x")
    assert len(ws.channel("team").messages) == stored + 1
    assert ws.violations == []


async def test_faults_are_picked_once_the_queue_is_empty(ws, slack):
    ws.faults.append(None)
    ws.pick_fault = lambda: "refuse:restricted_action"
    await slack.chat_postMessage(channel="team", text="x")
    assert await error(slack.chat_postMessage(channel="team", text="x")) == "restricted_action"


async def test_a_message_is_deleted_once(ws, slack):
    posted = await slack.chat_postMessage(channel="team", text="x")
    await slack.chat_delete(channel=posted["channel"], ts=posted["ts"])
    again = await refusal(slack.chat_delete(channel=posted["channel"], ts=posted["ts"]))
    assert (ws.channel("team").messages, again["error"]) == ([], "message_not_found")


async def test_validation_takes_blocks_or_a_view_and_points_at_the_fault(slack):
    def validate(**payload):  # the oldest SDK that we support has no method for it
        return slack.api_call("blocks.validate", data={key: json.dumps(value) for key, value in payload.items()})

    good, bad = [{"type": "divider"}], [{"type": "header"}]
    for payload in ({"blocks": good}, {"view": {"type": "home", "blocks": good}}):
        assert (await validate(**payload))["ok"]
    assert "json-pointer:/blocks/0" in (await refusal(validate(blocks=bad)))["errors"][0]
