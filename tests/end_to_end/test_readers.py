"""A private repository answers those who can read a channel that it is posted to. Its words are all birds."""

import asyncio
import json
import random
import re
import time

import pytest

from bot.core.query.timespans import DAY
from bot.services.admin import doctor
from bot.services.verbs import table
from bot.slack.manifest import FIND_SUSPECTS
from handlers.preview.fake_slack import Workspace, buttons, reading
from tests.end_to_end.test_slack_who_sees_what import PRIVATE_SHA, PRIVATE_URL, PUBLIC, birds_in, private_record
from tests.support.bot import URL, make_config, running_bot
from tests.support.chatting import finished, land
from tests.support.observing import has_read, heard, stuck
from tests.support.records import record
from tests.support.repository import Repository

AREAS = [{"name": "Falcon", "channels": ["#embargo"], "prefixes": ["osprey/nest"], "tags": ["kestrel"]}]
EMBARGOED = {"name": "aviary", "url": PRIVATE_URL, "areas": AREAS}


@pytest.fixture
def bystander(workspace):
    """A full member who is not in #embargo."""
    user = workspace.add_user("Bo Bystander")
    workspace.add_channel("embargo", private=True, member=True).absent.add(user)
    workspace.channel("general").member = True
    return user


async def finds(workspace, user=None, channel="general"):
    return "Pelican fix" in reading(await workspace.command("fix", channel, user))


@pytest.mark.parametrize(
    ("keys", "readers"),
    [
        ({}, (True, False)),
        ({"fallback_channel": "#cpu"}, (True, True)),
        ({"areas": []}, (True, True)),
        ({"readers": ["everyone"]}, (True, True)),
        ({"readers": ["#General"]}, (True, True)),
        ({"readers": ["#board"], "fallback_channel": "#cpu"}, (False, True)),
    ],
)
async def test_who_reads(workspace, tmp_path, bystander, keys, readers):
    workspace.add_channel("board", private=True, member=True).absent.add(workspace.you)
    guest = workspace.add_user("Olu Outside", guest=True)
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED | keys, PUBLIC]) as bot:
        await land(bot, private_record(), repo="aviary")
        assert [await finds(workspace, user) for user in (workspace.you, bystander, guest)] == [*readers, False]


async def test_the_readers_of_many_private_channels_are_known_at_the_cost_of_one(workspace, tmp_path, bystander):
    rooms = [workspace.add_channel(f"room{number}", private=True, member=True) for number in range(30)]
    for room in rooms:
        room.absent |= {bystander, *([workspace.you] if room is not rooms[-1] else [])}
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED | {"readers": [room.id for room in rooms]}]) as bot:
        await land(bot, private_record(), repo="aviary")
        assert [await finds(workspace, user) for user in (workspace.you, bystander)] == [True, False]
    assert workspace.calls["conversations.members"] == 0


async def test_a_reader_brings_it_only_to_its_channels_and_their_own_dm(workspace, tmp_path, bystander):
    direct = workspace.direct(workspace.you)
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED, PUBLIC]) as bot:
        await land(bot, private_record(), repo="aviary")
        await land(bot, record("Open fix", "docs/a.md"))
        for channel in ("general", "embargo", direct):
            for text in ("subscribe docs/", "subscribe Falcon"):
                await workspace.command(text, channel)
            await workspace.write("@commitcast fix", channel)
            await workspace.click(await workspace.command("fix", channel), "Share to channel", channel)
            await unfurled(workspace, f"{PRIVATE_URL}/pull/7", channel, workspace.you)
            assert bool(workspace.unfurls) == (channel != "general")
        news = await land(bot, private_record("Pelican news"), repo="aviary")
        await finished()
    assert birds_in(*workspace.channel("general").messages) == set()
    assert "Open fix" in reading(workspace.channel("general").messages[-1])
    assert (heard(workspace, direct), heard(workspace, "embargo")[-1:]) == (news, news)


async def test_a_watch_hears_no_more_once_its_owner_has_left_the_channel(workspace, tmp_path, bystander):
    direct = workspace.direct(workspace.you)
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED, PUBLIC]) as bot:
        await land(bot, record("Open fix", "docs/a.md"))
        await workspace.command("subscribe docs/", direct)
    workspace.channel("embargo").absent.add(workspace.you)
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED, PUBLIC]) as bot:
        await land(bot, private_record(), repo="aviary")
        public = await land(bot, record("Open news", "docs/a.md"))
    assert (heard(workspace, direct), birds_in(*direct.messages)) == (public, set())


async def test_when_slack_cannot_say_who_is_there_nothing_private_is_shown_and_the_asker_is_told(
    workspace, tmp_path, bystander
):
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED, PUBLIC]) as bot:
        await land(bot, record("Open fix", "docs/a.md"))
        workspace.channel("embargo").member = False
        await bot.push([private_record()], "aviary")
        await stuck(bot.context, "channel_not_found")
        answer = reading(await workspace.command("fix", "general"))
    assert ("Open fix" in answer, "Pelican" in answer, "could not tell me who" in answer) == (True, False, True)


