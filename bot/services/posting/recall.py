"""Checks the database against Slack: a restored one has forgotten posts, and a post may be there twice."""

import asyncio
import json
import time
from typing import get_args

import structlog
from sqlalchemy import Connection

from bot.core.query.timespans import WEEK
from bot.services.context import Context
from bot.services.posting import tokens, unlabelled
from bot.slack.client import Posted, Slack
from bot.slack.failures import SlackError
from bot.store.delivery import outbox, sent
from bot.store.delivery.outbox import MessageKind, Outgoing
from bot.store.delivery.sent import Doubt
from bot.store.facts import commits

# The seconds before each look for a repeat. Slack does not say how long its history may lag.
LOOKS = (2.0, 8.0, 30.0, 120.0, 600.0)

log = structlog.get_logger()


async def recall(context: Context, slack: Slack, channel: str, lease: str) -> None:
    """Notes the bot's messages that the channel has had since the last one that the database knows."""
    since, threads = await asyncio.to_thread(_where_to_look, context, channel, slack.now())
    try:
        found = await slack.own_posts(channel, None, since)
        threads |= {post.ts for post in found if _has_a_thread(post)}
        for thread in sorted(threads):
            found += [post for post in await slack.own_posts(channel, thread, since) if post.ts != thread]
    except SlackError as error:
        if error.code != "missing_scope":
            raise
        log.warning("cannot read the channel, so a restore could repeat posts", channel=channel)
        return

    def save() -> None:
        with context.database.write() as connection:
            context.leases.confirm(connection, lease)
            were_forgotten = [_note(connection, channel, post) for post in sorted(set(found), key=lambda p: p.ts)]
            if any(were_forgotten):  # they may tell, in other words, what a message of the backup was waiting to
                outbox.take_back(connection, channel, even_if_attempted=True)

    if found:
        await asyncio.to_thread(save)


def _where_to_look(context: Context, channel: str, now: float) -> tuple[float, set[str]]:
    """A time, and the threads that waiting messages continue. Nothing is posted long before it lands."""
    with context.database.read() as connection:
        items = outbox.queued(connection, outbox.addresses_of(connection, channel)).values()
        first = min((item.commit_id for item in items if item.commit_id), default=None)
        times = [commit.landed for commit in commits.by_id(connection, [first] if first else [], False)]
        times += [outbox.digest_of(item).start for item in items if item.kind == "digest"]
        replies = [each for each in outbox.waiting(connection, channel) if each.parent and each.kind != "edit"]
        parents = [outbox.message(connection, channel, reply.parent or "") for reply in replies]
        since = max(sent.last_ts(connection, channel), min([*times, now]) - WEEK)
        return since, {parent.ts for parent in parents if parent and parent.ts}


def _has_a_thread(post: Posted) -> bool:
    facts = json.loads(post.facts)
    if not facts:
        return unlabelled.has_a_thread(post)
    return bool(facts.get("position") == 0 and facts.get("total", 0) > len(facts.get("tells", "").split()))


def _note(connection: Connection, channel: str, post: Posted) -> bool:
    """Says whether the database had forgotten it."""
    known, facts = outbox.message(connection, channel, post.key), json.loads(post.facts)
    if known is None:
        kind: MessageKind = next((each for each in get_args(MessageKind) if each == post.kind), "notice")
        layout = post.facts if "position" in facts else None
        forgotten = Outgoing(channel, post.key, kind, "{}", layout=layout, ts=post.ts)
        told = facts.get("tells", "").split() if facts else unlabelled.tokens_of(post)
        sent.spend_recalled(connection, channel, list(filter(None, map(tokens.opposite, told))))
        sent.recall(connection, forgotten, told)
    elif not sent.finish(connection, known, post.ts):
        sent.save_doubt(connection, Doubt(channel, post.key, post.thread, float(known.ts or post.ts)))
    return known is None


class Repeats:
    """Looks again at each message that Slack may have twice, and deletes all but the one that the database knows."""

    def __init__(self, context: Context, slack: Slack) -> None:
        self._context, self._slack = context, slack
        self._due: dict[Doubt, float] = {}

    async def sweep(self) -> None:
        now = time.monotonic()
        doubts = await asyncio.to_thread(self._load)
        self._due = {doubt: self._due.get(doubt, now + LOOKS[min(doubt.looks, len(LOOKS) - 1)]) for doubt in doubts}
        for doubt in [doubt for doubt, due in self._due.items() if due <= now]:
            try:
                await self._look(doubt, doubts[doubt])
            except SlackError as error:
                log.warning("cannot look for a repeat", channel=doubt.channel, error=error.code)
                if error.remedy != "fix channel":
                    self._due[doubt] = time.monotonic() + (error.retry_after or LOOKS[1])
                    continue
            await asyncio.to_thread(self._count_look, doubt)

    def _load(self) -> dict[Doubt, str | None]:
        """Each with the `ts` to keep. A message that is still waiting has none yet."""
        with self._context.database.read() as connection:
            pairs = [(each, outbox.message(connection, *each[:2])) for each in sent.load_doubts(connection)]
        return {doubt: post.ts if post else None for doubt, post in pairs if not (post and post.waiting_since)}

    async def _look(self, doubt: Doubt, kept: str | None) -> None:
        copies = await self._slack.find_posts(doubt.channel, doubt.message, doubt.thread, doubt.since) if kept else []
        # If somebody has deleted the one that the database knows, the other is no repeat.
        if kept in copies:
            for ts in sorted(set(copies) - {kept}):
                await self._slack.delete(doubt.channel, ts)
                log.warning("deleted a repeated post", channel=doubt.channel)

    def _count_look(self, doubt: Doubt) -> None:
        with self._context.database.write() as connection:
            if doubt.looks + 1 < len(LOOKS):
                sent.save_doubt(connection, doubt._replace(looks=doubt.looks + 1))
            else:
                sent.drop_doubt(connection, doubt)
