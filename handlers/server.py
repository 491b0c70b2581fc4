"""Puts the bot together and runs it."""

import asyncio
import signal
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import structlog
from aiohttp import web

from bot.config import Config
from bot.core.errors import InputError
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.intake.batching import Intake
from bot.services.posting import digest_schedule
from bot.services.posting.dispatcher import Dispatcher
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from handlers.http import health, intake
from handlers.http.responses import known_errors
from handlers.metrics import Metrics
from handlers.slack import transports
from handlers.slack.app import SlackApp
from handlers.slack.conversation import Conversation
from handlers.timers import digests, sources, upkeep

_GRACE_SECONDS = 3
# Writers wait for each other on threads, and must leave some for questions.
_THREADS = 64

log = structlog.get_logger()


class Running(NamedTuple):
    context: Context
    url: str
    wake: Callable[[], None]


@asynccontextmanager
async def running(config: Config) -> AsyncIterator[Running]:
    secrets = config.secrets
    secrets.require("SLACK_BOT_TOKEN")
    signing_secret, app_token = secrets.get("SLACK_SIGNING_SECRET"), secrets.get("SLACK_APP_TOKEN")
    if not (signing_secret or app_token):
        raise InputError(
            "set SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP), so that Slack can reach the bot"
        )

    async with AsyncExitStack() as stack:
        context, metrics, wording = stack.enter_context(Context.open(config)), Metrics(), Wording(config)
        slack = await stack.enter_async_context(Slack(secrets, lambda code: metrics.slack_errors.labels(code).inc()))
        dispatcher = Dispatcher(context, slack, wording)
        pollers = {repo.name: sources.Poller(context, repo, dispatcher.wake) for repo in config.repos if repo.is_polled}
        slack_app = SlackApp(slack, Conversation(context, slack, wording), metrics)
        stack.push_async_callback(slack_app.close)
        digest_schedule.queue_due(context, time.time(), send=False)

        app = web.Application(middlewares=[known_errors])
        app.add_routes(intake.routes(context, Intake(context, dispatcher.wake), pollers))
        app.add_routes(transports.routes(slack_app.bolt, signing_secret) + health.routes(context, metrics))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_GRACE_SECONDS)
        await runner.setup()
        url = await listen(runner, config.listen)

        work = [
            _check_token(slack, is_fatal=bool(app_token)),
            dispatcher.run(),
            upkeep.warm_up(context),
            digests.send_digests(context, list(pollers.values()), dispatcher.wake),
            *(poller.run() for poller in pollers.values()),
            *(sources.watch_inbox(context, repo, dispatcher.wake) for repo in config.repos if repo.inbox),
            *([transports.SocketMode(slack_app.bolt, slack, app_token).run()] if app_token else []),
        ]
        try:
            async with asyncio.TaskGroup() as group:
                tasks = list(map(group.create_task, work))
                log.info("serving", url=url, database=context.database.name)
                try:
                    yield Running(context, url, dispatcher.wake)
                finally:
                    await asyncio.gather(runner.cleanup(), dispatcher.stop(_GRACE_SECONDS))
                    for task in tasks:
                        task.cancel()
        except ExceptionGroup as group_of_errors:
            first: Exception = group_of_errors
            while isinstance(first, ExceptionGroup):
                first = first.exceptions[0]
            raise first from None


async def listen(runner: web.AppRunner, address: str) -> str:
    host, _, port = address.rpartition(":")
    try:
        await web.TCPSite(runner, host.strip("[]") or None, int(port), backlog=1024).start()
    except OSError as error:
        raise InputError(f"cannot listen on {address}: {error.strerror or error}") from None
    return f"http://{host or 'localhost'}:{runner.addresses[0][1]}"


async def _check_token(slack: Slack, is_fatal: bool) -> None:
    """Over HTTP the bot stays up with a bad token, so that the records pushed to it are kept."""
    try:
        log.info("signed in to Slack", workspace=(await slack.identity()).team)
    except SlackError as error:
        if is_fatal and error.remedy == "fix token":
            raise InputError(str(error)) from None
        log.error("cannot sign in to Slack", error=str(error))


def stop_signal() -> asyncio.Event:
    """Prepares the running loop for a long life, and returns what SIGTERM or SIGINT sets."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    return stop


async def serve(config: Config) -> None:
    stop = stop_signal()
    async with running(config):
        await stop.wait()
    log.info("stopped")
