"""A public repository beside a private one. All that belongs to the private one is named for birds."""

import asyncio
import json
import re

import pytest

from handlers.preview.fake_slack import buttons, reading
from tests.support.bot import AREAS, URL, running_bot, shas_in, until
from tests.support.chatting import finished, queue_digests
from tests.support.records import record
from tests.support.repository import Repository

PRIVATE_URL = "https://github.com/example/aviary"
PRIVATE_SHA = "feed" * 10
PRIVATE_AREAS = [
    {"name": "Falcon", "channels": ["#heron-partners"], "prefixes": ["osprey/nest"]},
    {"name": "Kestrel", "prefixes": ["kestrel"]},
]
PRIVATE = {"name": "aviary", "url": PRIVATE_URL, "areas": PRIVATE_AREAS, "share_with": ["C0PARTNERS"]}
PUBLIC = {"name": "quill", "url": URL, "areas": AREAS, "public": True}
BIRDS = re.compile(r"aviary|falcon|kestrel|heron|osprey|pelican|starling|feedfee", re.IGNORECASE)


def private_record(title="Pelican fix (#7)", **options):
    return record(title, "osprey/nest/a.c", "docs/osprey.md", author="Sam Starling <sam@example.org>", **options)


def birds_in(*messages):
    """Also in what is not shown: links, notifications and the values of buttons."""
    bodies = [each if isinstance(each, dict) else each.as_json() for each in messages]
    return {word.lower() for word in BIRDS.findall(json.dumps(bodies))}


@pytest.fixture
async def bot(workspace, tmp_path):
    workspace.add_channel("heron-partners", shared=True, id="C0PARTNERS")
    workspace.add_channel("connect", shared=True)
    async with running_bot(workspace, tmp_path, repos=[PRIVATE, PUBLIC]) as running:
        await running.push([private_record(sha=PRIVATE_SHA)], "aviary")
        await running.push([record("Open fix (#8)", "gpu/amd/a.cpp", "docs/a.md")])
        await running.settled()
        yield running


@pytest.fixture(params=["guest", "external"])
def outsider(workspace, request):
    return workspace.add_user("Olu Outside", **{request.param: True})


@pytest.fixture
def guest(workspace):
    return workspace.add_user("Olu Outside", guest=True)


async def land_in_both(bot):
    """The short SHAs of the private commit and the public one."""
    records = {"aviary": private_record("Pelican change"), "quill": record("Open change", "docs/a.md")}
    for repo, each in records.items():
        await bot.push([each], repo)
    await bot.settled()
    return [each["commit"][:7] for each in records.values()]


async def send_digests(bot):
    queue_digests(bot.context)
    bot.wake()
    await bot.settled()


async def home_of(workspace, user):
    await workspace.event({"type": "app_home_opened", "user": user.id, "tab": "home"})
    return await until(lambda: workspace.views.get(user.id))


async def test_an_outsider_learns_nothing_that_they_did_not_type(bot, workspace, outsider):
    await workspace.command("subscribe Falcon", "general")
    workspace.add_user("Sam Starling", "sam@example.org")
    questions = """
        | last 7d | help | areas | status | subscriptions | unsubscribe | subscribe | digest | who | who docs/ | docs/
        | fix | #7 | feedfee | Falcon | Falcon yesterday | area:falcn | falcn | subscribe falcn | pelicn | ospre
        | nest/ | by sam | by starlin | repo:aviary | repo:other | v1..v2 | branch:main | unsubscribe Falcon
    """
    for channel in ("general", "heron-partners"):
        for text in [*map(str.strip, questions.split("|")), f"{PRIVATE_URL}/pull/7"]:
            answer = await workspace.command(text, channel, outsider)
            assert birds_in(answer) <= birds_in({"typed": text}), (text, reading(answer))
    assert birds_in(await home_of(workspace, outsider)) == set()
    assert "Open fix" in reading(await workspace.command("fix", "general", outsider))
    assert "Pelican fix" in reading(await workspace.command("fix", "connect"))


async def test_a_mention_does_not_give_away_an_address(bot, workspace, guest):
    workspace.add_user("Bo Reed", "hidden@example.org")
    for text in ("by @bo.reed", "who by @bo.reed", "by @bo.reed lsat 7d", "subscribe by @bo.reed", "subscriptions"):
        assert "hidden@" not in json.dumps(await workspace.command(text, "general", guest))


