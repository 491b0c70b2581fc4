"""Which commits a filter matches. Questions run it on the history, and subscriptions on what has just landed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from pyroaring import BitMap

from bot.core.areas.rules import AreaRule
from bot.core.commits.paths import PathPattern, path_pattern
from bot.core.commits.people import People
from bot.core.commits.words import Phrase, phrase
from bot.core.index.postings import IN_A_PATH, MERGE_WITH_PATHS, NOTHING, author_label, repo_label, union
from bot.core.query.query import Clause, Filter, Term


class Matcher(ABC):
    """What each kind of term means is here; where the sets come from is up to the subclass."""

    @property
    @abstractmethod
    def people(self) -> People: ...

    @abstractmethod
    def rules(self, name: str | None = None) -> Iterable[AreaRule]:
        """The areas that answer to this name, or all of them."""

    @abstractmethod
    def with_label(self, label: str) -> BitMap: ...

    @abstractmethod
    def of_kind(self, kind: str) -> BitMap: ...

    @abstractmethod
    def with_path(self, pattern: PathPattern, among: BitMap) -> BitMap: ...

    @abstractmethod
    def in_area(self, rule: AreaRule, among: BitMap) -> BitMap: ...

    @abstractmethod
    def by_moves(self, typed_path: str) -> BitMap:
        """What a path has in its other places, if it is a subscription's. That of a question stays where it is."""

    @abstractmethod
    def of_owner(self, owner: str, among: BitMap) -> BitMap: ...

    @abstractmethod
    def with_phrase(self, wanted: Phrase, candidates: BitMap) -> BitMap: ...

    @abstractmethod
    def by_graph(self, term: Term, clauses: Filter) -> BitMap:
        """For branches, ranges and single commits. A range depends on the filter that it is in."""

    def find(self, filters: Iterable[Filter], among: BitMap) -> BitMap:
        """What is listed or posted for any of the filters. A merge is, only where its own paths are asked about."""
        merges = self.with_label(MERGE_WITH_PATHS)
        return union(
            [
                self.select(clauses, among - merges if merges and not _takes_merges(clauses) else among)
                for clauses in filters
            ]
        )

    def select(self, clauses: Filter, among: BitMap) -> BitMap:
        # Phrases go last, since they read the message of each commit that is left.
        for clause in sorted(clauses, key=_has_text) if clauses[1:] else clauses:
            hits = union([self._matching(term, clauses, among) for term in clause.terms])
            among = among - hits if clause.negated else among & hits
        return among

    def _matching(self, term: Term, clauses: Filter, among: BitMap) -> BitMap:
        """Right for the commits in `among`; it may hold others too."""
        value = term.value
        match term.kind:
            case "repo":
                return self.with_label(repo_label(value))
            case "area":
                return union(self.in_area(rule, among) for rule in self.rules(value))
            case "flag" if value == "unrouted":
                return among - union(self.in_area(rule, among) for rule in self.rules())
            case "flag":
                return self.of_kind(value)
            case "author":
                people = self.people.find(value)
                return union(self.with_label(author_label(number)) for person in people for number in person.author_ids)
            case "path":
                found, moved = self.with_path(path_pattern(value), among), self.by_moves(value)
                return found | moved if moved else found
            case "owner":
                return self.of_owner(value, among)
            case "text":
                wanted = phrase(value)
                for word in wanted.words:
                    terms = [word, IN_A_PATH + word] if wanted.may_be_in_a_path else [word]
                    if not (among := among & union(map(self.with_label, terms))):
                        return NOTHING
                return among if wanted.is_one_word else self.with_phrase(wanted, among)
            case "branch" | "range" | "commit":
                return self.by_graph(term, clauses)


def _has_text(clause: Clause) -> bool:
    return any(term.kind == "text" for term in clause.terms)


def _takes_merges(clauses: Filter) -> bool:
    return any(
        term.kind in ("area", "path", "owner", "commit") or term in (("flag", "unrouted"), ("flag", "merge"))
        for clause in clauses
        if not clause.negated
        for term in clause.terms
    )
