"""The verbs of `/commits`. The parser, the help, Slack, sharing and the command line all go by this table."""

from typing import Any

from bot.core.errors import QuestionError
from bot.core.query.query import Query
from bot.render.blocks import Json
from bot.services.asking.question import Question
from bot.services.asking.remarks import on_the_code
from bot.services.verbs import (
    areas,
    card,
    catch_up,
    digest,
    help,
    listing,
    notes,
    status,
    subscribe,
    subscriptions,
    suspects,
    unsubscribe,
    who,
)
from bot.services.verbs.verb import ActingVerb, ReadingVerb, Verb

# In the order of the help.
VERBS: tuple[Verb, ...] = (
    listing.VERB,
    card.VERB,
    who.VERB,
    suspects.VERB,
    digest.VERB,
    catch_up.VERB,
    notes.VERB,
    subscribe.VERB,
    unsubscribe.VERB,
    subscriptions.VERB,
    areas.VERB,
    status.VERB,
    help.VERB,
)
WORDS = tuple(verb.words for verb in VERBS)
_BY_NAME = {verb.words.name: verb for verb in VERBS}


def verb_of(query: Query) -> Verb:
    return _BY_NAME[query.verb]


def reading_verb_of(query: Query) -> ReadingVerb[Any]:
    """For where there is no conversation to act on."""
    if isinstance(verb := verb_of(query), ActingVerb):
        raise QuestionError("Subscriptions belong to a channel; use /commits in Slack for them.")
    return verb


def data(question: Question, query: Query, limit: int) -> Json:
    """What `query --json` prints."""
    found = reading_verb_of(query).data(question, query, limit)
    reading = {"understood": question.understood(query), "loose": list(query.loose), "set_aside": list(query.set_aside)}
    return found | reading | ({"of_code": said} if (said := on_the_code(question, query)) else {})
