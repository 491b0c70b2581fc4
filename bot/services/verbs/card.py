"""All that is known of one commit: what a SHA, a number or a link asks for."""

from pyroaring import BitMap

from bot.core.language.query import Query, only
from bot.core.language.timespans import Window
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.card import Card
from bot.core.reports.results import Listing
from bot.render import answers, cards
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.asking.question import Question
from bot.services.history.cards import card
from bot.services.history.references import lookup
from bot.services.verbs import listing
from bot.services.verbs.verb import ReadingVerb


def answer(question: Question, query: Query, limit: int) -> Card | Listing:
    scope, terms = question.scope, query.filter[0].terms
    named = [commit for term in terms for commit in lookup(scope.history, scope.hosts, term.value)]
    live = scope.select(query.filter[1:], scope.stored & BitMap([commit.id for commit in named]))
    if query.in_release and len(live) > 1:  # a change and its backports: the question is whether any is in it
        live = BitMap([min(scope.select((only("range", f"..{query.in_release}"),), live) or live)])
    if len(live) == 1:
        return card(scope, question.typed, live.min(), question.asker.zone, query.in_release)
    found = listing.page(question, [query.filter], Window(), live, limit)
    if not live:
        found.unmatched = () if named else query.filter[:1]
        found.is_removed = any(commit.id in scope.repos[commit.repo].state.gone for commit in named)
        word = terms[0].value.lstrip("#")
        if not named and word.isalnum() and scope.select((only("text", word),), scope.commits):
            found.suggestion = f'"{word}"'
    return found


def message(wording: Wording, found: Card | Listing) -> Json:
    match found:
        case Card():
            return cards.card(wording, found)
        case Listing():
            return answers.listing(wording, found)


def data(question: Question, query: Query, limit: int) -> Json:
    match found := answer(question, query, limit):
        case Card():
            return listing.listed(question, 1, [found.entry])
        case Listing():
            return listing.listed(question, found.total, found.entries)


_USAGE = Usage(("a1b2c3d", "#1234"), "one commit: its files, areas, reverts and first release")
VERB = ReadingVerb(VerbWords("card", (_USAGE,)), answer, message, data, may_be_shared=True)
