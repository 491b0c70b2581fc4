"""`subscriptions`: what a channel or a person follows."""

from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import Query
from bot.render.blocks import Json
from bot.render.phrases import quoted
from bot.services.asking.slack_request import SlackRequest
from bot.services.verbs.subscription_changes import Subscriber
from bot.services.verbs.verb import ActingVerb


async def act(request: SlackRequest, query: Query) -> Json:
    subscriber = await Subscriber.of(request, query.is_personal)
    note = f"This is the whole list, not only {quoted(query.set_aside)}." if query.set_aside else None
    return await subscriber.show(lambda question: subscriber.overview(question.scope, note))


_USAGE = Usage(("subscriptions", "my subscriptions"), "what this channel follows, or what you do")
VERB = ActingVerb(VerbWords("subscriptions", (_USAGE,), ("subscriptions",), "alone"), act)
