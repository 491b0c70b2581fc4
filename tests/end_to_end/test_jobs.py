"""Suspects, notes and catching up, from Slack."""

import re
import time

import pytest

from bot.slack.manifest import FIND_SUSPECTS
from handlers.preview.fake_slack import buttons, reading
from tests.support.bot import running_bot
from tests.support.chatting import finished, land, series
from tests.support.records import record

TRACE = "FAILED: x &lt; y\n#3 0x7f3a in offset() /srv/build/lib/Swizzle.cpp:88:3"


@pytest.fixture
async def bot(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as running:
        await land(running, record("Tidy", "lib/Swizzle.cpp", when=time.time() - 9000), *series(30, "lib/a.c"))
        yield running


def is_first(title, message):
    return title in reading(message).partition("2. ")[0]


@pytest.mark.parametrize(
    "message",
    [
        {"text": f"since the upgrade, 2020-01-01: {TRACE}"},
        {"text": "Build failed", "attachments": [{"fields": [{"title": "Log", "value": TRACE}]}]},
        {"text": "", "blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": TRACE}}]},
        {"text": "ok\n" * 13_000, "files": [{"preview": "passed\n" * 1000 + TRACE}]},
    ],
    ids=["text", "attachment", "blocks", "a long one"],
)
async def test_the_shortcut_takes_a_message_as_the_symptom(bot, workspace, message):
    answer = await workspace.shortcut(FIND_SUSPECTS, message, "general")
    assert is_first("Tidy", answer) and answer["response_type"] == "ephemeral"
    assert is_first("Tidy", await workspace.click(answer, "Share to channel", "general"))


async def test_the_shortcut_says_when_there_is_nothing_to_read(bot, workspace):
    assert "no text" in reading(await workspace.shortcut(FIND_SUSPECTS, {"text": ""}, "general"))


async def test_suspects_come_five_at_a_time_and_by_mention(bot, workspace):
    first = await workspace.command("suspects swizzle", "general")
    second = await workspace.click(first, "Less likely", "general")
    assert re.findall(r"(?m)^(\d+)\. ", reading(first) + "\n" + reading(second)) == [str(n) for n in range(1, 11)]
    workspace.channel("general").member = True
    await workspace.write("@commitcast what broke swizzling?", "general")
    await finished()
    assert is_first("Tidy", workspace.channel("general").messages[-1])


async def test_long_notes_come_in_parts_and_as_markdown(bot, workspace):
    await land(bot, *(record(f"[T{n % 40}] Add <thing{n}> {'é' * 60}", "lib/b.c") for n in range(200)))
    answer = await workspace.command("notes last 2d", "general")
    for part in (answer, await workspace.click(answer, "Markdown", "general")):
        said = reading(part)
        while "Next part" in buttons(part):
            said += reading(part := await workspace.click(part, "Next part", "general"))
        assert sorted(map(int, re.findall(r"<thing(\d+)", said))) == list(range(200))
    assert "## Features" in said and r"Add \<thing7\>" in said


async def test_catching_up_covers_the_channel_and_the_askers_own_watches(bot, workspace):
    await land(bot, record("For amd", "gpu/amd/a.c"), record("For me", "cpu/a.c"))
    await workspace.command("subscribe me to cpu weekly", "general")
    said = reading(await workspace.command("catch me up since yesterday", "amd"))
    assert "For amd" in said and "For me" in said and "Tidy" not in said
    assert "For me" not in reading(await workspace.command("what did I miss?", "amd", workspace.add_user("Bo")))
    await workspace.write("@commitcast catch me up", "amd")
    await finished()
    aloud = reading(workspace.channel("amd").messages[-1])
    assert "digest" in aloud and "For amd" in aloud and "CPU" not in aloud


async def test_the_shortcut_looks_at_the_week_before_the_message(bot, workspace):
    day, now = 86_400, time.time()
    await land(bot, record("Old swizzle", "lib/Swizzle.cpp", when=now - 9 * day))
    answer = await workspace.shortcut(FIND_SUSPECTS, {"text": TRACE, "ts": f"{now - 6 * day:.6f}"}, "general")
    for message in (answer, await workspace.click(answer, "Share to channel", "general")):
        assert is_first("Old swizzle", message) and "Tidy" not in reading(message)
    old = reading(await workspace.shortcut(FIND_SUSPECTS, {"text": TRACE, "ts": f"{now - 8 * day:.6f}"}, "general"))
    assert "not from the last seven days" in old and "Old swizzle" not in old


async def test_the_shortcut_answers_where_it_was_used_and_says_what_it_did_not_read(bot, workspace):
    parent = f"{time.time():.6f}"
    report = {"text": "Failed", "thread_ts": parent, "files": [{"title": "ci.log", "preview": TRACE}]}
    answer = await workspace.shortcut(FIND_SUSPECTS, report | {"ts": parent}, "general")
    assert "thread_ts" not in answer and "only its title and preview" in reading(answer)
    assert (await workspace.shortcut(FIND_SUSPECTS, report, "general"))["thread_ts"] == parent
