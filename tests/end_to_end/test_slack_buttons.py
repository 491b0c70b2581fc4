"""A button does what it said, once, whenever it is pressed."""

import asyncio
import json

import pytest

from bot.core.query.query import only
from bot.core.query.typed_question import TypedQuestion
from bot.render import blocks as b
from handlers.preview.fake_slack import buttons, reading
from tests.support.bot import running_bot, shas_in, until
from tests.support.chatting import finished, land, queue_digests, series

SHARE = "Share to channel"


@pytest.fixture
async def bot(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as running:
        yield running


async def test_share_posts_once_on_any_replica(workspace, tmp_path, database_url):
    general = workspace.channel("general")
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        shas = await land(bot, *series(1))
        answer = await workspace.command("amd", general)
        (shown,) = general.ephemerals
        await asyncio.gather(*(workspace.click(answer, SHARE, general) for _ in range(3)))
        await until(lambda: shown not in general.ephemerals)
        async with running_bot(workspace, tmp_path, database=database_url):
            general.ephemerals.append(shown)  # as on a second screen
            assert "already" in reading(await workspace.click(answer, SHARE, general))
            assert shas_in(general.messages) == shas
            await workspace.click(await workspace.command("amd", general), SHARE, general)
    assert shas_in(general.messages) == shas * 2


async def test_share_never_takes_the_place_of_a_paging_button(bot, workspace):
    await land(bot, *series(21))
    pages = [await workspace.command("digest amd", "general")]
    for label in ("Browse all 21", "Older", "Older", "Newer", "Newer"):
        pages.append(await workspace.click(pages[-1], label, "general"))
    assert {buttons(page).index(SHARE) for page in pages} == {0}


async def digest_in_general(bot, workspace, terms, user=None):
    await workspace.command(f"subscribe {terms} weekly", "general", user)
    queue_digests(bot.context)
    bot.wake()
    await bot.settled()
    (digest,) = workspace.posts("general", "commitcast_digest")
    return digest


async def test_a_digests_button_lists_its_commits_after_the_subscriptions_change(bot, workspace):
    docs = await land(bot, *series(3, "docs/a.md"))
    await land(bot, *series(5))
    digest = await digest_in_general(bot, workspace, "docs/")
    for text in ("subscribe amd weekly", "unsubscribe docs/"):
        await workspace.command(text, "general")
        assert shas_in([await workspace.click(digest, "Browse all 3", "general")]) == docs[::-1]


async def test_pages_of_what_a_channel_follows_stay_put(bot, workspace):
    oldest, *_ = await land(bot, *series(11, "docs/a.md"))
    await land(bot, *series(5))
    await workspace.command("subscribe docs/", "general")
    first = await workspace.command("", "general")
    await workspace.command("subscribe amd", "general")
    assert shas_in([await workspace.click(first, "Older", "general")]) == [oldest]


async def test_a_button_holds_no_address_and_says_when_it_is_out_of_date(bot, workspace):
    shas, ada = await land(bot, *series(2)), workspace.add_user("Ada Quill", "ada@example.org")
    digest = await digest_in_general(bot, workspace, "mine", ada)
    assert "ada@" not in json.dumps(digest.as_json())
    assert shas_in([await workspace.click(digest, "Browse all 2", "general")]) == shas[::-1]
    await workspace.command("unsubscribe all", "general")
    assert "out of date" in reading(await workspace.click(digest, "Browse all 2", "general"))


def test_a_button_has_room_for_all_that_a_channel_may_follow():
    filters = tuple((only("path", f"a/long/path/to/folder/{number}/"),) for number in range(100))
    assert b.actions(b.button("Browse", "ask", TypedQuestion("digest", 1 << 31, 1 << 20, filters=filters)))


@pytest.mark.parametrize(
    ("action", "value", "said"),
    [
        ("ask", '{"text":"amd","skip":1,"last_id":2}', "Change 0"),
        ("ask", '{"text":"digest","window":{"start":1},"as_list":true,"cadence":"weekly"}', "Change 1"),
        ("ask", '{"last_id":1,"first_id":1,"cadence":"live"}', "Change 0"),
        ("stop", "1", "Stopped following docs/"),
        ("stop", "2", "Nothing was stopped"),
        ("ask", "amd", "out of date"),
        ("forgotten", "1", "out of date"),
    ],
)
async def test_a_button_of_the_first_release_works_or_says_that_it_does_not(bot, workspace, action, value, said):
    await land(bot, *series(2))
    await workspace.command("subscribe docs/", "amd")
    old = {"blocks": b.actions(b.button("Press", action, value))}
    assert said in reading(await workspace.click(old, "Press", "amd"))


async def test_a_stop_that_fails_in_the_home_tab_says_so_there(bot, workspace):
    you = workspace.you.id
    await workspace.command("subscribe docs/", you)
    await workspace.event({"type": "app_home_opened", "user": you, "tab": "home"})
    await finished()
    await workspace.command("unsubscribe docs/", you)
    await workspace.click(workspace.views[you], "Stop docs/ (live)")
    await finished()
    assert reading(workspace.views[you]).startswith("Nothing was stopped")
