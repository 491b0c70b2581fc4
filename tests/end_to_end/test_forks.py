"""A private fork beside an upstream that every full member reads. What the fork does is nothing to other channels."""

from contextlib import asynccontextmanager

import pytest

from bot.slack.client import Slack
from handlers.preview.fake_slack import reading
from tests.end_to_end.test_readers import EMBARGOED, unfurled
from tests.end_to_end.test_slack_who_sees_what import PRIVATE_SHA, PRIVATE_URL, birds_in, private_record
from tests.support.bot import AREAS, URL, make_config, running_bot, until
from tests.support.chatting import finished, land
from tests.support.observing import has_read, refuse, status
from tests.support.records import record
from tests.support.repository import Repository

UPSTREAM = {"name": "quill", "url": URL, "areas": AREAS}
OPENED = EMBARGOED | {"readers": ["everyone"]}


@pytest.fixture(autouse=True)
def bystander(workspace):
    """A full member who is not in #embargo."""
    user = workspace.add_user("Bo Bystander")
    workspace.add_channel("embargo", private=True, member=True).absent.add(user)
    workspace.channel("general").member = True
    return user


@pytest.fixture
def sources(tmp_path):
    made = {name: Repository(tmp_path / name) for name in ("quill", "aviary")}
    for source in made.values():
        source.commit("Begin", *(f"{folder}/{name}.c" for folder in ("dsp", "net") for name in "abc"))
    made["aviary"].commit("Pelican work", "osprey/a.c")
    return made


async def catch_up(bot, sources):
    for name in bot.running.context.repos:
        await has_read(bot, sources[name].git("rev-parse", "HEAD"), repo=name)
    await bot.settled()


@asynccontextmanager
async def following(workspace, folder, sources, *repos):
    polled = [repo | {"git": repo["name"], "poll": "100ms"} for repo in repos]
    async with running_bot(workspace, folder, repos=polled) as bot:
        await catch_up(bot, sources)
        yield bot


def notices(workspace, words, channel="general"):
    return [each.text for each in workspace.posts(channel, "commitcast_notice") if words in each.text]


async def test_a_move_in_the_fork_waits_for_no_other_channel_and_upstreams_hints_at_no_fork(
    workspace, tmp_path, sources
):
    async with following(workspace, tmp_path, sources, UPSTREAM, EMBARGOED) as bot:
        await workspace.command("subscribe dsp/", "general")
        for name, place in (("aviary", "kestrel"), ("quill", "signal")):
            sources[name].git("mv", "dsp", place)
            moved = sources[name].commit("Move")
            await catch_up(bot, sources)
        assert status(bot.context).channels == []
        sources["quill"].git("reset", "--hard", "HEAD^")
        await catch_up(bot, sources)
    assert notices(workspace, "folder") == [
        "A folder followed here has moved: dsp is now signal",
        f"The folder move in {moved[:7]} is undone",
    ]


@pytest.mark.parametrize(("fork", "gone"), [(EMBARGOED, "dsp/"), (OPENED, "osprey/")])
@pytest.mark.parametrize("in_a_dm", [False, True])
async def test_a_dead_end_goes_by_the_repositories_that_its_channel_may_see(
    workspace, tmp_path, sources, bystander, fork, gone, in_a_dm
):
    channel = workspace.direct(bystander) if in_a_dm else "general"
    async with following(workspace, tmp_path, sources, UPSTREAM):
        for path in ("dsp/", "osprey/"):
            await workspace.command(f"subscribe {path}", channel, bystander)
    for name, folder in (("quill", "dsp"), ("aviary", "osprey")):
        sources[name].git("rm", "-r", folder)
        sources[name].commit("Tidy")
    async with following(workspace, tmp_path, sources, UPSTREAM, fork) as bot:
        await until(lambda: notices(workspace, gone + " can no longer", channel))
        await bot.settled()
    assert len(notices(workspace, "can no longer", channel)) == 1


