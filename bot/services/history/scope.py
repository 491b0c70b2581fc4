"""The history as one asker or one channel may see it."""

from collections.abc import Iterable

from pyroaring import BitMap

from bot.core.areas.atlas import Atlas
from bot.core.areas.rules import AreaRule
from bot.core.commits.kinds import KINDS
from bot.core.commits.paths import PathPattern, path_pattern
from bot.core.commits.people import People
from bot.core.commits.words import phrase
from bot.core.index.postings import (
    EMPTY_MERGE,
    IN_A_PATH,
    MERGE_WITH_PATHS,
    NOTHING,
    OFF_BRANCH,
    author_label,
    repo_label,
    union,
)
from bot.core.links.story import Story, Web
from bot.core.query.query import Clause, Filter, Term, terms_of
from bot.core.query.timespans import Window
from bot.services.context import Context
from bot.services.history.area_commits import AreaCommits
from bot.services.history.code import Code
from bot.services.history.references import lookup
from bot.services.history.revisions import Revisions, unknown_range
from bot.services.history.upgrades import Upgrade
from bot.store.derived.cache import cached
from bot.store.derived.index import History


class Scope:
    """The commits that one asker or channel may see at one moment, and the matching of filters against them."""

    def __init__(self, context: Context, history: History, as_of: int | None = None) -> None:
        self.context, self.history, self.timeline = context, history, history.timeline
        self.repos = {name: Revisions(history, repo, as_of) for name, repo in context.repos.items()}
        self.connection, self.check_time = history.connection, history.check_time
        self.hosts = context.hosts
        self._known_spans: dict[tuple[str, Filter], list[tuple[str, BitMap]]] = {}
        self.as_of, self.followed_paths = as_of, set[str]()
        self.caches, self.cache_key = history.caches, (tuple(self.repos), as_of)
        # Those on followed branches, with and without empty merges; and those that only a tag has.
        self.stored, self.commits, self.tagged = self._visible()

    @cached
    def _visible(self) -> tuple[BitMap, BitMap, BitMap]:
        removed = union(repo.removed_but_tagged for repo in self.repos.values())
        known = (
            union(self.with_label(repo_label(name)) - repo.state.gone for name, repo in self.repos.items()) | removed
        )
        known = known & BitMap(range(1, self.history.last_id + 1))
        known = self.timeline.within(known, Window(end=None if self.as_of is None else self.as_of + 1))
        tagged = known & (self.with_label(OFF_BRANCH) | removed)
        return known - tagged, known - tagged - self.with_label(EMPTY_MERGE), tagged

    def sees(self, commit_id: int) -> bool:
        return commit_id in self.stored or commit_id in self.tagged

    @property
    def people(self) -> People:
        return self.history.people(tuple(self.repos))

    def people_of(self, repo: str) -> People:
        """A message about a public repository may go anywhere, so it must hold no name from a private one."""
        public = self.context.public_repos
        return self.history.people(tuple(name for name in self.repos if name in public or repo not in public))

    def rules(self, name: str | None = None) -> list[AreaRule]:
        """The areas that answer to this name, or all of them."""
        if name is None:
            return [rule for repo in self.repos for rule in self.context.areas[repo].rules]
        return self.context.rules_named(name)

    def with_label(self, label: str) -> BitMap:
        return self.history.label(label)

    @cached
    def of_kind(self, kind: str) -> BitMap:
        if KINDS[kind].is_hindsight:
            return self._reverted(kind == "still reverted")
        return self.history.findings().of_kind(kind)

    @property
    def removals(self) -> BitMap:
        """The reverts that take something out. The revert of a revert puts it back."""
        return self.of_kind("revert") - self.of_kind("reland")

    def _reverted(self, is_still: bool) -> BitMap:
        links = self.history.findings().links_of_kind("reverts")
        targets = BitMap([link.target for link in links if link.source in self.stored]) & self.stored
        if not is_still:
            return targets
        web, changes = self.web(targets), targets - self.removals
        return BitMap([n for n in changes if not self.is_standing(web.story(n, self.timeline.landed), n)])

    def web(self, ids: Iterable[int]) -> Web:
        """Of the links whose two ends are both in sight."""
        links = self.history.findings(ids := list(ids)).links
        return Web(ids, lambda some: [k for k in links(some) if self.sees(k.source) and self.sees(k.target)])

    def line_of(self, commit_id: int, branch: str | None = None) -> BitMap:
        """Those whose reverts and relands bear on this one: a revert on a release branch leaves `main` as it is.

        `branch` is the one that it is spoken of for, if any. That counts for as long as it has the commit.
        """
        for repo in self.repos.values():
            if branch in repo.branches and commit_id in (own := repo.reach(repo.branches[branch])):
                return own
        if commit_id in (main := self._main_lines()):
            return main
        branches = [ids for repo in self.repos.values() for ids in repo.on_branches("*").values() if commit_id in ids]
        return union(branches) if branches else self.tagged

    @cached
    def _main_lines(self) -> BitMap:
        return union(repo.main_line for repo in self.repos.values())

    def is_standing(self, story: Story, commit_id: int, branch: str | None = None) -> bool:
        return not any(step.takes_out for step in story.steps) or story.is_in(self.line_of(commit_id, branch))

    def in_area(self, rule: AreaRule, among: BitMap) -> BitMap:
        return self.area_commits(rule.repo).of_area(rule, among)

    def touching(self, pattern: PathPattern, among: BitMap) -> BitMap:
        return self.history.path(pattern, among)

    def area_commits(self, repo: str) -> AreaCommits:
        return AreaCommits(self.history, repo, self.repos[repo])

    def areas(self, repo: str) -> Atlas:
        return self.area_commits(repo).atlas

    def following(self, filters: list[Filter]) -> list[Filter]:
        """Takes them for subscriptions, whose folders are followed where they move."""
        terms = (term for clauses in filters for clause in clauses for term in clause.terms)
        self.followed_paths.update(term.value for term in terms if term.kind == "path")
        return filters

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
            case "flag" if value == "breaking":
                return self.of_kind(value) - union([each.harmless(among) for each in self.upgrades([clauses]).values()])
            case "flag":
                return self.of_kind(value)
            case "author":
                people = self.people.find(value)
                return union(self.with_label(author_label(number)) for person in people for number in person.author_ids)
            case "path":
                found, moved = self.touching(path_pattern(value), among), self._by_moves(value)
                return found | moved if moved else found
            case "owner":
                return union(self.area_commits(name).of_owner(value, among) for name in self.repos)
            case "text":
                wanted = phrase(value)
                for word in wanted.words:
                    terms = [word, IN_A_PATH + word] if wanted.may_be_in_a_path else [word]
                    if not (among := among & union(map(self.with_label, terms))):
                        return NOTHING
                return among if wanted.is_one_word else self.history.having(wanted, among)
            case "code" | "added" | "removed" | "function":
                return union([code.matching(term, among) for code in self.codes])
            case "line":
                return union([code.last_to_change(value, self._end_of(code.repo, clauses)) for code in self.codes])
            case "branch" | "range" | "commit":
                return self.by_graph(term, clauses)

    @property
    def codes(self) -> list[Code]:
        """Of the repositories whose diffs are read."""
        return [Code(self.history, repo) for repo in self.repos if self.history.lags.of_code(repo)]

    def upgrades(self, filters: Iterable[Filter]) -> dict[str, Upgrade]:
        """By repository, if the filters ask about a range that has a start."""
        spans = (
            span for clauses in filters for text in terms_of(clauses, "range") for span in self.spans(text, clauses)
        )
        ids = union([ids for label, ids in spans if not label.startswith("..")])
        own = {code.repo: ids & self.with_label(repo_label(code.repo)) for code in self.codes} if ids else {}
        return {repo: Upgrade(self.history, repo, span) for repo, span in own.items() if span}

    def _end_of(self, repo: str, clauses: Filter) -> BitMap:
        """The commits of the range or branch that is asked about, or else of the default branch."""
        named = [
            term for terms, negated in clauses for term in terms if not negated and term.kind in ("range", "branch")
        ]
        reach = self.by_graph(named[0], clauses) if named else self.repos[repo].main_line
        return reach & (self.stored | self.tagged)

    def _by_moves(self, typed_path: str) -> BitMap:
        """What a path has in its other places, if it is a subscription's. That of a question stays where it is."""
        if typed_path not in self.followed_paths:
            return NOTHING
        return union(self.area_commits(name).at(self.areas(name).lineage.of_pattern(typed_path)) for name in self.repos)

    def by_graph(self, term: Term, clauses: Filter) -> BitMap:
        """For branches, ranges and single commits. A range depends on the filter that it is in."""
        match term.kind:
            case "branch":
                return union(ids for repo in self.repos.values() for ids in repo.on_branches(term.value).values())
            case "range":
                return union(ids for _, ids in self.spans(term.value, clauses))
            case "commit":
                return BitMap([commit.id for commit in lookup(self.history, self.hosts, term.value)])
            case _:
                raise ValueError(f"{term.kind} is not found by the graph")

    def within(self, window: Window, filters: Iterable[Filter] = ()) -> BitMap:
        """What may be listed. A range can also reach the commits that only a release's tag has."""
        ranges = [(text, clauses) for clauses in filters for text in terms_of(clauses, "range")] if self.tagged else []
        reached = union(ids for text, clauses in ranges for _, ids in self.spans(text, clauses)) & self.tagged
        listed = self.commits | (reached - self.with_label(EMPTY_MERGE)) if reached else self.commits
        if any(map(_may_be_a_merges_own, (clause for clauses in filters for clause in clauses))):
            listed = listed | self.stored
        return self.timeline.within(listed, window)

    def spans(self, text: str, clauses: Filter) -> list[tuple[str, BitMap]]:
        """A range in each repository that the filter allows and that has its ends."""
        repos = {name: self.repos[name] for name in terms_of(clauses, "repo") or self.repos if name in self.repos}
        if (text, clauses) not in self._known_spans:
            branches = terms_of(clauses, "branch")
            found = [repo.span(text, branches, self._series(name, clauses)) for name, repo in repos.items()]
            self._known_spans[text, clauses] = list(filter(None, found))
        if spans := self._known_spans[text, clauses]:
            return spans
        raise unknown_range(text, list(repos.values()), terms_of(clauses, "branch"))

    def _series(self, repo: str, clauses: Filter) -> str | None:
        """That of the areas asked about, if they agree on one."""
        asked = {rule.name for name in terms_of(clauses, "area") for rule in self.rules(name) if rule.repo == repo}
        named = {area.releases for area in self.context.repos[repo].areas if area.name in asked}
        return named.pop() if len(named) == 1 else None


def _has_text(clause: Clause) -> bool:
    return any(term.kind == "text" for term in clause.terms)


def _may_be_a_merges_own(clause: Clause) -> bool:
    """A merge can add or remove what none of its commits does."""
    return not clause.negated and all(term.kind in ("added", "removed", "line") for term in clause.terms)


def _takes_merges(clauses: Filter) -> bool:
    return any(map(_may_be_a_merges_own, clauses)) or any(
        term.kind in ("area", "path", "owner", "commit") or term in (("flag", "unrouted"), ("flag", "merge"))
        for clause in clauses
        if not clause.negated
        for term in clause.terms
    )
