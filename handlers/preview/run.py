"""Runs the real bot against the local workspace, and serves the page that shows it."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack, closing, suppress

from aiohttp import web

from bot.config import Repo
from bot.core.errors import InputError, SourceError
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.intake import code, inboxes, sync
from handlers import server
from handlers.preview import tour
from handlers.preview.fake_slack import Workspace
from handlers.preview.page import About, make_page
from handlers.preview.past import Past
from handlers.preview.setup import Stage

# The code of a longer history is read once the page is up.
_COMMITS_READ_FIRST, _SECONDS_FOR_CODE = 3000, 5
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


def read(stage: Stage, new_bar: Callable[[str], Callable[[int], None]]) -> list[str]:
    """Indexes the sources, and gives questions that have answers there."""
    with Context.open(stage.config({})) as context:
        for repo in context.config.repos:
            try:
                _read_history(context, repo, new_bar(repo.name))
            except SourceError as error:
                raise InputError(f"{repo.name}: {error}") from None
            if not repo.site.url:
                print(
                    f"{repo.name} has no known web address, so nothing links to it. A configuration's `url` gives one."
                )
        context.catch_up()
        with context.reading() as history:
            if (scope := Scope(context, history)).commits:
                return tour.suggestions(scope)
    raise InputError("there are no commits to show; give a SOURCE that has some, or no arguments for a sample")


def _read_history(context: Context, repo: Repo, on_stored: Callable[[int], None]) -> None:
    if repo.is_polled:
        with closing(sync.open_source(context.config, repo)) as source:
            sync.sync(context, repo, source, since=0, on_stored=on_stored)
            code.read_briefly(context, repo, source, _COMMITS_READ_FIRST, _SECONDS_FOR_CODE)
    if repo.inbox:
        inboxes.read_inbox(context, repo.name, repo.inbox, announce=False)


async def show(stage: Stage, suggestions: list[str], landings: int, listener: socket.socket) -> None:
    stop = server.stop_signal()
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, stop.set)
    async with AsyncExitStack() as stack:
        workspace = await stack.enter_async_context(Workspace())
        config = stage.config(workspace.environment())
        workspace.you.tz = config.timezone
        addresses = {
            workspace.add_channel(address.lstrip("#").lower(), id=None if address.startswith("#") else address): address
            for address in dict.fromkeys([*config.channels, "#general"])
        }
        for channel in addresses:
            channel.member = True  # Slack tells an app of mentions only where it is a member
        bot = await stack.enter_async_context(server.running(config))
        workspace.bot_url = f"{bot.url}/slack/events"
        past = await asyncio.to_thread(Past, bot.context, workspace, addresses, landings)
        for channel in addresses:  # the page opens on the first that has posts, and the rest can follow
            await past.fill(channel)
            if channel.messages:
                break
        written, stops = await tour.stage_sample(workspace) if stage.is_sample else ([], [])
        title = ", ".join(repo.name for repo in config.repos)
        topics = {channel.id: tour.topic(config, address) for channel, address in addresses.items()}
        page = make_page(workspace, About(title, stage.note, suggestions, topics, stops), past, written)
        runner = web.AppRunner(page, access_log=None, shutdown_timeout=1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener).start()
        print(f"The preview is at http://127.0.0.1:{listener.getsockname()[1]}  (Ctrl-C stops it)", flush=True)
        for channel in addresses:
            if not stop.is_set():
                await past.fill(channel)
        await stop.wait()
