"""Delivery by itself, for tests that fill the store without a server."""

import asyncio

from bot.services.digests import schedule
from bot.services.posting.worker import Worker
from bot.services.subscriptions import handover, routing
from bot.slack.client import Slack
from bot.store.delivery import feeds
from tests.support.bot import settled


async def post_all(context):
    """The context's configuration must have the local Slack's variables."""
    assert context.config.secrets.require("SLACK_API_URL").startswith("http://127.0.0.1:")
    async with Slack(context.config.secrets) as slack:
        worker = Worker(context, slack)
        running = asyncio.create_task(worker.run())
        try:
            await settled(context)
        finally:
            worker.stop()
            await running


def queue_due(context, now, send=True):
    """What the worker does at that moment, under the context's configuration."""
    handover.put_in_force(context, now)
    schedule.queue_due(context, now, send)


def owed(context):
    """By address, the ids of the commits that it is owed as posts."""
    routing.route_all(context)
    found = {}
    with context.database.read() as connection:
        for feed in feeds.waiting(connection):
            if feed.cadence == "live":
                found[feed.address] = sorted({*found.get(feed.address, ()), *feed.owed})
    return found