async def test_with_no_public_repository_an_outsider_gets_nothing(workspace, tmp_path, outsider):
    async with running_bot(workspace, tmp_path, repos=[PRIVATE]) as bot:
        await bot.push([private_record()], "aviary")
        for text in ("", "help", "areas", "status", "subscriptions", "subscribe docs/", "#7"):
            answer = await workspace.command(text, "general", outsider)
            assert (birds_in(answer), "guests" in reading(answer)) == (set(), True)
        assert birds_in(await home_of(workspace, outsider)) == set()


async def test_nobody_is_answered_when_slack_will_not_say_who_asks(bot, workspace):
    workspace.scopes.remove("users:read")
    assert birds_in(await workspace.command("fix", "general")) == set()


async def test_a_button_answers_with_what_the_one_who_presses_may_see(bot, workspace, outsider):
    await land_in_both(bot)
    await send_digests(bot)
    (digest,) = workspace.posts("heron-partners", "commitcast_digest")
    assert "pelican" in birds_in(await workspace.click(digest, *buttons(digest), "heron-partners"))
    assert birds_in(await workspace.click(digest, *buttons(digest), "heron-partners", outsider)) == set()


async def share(workspace, text, channel):
    """The messages that this adds to the channel."""
    before = len(workspace.channel(channel).messages)
    await workspace.click(await workspace.command(text, channel), "Share to channel", channel)
    return workspace.channel(channel).messages[before:]


@pytest.mark.parametrize("channel", ["general", "heron-partners"])
async def test_sharing_is_open_inside_and_where_the_configuration_names_the_channel(bot, workspace, channel):
    assert "pelican" in birds_in(*await share(workspace, "Falcon", channel))


async def test_private_answers_are_not_shared_with_another_organisation(bot, workspace):
    unseen = workspace.add_channel("without-the-bot", private=True)
    for channel in ("connect", unseen):
        for text in ("Falcon", "#7", "who Falcon", "digest Falcon", "pelican", "Falcon, ROCDL", "docs/ not Kestrel"):
            assert await share(workspace, text, channel) == [], text


async def test_of_a_mixed_answer_only_the_public_part_is_shared(bot, workspace):
    for text in ("docs/", "", "digest", "who docs/"):
        (shared,) = await share(workspace, text, "connect")
        assert (birds_in(shared), "Ada Quill" in reading(shared)) == (set(), True)


async def test_a_channel_is_checked_when_share_is_pressed(bot, workspace):
    await share(workspace, "ROCDL", "general")
    answer = await workspace.command("Falcon", "general")
    workspace.channel("general").shared = True
    await workspace.click(answer, "Share to channel", "general")
    assert birds_in(*workspace.channel("general").messages) == set()


@pytest.mark.parametrize(
    ("channel", "is_guest", "shows_private"),
    [("general", False, True), ("heron-partners", False, True), ("connect", False, False), ("general", True, False)],
)
async def test_unfurls(bot, workspace, guest, channel, is_guest, shows_private):
    links = [f"{URL}/pull/8", f"{PRIVATE_URL}/pull/7", f"{PRIVATE_URL}/commit/{PRIVATE_SHA}"]
    where = {"user": (guest if is_guest else workspace.you).id, "channel": workspace.channel(channel).id}
    await workspace.event(
        {"type": "link_shared", "message_ts": "1.0", "links": [{"url": url} for url in links]} | where
    )
    assert list(await until(lambda: workspace.unfurls)) == (links if shows_private else links[:1])


async def test_a_private_link_does_not_unfurl_as_another_repositorys_commit(workspace, tmp_path, guest):
    async with running_bot(workspace, tmp_path, repos=[PRIVATE, {"name": "quill", "public": True}]) as bot:
        await bot.push([record("Open fix (#7)", "a.c")])
        event = {"type": "link_shared", "message_ts": "1.0", "links": [{"url": f"{PRIVATE_URL}/pull/7"}]}
        await workspace.event(event | {"user": guest.id, "channel": workspace.channel("general").id})
        await finished()
    assert workspace.unfurls == {}


@pytest.mark.parametrize("terms", ["Falcon", "Kestrel", "repo:aviary", "osprey/", "Falcon, ROCDL"])
async def test_a_shared_channel_cannot_subscribe_to_what_is_private(bot, workspace, terms):
    assert "not public" in reading(await workspace.command(f"subscribe {terms}", "connect"))
    assert buttons(await workspace.command("subscriptions", "connect")) == []


