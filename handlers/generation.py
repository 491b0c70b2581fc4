"""The part of the bot that a reload replaces."""

import asyncio
from contextlib import ExitStack, suppress
from functools import partial
from typing import Self

from bot.config import Config
from bot.core.errors import StoreError
from bot.services.context import Context
from bot.services.intake import renames
from bot.services.intake.batching import Intake
from bot.services.posting.worker import Worker
from bot.slack.client import Slack
from bot.store.delivery import troubles
from handlers.http import health, intake
from handlers.metrics import Metrics
from handlers.slack.conversation import Conversation
from handlers.timers import digests, sources, upkeep


class Generation:
    """All that is built from one configuration: what answers requests, and the work that the bot does by itself.

    The work can be stopped and started again. Requests are answered either way.
    """

    def __init__(self, context: Context, slack: Slack, metrics: Metrics) -> None:
        self.context, self._slack = context, slack
        self._worker: tuple[Worker, asyncio.Task[None]] | None = None
        self._pollers: dict[str, sources.Poller] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self.conversation = Conversation(context, slack, self.wake)
        self.routes = {
            (route.method, route.path): route.handler
            for route in [
                *intake.routes(context, Intake(context, self.wake), self._pollers),
                *health.routes(context, metrics),
            ]
        }

    @classmethod
    async def open(cls, config: Config, slack: Slack, metrics: Metrics) -> Self:
        with ExitStack() as stack:
            context = stack.enter_context(await asyncio.to_thread(Context.open, config, catches_up=False))
            await asyncio.to_thread(renames.claim_all, context)
            await asyncio.to_thread(_note_refusal, context, None)
            opened = cls(context, slack, metrics)
            stack.pop_all()
            return opened

    def note_refusal(self, problem: str | None) -> None:
        """Any process that takes a configuration clears the note, so one that has refused its own keeps making it."""
        with suppress(StoreError):
            _note_refusal(self.context, problem)

    def wake(self) -> None:
        """Says that something has been stored."""
        if self._worker:
            self._worker[0].wake()

    def start(self, group: asyncio.TaskGroup) -> None:
        """If a source cannot be opened, nothing is started."""
        context, repos = self.context, self.context.config.repos
        self._pollers |= {repo.name: sources.Poller(context, repo, self.wake) for repo in repos if repo.is_polled}
        send_digests = partial(digests.send_digests, context, list(self._pollers.values()), self.wake)
        worker = Worker(context, self._slack, beside=send_digests)
        self._worker = worker, group.create_task(worker.run())
        work = [
            upkeep.keep_up(context),
            *(poller.run() for poller in self._pollers.values()),
            *(sources.watch_inbox(context, repo, self.wake) for repo in repos if repo.inbox),
        ]
        self._tasks = list(map(group.create_task, work))

    async def stop(self) -> None:
        if self._worker:
            worker, running = self._worker
            worker.stop()
            await asyncio.wait([running])
        tasks, self._tasks = self._tasks, []
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks)

    def close(self) -> None:
        self.context.close()


def _note_refusal(context: Context, problem: str | None) -> None:
    with context.database.read() as connection:
        is_noted = troubles.load(connection, troubles.RELOAD) == problem
    if not is_noted:
        with context.database.write() as connection:
            troubles.save(connection, troubles.RELOAD, problem)
