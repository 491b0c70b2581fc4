"""More channels than Slack's tiers allow calls for. As a script, this times their digests with real minutes."""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from bot.core.query.timespans import WEEK
from handlers.preview.fake_slack import Workspace, reading
from tests.support.bot import running_bot
from tests.support.chatting import finished, land
from tests.support.posting import queue_due
from tests.support.records import record


async def digests_and_questions(workspace, folder, count, pause):
    """For two weeks' digests, the seconds until the last, and the answers to the questions that came meanwhile.

    Before the first, the new worker has to read each channel.
    """
    channels = [workspace.add_channel(f"team{number}", member=True) for number in range(count)]
    areas = [{"name": each.name, "channels": [each.id], "prefixes": ["cpu"], "notify": ["weekly"]} for each in channels]
    asking, answers, seconds = workspace.add_channel("questions", member=True), [], []
    async with running_bot(workspace, folder, repo={"areas": areas}) as bot:
        for week in (0, 1):
            await land(bot, record("Work", "cpu/a", when=time.time()))
            queue_due(bot.context, time.time() + (week + 1) * WEEK)
            bot.wake()
            began = time.monotonic()
            async with asyncio.timeout(3 * count):
                while not all(each.messages[week:] for each in channels):
                    answers.append(await workspace.command("work", asking))
                    await workspace.write("@commitcast work", asking)
                    await finished()
                    answers.append(asking.messages.pop() if asking.messages else {"text": "silence"})
                    await asyncio.sleep(pause)
            seconds.append(round(max(each.messages[week].received for each in channels) - began, 1))
    return seconds, list(map(reading, answers))


async def test_every_digest_is_posted_within_the_tiers_and_no_question_fails(workspace, tmp_path):
    _, answers = await digests_and_questions(workspace, tmp_path, 55, pause=0.4)
    assert (workspace.throttled, {"Work" in each for each in answers}) == ({}, {True})


async def measure(count):
    async with Workspace() as workspace:
        with tempfile.TemporaryDirectory() as folder:
            seconds, answers = await digests_and_questions(workspace, Path(folder), count, pause=2)
    print(f"seconds: {seconds}; {sum('Work' in each for each in answers)} of {len(answers)} questions answered")
    print(f"calls: {dict(workspace.calls)}; refused by a tier: {dict(workspace.throttled)}")


if __name__ == "__main__":
    asyncio.run(measure(int(sys.argv[1])))