async def test_a_readers_changes_and_mentions_read_as_anyones(workspace, tmp_path):
    async with running_bot(workspace, tmp_path, repos=[UPSTREAM, EMBARGOED]) as bot:
        await land(bot, record("Open fix (#8)", "docs/a.md"))
        for text in ("subscribe #8 repo:quill", "unsubscribe #8", 'subscribe docs/ not "unheard of"'):
            await workspace.command(text, "general")
        await bot.settled()
        await workspace.write("@commitcast", "general")
        await finished()
    assert notices(workspace, "unsubscribed") == ["You unsubscribed this channel from #8 (live)."]
    assert "Open fix" in reading(*workspace.posts("general", "commitcast_answer"))


async def test_nobody_is_told_that_a_subscription_which_is_hidden_from_them_is_there_already(
    workspace, tmp_path, bystander
):
    async with running_bot(workspace, tmp_path, repos=[UPSTREAM, OPENED]) as bot:
        await land(bot, private_record(), repo="aviary")
        await workspace.command("subscribe osprey/", "general")
    async with running_bot(workspace, tmp_path, repos=[UPSTREAM, EMBARGOED]):
        assert "now follows" in reading(await workspace.command("subscribe osprey/", "general", bystander))


@pytest.mark.parametrize("way", ["mention", "share", "unfurl"])
async def test_a_reload_while_slack_is_asked_who_is_there_holds_for_that_answer(workspace, tmp_path, monkeypatch, way):
    general, describe, reloads = workspace.channel("general"), Slack.channel, []
    async with running_bot(workspace, tmp_path, repos=[UPSTREAM, OPENED]) as bot:
        await land(bot, private_record(), repo="aviary")
        answer = await workspace.command("fix", general)
        reloads.append(make_config(tmp_path, workspace.environment(), repos=[UPSTREAM, EMBARGOED]))

        async def slowly(*given):
            if reloads:
                await bot.running.reload(reloads.pop())
            return await describe(*given)

        monkeypatch.setattr(Slack, "channel", slowly)
        if way == "mention":
            await workspace.write("@commitcast fix", general)
        elif way == "share":
            await workspace.click(answer, "Share to channel", general, wait=False)
        else:
            await unfurled(workspace, f"{PRIVATE_URL}/pull/7", general, workspace.you)
        await finished()
    assert (reloads, birds_in(*general.messages, *workspace.unfurls.values())) == ([], set())


async def test_the_kept_reply_to_an_order_is_not_sent_to_someone_who_has_ceased_to_be_a_reader(
    workspace, tmp_path, bystander
):
    direct = workspace.direct(bystander)
    async with running_bot(workspace, tmp_path, repos=[UPSTREAM, OPENED]) as bot:
        await land(bot, private_record(sha=PRIVATE_SHA), repo="aviary")
        outage = refuse(workspace, "chat.postMessage", *["ratelimited"] * 100)
        await workspace.write(f"subscribe {PRIVATE_SHA[:9]}", direct, bystander)
        await until(lambda: len(outage) < 100)
        await bot.running.reload(make_config(tmp_path, workspace.environment(), repos=[UPSTREAM, EMBARGOED]))
        outage.clear()
        await finished()
    (reply,) = direct.messages
    assert ("I did that" in reading(reply), birds_in(reply)) == (True, set())


async def test_no_watch_is_promised_to_someone_whom_only_an_event_places_in_the_organisation(
    workspace, tmp_path, bystander
):
    bystander.is_placed, direct = False, workspace.direct(bystander)
    async with running_bot(workspace, tmp_path, repos=[UPSTREAM]) as bot:
        await land(bot, record("Open fix", "docs/a.md"))
        for text in ("fix", "subscribe docs/"):
            await workspace.write(text, direct, bystander, user_team=bystander.team_id)
            await finished()
    answer, refusal = map(reading, direct.messages)
    assert ("Open fix" in answer, "not public" in refusal) == (True, True)


async def test_a_name_that_only_the_fork_has_brings_no_commit_of_upstream(workspace, tmp_path, bystander):
    direct = workspace.direct(bystander)
    async with running_bot(workspace, tmp_path, repos=[UPSTREAM, EMBARGOED]) as bot:
        await land(bot, private_record(), repo="aviary")
        await workspace.command("subscribe by starling", direct, bystander)
        await land(bot, record("Open fix", "docs/a.md", author="Sam Other <sam@example.org>"))
    assert direct.messages == []
