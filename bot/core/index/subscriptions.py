"""What a channel follows, whether the configuration or a subscription says so."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

from bot.core.areas.lineage import Lineage
from bot.core.commits.paths import has_wildcard, path_pattern
from bot.core.commits.words import phrase
from bot.core.index.postings import IN_A_PATH, Postings
from bot.core.query.query import Filter, Term, terms_of
from bot.core.query.schedule import Cadence


@dataclass(frozen=True)
class Subscription:
    """A channel's wish to hear of the commits that match a filter. In a DM, users know it as a watch."""

    MADE_IN_SLACK: ClassVar = "subscription "

    address: str  # `#name` or a channel's id
    filter: Filter
    cadence: Cadence
    # The rest is for one that was made in Slack.
    id: int | None = None
    user_id: str = ""
    public_only: bool = False
    # The repositories that its channel could see then. Its terms may name them, and only they wait for consent.
    in_sight: frozenset[str] | None = None
    since: int = 0  # the last news from before it was made

    @property
    def name(self) -> str:
        """One of the configuration goes by its area, so it is the same whatever its rules or its channel become."""
        return f"{self.MADE_IN_SLACK}{self.id}" if self.id else " ".join(self.filter[0].terms[0]).casefold()

    @property
    def is_configured(self) -> bool:
        return self.id is None

    @property
    def as_typed(self) -> Filter:
        """Without the repository, which the configuration adds to each area."""
        return self.filter[:1] if self.is_configured else self.filter

    @property
    def is_of_a_change(self) -> bool:
        """Whether it waits for what becomes of one change, and not for commits that match."""
        return bool(terms_of(self.filter, "commit"))


class Subscriptions:
    """All of them, arranged for finding those of a channel and those that a new commit could match."""

    def __init__(self, subscriptions: list[Subscription]) -> None:
        self.all = subscriptions
        self._by_address: dict[str, list[Subscription]] = defaultdict(list)
        for subscription in subscriptions:
            self._by_address[subscription.address].append(subscription)
        self.of_changes = [each for each in subscriptions if each.is_of_a_change]
        self._by_feed = {
            (
                terms_of(each.filter, "repo")[0] if each.is_configured else "",
                each.name,
                each.address,
                each.cadence,
            ): each
            for each in subscriptions
        }
        self.live = live = [each for each in subscriptions if each.cadence == "live" and not each.is_of_a_change]
        self._live_by_need = _by_need(live)
        self.authors = frozenset(need.value for need in self._live_by_need if need.kind == "author")
        self._literals = [need.value[1:] for need in self._live_by_need if need.kind == "path" and need.value[0] == "*"]
        self._paths = {path for subscription in live for path in terms_of(subscription.filter, "path")}
        self._moved: WeakKeyDictionary[Lineage, list[str]] = WeakKeyDictionary()

    def of(self, addresses: Iterable[str]) -> list[Subscription]:
        return [
            subscription for address in sorted(set(addresses)) for subscription in self._by_address.get(address, ())
        ]

    def behind(self, repo: str, name: str, address: str, cadence: Cadence) -> Subscription | None:
        """The one that has this feed, if any still does."""
        return self._by_feed.get((repo, name, address, cadence)) or self._by_feed.get(("", name, address, cadence))

    def with_moves(self, lineage: Lineage) -> list[str]:
        """The paths of live subscriptions that these moves bear on."""
        if lineage not in self._moved:
            self._moved[lineage] = [path for path in self._paths if lineage.of_pattern(path)]
        return self._moved[lineage]

    def worth_trying(
        self, postings: Postings, areas: Iterable[str], authors: Iterable[str], moved_paths: Iterable[str] = ()
    ) -> list[Subscription]:
        """The live ones that commits with these postings, areas and authors could match, or those paths by a move."""
        paths = "\n".join(postings.paths)
        # Plain pairs, which equal terms and are quicker to make.
        present = [
            _ANYTHING,
            *[("area", name.casefold()) for name in areas],
            *[("author", author) for author in authors],
            *[("text", word.removeprefix(IN_A_PATH)) for word in postings.labels],
            *[("path", "/" + path.rpartition("/")[2]) for path in postings.paths],
            *[("path", path) for path in postings.paths],
            *[_need(Term("path", path)) for path in moved_paths],
            *[("path", "*" + literal) for literal in self._literals if literal in paths],
        ]
        found = {id(each): each for need in self._live_by_need.keys() & present for each in self._live_by_need[need]}
        return list(found.values())


_ANYTHING = Term("flag", "")


def _by_need(subscriptions: Iterable[Subscription]) -> dict[Term, list[Subscription]]:
    """Each under the terms of one of its clauses: a commit with none of them cannot match it."""
    found: dict[Term, list[Subscription]] = defaultdict(list)
    for subscription in subscriptions:
        options = [[_need(term) for term in terms] for terms, negated in subscription.filter if not negated]
        for need in next((needs for needs in options if _ANYTHING not in needs), [_ANYTHING]):
            found[need].append(subscription)
    return dict(found)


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
            if has_wildcard(pattern.name):
                return Term("path", "*" + pattern.literal)
            return Term("path", pattern.place or "/" + pattern.name)
        case _:
            return _ANYTHING
