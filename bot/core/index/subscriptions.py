"""What a channel follows, whether the configuration or a subscription says so."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from bot.core.commits.paths import has_wildcard, path_pattern
from bot.core.commits.words import phrase
from bot.core.index.postings import IN_A_PATH, Postings
from bot.core.language.query import Filter, Term
from bot.core.language.schedule import Cadence


@dataclass(frozen=True)
class Subscription:
    address: str  # `#name` or a channel's id
    filter: Filter
    cadence: Cadence
    # The rest is for subscriptions.
    id: int | None = None
    user_id: str = ""
    public_only: bool = False

    @property
    def is_configured(self) -> bool:
        return self.id is None


class Subscriptions:
    def __init__(self, subscriptions: list[Subscription]) -> None:
        self.all = subscriptions
        self._by_address: dict[str, list[Subscription]] = defaultdict(list)
        for subscription in subscriptions:
            self._by_address[subscription.address].append(subscription)

    def of(self, addresses: Iterable[str]) -> list[Subscription]:
        return [
            subscription for address in sorted(set(addresses)) for subscription in self._by_address.get(address, ())
        ]

    @cached_property
    def authors(self) -> frozenset[str]:
        return frozenset(key.value for key in self._live_by_need if key.kind == "author")

    @cached_property
    def _clues(self) -> list[str]:
        return [key.value[1:] for key in self._live_by_need if key.kind == "path" and key.value[0] == "*"]

    @cached_property
    def _live_by_need(self) -> dict[Term, list[Subscription]]:
        """Each live follow, under the terms of one of its clauses: a commit with none of them cannot match it."""
        found: dict[Term, list[Subscription]] = defaultdict(list)
        for subscription in self.all:
            if subscription.cadence == "live":
                options = [[_need(term) for term in terms] for terms, negated in subscription.filter if not negated]
                for need in next((needs for needs in options if _ANYTHING not in needs), [_ANYTHING]):
                    found[need].append(subscription)
        return dict(found)

    @cached_property
    def has_live_subscriptions(self) -> bool:
        return any(subscription.cadence == "live" and not subscription.is_configured for subscription in self.all)

    def worth_trying(self, postings: Postings, areas: Iterable[str], authors: Iterable[str]) -> list[Subscription]:
        """The live follows that commits with these postings, areas and authors could match."""
        paths = "\n".join(postings.paths)
        present = [
            _ANYTHING,
            *(Term("area", name.casefold()) for name in areas),
            *(Term("author", author) for author in authors),
            *(Term("text", word.removeprefix(IN_A_PATH)) for word in postings.terms),
            *(Term("path", "/" + path.rpartition("/")[2]) for path in postings.paths),
            *(Term("path", "*" + clue) for clue in self._clues if clue in paths),
        ]
        found = {
            id(subscription): subscription for need in present for subscription in self._live_by_need.get(need, ())
        }
        return list(found.values())


_ANYTHING = Term("flag", "")


def _need(term: Term) -> Term:
    match term.kind:
        case "area":
            return Term("area", term.value.casefold())
        case "author":
            return term
        case "text":
            return Term("text", max(phrase(term.value).words, key=len))
        case "path":
            pattern = path_pattern(term.value)
            return Term("path", "*" + pattern.clue if has_wildcard(pattern.name) else "/" + pattern.name)
    return _ANYTHING
