"""The subscriptions that people have made in Slack."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, insert, select, update

from bot.core.index.subscriptions import Subscription
from bot.core.query.query import dump_filter, load_filter
from bot.store.schema.delivery import outbox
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
            row.made_while_shared,
        )
        for row in connection.execute(select(subscriptions).order_by(subscriptions.c.id))
    ]


def add(connection: Connection, subscription: Subscription) -> None:
    row = {"channel": subscription.address, "filter": dump_filter(subscription.filter), "cadence": subscription.cadence}
    limits = {"public_only": subscription.public_only, "made_while_shared": subscription.made_while_shared}
    connection.execute(insert(subscriptions), row | limits | {"user_id": subscription.user_id})
    connection.execute(_NEW_VERSION)


def remove(connection: Connection, dropped: Iterable[Subscription]) -> None:
    """With whatever they had queued."""
    ids = [subscription.id for subscription in dropped]
    connection.execute(delete(subscriptions).where(subscriptions.c.id.in_(ids)))
    connection.execute(delete(outbox).where(outbox.c.subscription_id.in_(ids)))
    connection.execute(_NEW_VERSION)