async def test_only_the_asker_is_told_that_an_answer_for_the_channel_leaves_something_out(
    workspace, tmp_path, bystander
):
    general = workspace.channel("general")
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED, PUBLIC]) as bot:
        await land(bot, record("Open fix", "docs/a.md"))
        await land(bot, private_record(), repo="aviary")
        for user in (bystander, workspace.you):
            await workspace.write("@commitcast fix", general, user)
            await finished()
        await workspace.click(await workspace.command("fix", general), "Share to channel", general)
        await finished()
    to_bystander, to_reader, shared = map(reading, general.messages)
    assert (to_reader, "open to all" in shared) == (to_bystander, False)
    told = [each.user_id for each in general.ephemerals if "open to all" in reading(each.body)]
    assert told == [workspace.you.id] * 2


async def test_a_shared_channel_is_not_told_that_slack_could_not_say_who_reads(workspace, tmp_path):
    partners = workspace.add_channel("partners", shared=True, member=True)
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED, PUBLIC]) as bot:
        await land(bot, record("Open fix", "docs/a.md"))
        await workspace.write("@commitcast fix", partners)
        await finished()
    (answer,), (aside,) = partners.messages, partners.ephemerals
    assert ("private" in reading(answer), "could not tell me who" in reading(aside.body)) == (False, True)


async def test_a_reader_who_mentions_a_private_release_is_answered_alone(workspace, tmp_path, bystander):
    general, fork = workspace.channel("general"), Repository(tmp_path / "fork")
    sha = fork.commit("Open fix", "docs/a.md")
    fork.git("clone", "-q", ".", str(tmp_path / "open"))
    fork.git("tag", "v9.0.0")
    repos = [EMBARGOED | {"git": str(tmp_path / "fork")}, PUBLIC | {"git": str(tmp_path / "open")}]
    async with running_bot(workspace, tmp_path, repos=repos) as bot:
        for repo in ("aviary", "quill"):
            await has_read(bot, sha, repo=repo)
        await bot.settled()
        await workspace.write(f"@commitcast is {sha[:9]} in v9.0.0", general)
        await finished()
    (answer,) = (reading(each.body) for each in general.ephemerals)
    assert ("Open fix" in answer, "Only you see this" in answer, general.messages) == (True, True, [])


async def readers_by_doctor(workspace, folder, repo):
    config = make_config(folder, workspace.environment(), repos=[repo])
    findings = await asyncio.to_thread(lambda: list(doctor.examine(config)))
    return [words for _, subject, words in findings if subject == "readers of aviary"]


@pytest.mark.parametrize(
    ("keys", "name", "who"),
    [
        ({}, "embargo", "the full members of #embargo"),
        ({"readers": ["#board"]}, "board", "the full members of #board, and all in #embargo"),
        ({"fallback_channel": "#general"}, "general", "every full member"),
    ],
)
async def test_a_renamed_channel_keeps_its_readers_and_doctor_names_them(
    workspace, tmp_path, bystander, keys, name, who
):
    workspace.add_channel("board", private=True, member=True)
    assert await readers_by_doctor(workspace, tmp_path, EMBARGOED | keys) == [who]
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED | keys]) as bot:
        await land(bot, private_record(), repo="aviary")
    workspace.channel(name).name = "renamed"
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED | keys]):
        assert await finds(workspace, channel="cpu")
    assert await readers_by_doctor(workspace, tmp_path, EMBARGOED | keys) == [who]


async def test_someone_whom_slack_places_nowhere_is_an_outsider(workspace, tmp_path, bystander):
    workspace.you.is_placed = False
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED, PUBLIC]) as bot:
        await land(bot, private_record(), repo="aviary")
        assert not await finds(workspace)


async def test_consent_does_not_pass_to_a_channels_new_id(workspace, tmp_path, bystander):
    partners = workspace.add_channel("partners", shared=True, member=True, id="C0PARTNERS")
    async with running_bot(workspace, tmp_path, repos=[EMBARGOED | {"share_with": [partners.id]}, PUBLIC]) as bot:
        await land(bot, private_record(), repo="aviary")
        partners.id = "C0ANOTHER1"
        change = {"old_channel_id": "C0PARTNERS", "new_channel_id": partners.id}
        await workspace.event({"type": "channel_id_changed"} | change)
        await finished()
        await workspace.write("@commitcast fix", partners)
        await finished()
    assert birds_in(*partners.messages) == set()


