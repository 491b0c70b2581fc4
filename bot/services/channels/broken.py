"""Gives up what has waited too long for a channel that cannot be posted to."""

import time

import structlog
from sqlalchemy import Connection

from bot.core.index.subscriptions import Subscriptions
from bot.core.query.timespans import DAY
from bot.render import notices
from bot.services.context import Context
from bot.store.delivery import feeds, heard, holds, news, outbox
from bot.store.delivery import subscriptions as stored_subscriptions
from bot.store.delivery.channels import Addresses
from bot.store.delivery.news import News

# Time enough to restore a channel that was taken out of the configuration by mistake.
ABANDON_AFTER_SECONDS = 3600
KEPT_DAYS = 30

log = structlog.get_logger()


def abandon(context: Context, connection: Connection, channel: str) -> None:
    """All that waits for a channel that follows nothing any more, but for what is of an unknown repository."""
    at = Addresses(connection).of(channel)
    feeds.remove(connection, [f for f in feeds.waiting(connection) if f.address in at and f.repo in context.repos])
    unsent = (each for each in outbox.waiting(connection) if each.address in at)
    outbox.remove(connection, [each.id for each in unsent if each.needs in (None, *context.repos)])
    heard.change(connection, channel, [row.commit_id for row in heard.stale(connection, channel)], stale_since=None)
    holds.clear(connection, at)
    log.warning("gave up a broken channel that follows nothing", channel=channel)


def drop_the_oldest(context: Context, connection: Connection, channel: str, slack_now: float) -> None:
    """Slack's clock must agree that so long has passed: ours may be wrong, or have been as the commits arrived."""
    hold, kept_for = holds.load(connection).get(channel), KEPT_DAYS * DAY
    if not hold or slack_now - hold.since < kept_for:
        return
    at, dropped = Addresses(connection).of(channel), []
    for feed in feeds.waiting(connection):
        if feed.address in at and feed.cadence == "live" and feed.repo in context.repos:
            recent = News.of(news.since(connection, feed.repo, min(slack_now, time.time()) - kept_for)).commits
            if not feed.owed <= recent:
                feed.owed &= recent
                dropped.append(feed)
    if dropped:
        feeds.save(connection, dropped)
        log.warning("dropped what had waited too long for a broken channel", channel=channel)
        topic = f"dropped since {hold.since}"
        outbox.tell_once(connection, dropped[0].address, topic, notices.dropped(KEPT_DAYS), [])


def end_subscriptions(context: Context, connection: Connection, subscriptions: Subscriptions, channel: str) -> None:
    """Of a channel that has been archived for `KEPT_DAYS`."""
    own = subscriptions.of(Addresses(connection).of(channel))
    if ended := [subscription for subscription in own if not subscription.is_configured]:
        stored_subscriptions.remove(connection, ended)
        log.warning("ended the subscriptions of an archived channel", channel=channel, subscriptions=len(ended))
        if len(ended) == len(own):
            abandon(context, connection, channel)
