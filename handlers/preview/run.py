"""Runs the real bot against the local workspace, and replays the latest commits into it."""

import asyncio
import itertools
import os
import signal
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

from aiohttp import web

from bot.core.errors import InputError, SourceError
from bot.services.context import Context
from handlers import server
from handlers.preview import replay
from handlers.preview.page import make_page
from handlers.preview.replay import Replay
from handlers.preview.setup import Stage
from handlers.preview.workspace import Workspace

_USUAL_PORT = 3001


def reserve_port(port: int | None) -> socket.socket:
    if port is None:
        with suppress(InputError):
            return reserve_port(_USUAL_PORT)
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on port {port}: {reason}; choose another with --port") from None


def read(stage: Stage, replayed: int, new_bar: Callable[[str], Callable[[int], None]]) -> Replay:
    with Context.open(stage.config({})) as context:
        for repo in context.config.repos:
            try:
                replay.read_history(context, repo, new_bar(repo.name))
            except SourceError as error:
                raise InputError(f"{repo.name}: {error}") from None
        if found := replay.plan(context, replayed):
            return found
    raise InputError("there are no commits to show; give a SOURCE that has some, or no arguments for a sample")


async def show(stage: Stage, planned: Replay, listener: socket.socket) -> None:
    stop, rounds = server.stop_signal(), itertools.count(1)
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, stop.set)
    async with AsyncExitStack() as stack:
        workspace = await stack.enter_async_context(Workspace())
        config = stage.config(workspace.environment())
        workspace.you.tz = config.timezone
        for address in dict.fromkeys([*(name for repo in config.repos for name in repo.channels()), "#general"]):
            workspace.add_channel(address.lstrip("#").lower(), id=None if address.startswith("#") else address)
        bot = await stack.enter_async_context(server.running(config))
        workspace.bot_url = f"{bot.url}/slack/events"

        async def send_digests() -> None:
            await asyncio.to_thread(replay.queue_digests, bot.context, next(rounds))
            bot.wake()

        title = ", ".join(repo.name for repo in config.repos)
        page = make_page(workspace, title, stage.note, planned.suggestions, send_digests)
        runner = web.AppRunner(page, access_log=None, shutdown_timeout=1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await send_digests()
        with suppress(TimeoutError):  # so that the page does not open on empty channels
            await asyncio.wait_for(_until_posted(bot, stop), 2)
        await web.SockSite(runner, listener).start()
        print(f"The preview is at http://127.0.0.1:{listener.getsockname()[1]}  (Ctrl-C stops it)", flush=True)
        for landing in planned.landings:
            if not await _until_posted(bot, stop):
                break
            await asyncio.to_thread(replay.announce, bot.context, landing)
            bot.wake()
        await stop.wait()


async def _until_posted(bot: server.Running, stop: asyncio.Event) -> bool:
    """False if the preview is stopped first."""
    while not stop.is_set() and await asyncio.to_thread(replay.is_posting, bot.context):
        await asyncio.sleep(0.05)
    return not stop.is_set()
