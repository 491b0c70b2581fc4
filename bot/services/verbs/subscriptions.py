"""`subscriptions`: what a channel follows."""

from bot.core.language.query import Query
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.results import Following
from bot.render.blocks import Json
from bot.services.asking.visit import Visit
from bot.services.verbs.following import followed, show_following
from bot.services.verbs.verb import ActingVerb


async def act(visit: Visit, _: Query) -> Json:
    return await show_following(visit, lambda question, subscriber: Following(followed(question, subscriber)))


_USAGE = Usage(("subscriptions",), "what this channel follows")
VERB = ActingVerb(VerbWords("subscriptions", (_USAGE,), ("subscriptions",), "alone"), act)
