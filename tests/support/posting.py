"""Delivery by itself, for tests that fill the queue without a server."""

import asyncio

from bot.render.wording import Wording
from bot.services.posting.dispatcher import Dispatcher
from bot.slack.client import Slack
from tests.support.bot import until
from tests.support.observing import status


async def post_all(context):
    """The context's configuration must have the local Slack's variables."""
    assert context.config.secrets.require("SLACK_API_URL").startswith("http://127.0.0.1:")
    async with Slack(context.config.secrets) as slack:
        dispatcher = Dispatcher(context, slack, Wording(context.config))
        running = asyncio.create_task(dispatcher.run())
        try:
            await until(lambda: not status(context).channels)
        finally:
            await dispatcher.stop(grace=5)
            await running
