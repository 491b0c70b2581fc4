"""Mentions and subscriptions where a public repository is beside a private one, whose names are those of birds."""

import pytest

from handlers.preview.fake_slack import buttons, reading
from tests.end_to_end.test_slack_who_sees_what import PUBLIC, birds_in, home_of, private_record
from tests.support.bot import running_bot, shas_in
from tests.support.chatting import finished, land, series
from tests.support.records import record

PARTNERS = "C0PARTNERS01"
PRIVATE = {"name": "aviary", "areas": [{"name": "Falcon", "prefixes": ["osprey/nest"]}], "share_with": [PARTNERS]}


@pytest.fixture
async def bot(workspace, tmp_path):
    workspace.add_channel("team", member=True)
    workspace.add_channel("connect", shared=True, member=True)
    workspace.add_channel("partners", shared=True, member=True, id=PARTNERS)
    async with running_bot(workspace, tmp_path, repos=[PRIVATE, PUBLIC]) as running:
        await land(running, record("Open fix (#8)", "gpu/amd/a.cpp", "docs/a.md", author="anon42 <sam@example.org>"))
        await land(running, private_record(), repo="aviary")
        yield running


@pytest.fixture
def guest(workspace):
    return workspace.add_user("Olu Outside", guest=True)


async def mention(workspace, text, channel, user=None):
    await workspace.write(f"@commitcast {text}", channel, user)
    await finished()


@pytest.mark.parametrize("channel", ["team", "partners"])
async def test_a_mention_gets_private_answers_inside_and_where_they_are_shared_with(bot, workspace, channel):
    await mention(workspace, "Falcon", channel)
    assert "pelican" in birds_in(*workspace.channel(channel).messages)


async def test_a_mention_tells_another_organisation_nothing_private(bot, workspace):
    connect = workspace.channel("connect")
    for text in (
        "",
        "docs/",
        "digest",
        "who docs/",
        "help",
        "areas",
        "status",
        "falcn",
        "repo:x",
        "#7",
        "subscriptions",
    ):
        await mention(workspace, text, connect)
    assert (birds_in(*connect.messages), "Open fix" in reading(connect.messages[0])) == (set(), True)
    await mention(workspace, "Falcon", connect)
    assert "Pelican fix" in reading(connect.ephemerals[-1].body) and birds_in(*connect.messages) == set()


async def test_a_guest_who_writes_gets_nothing_private(bot, workspace, guest):
    await mention(workspace, "docs/", "team", guest)
    await mention(workspace, "docs/", guest.id, guest)
    answers = [*workspace.channel("team").messages, *workspace.channel(guest.id).messages]
    assert (birds_in(*answers), ["Open fix" in reading(each) for each in answers]) == (set(), [True, True])


async def test_the_next_page_of_a_public_part_is_of_that_part(bot, workspace):
    await land(bot, *series(10, "docs/a.md"))
    await mention(workspace, "docs/", "connect")
    (first,) = workspace.channel("connect").messages
    second = await workspace.click(first, "Older", "connect")
    assert (len(set(shas_in([first, second]))), birds_in(second)) == (11, set())


async def test_an_answer_that_had_to_wait_is_cleared_afresh(bot, workspace):
    def share_the_channel_and_refuse():
        workspace.channel("team").shared, workspace.pick_fault = True, None
        return "rate-limit"

    workspace.pick_fault = share_the_channel_and_refuse
    await mention(workspace, "Falcon", "team")
    assert (workspace.channel("team").messages, len(workspace.channel("team").ephemerals)) == ([], 1)


async def subscribe_anyway(workspace, terms, channel):
    if "Subscribe anyway" in buttons(answer := await workspace.command(f"subscribe {terms}", channel)):
        answer = await workspace.click(answer, "Subscribe anyway", channel)
    assert "now follows" in reading(answer)


async def test_a_guest_learns_no_name_from_a_subscription_or_a_joined_identity(bot, workspace, guest):
    for terms in ("ROCDL, Falcon", "not Falcon", "osprey/", '"pelican"', "by starling", "docs/ not osprey/", "docs/"):
        await subscribe_anyway(workspace, f"repo:quill {terms}", "team")
    questions = ["", "digest", "who", "who docs/", "by anon42", "by starlin", "by sam@example.org", "#8", "unsubscribe"]
    for text in [*questions, "subscriptions", "subscribe by anon42"]:
        answer = await workspace.command(text, "team", guest)
        assert birds_in(answer) == set(), (text, reading(answer))
    assert birds_in(await home_of(workspace, guest)) == set()
    assert buttons(await workspace.command("subscriptions", "team", guest))[0] == "Stop docs/ (live)"
    assert "already" not in reading(await workspace.command("subscribe repo:quill osprey/", "team", guest))


async def test_a_channel_that_became_shared_is_not_told_the_names_that_it_followed(bot, workspace):
    team = workspace.channel("team")
    await workspace.command("subscribe Falcon", team)
    await bot.settled()
    team.shared, team.messages = True, []
    await mention(workspace, "", team)
    await workspace.command("unsubscribe Falcon", team)
    await bot.settled()
    assert birds_in(*team.messages) == set() and "changed what this channel follows" in reading(team.messages[-1])
