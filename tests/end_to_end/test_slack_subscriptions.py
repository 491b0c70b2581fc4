"""Following and unfollowing from Slack."""

import asyncio
import time

import pytest

from bot.services.verbs import subscribe
from handlers.preview.fake_slack import buttons, reading
from tests.support.bot import running_bot, shas_in, until
from tests.support.posting import queue_due
from tests.support.records import record

DAY = 86_400
ANYWAY = "Subscribe anyway"


@pytest.fixture
async def bot(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as running:
        await land(running, "docs/start.md", "tools/start.py", when=time.time() - 30 * DAY)
        yield running


async def land(bot, *paths, when=None):
    """One commit for each path. Their short SHAs, once they have been posted."""
    records = [record("Change", path, when=when) for path in paths]
    assert (await bot.push(records))[0] == 200
    await bot.settled()
    return [each["commit"][:7] for each in records]


async def stop_buttons(workspace, channel="general", user=None):
    return buttons(await workspace.command("subscriptions", channel, user))


async def test_a_channel_hears_of_what_lands_between_subscribing_and_unsubscribing(bot, workspace):
    await land(bot, *["docs/a.md"] * 35)
    assert "3 commits a week" in reading(await workspace.command("subscribe docs/", "general"))
    heard, _ = await land(bot, "docs/a.md", "tools/b.py")
    await workspace.command("unsubscribe DOCS/", "general")
    await land(bot, "docs/a.md")
    assert shas_in(workspace.posts("general")) == [heard]


@pytest.mark.parametrize(("cadence", "days"), [("daily", 1), ("weekly", 7)])
async def test_a_digest_subscription_waits_for_its_slot(bot, workspace, cadence, days):
    await workspace.command(f"subscribe docs/ {cadence}", "general")
    heard, _ = await land(bot, "docs/a.md", "tools/b.py", when=time.time())
    assert workspace.posts("general") == []
    queue_due(bot.context, time.time() + days * DAY)
    bot.wake()
    await bot.settled()
    assert shas_in(workspace.posts("general", "commitcast_digest")) == [heard]


async def test_a_duplicate_is_not_added_and_overlaps_post_once(bot, workspace):
    await workspace.command("subscribe docs/ no bots", "amd")
    assert "already" in reading(await workspace.command("subscribe no bots DOCS/", "amd"))
    assert "already" in reading(await workspace.command("subscribe amd", "amd"))
    await workspace.command("subscribe *.md", "amd")
    assert len(await stop_buttons(workspace, "amd")) == 2
    assert await land(bot, "gpu/amd/docs/a.md") == shas_in(workspace.posts("amd"))


@pytest.mark.parametrize("terms", ["", "docs/ last 7d", "#12", "reverted", "rodcl", "repo:other", "docs/ monthly"])
async def test_what_cannot_be_followed_is_refused(bot, workspace, terms):
    await workspace.command(f"subscribe {terms}", "general")
    assert await stop_buttons(workspace) == []


async def test_a_mistyped_subscription_is_mended_with_one_click(bot, workspace):
    await land(bot, "gpu/amd/a.cpp")
    await workspace.click(await workspace.command("subscribe rodcl", "general"), "subscribe ROCDL", "general")
    assert await land(bot, "gpu/amd/a.cpp") == shas_in(workspace.posts("general"))


async def test_a_channel_has_a_limit(bot, workspace, monkeypatch):
    monkeypatch.setattr(subscribe, "MAX_PER_CHANNEL", 1)
    for terms in ("docs/", "tools/"):
        await workspace.command(f"subscribe {terms}", "general")
    (only,) = await stop_buttons(workspace)
    assert "docs" in only


@pytest.mark.parametrize(("kind", "advice"), [("private", "/invite"), ("archived", "archived")])
async def test_a_channel_where_the_bot_cannot_post_is_told_at_once(bot, workspace, kind, advice):
    channel = workspace.add_channel("closed", **{kind: True})
    assert advice in reading(await workspace.command("subscribe docs/", channel))
    assert await stop_buttons(workspace, channel) == []


async def test_a_stop_button_stops_its_own_subscription_only_once(bot, workspace):
    for terms in ("docs/", "tools/"):
        await workspace.command(f"subscribe {terms}", "general")
    choice = await workspace.command("unsubscribe", "general")
    docs, tools = buttons(choice)
    assert buttons(await workspace.click(choice, tools, "general")) == [docs]
    await workspace.command("subscribe CPU", "general")
    assert len(buttons(await workspace.click(choice, tools, "general"))) == 2


async def test_unsubscribing_keeps_to_the_channel_and_the_cadence(bot, workspace):
    for channel, terms in [("general", "docs/"), ("amd", "docs/"), ("amd", "docs/ weekly"), ("amd", "tools/")]:
        await workspace.command(f"subscribe {terms}", channel)
    assert len(buttons(await workspace.command("unsubscribe docs/ weekly", "amd"))) == 2
    assert buttons(await workspace.command("unsubscribe all", "amd")) == []
    assert len(await stop_buttons(workspace)) == 1


@pytest.mark.parametrize("text", ["unsubscribe ROCDL", "unsubscribe"])
async def test_what_the_configuration_says_stays(bot, workspace, text):
    assert "configuration file" in reading(await workspace.command(text, "amd"))
    assert await land(bot, "gpu/amd/a.cpp") == shas_in(workspace.posts("amd"))


async def test_a_watch_from_any_dm_goes_to_the_dm_with_the_bot(bot, workspace):
    ada = workspace.add_user("Ada Quill", "ada@example.org")
    with_a_colleague = workspace.add_channel("ada-and-bo", private=True, id="D0ADAANDBO1")
    await workspace.command("subscribe mine", with_a_colleague, ada)
    assert await land(bot, "docs/a.md") == shas_in(workspace.posts(ada.id))
    assert await stop_buttons(workspace, workspace.you.id) == []
    assert len(await stop_buttons(workspace, ada.id, ada)) == 1
    await workspace.command("unsubscribe mine", ada.id, ada)
    assert await stop_buttons(workspace, ada.id, ada) == []


async def test_home_shows_areas_and_watches_and_stops_them(bot, workspace):
    you = workspace.you.id
    await workspace.command("subscribe docs/", you)
    await workspace.command("subscribe tools/", "general")
    await workspace.event({"type": "app_home_opened", "user": you, "channel": workspace.channel(you).id, "tab": "home"})
    home = await until(lambda: workspace.views.get(you))
    (stop,) = buttons(home)
    assert "docs" in stop and "ROCDL" in reading(home) and "CPU" in reading(home)
    await workspace.click(home, stop)
    await until(lambda: not buttons(workspace.views[you]))
    await land(bot, "docs/a.md")
    assert workspace.posts(you) == []


async def test_changes_take_effect_at_once_on_another_replica(workspace, tmp_path, postgres):
    url = postgres.new_database()
    async with running_bot(workspace, tmp_path, database=url) as other, running_bot(workspace, tmp_path, database=url):
        await land(other, "docs/a.md")
        await workspace.command("subscribe docs/", "general")
        heard = await land(other, "docs/a.md")
        await workspace.command("unsubscribe docs/", "general")
        await land(other, "docs/a.md")
    assert shas_in(workspace.posts("general")) == heard


async def test_the_bot_joins_no_channel_for_a_subscription_that_it_refuses(bot, workspace):
    assert buttons(await workspace.command("subscribe rodcl", "general")) == ["subscribe ROCDL", ANYWAY]
    assert workspace.calls["conversations.join"] == 0


@pytest.mark.parametrize(
    ("terms", "reason"),
    [
        ("docs/ swizzle", "“swizzle” as text"),
        ("docs/ not docs/", "never fire"),
        ("docs/ not repo:quill", "never fire"),
        ("docs/ *.py", "never fire"),
        ("by nobody", "Nothing has matched by nobody"),
        ("branch:mian", "Nothing has matched on mian"),
    ],
)
async def test_a_doubtful_subscription_is_saved_only_when_confirmed(bot, workspace, terms, reason):
    asked = await workspace.command(f"subscribe {terms}", "general")
    assert reason in reading(asked) and await stop_buttons(workspace) == []
    assert "now follows" in reading(await workspace.click(asked, ANYWAY, "general"))
    assert len(await stop_buttons(workspace)) == 1


async def test_a_left_over_word_can_be_dropped_or_quoted(bot, workspace):
    await workspace.click(await workspace.command("subscribe docs/ swizzle", "general"), "subscribe docs/", "general")
    await workspace.command('subscribe "swizzle"', "general")
    assert await stop_buttons(workspace) == ["Stop docs/ (live)", "Stop “swizzle” (live)"]


async def test_a_path_that_a_long_history_lacks_is_asked_about(bot, workspace):
    assert "now follows" in reading(await workspace.command("subscribe later/", "general"))
    await land(bot, *["docs/a.md"] * 50)
    assert ANYWAY in buttons(await workspace.command("subscribe dcos/", "general"))


async def test_me_is_a_watch_that_leaves_the_channel_alone(bot, workspace):
    colleague, you = workspace.add_user("Bo Reed"), workspace.you.id
    await workspace.command("subscribe docs/", "general", colleague)
    assert "your DM" in reading(await workspace.command("subscribe me to tools/", "general"))
    for text in ("unsubscribe me", "unsubscribe me from docs/"):
        assert "Nothing was stopped" in reading(await workspace.command(text, "general"))
    docs, tools = await land(bot, "docs/a.md", "tools/b.py")
    assert (shas_in(workspace.posts("general")), shas_in(workspace.posts(you))) == ([docs], [tools])
    watches = await workspace.command("my subscriptions", "general")
    assert "Stopped following tools/" in reading(await workspace.click(watches, *buttons(watches), "general"))
    assert (len(await stop_buttons(workspace)), await stop_buttons(workspace, you)) == (1, [])
    await bot.settled()
    assert (len(workspace.posts("general", "commitcast_notice")), workspace.posts(you, "commitcast_notice")) == (1, [])


@pytest.mark.parametrize("terms", ["", "weekly", "docs/ for a week", "docs/ last week", "docs/, tools/", "all tools/"])
async def test_unsubscribe_stops_nothing_that_it_does_not_name(bot, workspace, terms):
    await workspace.command("subscribe docs/ weekly", "general")
    assert "Stopped" not in reading(await workspace.command(f"unsubscribe {terms}", "general"))
    assert len(await stop_buttons(workspace)) == 1


async def test_a_list_names_a_subscription_with_each_of_its_terms(bot, workspace):
    for terms in ("ROCDL", "CPU", "docs/"):
        await workspace.command(f"subscribe {terms}", "general")
    assert buttons(await workspace.command("unsubscribe cpu and amd", "general")) == ["Stop docs/ (live)"]


async def test_a_subscription_to_an_area_that_is_gone_is_stopped_by_its_name(workspace, tmp_path):
    async with running_bot(workspace, tmp_path):
        await workspace.command("subscribe CPU", "general")
    async with running_bot(workspace, tmp_path, repo={"areas": []}):
        assert "Stopped following CPU" in reading(await workspace.command("unsubscribe cpu", "general"))


async def test_the_channel_sees_who_changed_what_it_follows(bot, workspace):
    bo, cy = workspace.add_user("Bo <!channel> Reed"), workspace.add_user("Cy Lark")
    for _ in range(2):
        await workspace.command("subscribe docs/", "general", bo)
    listed = await workspace.command("subscriptions", "general", cy)
    for _ in range(2):
        await workspace.click(listed, *buttons(listed), "general", cy)
    await bot.settled()
    assert list(map(reading, workspace.posts("general", "commitcast_notice"))) == [
        "Bo <!channel> Reed subscribed this channel to docs/, as commits land.",
        "Cy Lark unsubscribed this channel from docs/ (live).",
    ]


async def test_a_channel_keeps_its_subscriptions_when_its_id_changes(bot, workspace):
    channel = workspace.add_channel("old", private=True, member=True, id="G0OLDPRIVATE")
    await workspace.command("subscribe docs/", channel)
    await bot.settled()
    channel.id = "C0NEWSHARED1"
    await workspace.event(
        {"type": "channel_id_changed", "old_channel_id": "G0OLDPRIVATE", "new_channel_id": channel.id}
    )
    async with asyncio.timeout(20):
        while not await stop_buttons(workspace, channel):
            await asyncio.sleep(0.01)
    assert await land(bot, "docs/a.md") == shas_in(workspace.posts(channel))


async def test_a_term_beside_subscriptions_is_said_to_have_no_bearing(bot, workspace):
    answer = await workspace.command("is this channel subscribed to cpu?", "amd")
    assert reading(answer).startswith("This is the whole list, not only “cpu”.\nFollowed here\nROCDL")


@pytest.mark.parametrize("text", ["unsubscribe me from everything here", "unsubscribe everything else"])
async def test_a_colleagues_subscription_outlives_what_does_not_name_it(bot, workspace, text):
    await workspace.command("subscribe docs/", "amd", workspace.add_user("Bo Li", "bo@example.org"))
    await workspace.command(text, "amd")
    assert "docs/ · live" in reading(await workspace.command("subscriptions", "amd"))
