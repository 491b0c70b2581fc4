"""What the asker must be told of the words that were left over or set aside, and of what the answer may lack."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from bot.core.areas.lineage import Whereabouts
from bot.core.errors import RebuildingError
from bot.core.query.query import Clause, Query, Term, terms_of
from bot.core.reports.results import Alternative, Remarks
from bot.services.asking import code_remarks
from bot.services.asking.question import Question

_WORDS_TRIED_SINGLY = 3
# A name such as `test/` is in many places, and each of those may have moved.
_MOST_STAYS = 8


def remarks_on(question: Question, query: Query, data: Callable[[Query], dict[str, Any]]) -> Remarks:
    """`data` answers a query as `query --json` does, with no rows."""
    choices = [(word,) for word in query.loose] if 1 < len(query.loose) <= _WORDS_TRIED_SINGLY else []
    alternatives, counts_people = [], False
    for words in [*choices, query.loose] if query.loose else []:
        other = query.without(*words)
        found = data(other)
        counts_people = "people" in found
        alternatives.append(Alternative(words, found["total"], question.understood(other)))
    moves = _moves(question, query)
    wider = question.understood(_with_places(query, moves)) if moves else None
    unread, outdated = unread_repos(question, query), question.scope.history.outdated()
    return Remarks(
        query.loose,
        alternatives,
        counts_people,
        query.set_aside,
        moves,
        wider,
        unread,
        outdated,
        on_the_code(question, query),
    )


def on_the_code(question: Question, query: Query) -> list[str]:
    scope = question.scope
    return code_remarks.on_the_code(
        scope, query, lambda clauses: scope.select(clauses, question.candidates(query.window, [query.filter]))
    )


def _repos_asked(question: Question, query: Query) -> list[str]:
    return [name for name in question.scope.repos if name in (terms_of(query.filter, "repo") or [name])]


def unread_repos(question: Question, query: Query) -> list[str]:
    """Those that the answer draws on, and whose first read has not ended."""
    if query.verb in ("help", "status"):
        return []
    scope = question.scope
    polled = (name for name in _repos_asked(question, query) if scope.context.repos[name].is_polled)
    return [name for name in polled if scope.repos[name].state.read_at is None]


def _moves(question: Question, query: Query) -> list[Whereabouts]:
    """A path in a question means that place alone, so the asker is told of the others."""
    scope, found = question.scope, []
    with suppress(RebuildingError):  # the answer is right without it
        for path, name in product(terms_of(query.filter, "path"), _repos_asked(question, query)):
            other_places = scope.areas(name).lineage.of_pattern(path)[-_MOST_STAYS:]
            found.append(scope.area_commits(name).whereabouts(path, other_places))
    return list(filter(None, found))


def _with_places(query: Query, moves: list[Whereabouts]) -> Query:
    def widened(term: Term) -> list[Term]:
        own = [each for each in moves if term == Term("path", each.path)]
        places = [place for each in own for place in each.before + each.took_in + each.after]
        return [term, *(Term("path", "/" + place) for place in places)]

    clauses = (
        clause if clause.negated else Clause(tuple(new for term in clause.terms for new in widened(term)))
        for clause in query.filter
    )
    return replace(query, filter=tuple(clauses))
