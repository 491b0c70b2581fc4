"""`digest`: a summary of a period."""

from dataclasses import replace

from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import Query
from bot.core.query.timespans import DAY, WEEK, Window
from bot.core.reports.digest import Digest
from bot.core.reports.results import Listing
from bot.render import digests
from bot.render.blocks import Json
from bot.render.sharing import share_button
from bot.render.wording import Wording
from bot.services.asking.question import Question
from bot.services.history.digests import digest
from bot.services.verbs import listing
from bot.services.verbs.verb import ReadingVerb


def answer(question: Question, query: Query, limit: int) -> Digest | Listing:
    """A digest is of a whole period, so certain commits, as in `summarize the last 10`, are listed."""
    if question.typed.as_list or query.is_of_some:
        return listing.answer(question, query, limit)
    filters, window = question.filters(query), _period(question, query)
    if found := question.find(filters, window):
        return digest(question.scope, question.typed, question.restated(filters, window), filters, found)
    return listing.nothing(question, filters, window)


def _period(question: Question, query: Query) -> Window:
    if query.has_period or query.is_of_some:
        return query.window
    return Window(question.now - (DAY if query.cadence == "daily" else WEEK))


@listing.or_listing
def message(wording: Wording, found: Digest) -> Json:
    return digests.digest(wording, found, [share_button(found.typed)])


def data(question: Question, query: Query, limit: int) -> Json:
    """As data, a digest is the list of its commits."""
    return listing.data(question, replace(query, window=_period(question, query)), limit)


_USAGE = Usage(("digest {area}",), "a summary of the last seven days, or of the time given")
VERB = ReadingVerb(VerbWords("digest", (_USAGE,), ("digest",), "anywhere"), answer, message, data, may_be_shared=True)
