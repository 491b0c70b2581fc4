"""Looks again for each attempt that was given up, since Slack's history may lag, and deletes it if it is there."""

import asyncio
import time

import structlog

from bot.services.context import Context
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.store.delivery import messages
from bot.store.delivery.messages import Message

# The seconds before each look. Slack does not say how long its history may lag.
LOOKS = (2.0, 8.0, 30.0, 120.0, 600.0)

log = structlog.get_logger()


class Repeats:
    def __init__(self, context: Context, slack: Slack) -> None:
        self._context, self._slack = context, slack
        self._due: dict[tuple[str, int], float] = {}

    async def sweep(self) -> None:
        now, given_up = time.monotonic(), await asyncio.to_thread(self._load)
        self._due = {look: self._due.get(look, now + LOOKS[min(look[1], len(LOOKS) - 1)]) for look in given_up}
        for look in [look for look, due in self._due.items() if due <= now]:
            try:
                await self._delete_copies(given_up[look])
            except SlackError as error:
                log.warning("cannot look for a repeat", channel=given_up[look].channel, error=error.code)
                if error.remedy != "fix channel":
                    self._due[look] = time.monotonic() + (error.retry_after or LOOKS[1])
                    continue
            await asyncio.to_thread(self._count_look, given_up[look], look[1] + 1)

    def _load(self) -> dict[tuple[str, int], Message]:
        with self._context.database.read() as connection:
            return {(each.key, each.looks): each for each in messages.attempted(connection) if each.looks is not None}

    async def _delete_copies(self, message: Message) -> None:
        found = await self._slack.find_posts(message.channel, message.key, message.thread, message.attempted_at or 0)
        for ts in sorted(set(found) - {message.ts}):
            await self._slack.delete(message.channel, ts)
            log.warning("deleted a repeated post", channel=message.channel)

    def _count_look(self, message: Message, looks: int) -> None:
        with self._context.database.write() as connection:
            if looks < len(LOOKS):
                messages.change(connection, message, looks=looks)
            else:
                messages.change(connection, message, looks=None, attempted_at=None)
