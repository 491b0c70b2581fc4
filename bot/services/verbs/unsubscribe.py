"""`unsubscribe`: stopping the subscriptions that it names, and no others."""

from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import Clause, Filter, Query, Term, only, same_filter, terms_of
from bot.core.query.timespans import Window
from bot.core.reports.subscription_list import Following
from bot.render.blocks import Json
from bot.services.asking.slack_request import SlackRequest
from bot.services.history.developments import watched
from bot.services.history.scope import Scope
from bot.services.history.spelling import spelt_out
from bot.services.verbs.subscription_changes import Subscriber
from bot.services.verbs.verb import ActingVerb


async def act(request: SlackRequest, query: Query) -> Json:
    if query.window != Window():
        raise QuestionError("Nothing was stopped: a subscription cannot be paused for a time.", "subscriptions")
    if query.set_aside:
        raise QuestionError(
            f"Nothing was stopped: I cannot tell what “{query.set_aside[0]}” means here.", "subscriptions"
        )
    subscriber = await Subscriber.of(request, query.is_personal)
    return await subscriber.show(lambda question: _unsubscribe(question.scope, query, subscriber))


def _unsubscribe(scope: Scope, query: Query, subscriber: Subscriber) -> Following:
    candidates = [each for each in subscriber.followed(scope) if query.cadence in (None, each.cadence)]
    if terms_of(query.filter, "commit"):
        named = _watches_named(scope, query, candidates)
    else:
        named = _named(scope, query.filter, candidates) if query.filter else candidates
    if named and all(each.is_configured for each in named):
        return subscriber.overview(
            scope, "That comes from the bot's configuration file, and can only be changed there."
        )
    if named and not (query.filter or query.is_all):
        everything = "unsubscribe me from all" if subscriber.is_personal else "unsubscribe all"
        return subscriber.overview(scope, f"Nothing was stopped. Pick the one to stop, or say “{everything}”.")
    return subscriber.stop(scope, [each.id for each in named])


def _watches_named(scope: Scope, query: Query, candidates: list[Subscription]) -> list[Subscription]:
    """A change goes by its number, its SHA or a link, whichever it was subscribed by."""
    references, repos = terms_of(query.filter, "commit"), terms_of(query.filter, "repo")
    meant = watched(scope, (only("commit", *references),))
    return [
        each
        for each in candidates
        if each.is_of_a_change
        and (not repos or terms_of(each.filter, "repo")[0] in repos)
        and (terms_of(each.filter, "commit")[0] in references or watched(scope, each.filter).intersect(meant))
    ]


def _named(scope: Scope, clauses: Filter, candidates: list[Subscription]) -> list[Subscription]:
    """Those with this very filter. Failing that, a list such as `docs/, tools/` may name one with each of its terms."""
    comparable = [(each, _comparable(scope, each.as_typed)) for each in candidates]

    def having(wanted: Filter) -> list[Subscription]:
        typed = _comparable(scope, wanted)
        return [each for each, saved in comparable if same_filter(saved, typed)]

    if (exact := having(clauses)) or len(clauses) > 1 or clauses[0].negated:
        return exact
    one_by_one = [having((Clause((term,)),)) for term in clauses[0].terms]
    return list(dict.fromkeys(each for found in one_by_one for each in found)) if all(one_by_one) else []


def _comparable(scope: Scope, clauses: Filter) -> Filter:
    """People go by one name. The name of an area that is gone can only be typed as a word."""

    def as_typed(term: Term) -> Term:
        return Term("text", term.value) if term.kind == "area" and not scope.rules(term.value) else term

    return tuple(clause._replace(terms=tuple(map(as_typed, clause.terms))) for clause in spelt_out(scope, clauses))


_USAGE = Usage(("unsubscribe {area}",), "stop following it")
VERB = ActingVerb(VerbWords("unsubscribe", (_USAGE,), ("unsubscribe",), takes_cadence=True), act)
