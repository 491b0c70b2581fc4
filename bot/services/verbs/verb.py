"""The two shapes of a verb."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bot.core.language.query import Query
from bot.core.language.typed_question import PAGE_SIZE
from bot.core.language.verb_words import VerbWords
from bot.render.blocks import Json
from bot.render.remarks import with_remarks
from bot.render.wording import Wording
from bot.services.asking.question import Question
from bot.services.asking.remarks import remarks_on
from bot.services.asking.visit import Visit

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class ReadingVerb(Generic[Answer]):
    """Answers from the history and changes nothing, in Slack and on the command line alike."""

    words: VerbWords
    # The number is how many rows to give.
    answer: Callable[[Question, Query, int], Answer]
    message: Callable[[Wording, Answer], Json]
    # The answer for `query --json`.
    data: Callable[[Question, Query, int], Json]
    # Whether its message may be shown to a whole channel.
    may_be_shared: bool

    def reply(self, wording: Wording, question: Question, query: Query, limit: int = PAGE_SIZE) -> Json:
        made = self.message(wording, self.answer(question, query, limit))
        return with_remarks(made, remarks_on(question, query, lambda other: self.data(question, other, 0)))


@dataclass(frozen=True)
class ActingVerb:
    """Is about the conversation that it is typed in, so it works only in Slack. Its reply is for the asker alone."""

    words: VerbWords
    act: Callable[[Visit, Query], Awaitable[Json]]


Verb = ReadingVerb[Any] | ActingVerb
