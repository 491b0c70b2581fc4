"""What the asker must be told of the words that were left over or set aside."""

from collections.abc import Callable
from typing import Any

from bot.core.language.query import Query
from bot.core.reports.results import Alternative, Remarks
from bot.services.asking.question import Question

_WORDS_TRIED_SINGLY = 3


def remarks_on(question: Question, query: Query, data: Callable[[Query], dict[str, Any]]) -> Remarks:
    """`data` answers a query as `query --json` does, with no rows."""
    choices = [(word,) for word in query.loose] if 1 < len(query.loose) <= _WORDS_TRIED_SINGLY else []
    alternatives, counts_people = [], False
    for words in [*choices, query.loose] if query.loose else []:
        other = query.without(*words)
        found = data(other)
        counts_people = "people" in found
        alternatives.append(Alternative(words, found["total"], question.understood(other)))
    return Remarks(query.loose, alternatives, counts_people, query.set_aside)
