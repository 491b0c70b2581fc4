"""Questions, clicks and events as Slack sends them: signed, over HTTP."""

import json
import threading
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from slack_sdk.signature import SignatureVerifier

from bot.core.errors import StoreError
from bot.services.asking import slack_request
from bot.services.posting import lists
from bot.services.verbs import listing
from handlers.preview.fake_slack import buttons, reading
from handlers.slack import app
from tests.support.bot import URL, running_bot, shas_in, until
from tests.support.chatting import finished, land, queue_digests, series
from tests.support.records import record

DAY = 86_400


@pytest.fixture
async def bot(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as running:
        yield running


@pytest.mark.parametrize(
    ("secret", "age", "sent", "status"),
    [(None, 0, "ping", 200), ("another secret", 0, "ping", 401), (None, 600, "ping", 401), (None, 0, "pong", 401)],
)
async def test_only_a_fresh_signature_of_the_same_body_is_accepted(bot, workspace, secret, age, sent, status):
    signed, body = (json.dumps({"type": "url_verification", "challenge": word}) for word in ("ping", sent))
    stamp = str(int(time.time() - age))
    signature = SignatureVerifier(secret or workspace.signing_secret).generate_signature(timestamp=stamp, body=signed)
    headers = {"Content-Type": "application/json", "X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": signature}
    async with bot.http.post(workspace.bot_url, data=body, headers=headers) as response:
        assert (response.status, sent in await response.text()) == (status, status == 200)


async def test_an_unsigned_command_is_refused(bot, workspace):
    async with bot.http.post(workspace.bot_url, data={"command": "/commits", "text": "help"}) as response:
        assert response.status == 401


async def test_an_answer_is_private_and_comes_with_the_ack(bot, workspace):
    amd, _ = await land(bot, record("Tile", "gpu/amd/a.cpp"), record("Unroll", "cpu/b.cpp"))
    answer = await workspace.command("amd last 7d", "general")
    assert (shas_in([answer]), answer["response_type"]) == ([amd], "ephemeral")
    assert workspace.channel("general").messages == []
    assert workspace.calls["response_url"] == 0


async def test_days_are_those_of_the_asker(bot, workspace):
    late = datetime(2025, 5, 1, 23, tzinfo=ZoneInfo("UTC")).timestamp()
    shas = await land(bot, record("Tile", "gpu/amd/a.cpp", when=late))
    tokyo = workspace.add_user("Kei", tz="Asia/Tokyo")
    there = await workspace.command("2025-05-02 to 2025-05-03", "general", tokyo)
    assert (shas_in([there]), "Asia/Tokyo" in reading(there)) == (shas, True)
    assert "Show that commit" in buttons(await workspace.command("2025-05-02 to 2025-05-03", "general"))


async def test_mine_and_mentions_go_by_address_or_full_name(bot, workspace):
    by_ada, by_bo = await land(
        bot,
        record("Tile", "a.c", author="aq <ada@example.org>"),
        record("Unroll", "b.c", author="Bo Reed <bo@home.test>"),
    )
    ada = workspace.add_user("Ada Quill", "ada@example.org")
    workspace.add_user("Bo Reed")
    assert shas_in([await workspace.command("mine", "general", ada)]) == [by_ada]
    assert shas_in([await workspace.command("by @bo.reed", "general", ada)]) == [by_bo]
    assert shas_in([await workspace.command("mine", "general")]) == []


async def test_a_bare_command_lists_what_the_channel_follows(bot, workspace):
    amd, cpu = await land(bot, *series(1), record("Unroll", "cpu/b.cpp"))
    workspace.channel("cpu").private = True  # Slack then withholds its name
    assert shas_in([await workspace.command("", "amd")]) == [amd]
    assert shas_in([await workspace.command("", "cpu")]) == [cpu]
    assert shas_in([await workspace.command("", "general")]) == [cpu, amd]


async def test_pages_stay_put_while_commits_land(bot, workspace):
    newest_first = (await land(bot, *series(25)))[::-1]
    pages = [await workspace.command("ROCDL last 7d", "general")]
    while "Older" in buttons(pages[-1]):
        await land(bot, record("New", "gpu/amd/a.cpp"), record("Backdated", "gpu/amd/a.cpp", when=time.time() - 4990))
        pages.append(await workspace.click(pages[-1], "Older", "general"))
    assert shas_in(pages) == newest_first
    assert shas_in([await workspace.click(pages[-1], "Newer", "general")]) == shas_in([pages[1]])
    assert "Newer" not in buttons(pages[0])
    assert len(workspace.channel("general").ephemerals) == 1


async def test_a_typo_is_mended_with_one_click(bot, workspace):
    shas = await land(bot, *series(1))
    answer = await workspace.command("rodcl lsat 7d", "general")
    assert shas_in([answer]) == []
    assert shas_in([await workspace.click(answer, "ROCDL last 7d", "general")]) == shas


async def test_an_empty_answer_offers_the_last_match_and_all_history(bot, workspace):
    old, last = await land(bot, *(record(f"Aged {n}", "cpu/b.cpp", when=time.time() - n * DAY) for n in (40, 30)))
    answer = await workspace.command("CPU last 7d", "general")
    card = await workspace.click(answer, "Show that commit", "general")
    assert (shas_in([card]), "cpu/b.cpp" in reading(card)) == ([last], True)
    assert shas_in([await workspace.click(answer, "Show all history", "general")]) == [last, old]


@pytest.mark.parametrize("text", ["ROCDL", "who ROCDL", "digest ROCDL", "#12"])
async def test_sharing_swaps_the_private_answer_for_a_public_one(bot, workspace, text):
    await land(bot, record("Tell <!channel> (#12)", "gpu/amd/a.cpp"))
    sharer, channel = workspace.add_user("Bo Reed"), workspace.channel("general")
    await workspace.click(await workspace.command(text, channel, sharer), "Share to channel", channel, sharer)
    await finished()
    (shared,) = channel.messages
    assert "Ada Quill" in reading(shared) and "Bo Reed" in reading(shared)
    assert (buttons(shared), channel.ephemerals) == ([], [])


async def test_what_is_shared_is_the_page_that_was_seen(bot, workspace):
    await land(bot, *series(12))
    second = await workspace.click(await workspace.command("ROCDL", "general"), "Older", "general")
    await land(bot, record("New", "gpu/amd/a.cpp"))
    await workspace.click(second, "Share to channel", "general")
    assert shas_in(workspace.channel("general").messages) == shas_in([second])


async def browse(workspace, message):
    """Presses a channel message's only button, which must answer privately and leave the message as it is."""
    channel, reader = workspace.channel("amd"), workspace.add_user("Bo Reed")
    before = [each.as_json() for each in channel.messages]
    answer = await workspace.click(message, *buttons(message), channel, reader)
    assert [each.as_json() for each in channel.messages] == before
    assert [each.user_id for each in channel.ephemerals] == [reader.id]
    return shas_in([answer])


async def test_a_digest_is_browsed_privately(bot, workspace):
    shas = await land(bot, *series(3))
    _, late = await land(
        bot, record("Unroll", "cpu/b.cpp"), record("Aged", "gpu/amd/a.cpp", when=time.time() - 30 * DAY)
    )
    queue_digests(bot.context)
    bot.wake()
    (digest,) = await until(lambda: workspace.posts("amd", "commitcast_digest"))
    await land(bot, record("After the digest", "gpu/amd/a.cpp", when=time.time() - 5000))
    assert (buttons(digest), await browse(workspace, digest)) == (["Browse all 4"], [*shas[::-1], late])


async def test_a_flood_is_browsed_privately(bot, workspace, monkeypatch):
    monkeypatch.setattr(lists, "MAX_LISTED", 3)
    await land(bot, record("Before", "gpu/amd/a.cpp"))
    flood = await land(bot, *series(4))
    summary = workspace.posts("amd")[-1]
    await land(bot, record("After", "gpu/amd/a.cpp"))
    assert await browse(workspace, summary) == flood[::-1]


@pytest.mark.parametrize("is_refused", [False, True])
async def test_a_refused_chart_becomes_text_bars(bot, workspace, is_refused):
    await land(bot, *series(3))
    workspace.refuse_charts = is_refused
    private = await workspace.command("digest ROCDL", "general")
    for digest in (private, await workspace.click(private, "Share to channel", "general")):
        has_chart = any(block["type"] == "data_visualization" for block in digest["blocks"])
        assert (has_chart, "█" in reading(digest)) == (not is_refused, is_refused)


async def test_a_search_that_runs_too_long_is_stopped_within_the_ack(bot, workspace, monkeypatch):
    await land(bot, record("Use DMA by default", "gpu/amd/a.cpp"))
    monkeypatch.setattr(slack_request, "SEARCH_SECONDS", -1)
    answer = await workspace.command('"DMA by default"', "general")
    assert ("too long" in reading(answer), shas_in([answer]), workspace.calls["response_url"]) == (True, [], 0)


async def test_an_answer_that_misses_the_ack_follows_it(bot, workspace, monkeypatch):
    shas, acked, answer = await land(bot, *series(1)), threading.Event(), listing.page
    monkeypatch.setattr(app, "_ACK_SECONDS", 0.01)
    monkeypatch.setattr(slack_request, "SEARCH_SECONDS", 60)
    monkeypatch.setattr(listing, "page", lambda *arguments: acked.wait(20) and answer(*arguments))
    assert shas_in([await workspace.command("ROCDL", "general")]) == []
    acked.set()
    assert await until(lambda: shas_in(each.body for each in workspace.channel("general").ephemerals)) == shas


@pytest.mark.parametrize("failure", [StoreError("db.internal is down"), ValueError("db.internal is odd")])
async def test_a_failed_click_keeps_the_answer_and_shows_no_details(bot, workspace, monkeypatch, failure):
    def fail(*_):
        raise failure

    await land(bot, *series(11))
    answer = await workspace.command("ROCDL", "general")
    monkeypatch.setattr(listing, "page", fail)
    apology = await workspace.click(answer, "Older", "general")
    assert "db.internal" not in json.dumps(apology)
    assert [each.body for each in workspace.channel("general").ephemerals] == [answer, apology]


async def test_links_to_indexed_commits_unfurl_once_they_are_posted(bot, workspace):
    tiled = record("Tile <!here> (#12)", "gpu/amd/a.cpp")
    await land(bot, tiled)
    known = [f"{URL}/commit/{tiled['commit']}", f"{URL}/pull/12/files"]
    unknown = [f"{URL}/pull/13", f"{URL}/issues/13", f"{URL}-fork/pull/12", URL]
    event = {"type": "link_shared", "user": workspace.you.id, "message_ts": "1.0"}
    event["links"] = [{"url": url} for url in known + unknown]
    await workspace.event(event | {"channel": "COMPOSER", "source": "composer"})
    await workspace.event(event | {"channel": workspace.channel("general").id, "source": "conversations_history"})
    await until(lambda: workspace.unfurls)
    assert (list(workspace.unfurls), workspace.calls["chat.unfurl"]) == (known, 1)
    assert shas_in(workspace.unfurls.values()) == [tiled["commit"][:7]] * 2
