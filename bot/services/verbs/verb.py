"""The two shapes of a verb."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bot.core.errors import QuestionError
from bot.core.language.verb_words import VerbWords
from bot.core.query.query import Query
from bot.core.query.typed_question import PAGE_SIZE
from bot.core.reports.results import Remarks
from bot.render import markdown
from bot.render.blocks import Json, as_text
from bot.render.remarks import remarks_text, with_remarks
from bot.render.wording import Wording
from bot.services.asking.question import Question
from bot.services.asking.remarks import remarks_on
from bot.services.asking.slack_request import SlackRequest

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
    # How many rows its message has, if not a page's.
    rows: int | None = None
    # For an answer that is longer than a message: all of it, as Markdown or as plain text.
    document: Callable[[Wording, Answer, bool], str] | None = None

    def reply(self, wording: Wording, question: Question, query: Query, limit: int | None = None) -> Json:
        question.scope.history.make_do()
        found = self.answer(question, query, (self.rows or PAGE_SIZE) if limit is None else limit)
        return with_remarks(self.message(wording, found), self._remarks(question, query))

    def text(self, wording: Wording, question: Question, query: Query, limit: int, as_markdown: bool) -> str:
        """For a terminal."""
        if not self.document:
            if as_markdown:
                raise QuestionError("--markdown is for release notes.", "notes since last release")
            return as_text(self.reply(wording, question, query, limit))
        as_markdown = as_markdown or query.as_markdown
        whole = self.document(wording, self.answer(question, query, limit), as_markdown)
        remarks = remarks_text(self._remarks(question, query))
        return f"{markdown.paragraphs(remarks) if as_markdown else remarks}\n\n{whole}".lstrip()

    def _remarks(self, question: Question, query: Query) -> Remarks:
        return remarks_on(question, query, lambda other: self.data(question, other, 0))


@dataclass(frozen=True)
class ActingVerb:
    """Is about the conversation that it is typed in, so it works only in Slack. Its reply is for the asker alone."""

    words: VerbWords
    act: Callable[[SlackRequest, Query], Awaitable[Json]]


Verb = ReadingVerb[Any] | ActingVerb
