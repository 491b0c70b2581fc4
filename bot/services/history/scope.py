"""The history as one asker or one channel may see it."""

from collections.abc import Collection, Iterable

from pyroaring import BitMap

from bot.core.areas.rules import AreaRule
from bot.core.commits.paths import PathPattern
from bot.core.commits.people import People
from bot.core.commits.words import Phrase
from bot.core.index.matching import Matcher
from bot.core.index.postings import flag_label, repo_label, union
from bot.core.language.query import Filter, Term, terms_of
from bot.core.language.timespans import Window
from bot.services.context import Context
from bot.services.history.references import lookup
from bot.services.history.revisions import Revisions, unknown_range
from bot.store import links
from bot.store.index import History


class Scope(Matcher):
    """The commits that one asker or channel may see at one moment, and the matching of filters against them."""

    def __init__(
        self, context: Context, history: History, repos: Collection[str] | None = None, as_of: int | None = None
    ) -> None:
        self.context, self.history, self.timeline = context, history, history.timeline
        self.repos = {
            name: Revisions(history, repo, as_of)
            for name, repo in context.repos.items()
            if repos is None or name in repos
        }
        self.connection, self.check_time = history.connection, history.check_time
        self.hosts = {name: context.hosts[name] for name in self.repos}
        self.is_narrowed = repos is not None
        self._known_spans: dict[tuple[str, Filter], list[tuple[str, BitMap]]] = {}
        # With and without merges.
        self.stored, self.commits = history.memo((*self.repos, as_of), lambda: self._visible(as_of))

    def _visible(self, as_of: int | None) -> tuple[BitMap, BitMap]:
        stored = union(self.with_label(repo_label(name)) - repo.state.gone for name, repo in self.repos.items())
        stored = stored & BitMap(range(1, self.history.last_id + 1))
        stored = self.timeline.within(stored, Window(end=None if as_of is None else as_of + 1))
        return stored, stored - self.with_label(flag_label("merge"))

    @property
    def people(self) -> People:
        return self.history.people

    def rules(self, name: str | None = None) -> list[AreaRule]:
        if name is None:
            return [rule for repo in self.repos for rule in self.context.areas[repo].rules]
        return [rule for rule in self.context.rules_named(name) if rule.repo in self.repos]

    def with_label(self, term: str) -> BitMap:
        return self.history.term(term)

    def with_path(self, pattern: PathPattern, among: BitMap) -> BitMap:
        return self.history.path(pattern, among)

    def in_area(self, rule: AreaRule, among: BitMap) -> BitMap:
        return self.history.area(rule, among)

    def with_phrase(self, wanted: Phrase, candidates: BitMap) -> BitMap:
        return self.history.having(wanted, candidates)

    def by_graph(self, term: Term, clauses: Filter) -> BitMap:
        match term.kind:
            case "branch":
                return union(ids for repo in self.repos.values() for ids in repo.on_branches(term.value).values())
            case "range":
                return union(ids for _, ids in self.spans(term.value, clauses))
            case "commit":
                return BitMap([commit.id for commit in lookup(self.history, self.hosts, term.value)])
            case _:
                return links.reverted(self.history.connection, self.stored)

    def find(self, filters: Iterable[Filter], among: BitMap) -> BitMap:
        """The commits that match any of the filters."""
        return union(self.select(clauses, among) for clauses in filters)

    def within(self, window: Window) -> BitMap:
        return self.timeline.within(self.commits, window)

    def spans(self, text: str, clauses: Filter) -> list[tuple[str, BitMap]]:
        """A range in each repository that the filter allows and that has its ends."""
        repos = [self.repos[name] for name in terms_of(clauses, "repo") or self.repos if name in self.repos]
        if (text, clauses) not in self._known_spans:
            found = [repo.span(text, terms_of(clauses, "branch")) for repo in repos]
            self._known_spans[text, clauses] = list(filter(None, found))
        if spans := self._known_spans[text, clauses]:
            return spans
        raise unknown_range(text, repos, terms_of(clauses, "branch"))
