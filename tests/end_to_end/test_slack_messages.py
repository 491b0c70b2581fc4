"""What arrives with a written question: marks, channels without names, edits, forwarded messages and files."""

import time

import pytest

from bot.core.query.timespans import DAY
from handlers.preview.fake_slack import reading
from tests.support.bot import running_bot
from tests.support.chatting import finished, land, series
from tests.support.observing import refuse
from tests.support.records import record

TRACE = "FAILED: x &lt; y\n#3 0x7f3a in offset() /srv/build/lib/Swizzle.cpp:88:3"
LOG = {"title": "ci.log", "preview": TRACE, "lines": 900, "lines_more": 898}
IMAGE = {"title": "image.png", "mimetype": "image/png"}


def forwarded(text, **more):
    return {"attachments": [{"is_share": True, "is_msg_unfurl": True, "text": text} | more]}


def in_blocks(*blocks):
    return {"message_blocks": [{"message": {"blocks": list(blocks)}}]}


@pytest.fixture
async def ask(workspace, tmp_path):
    """Writes in #team, and gives all that the bot then says there."""
    team = workspace.add_channel("team", member=True)

    async def ask(text, user=None, channel=team, **more):
        posts, whispers = len(channel.messages), len(channel.ephemerals)
        await workspace.write(text, channel, user, **more)
        await finished()
        return "\n".join(map(reading, [*channel.messages[posts:], *(e.body for e in channel.ephemerals[whispers:])]))

    async with running_bot(workspace, tmp_path, repo={"public": True}) as bot:
        tidy = record("Tidy", "lib/Swizzle.cpp", when=time.time() - 9000)
        await land(
            bot,
            tidy,
            *series(11, title="Tune"),
            record("Unroll (#12)", "gpu/amd/a.c"),
            *series(3, "lib/a.c", "Other work"),
        )
        yield ask


@pytest.mark.parametrize(
    "text",
    ["@commitcast *amd* _last 7d_", "*@commitcast amd last 7d*", "*@commitcast* amd", "_amd, @commitcast_"],
)
async def test_marks_around_the_question_or_the_mention(ask, text):
    said = await ask(text)
    assert "Unroll" in said and "Other work" not in said and "Without" not in said


async def test_a_channel_without_its_name_is_its_area(ask, workspace):
    assert await ask("@commitcast #amd") == await ask("@commitcast amd")
    assert "now follows ROCDL" in await ask("@commitcast subscribe #amd")
    own = workspace.add_channel("rocdl", private=True, member=True)
    assert "Unroll" in await ask("@commitcast #rocdl", workspace.add_user("Gil", guest=True), own)


async def test_the_buttons_of_its_answer_work_for_a_guest(ask, workspace):
    await ask("@commitcast #amd")
    (answer,) = workspace.channel("team").messages
    assert "Tune" in reading(await workspace.click(answer, "Older", "team", workspace.add_user("Gil", guest=True)))


async def test_a_channel_that_someone_there_may_not_see_is_never_named(ask, workspace):
    workspace.add_channel("rocdl", private=True, member=True)
    workspace.add_channel("takeover", private=True)
    answers = {await ask(f"@commitcast #{name}") for name in ("rocdl", "takeover", "general")}
    answers.add(await ask("@commitcast #amd", workspace.add_user("Gil", guest=True)))
    (answer,) = answers
    assert "cannot tell which area" in answer


async def test_an_edit_is_answered_only_if_it_brings_a_recent_message_for_the_first_time(ask, workspace):
    edit = {"edited": {"user": workspace.you.id, "ts": f"{time.time():.6f}"}}
    assert await ask("@commitcast subscribe cpu", ts=f"{time.time() - 4 * DAY:.6f}", **edit) == ""
    assert "CPU" not in await ask("@commitcast subscriptions")
    recent = f"{time.time() - 60:.6f}"
    assert "Unroll" in await ask("@commitcast amd", ts=recent, **edit)
    assert await ask("@commitcast amd last 7d", ts=recent, **edit) == ""


PIECES = [{"type": "text", "text": text} for text in ("was ", "#12", " reverted?")]


@pytest.mark.parametrize(
    ("text", "more"),
    [
        ("", forwarded("was *#12* reverted?", **in_blocks({"type": "rich_text", "elements": [{"elements": PIECES}]}))),
        ("was this reverted?", forwarded("#12")),
        ("#12", {"attachments": [{"title": "A link's preview", "text": "lib/a.c\nOther work"}]}),
    ],
)
async def test_a_forwarded_line_is_part_of_the_question(ask, workspace, text, more):
    card = await ask("@commitcast #12")
    assert await ask(f"@commitcast {text}", **more) == card
    assert "Unroll" in await ask(text, channel=workspace.channel(workspace.you.id), **more)


@pytest.mark.parametrize("text", ["", "what broke this?", "*suspects* last 3d"])
@pytest.mark.parametrize(
    ("more", "is_a_file"),
    [
        (forwarded(TRACE), False),
        (forwarded("Build failed", **in_blocks({"type": "section", "text": {"text": TRACE}})), False),
        (forwarded("", files=[LOG]), True),
        ({"files": [IMAGE, LOG]}, True),
    ],
)
async def test_a_forwarded_log_or_a_files_preview_is_the_symptom(ask, text, more, is_a_file):
    said = await ask(f"@commitcast {text}", **more)
    assert "Tidy" in said.partition("2. ")[0] and ("I may not open files" in said) == is_a_file


@pytest.mark.parametrize(
    ("text", "more", "expected"),
    [
        ("", {"files": [IMAGE]}, ["I may not open files"]),
        ("amd", {"files": [IMAGE]}, ["Unroll", "I may not open files"]),
        ("was this reverted?", {"files": [IMAGE]}, ["which commit", "I may not open files"]),
        ("amd", {"files": [LOG]}, ["Unroll", "I left out"]),
        ("amd", forwarded("word " * 200), ["Unroll", "I left out"]),
    ],
)
async def test_the_answer_says_what_was_not_read(ask, text, more, expected):
    said = await ask(f"@commitcast {text}", **more)
    assert [each for each in expected if each not in said] == []


async def test_a_forwarded_message_gives_no_order(ask):
    await ask("@commitcast subscribe cpu")
    assert "no order" in await ask("@commitcast", **forwarded("unsubscribe all"))
    assert "CPU" in await ask("@commitcast subscriptions")


async def test_a_user_whom_slack_hides_is_a_refusal(ask, workspace):
    await ask("@commitcast help")
    workspace.add_user("Bo")
    refuse(workspace, "users.info", "user_not_visible")
    assert "cannot tell who that is" in await ask("@commitcast by @bo")