async def unfurled(workspace, url, channel, user):
    where = {"user": user.id, "channel": workspace.channel(channel).id, "message_ts": "1.0"}
    workspace.unfurls.clear()
    await workspace.event({"type": "link_shared", "links": [{"url": url}]} | where)
    await finished()
    return list(workspace.unfurls.values())


FILTERS = """
    | last 30d | fix | docs/ | CPU | Falcon | falcn | area:falcon | kestrel | pelican | pelicn | osprey/ | nest/a.c
    | *.md | by sam | by starlin | repo:aviary | repo:quill | repo:a* | not Falcon | reverts | largest 2 | v1..v2
""".split("|")  # noqa: SIM905
CHANGES = ["#7", "#8", PRIVATE_SHA[:7], "abc1234", f"{PRIVATE_URL}/pull/7", f"{URL}/pull/8"]


def questions(rng):
    """Each verb in each of its first spellings, alone and with something to be about."""
    asked = [*CHANGES, *FILTERS]
    for verb in table.WORDS:
        for spelling in verb.spellings[:2]:
            asked += [spelling, *(f"{spelling} {each}" for each in rng.sample([*FILTERS, *CHANGES], 3))]
    return [" ".join(each.split()) for each in rng.sample(asked, len(asked))]


async def all_that_is_said(folder, kind, has_the_secret, now):
    """To one person, who asks the same of each bot by every way in."""
    said, rng = [], random.Random(kind)
    async with Workspace() as workspace:
        workspace.rate_limited = workspace.has_tiers = False
        for name in ("amd", "cpu", "general"):
            workspace.add_channel(name, member=True)
        user = workspace.add_user("Sam Other", "sam@example.org", guest=kind == "guest", external=kind == "outsider")
        embargo, direct = workspace.add_channel("embargo", private=True, member=True), workspace.direct(user)
        embargo.absent |= {user} if kind == "bystander" else set()
        general = workspace.channel("general")
        general.shared = kind == "outsider"
        async with running_bot(workspace, folder, repos=[EMBARGOED, PUBLIC][not has_the_secret :]) as bot:
            public = [
                record(f"Open fix {n} (#{n})", "cpu/a", "docs/a.md", when=now - DAY, sha=f"abc1234{n:033}")
                for n in (8,)
            ]
            await land(
                bot,
                *public,
                *(record(f"Fix {n}", "docs/b.md", when=now - DAY, sha=f"{n:02x}" * 20) for n in range(1, 30)),
            )
            if has_the_secret:
                undo = f"This reverts commit {public[0]['commit']}."
                await land(
                    bot, private_record(sha=PRIVATE_SHA), private_record("Pelican undo", body=undo), repo="aviary"
                )
                await workspace.command("subscribe pelican", embargo)
            for text in questions(rng):
                answer = await workspace.command(text, general, user)
                said.append((text, answer))
                if labels := buttons(answer):
                    await workspace.click(answer, label := rng.choice(labels), general, user, wait=False)
                    await finished()
                    said.append((f"{text}, then {label}", [each.body for each in general.ephemerals[-1:]]))
                await workspace.write(f"@commitcast {text}", rng.choice([general, direct]), user)
                await finished()
            for text in ("pelican crash in osprey/nest/a.c", "fix in docs/a.md"):
                about = {"type": "message", "text": text, "ts": f"{now}.000100", "user": user.id}
                said.append((text, await workspace.shortcut(FIND_SUSPECTS, about, general, user)))
            said += [(url, await unfurled(workspace, url, general, user)) for url in CHANGES[-2:]]
            await workspace.event({"type": "app_home_opened", "user": user.id, "tab": "home"})
            await finished()
            await bot.settled()
        said.append(("home", workspace.views[user.id]))
        for channel in (general, direct):
            # Notices race with answers, and a dead end, looked for on a timer, may be stopped before it is found.
            timely = (each for each in channel.messages if "can no longer match" not in each.text)
            said += [(channel.name, each) for each in sorted(([m.text, m.blocks] for m in timely), key=shown)]
            said += [(channel.name, each.body) for each in channel.ephemerals]
    return [(text, shown(answer)) for text, answer in said]


def shown(answer):
    """Without what tells when it was made, or what a button would ask."""
    return re.sub(r'\d{10}|\d\d:\d\d|\d+ s\b|"(value|block_id)": "(\\.|[^"\\])*"', "", json.dumps(answer))


@pytest.mark.parametrize("kind", ["guest", "outsider", "bystander"])
async def test_those_who_may_not_read_it_cannot_tell_that_it_is_there(tmp_path, kind):
    now, answers = int(time.time()), []
    for has_the_secret in (False, True):
        (folder := tmp_path / str(has_the_secret)).mkdir()
        answers.append(await all_that_is_said(folder, kind, has_the_secret, now))
    for without, with_it in zip(*answers, strict=True):
        assert with_it == without
    assert sum("Open fix" in answer for _, answer in answers[1]) > 20
