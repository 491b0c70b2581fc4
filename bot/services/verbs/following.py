"""What the verbs about subscriptions have in common: whose they are, and who may stop them."""

import time
from collections.abc import Callable
from typing import NamedTuple

from bot.core.index.subscriptions import Subscription
from bot.core.reports.results import Following
from bot.render import overview
from bot.render.blocks import Json
from bot.services.asking.question import Asker, Question
from bot.services.asking.visit import Visit
from bot.services.posting import digest_schedule
from bot.slack.client import is_direct
from bot.store import subscriptions as stored_subscriptions


class Subscriber(NamedTuple):
    user_id: str
    is_outsider: bool  # a guest, or of another organisation

    def may_stop(self, subscription: Subscription) -> bool:
        return not subscription.is_configured and (not self.is_outsider or subscription.user_id == self.user_id)


async def subscriber_of(visit: Visit) -> tuple[Visit, Asker, Subscriber]:
    """In any DM, subscriptions are those of the one between the user and the bot."""
    if is_direct(visit.place.channel_id):
        visit = await visit.in_private()
    asker = await visit.asker()
    return visit, asker, Subscriber(visit.place.user_id, is_outsider=asker.repos is not None)


async def show_following(visit: Visit, work: Callable[[Question, Subscriber], Following]) -> Json:
    visit, asker, subscriber = await subscriber_of(visit)
    return overview.following(visit.wording, await visit.read(asker, lambda question: work(question, subscriber)))


def followed(question: Question, subscriber: Subscriber) -> list[Subscription]:
    """Someone who has become a guest still gets the public part of what they subscribed to, so they can find it."""
    history, visible = question.scope.history, question.subscriptions()
    everywhere = question.scope.context.subscriptions(history)
    own = [
        subscription
        for subscription in everywhere.of(question.asker.addresses)
        if subscription.user_id == subscriber.user_id
    ]
    return visible + [subscription for subscription in own if subscription not in visible]


def stop(question: Question, ids: list[int | None], subscriber: Subscriber) -> Following:
    subscriptions = followed(question, subscriber)
    if not (chosen := [subscription for subscription in subscriptions if subscription.id in ids]):
        return Following(subscriptions, note="There is no such subscription here.")
    if not (dropped := list(filter(subscriber.may_stop, chosen))):
        return Following(subscriptions, note="Guests and people of other organisations can stop only their own.")
    with question.scope.context.database.write() as connection:
        stored_subscriptions.remove(connection, dropped)
    digest_schedule.queue_due(question.scope.context, time.time(), send=False)
    return Following([subscription for subscription in subscriptions if subscription not in dropped], dropped)
