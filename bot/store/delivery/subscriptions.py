"""The subscriptions that people have made in Slack."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, delete, insert, select, update

from bot.core.index.subscriptions import Subscription
from bot.core.query.query import dump_filter, load_filter
from bot.store.delivery import feeds, news
from bot.store.schema.facts import state
from bot.store.schema.requests import subscriptions

_NEW_VERSION = update(state).values(subscriptions_version=state.c.subscriptions_version + 1)


def load(connection: Connection) -> list[Subscription]:
    return [
        Subscription(
            row.channel,
            load_filter(row.filter),
            row.cadence,
            row.id,
            row.user_id,
            row.public_only,
            None if row.in_sight is None else frozenset(row.in_sight.split()),
            row.since,
        )
        for row in connection.execute(select(subscriptions).order_by(subscriptions.c.id))
    ]


def add(connection: Connection, subscription: Subscription) -> Subscription:
    """Gives it with its id. It is owed nothing of the news so far."""
    row = {"channel": subscription.address, "filter": dump_filter(subscription.filter), "cadence": subscription.cadence}
    in_sight = None if subscription.in_sight is None else " ".join(sorted(subscription.in_sight))
    limits = {"public_only": subscription.public_only, "in_sight": in_sight}
    made = {"user_id": subscription.user_id, "since": (since := news.latest(connection))}
    number = connection.scalar(insert(subscriptions).returning(subscriptions.c.id), row | limits | made)
    connection.execute(_NEW_VERSION)
    return replace(subscription, id=number, since=since)


def remove(connection: Connection, dropped: Sequence[Subscription]) -> None:
    """With whatever they were owed."""
    ids = [subscription.id for subscription in dropped]
    connection.execute(delete(subscriptions).where(subscriptions.c.id.in_(ids)))
    feeds.remove_named(connection, [subscription.name for subscription in dropped])
    connection.execute(_NEW_VERSION)
