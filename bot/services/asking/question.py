"""A question in the hands of the one who asks it."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from pyroaring import BitMap

from bot.core.commits.commit import Identity
from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.language.parser import parse
from bot.core.language.query import Filter, Query, Term, only
from bot.core.language.timespans import Window
from bot.core.language.typed_question import TypedQuestion
from bot.core.language.typed_text import Word, split_words
from bot.core.language.verb_words import VerbWords
from bot.core.reports.results import Restatement
from bot.services.context import Context
from bot.services.history.names import find_people, spelt_out
from bot.services.history.references import lookup
from bot.services.history.scope import Scope
from bot.store import outbox
from bot.store.index import History


@dataclass(frozen=True)
class Asker:
    zone: ZoneInfo
    # The repositories that they may see; None for all.
    repos: Collection[str] | None = None
    identity: Identity | None = None
    mentioned: Mapping[str, Identity] = field(default_factory=dict)
    # The id and `#name` of the channel that they ask in.
    addresses: tuple[str, ...] = ()
    as_of: int | None = None


class Question:
    """What was typed, with the history that its asker may see. It is also the parser's vocabulary."""

    def __init__(self, scope: Scope, asker: Asker, typed: TypedQuestion, verbs: Sequence[VerbWords]) -> None:
        self.scope, self.asker, self.verbs = scope, asker, verbs
        self.now = next(moment for moment in (asker.as_of, typed.at, int(time.time())) if moment is not None)
        text = typed.text.encode(errors="replace").decode()  # a shell can pass bytes that are no text
        self.typed = replace(
            typed, text=text, at=self.now, last_id=scope.history.last_id if typed.last_id is None else typed.last_id
        )
        self.words = split_words(text)

    def parse(self, words: list[Word]) -> Query:
        query = parse(words, self, datetime.fromtimestamp(self.now, self.asker.zone))
        clauses = tuple(clause._replace(terms=tuple(map(self._checked, clause.terms))) for clause in query.filter)
        return replace(query, filter=clauses, window=self.typed.window or query.window)

    def _checked(self, term: Term) -> Term:
        """A name that was given its kind must be one of that kind."""
        if term.kind == "repo":
            if name := next((name for name in self.scope.repos if name.casefold() == term.value.casefold()), None):
                return Term("repo", name)
            raise QuestionError(f"No repository is named “{term.value}”. There is {', '.join(self.scope.repos)}.")
        if term.kind == "area" and not self.area(term.value):
            raise QuestionError(f"No area is named “{term.value}”.", "areas")
        return term

    def subscriptions(self) -> list[Subscription]:
        """Those of the channel that it is asked in."""
        scope, addresses = self.scope, self.asker.addresses
        if not addresses:
            return []
        connection = scope.connection
        names = outbox.addresses_of(connection, addresses[0])
        subscriptions = scope.context.subscriptions(scope.history)
        sees_all = len(scope.repos) == len(scope.context.repos)
        return [
            subscription
            for subscription in subscriptions.of([*addresses, *names])
            if sees_all or self._is_public(subscription)
        ]

    def _is_public(self, subscription: Subscription) -> bool:
        return subscription.public_only or any(only("repo", name) in subscription.filter for name in self.scope.repos)

    def filters(self, query: Query) -> list[Filter]:
        """Where nothing is asked for, what the channel follows."""
        if query.filter or (query.verb == "list" and self.words):
            return [query.filter]
        wanted = [
            subscription for subscription in self.subscriptions() if self.typed.cadence in (None, subscription.cadence)
        ]
        return list(dict.fromkeys(subscription.filter for subscription in wanted)) or [()]

    def candidates(self, window: Window) -> BitMap:
        last = min(self.typed.last_id or 0, self.scope.history.last_id)
        if self.typed.first_id is None and last == self.scope.history.last_id:
            return self.scope.within(window)
        return self.scope.within(window) & BitMap(range(max(1, self.typed.first_id or 1), max(0, last) + 1))

    def restated(self, filters: list[Filter], window: Window) -> Restatement:
        return Restatement([spelt_out(self.scope, clauses) for clauses in filters], window, self.asker.zone, self.now)

    # The parser's vocabulary.

    def area(self, name: str) -> str | None:
        rules = self.scope.rules(name)
        return (rules[0].name if len({rule.name.casefold() for rule in rules}) == 1 else name) if rules else None

    def is_person(self, name: str) -> bool:
        return bool(find_people(self.scope, name))

    def is_path(self, name: str) -> bool:
        return bool(self.scope.select((only("path", name),), self.scope.commits))

    def is_commit(self, reference: str) -> bool:
        return bool(lookup(self.scope.history, self.scope.hosts, reference))

    def is_tag(self, name: str) -> bool:
        return any(repo.resolve(name) for repo in self.scope.repos.values())

    def slack_user(self, user_id: str | None) -> str:
        if not (who := self.asker.mentioned.get(user_id) if user_id else self.asker.identity):
            raise QuestionError(
                f"I cannot tell who {'that is' if user_id else 'you are'}. Use “by” and a name instead."
            )
        return f"{who.name} <{who.email}>"


def open_question(
    context: Context, history: History, asker: Asker, typed: TypedQuestion, verbs: Sequence[VerbWords]
) -> Question:
    scope = Scope(context, history, asker.repos, asker.as_of)
    if not scope.repos:
        raise QuestionError("No repository here is open to guests or to other organisations.")
    return Question(scope, asker, typed, verbs)