@pytest.mark.parametrize(("channel", "is_guest"), [("connect", False), ("general", True)])
async def test_a_broad_subscription_brings_only_what_is_public(bot, workspace, guest, channel, is_guest):
    for cadence in ("live", "weekly"):
        await workspace.command(f"subscribe docs/ {cadence}", channel, guest if is_guest else None)
    _, public = await land_in_both(bot)
    await send_digests(bot)
    assert shas_in(workspace.posts(channel)) == [public]
    assert "Open change" in reading(*workspace.posts(channel, "commitcast_digest"))
    assert birds_in(*workspace.channel(channel).messages) == set()


async def test_a_channel_that_becomes_shared_gets_no_more_private_posts_or_edits(bot, workspace):
    await workspace.command("subscribe docs/", "general")
    original = private_record("Pelican risk")
    await bot.push([original], "aviary")
    await bot.settled()
    workspace.channel("general").shared = True
    await bot.push(
        [private_record('Revert "Pelican risk"', body=f"This reverts commit {original['commit']}.")], "aviary"
    )
    _, public = await land_in_both(bot)
    before, after = workspace.posts("general")
    assert (before.edited, shas_in([after]), birds_in(after)) == (False, [public], set())
    assert any(message.edited for message in workspace.posts("heron-partners"))


async def test_the_digest_of_a_channel_that_becomes_shared_names_nothing_private(bot, workspace):
    for terms in ("Falcon", "ROCDL", "repo:aviary"):
        await workspace.command(f"subscribe {terms} weekly", "general")
    await bot.settled()
    workspace.channel("general").shared = True
    await send_digests(bot)
    (digest,) = workspace.posts("general", "commitcast_digest")
    assert (birds_in(digest), "Open fix" in reading(digest)) == (set(), True)


async def test_a_channel_that_becomes_shared_gets_no_notice_of_a_force_push(workspace, tmp_path):
    repository = Repository(tmp_path / "aviary")
    first = repository.commit("Start", "osprey/nest/a.c")
    source = {"git": str(repository.folder), "poll": "100ms"}
    workspace.add_channel("heron-partners")
    async with running_bot(workspace, tmp_path, repos=[PRIVATE | source]) as bot:
        while "not fully read" in reading(await workspace.command("status", "general")):
            await asyncio.sleep(0.05)
        await workspace.command("subscribe Falcon", "general")
        repository.commit("Pelican change", "osprey/nest/a.c")
        await until(lambda: workspace.posts("general") and workspace.posts("heron-partners"))
        await bot.settled()
        workspace.channel("general").shared = True
        repository.git("reset", "--hard", first)
        await until(lambda: workspace.posts("heron-partners", "commitcast_notice"))
        await bot.settled()
    assert ["subscribed" in reading(each) for each in workspace.posts("general", "commitcast_notice")] == [True]


async def test_a_watcher_who_becomes_a_guest_keeps_the_public_part_and_can_stop_it(bot, workspace):
    watcher = workspace.add_user("Wen Watcher")
    for cadence in ("live", "weekly"):
        await workspace.command(f"subscribe docs/ {cadence}", watcher.id, watcher)
    watcher.guest = True
    _, public = await land_in_both(bot)
    await send_digests(bot)
    assert shas_in(workspace.posts(watcher.id)) == [public]
    assert birds_in(*workspace.channel(watcher.id).messages) == set()
    assert len(buttons(await home_of(workspace, watcher))) == 2
    await workspace.command("unsubscribe all", watcher.id, watcher)
    await land_in_both(bot)
    assert shas_in(workspace.posts(watcher.id)) == [public]


@pytest.mark.parametrize("repos", [[PRIVATE, PUBLIC], [PUBLIC]], ids=["mixed", "all public"])
async def test_an_outsider_stops_only_their_own_subscriptions(workspace, tmp_path, outsider, repos):
    async with running_bot(workspace, tmp_path, repos=repos):
        await workspace.command("subscribe ROCDL repo:quill", "general")
        listed = await workspace.command("subscriptions", "general")
        (members,) = buttons(listed)
        await workspace.click(listed, members, "general", outsider)
        for text in ("unsubscribe", "unsubscribe ROCDL repo:quill", "subscribe CPU", "unsubscribe all"):
            await workspace.command(text, "general", outsider)
        assert buttons(await workspace.command("subscriptions", "general")) == [members]
