"""A question in the hands of the one who asks it."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from fnmatch import fnmatchcase
from functools import partial
from zoneinfo import ZoneInfo

from pyroaring import BitMap

from bot.core.commits.commit import Identity
from bot.core.errors import QuestionError
from bot.core.language.canonical import as_question
from bot.core.language.faults.free_text import split_question
from bot.core.language.parser import parse
from bot.core.language.typed_text import Word
from bot.core.language.verb_words import VerbWords
from bot.core.query.query import Filter, Query, Term
from bot.core.query.timespans import Window
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.results import Restatement
from bot.services.asking.channel_names import with_channel_names
from bot.services.asking.code_remarks import refuse_without_code
from bot.services.asking.followed import followed_filters
from bot.services.asking.glossary import Glossary
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.history.spelling import spelt_out
from bot.store.derived.index import History


@dataclass(frozen=True)
class Asker:
    """Who asks, as far as the answer depends on it."""

    zone: ZoneInfo
    is_outsider: bool = False  # a guest, or of another organisation
    identity: Identity | None = None
    mentioned: Mapping[str, Identity] = field(default_factory=dict)
    # The id and `#name` of the channel that they ask in.
    addresses: tuple[str, ...] = ()
    as_of: int | None = None
    user_id: str = ""  # in Slack
    # By id, where the question has a channel without its name.
    channel_names: Mapping[str, str] = field(default_factory=dict)


class Question:
    """What was typed, with the history that its asker may see."""

    def __init__(self, scope: Scope, asker: Asker, typed: TypedQuestion, verbs: Sequence[VerbWords]) -> None:
        self.scope, self.asker, self.verbs = scope, asker, verbs
        self.now = next(moment for moment in (asker.as_of, typed.at, int(time.time())) if moment is not None)
        # A method here would make a cycle, which would keep this moment's caches until a full collection.
        self.vocabulary = Glossary(scope, verbs, partial(_slack_user, asker))
        text = typed.text.encode(errors="replace").decode()  # a shell can pass bytes that are no text
        text = with_channel_names(text, asker.channel_names, self.vocabulary)
        self.typed = replace(
            typed, text=text, at=self.now, last_id=scope.history.last_id if typed.last_id is None else typed.last_id
        )
        self.words = split_question(text, self.vocabulary)

    def parse(self, words: list[Word]) -> Query:
        try:
            query = parse(words, self.vocabulary, self._local_now())
        except QuestionError as error:
            raise QuestionError(str(error), error.suggestion or "help") from None
        clauses = tuple(clause._replace(terms=self._checked(clause.terms)) for clause in query.filter)
        query = replace(query, filter=clauses, window=self.typed.window or query.window)
        if query.verb != "unsubscribe":
            refuse_without_code(self.scope, query, may_wait=query.verb == "subscribe")
        return query

    def understood(self, query: Query) -> str:
        """A question in the manual's syntax that gives this asker the same answer."""
        people = {_with_address(who): f"<@{user_id}>" for user_id, who in self.asker.mentioned.items()}
        if self.asker.identity:
            people[_with_address(self.asker.identity)] = "me"
        return as_question(query, self.verbs, self._local_now(), people)

    def _local_now(self) -> datetime:
        return datetime.fromtimestamp(self.now, self.asker.zone)

    def _checked(self, terms: Iterable[Term]) -> tuple[Term, ...]:
        """A name that was given its kind must be one of that kind. `repo:svc*` is each repository that it fits."""
        checked: list[Term] = []
        for term in terms:
            if term.kind == "area" and not self.vocabulary.area(term.value):
                raise QuestionError(f"No area is named “{term.value}”.", "areas")
            checked += self._repos_named(term.value) if term.kind == "repo" else [term]
        return tuple(dict.fromkeys(checked))

    def _repos_named(self, pattern: str) -> list[Term]:
        if names := [name for name in self.scope.repos if fnmatchcase(name.casefold(), pattern.casefold())]:
            return [Term("repo", name) for name in names]
        raise QuestionError(f"No repository is named “{pattern}”. There is {', '.join(self.scope.repos)}.")

    def filters(self, query: Query) -> list[Filter]:
        """Where nothing is asked for, what the channel follows."""
        if query.filter or (query.verb == "list" and self.words):
            return [query.filter]
        filters = followed_filters(self.scope, self.asker.addresses, self.typed)
        self.typed = replace(self.typed, filters=tuple(filters))  # so that the answer's buttons keep this question
        return filters

    def find(self, filters: list[Filter], window: Window) -> BitMap:
        """The commits of that time that match any of the filters."""
        return self.scope.find(filters, self.candidates(window, filters))

    def candidates(self, window: Window, filters: Iterable[Filter] = ()) -> BitMap:
        """With the filters, also what only a tag of one of their ranges has."""
        last = min(self.typed.last_id or 0, self.scope.history.last_id)
        found = self.scope.within(window, filters)
        if self.typed.first_id is not None or last < self.scope.history.last_id:
            found = found & BitMap(range(max(1, self.typed.first_id or 1), max(0, last) + 1))
        if self.typed.late and window.start is not None:  # they arrived after the digest of their own period
            first, final = self.typed.late
            late = BitMap(range(max(1, first), max(0, min(final, self.scope.history.last_id)) + 1))
            found = found | (self.scope.within(Window(end=window.start)) & late)
        return found

    def restated(self, filters: list[Filter], window: Window) -> Restatement:
        return Restatement([spelt_out(self.scope, clauses) for clauses in filters], window, self.asker.zone, self.now)


def _slack_user(asker: Asker, user_id: str | None) -> str:
    if not (who := asker.mentioned.get(user_id) if user_id else asker.identity):
        raise QuestionError(f"I cannot tell who {'that is' if user_id else 'you are'}. Use “by” and a name instead.")
    return _with_address(who)


def _with_address(who: Identity) -> str:
    return f"{who.name} <{who.email}>"


def open_question(
    context: Context, history: History, asker: Asker, typed: TypedQuestion, verbs: Sequence[VerbWords]
) -> Question:
    scope = Scope(context, history, asker.as_of)
    if not scope.repos:
        whom = (
            "guests or to other organisations" if asker.is_outsider else "you. Each is for the members of its channels"
        )
        raise QuestionError(f"No repository here is open to {whom}.")
    return Question(scope, asker, typed, verbs)
