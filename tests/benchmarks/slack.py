"""The local Slack on a thread of its own, so that the measuring code can simply block."""

import asyncio
import hmac
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlencode

from handlers.preview.fake_slack import Workspace
from tests.benchmarks.client import request
from tests.benchmarks.processes import wait_for

ASKING_CHANNEL = "benchmark-questions"


class Slack:
    def __init__(self, loop):
        self._loop, self.workspace = loop, Workspace()
        self.workspace.rate_limited = self.workspace.has_tiers = False

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    def command(self, text):
        """The signed request for `/commits TEXT`."""
        workspace, now = self.workspace, int(time.time())
        body = urlencode(
            {
                "command": "/commits",
                "text": text,
                "user_id": workspace.you.id,
                "channel_id": workspace.channel(ASKING_CHANNEL).id,
                "channel_name": ASKING_CHANNEL,
                "response_url": f"{workspace.url}/respond/unused",
            }
        )
        signature = hmac.new(workspace.signing_secret.encode(), f"v0:{now}:{body}".encode(), "sha256").hexdigest()
        headers = {"X-Slack-Request-Timestamp": now, "X-Slack-Signature": f"v0={signature}"}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        return request("POST", "/slack/events", body.encode(), headers)

    def time_to_post(self, channel, cause):
        """From the start of `cause()` until the channel's next message arrives."""
        messages = self.workspace.channel(channel).messages
        before, began = len(messages), time.monotonic()
        cause()
        return wait_for(lambda: messages[before:], f"a post in {channel}", pause=0.02)[0].received - began


@contextmanager
def local_slack(channels):
    loop = asyncio.new_event_loop()
    thread, slack = threading.Thread(target=loop.run_forever, daemon=True), Slack(loop)
    for channel in {ASKING_CHANNEL, *channels}:
        slack.workspace.add_channel(channel)
    thread.start()
    slack.run(slack.workspace.__aenter__())
    try:
        yield slack
    finally:
        slack.run(slack.workspace.__aexit__())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
