"""`catch me up`: the digest of what the channel and the asker follow."""

from dataclasses import replace

from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import Query
from bot.core.reports.digest import Digest
from bot.core.reports.results import Listing
from bot.services.asking.question import Question
from bot.services.verbs import digest
from bot.services.verbs.verb import ReadingVerb
from bot.slack.ids import is_direct


def answer(question: Question, query: Query, limit: int) -> Digest | Listing:
    asker, scope = question.asker, question.scope
    if asker.user_id:
        everyones = scope.context.subscriptions(scope.history).all
        own = {each.address for each in everyones if each.user_id == asker.user_id and is_direct(each.address)}
        question.asker = replace(asker, addresses=(*asker.addresses, *own))
    return digest.answer(question, query, limit)


_USAGE = Usage(("catch me up", "what did I miss since monday"), "the digest of what you and this channel follow")
_SPELLINGS = ("catch me up", "fill me in", "what did i miss", "what have i missed", "bring me up to speed")
_WORDS = VerbWords("catch up", (_USAGE,), _SPELLINGS, "anywhere")
VERB = ReadingVerb(_WORDS, answer, digest.message, digest.data, may_be_shared=True)
