"""`subscriptions`: what a channel or a person follows."""

from bot.core.language.query import Query
from bot.core.language.verb_words import Usage, VerbWords
from bot.render.blocks import Json
from bot.services.asking.visit import Visit
from bot.services.verbs.following import Subscriber
from bot.services.verbs.verb import ActingVerb


async def act(visit: Visit, query: Query) -> Json:
    subscriber = await Subscriber.of(visit, query.is_personal)
    return await subscriber.show(lambda question: subscriber.overview(question.scope))


_USAGE = Usage(("subscriptions", "my subscriptions"), "what this channel follows, or what you do")
VERB = ActingVerb(VerbWords("subscriptions", (_USAGE,), ("subscriptions",), "alone"), act)
