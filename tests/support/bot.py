"""The whole bot in the test's own event loop, talking to the local Slack."""

import asyncio
import json
import re
from contextlib import asynccontextmanager

import aiohttp
from sqlalchemy import select

from bot.config import build_config
from bot.services.history.scope import Scope
from bot.services.posting.backlog import backlog
from bot.services.posting.corrections import Checker
from bot.services.subscriptions import undone_moves
from bot.services.subscriptions.routing import is_derived
from bot.store.database.leases import WORKER
from bot.store.delivery import feeds, messages, news
from bot.store.schema.delivery import leases
from handlers import server
from handlers.preview.fake_slack import reading

INGEST_TOKEN, WEBHOOK_SECRET = "made-up-ingest-token", "made-up-webhook-secret"
URL = "https://github.com/example/quill"
AREAS = [
    {"name": "ROCDL", "aliases": ["amd"], "channels": ["#amd"], "prefixes": ["gpu/amd"], "tags": ["rocdl"]},
    {"name": "CPU", "channels": ["#cpu"], "prefixes": ["cpu"]},
]


def make_config(folder, variables=None, repo=None, **settings):
    """One repository, `quill`, with `AREAS`. `repo` changes its keys, and `settings` those at the top."""
    document = {"listen": "127.0.0.1:0", "repos": [{"name": "quill", "url": URL, "areas": AREAS} | (repo or {})]}
    return build_config(document | settings, folder, variables or {})


async def until(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not (found := condition()):
            await asyncio.sleep(0.01)
    return found


def shas_in(messages):
    """Each short SHA that the messages show, in reading order."""
    return [sha for message in messages for sha in re.findall(r"\b[0-9a-f]{7}\b", reading(message))]


async def settled(context, seconds=20):
    """Waits until every channel has had all that it can be sent now."""

    def is_settled():
        with context.database.read() as connection:
            holder = connection.scalar(select(leases.c.owner).filter_by(name=WORKER))
            in_force = {feed.key for feed in feeds.load_all(connection) if feed.is_in_force}
            if not holder or (context.leases.holds(WORKER) and in_force != in_force.union(*context.feeds.values())):
                return False
            arrivals = [each for repo in context.repos for each in news.waiting(connection).get(repo, ())]
            arrivals = [each for each in arrivals if each.waits_for != "code"]
        with context.reading() as history:
            history.never_wait()
            if any(each.waits_for == "routing" or is_derived(history, each.repo) for each in arrivals):
                return False
            scope = Scope(context, history)
            parts = backlog(scope)
            held = {(part.channel, "corrections") for part in parts if part.obstacle and part.kind == "corrections"}
            untrue = [channel for channel in Checker().stale(scope) if (channel, "corrections") not in held]
            is_in_doubt = any(each.told for each in messages.attempted(history.connection))
            untrue += undone_moves.untold(scope)
            return not (untrue or is_in_doubt or any(not part.obstacle for part in [*parts, *backlog(scope)]))

    await until(is_settled, seconds)


class Bot:
    def __init__(self, running, workspace, http):
        self.running, self.workspace, self.http = running, workspace, http
        self.context, self.url, self.wake = running.context, running.url, running.wake

    async def push(self, records, repo="quill", token=INGEST_TOKEN):
        """The status and the JSON of the answer."""
        body = records if isinstance(records, bytes) else json.dumps(records).encode()
        headers = {"Authorization": f"Bearer {token}"}
        async with self.http.post(f"{self.url}/repos/{repo}/records", data=body, headers=headers) as response:
            return response.status, await response.json()

    async def settled(self, seconds=20):
        await settled(self.running.context, seconds)


@asynccontextmanager
async def running_bot(workspace, folder, variables=None, repo=None, **settings):
    secrets = {"COMMITCAST_INGEST_TOKEN": INGEST_TOKEN, "COMMITCAST_WEBHOOK_SECRET": WEBHOOK_SECRET}
    config = make_config(folder, workspace.environment() | secrets | (variables or {}), repo, **settings)
    async with server.running(config) as running, aiohttp.ClientSession() as http:
        workspace.bot_url = f"{running.url}/slack/events"
        yield Bot(running, workspace, http)
