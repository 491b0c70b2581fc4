"""Puts the bot together and runs it."""

import asyncio
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager

import structlog
from aiohttp import web

from bot.config import Config
from bot.core.errors import CommitcastError, InputError
from bot.services.context import Context
from bot.services.posting.dispatcher import GRACE_SECONDS
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from handlers.generation import Generation
from handlers.http.responses import known_errors
from handlers.metrics import Metrics
from handlers.slack import transports
from handlers.slack.app import SlackApp
from handlers.timers.failures import report

# Writers wait for each other on threads, and must leave some for questions.
_THREADS = 64
_STOP_SECONDS = 8
# Longer than any reply to Slack may take.
_LINGER_SECONDS = 30
_LOOK_EVERY_SECONDS = 1
_FIXED_SECRETS = "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "SLACK_API_URL"

log = structlog.get_logger()


class Running:
    """The bot at work. Its port and its socket to Slack stay open while a reload replaces the generation."""

    def __init__(self, first: Generation, slack: Slack, metrics: Metrics, group: asyncio.TaskGroup) -> None:
        self._current, self._slack, self._metrics, self._group = first, slack, metrics, group
        self._first_config = first.context.config
        self._slack_app = SlackApp(slack, first.conversation, metrics)
        app = web.Application(middlewares=[known_errors])
        app.add_routes(transports.routes(self._slack_app.bolt, self._first_config.secrets.get("SLACK_SIGNING_SECRET")))
        app.add_routes(self._route(method, path) for method, path in first.routes)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=GRACE_SECONDS)
        self._tasks: list[asyncio.Task[None]] = []
        self._reloading = asyncio.Lock()
        self._refusal: str | None = None  # of the last reload
        self.url = ""

    @property
    def context(self) -> Context:
        return self._current.context

    def wake(self) -> None:
        self._current.wake()

    def _route(self, method: str, path: str) -> web.RouteDef:
        async def handle(request: web.Request) -> web.StreamResponse:
            return await self._current.routes[method, path](request)

        return web.route(method, path, handle)

    async def start(self) -> None:
        await self._runner.setup()
        self.url = await listen(self._runner, self._first_config.listen)
        self._current.start(self._group)
        app_token = self._first_config.secrets.get("SLACK_APP_TOKEN")
        work = [
            _check_token(self._slack, is_fatal=bool(app_token)),
            self._slack_app.answer_leftovers(),
            self._keep_noting_refusal(),
        ]
        if app_token:
            work.append(transports.SocketMode(self._slack_app.bolt, self._slack, app_token).run())
        self._tasks += map(self._group.create_task, work)
        log.info("serving", url=self.url, database=self.context.database.name)

    async def reload(self, config: Config) -> None:
        """If it fails, the running configuration stays in force. The old one answers requests until the new one can."""
        first = self._first_config
        async with self._reloading:
            await self._replace(config.model_copy(update={"database": first.database, "listen": first.listen}))
            self._refusal = None
        if waiting := _needing_a_restart(first, config):
            log.warning("these settings change only with a restart", settings=waiting)
        log.info("configuration reloaded", repos=len(config.repos))

    async def _keep_noting_refusal(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
            async with self._reloading:
                if self._refusal:
                    await asyncio.to_thread(self._current.note_refusal, self._refusal)

    async def _replace(self, config: Config) -> None:
        old = self._current
        # Opening the database may rename or rebuild things, under which the old work must not go on.
        await old.stop()
        try:
            new = await Generation.open(config, self._slack, self._metrics)
            try:
                new.start(self._group)
            except Exception:
                new.close()
                raise
        except Exception:
            old.start(self._group)
            raise
        self._current = new
        self._slack_app.conversation = old.conversation.successor = new.conversation
        self._tasks = [*(task for task in self._tasks if not task.done()), self._group.create_task(_retire(old))]

    async def reload_when(self, asked: asyncio.Event, load: Callable[[], Config]) -> None:
        while await asked.wait():
            asked.clear()
            try:
                await self.reload(await asyncio.to_thread(load))
            except Exception as error:
                report("cannot reload; the running configuration stays in force", error)
                self._refusal = str(error) if isinstance(error, CommitcastError) else "the log has the details"
            self._metrics.reload_failed.set(bool(self._refusal))

    async def stop(self) -> None:
        try:
            await asyncio.gather(self._runner.cleanup(), self._current.stop())
        finally:
            for task in self._tasks:
                task.cancel()
            await self._slack_app.close()
            if self._refusal:  # its older configuration is in force no longer
                await asyncio.to_thread(self._current.note_refusal, None)
            self._current.close()


def _needing_a_restart(running: Config, read: Config) -> list[str]:
    changed = {"database": running.database_url != read.database_url, "listen": running.listen != read.listen}
    changed |= {name: running.secrets.get(name) != read.secrets.get(name) for name in _FIXED_SECRETS}
    return [name for name, differs in changed.items() if differs]


async def _retire(old: Generation) -> None:
    try:
        await asyncio.sleep(_LINGER_SECONDS)
    finally:
        old.close()


@asynccontextmanager
async def running(config: Config) -> AsyncIterator[Running]:
    secrets, metrics = config.secrets, Metrics()
    secrets.require("SLACK_BOT_TOKEN")
    if not (secrets.get("SLACK_SIGNING_SECRET") or secrets.get("SLACK_APP_TOKEN")):
        raise InputError(
            "set SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP), so that Slack can reach the bot"
        )
    # With these set, Bolt would switch to OAuth and ignore the token.
    for name in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET"):
        os.environ.pop(name, None)
    try:
        async with AsyncExitStack() as stack:
            slack = Slack(secrets, lambda code: metrics.slack_errors.labels(code).inc())
            await stack.enter_async_context(slack)
            group = await stack.enter_async_context(asyncio.TaskGroup())
            bot = Running(await Generation.open(config, slack, metrics), slack, metrics, group)
            stack.push_async_callback(bot.stop)
            await bot.start()
            yield bot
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

    def begin_to_stop() -> None:
        stop.set()
        timer = threading.Timer(_STOP_SECONDS, _end_now)
        timer.daemon = True
        timer.start()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, begin_to_stop)
    return stop


def _end_now() -> None:
    """A thread that waits for the database cannot be cancelled. Whatever was accepted is on disk already."""
    log.warning("stopped without waiting for the database any longer")
    os._exit(0)


async def serve(load: Callable[[], Config]) -> None:
    """`load` reads the configuration: now, and again on each SIGHUP."""
    stop, hung_up = stop_signal(), asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, hung_up.set)
    async with running(load()) as bot:
        reloading = asyncio.create_task(bot.reload_when(hung_up, load))
        try:
            await stop.wait()
        finally:
            reloading.cancel()
    log.info("stopped")
