"""Decides which digests are due."""

import time

from sqlalchemy import Connection

from bot.core.index.subscriptions import Subscription
from bot.core.query.schedule import Schedule
from bot.core.query.timespans import DAY
from bot.services.context import Context
from bot.services.subscriptions.filters import repos_followed
from bot.store.delivery import feeds
from bot.store.delivery.feeds import Feed


def begin(context: Context, connection: Connection, subscription: Subscription) -> None:
    """For one that has just been made in Slack. Its first digest is that of the next slot."""
    latest, described = subscription.since, context.config.schedule.describe(subscription.cadence)
    keys = (feeds.key_of(subscription, repo.name) for repo in repos_followed(context.config, subscription))
    feeds.save(
        connection,
        [Feed(*key, latest, True, read_to=latest, schedule=described, due_after=time.time()) for key in keys],
    )


def queue_due(context: Context, now: float, send: bool = True) -> None:
    """Brings each feed in line with the schedule, and with `send` owes it the latest slot that it has not had."""
    with context.writing() as writer:
        subscriptions = context.subscriptions(writer)
        in_force = (f for f in feeds.load_all(writer.connection) if f.is_in_force and f.cadence != "live")
        wanted = [f for f in in_force if subscriptions.behind(*f.key)]
        changed = [f for f in wanted if f.repo in context.repos and _advance(f, context.config.schedule, now, send)]
        feeds.save(writer.connection, changed)


def _advance(feed: Feed, schedule: Schedule, now: float, send: bool) -> bool:
    """Says whether it has changed."""
    described, slot = schedule.describe(feed.cadence), schedule.latest_slot(feed.cadence, now)
    # If the clock was far ahead, waiting for it to get there again would skip every digest until then.
    if feed.schedule != described or feed.due_after > now + DAY:
        feed.due_after = now
    elif send and slot > feed.due_after:
        if not feed.covered_to or feed.covered_to >= slot:
            feed.covered_to = schedule.latest_slot(feed.cadence, feed.due_after)
        feed.due_after = feed.slot = slot
    else:
        return False
    feed.schedule = described
    return True
