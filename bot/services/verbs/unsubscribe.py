"""`unsubscribe`: stopping a subscription by its name."""

from functools import partial

from bot.core.language.query import Query, same_filter
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.results import Following
from bot.render.blocks import Json
from bot.services.asking.question import Question
from bot.services.asking.visit import Visit
from bot.services.history.names import spelt_out
from bot.services.verbs.following import Subscriber, followed, show_following, stop
from bot.services.verbs.verb import ActingVerb


async def act(visit: Visit, query: Query) -> Json:
    return await show_following(visit, lambda question, subscriber: unsubscribe(question, query, subscriber))


def unsubscribe(question: Question, query: Query, subscriber: Subscriber) -> Following:
    """With no terms it drops the channel's only subscription, or with `all`, every one."""
    subscriptions = followed(question, subscriber)
    candidates = [subscription for subscription in subscriptions if query.cadence in (None, subscription.cadence)]
    subscribed = [subscription for subscription in candidates if not subscription.is_configured]
    configured = [subscription for subscription in candidates if subscription.is_configured]
    if query.filter:
        spelt = partial(spelt_out, question.scope)
        subscribed = [
            subscription for subscription in subscribed if same_filter(spelt(subscription.filter), spelt(query.filter))
        ]
        configured = [subscription for subscription in configured if same_filter(subscription.filter[:1], query.filter)]
    elif len(subscribed) > 1 and not any(word.text.lower() in ("all", "everything") for word in question.words):
        return Following(subscriptions, note="Pick the one to stop, or say “unsubscribe all”.")
    if configured and not subscribed:
        return Following(
            subscriptions, note="That comes from the bot's configuration file, and can only be changed there."
        )
    return stop(question, [subscription.id for subscription in subscribed], subscriber)


_USAGE = Usage(("unsubscribe {area}",), "stop following it")
VERB = ActingVerb(VerbWords("unsubscribe", (_USAGE,), ("unsubscribe",), takes_cadence=True), act)
