"""For tests of what people do in Slack."""

import asyncio
import time
from contextlib import asynccontextmanager

from bot.core.query.timespans import DAY, WEEK
from bot.services.subscriptions import handover
from bot.store.delivery import feeds
from tests.support.bot import running_bot, until
from tests.support.records import record


async def land(bot, *records, repo="quill"):
    """Their short SHAs, once they have been posted."""
    assert (await bot.push(list(records), repo))[0] == 200
    await bot.settled()
    return [each["commit"][:7] for each in records]


def series(count, path="gpu/amd/a.cpp", title="Change"):
    return [record(f"{title} {number}", path, when=time.time() - 5000 + number) for number in range(count)]


async def finished():
    """Waits for all that the bot does after its acks, which may rightly be nothing."""
    while pending := [task for task in asyncio.all_tasks() if task.get_name() == "after the ack"]:
        await asyncio.wait(pending)


@asynccontextmanager
async def socket_bot(workspace, folder, **settings):
    variables = {"SLACK_APP_TOKEN": workspace.app_token, "SLACK_SIGNING_SECRET": ""}
    async with running_bot(workspace, folder, variables, **settings) as bot:
        workspace.bot_url = None
        await until(lambda: workspace.sockets)
        yield bot


def queue_digests(context):
    """For every subscription's week or day up to the newest commit."""
    with context.reading() as history:
        end = max(history.timeline.landed) + 1
    handover.put_in_force(context, time.time())
    with context.database.write() as connection:
        due = [feed for feed in feeds.load_all(connection) if feed.cadence != "live"]
        for feed in due:
            feed.covered_to, feed.slot = end - (WEEK if feed.cadence == "weekly" else DAY), end
        feeds.save(connection, due)
