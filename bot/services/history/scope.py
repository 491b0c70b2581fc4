"""The history as one asker or one channel may see it."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from pyroaring import BitMap

from bot.core.areas.rules import AreaRule
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern
from bot.core.commits.people import People, Person
from bot.core.commits.words import Phrase
from bot.core.errors import QuestionError
from bot.core.index.matching import Matcher
from bot.core.index.postings import author_label, flag_label, repo_label, union
from bot.core.language.query import LAST_RELEASE, RELEASE_BEFORE, Filter, Term, terms_of
from bot.core.language.timespans import Window
from bot.core.reports.entry import Announcement, Entry
from bot.core.reports.relevance import Relevance, relevance
from bot.services.context import Context
from bot.services.history.revisions import Revisions
from bot.store import commits, links
from bot.store.index import History

_IN_URL = re.compile(
    r"/(?:(?:commits?|\+)/(?P<sha>[0-9a-f]{7,64})(?:[/?#^%.].*)?$"
    r"|(?:pulls?|merge_requests|pull-requests|\+)/(?P<number>[0-9]{1,9})\b(?!.*/commits/[0-9a-f]{7}))",
    re.IGNORECASE,
)


class Scope(Matcher):
    def __init__(
        self, context: Context, history: History, repos: Collection[str] | None = None, as_of: int | None = None
    ) -> None:
        self.context, self.history, self.timeline = context, history, history.timeline
        self.repos = {
            name: Revisions(history, repo, as_of)
            for name, repo in context.repos.items()
            if repos is None or name in repos
        }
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
                return union(ids for _, ids in self._spans(term.value, clauses))
            case "commit":
                return BitMap([commit.id for commit in self.lookup(term.value)])
        return links.reverted(self.history.connection, self.stored)

    def find(self, filters: Iterable[Filter], among: BitMap) -> BitMap:
        """The commits that match any of the filters."""
        return union(self.select(clauses, among) for clauses in filters)

    def within(self, window: Window) -> BitMap:
        return self.timeline.within(self.commits, window)

    def written_by(self, person: Person) -> BitMap:
        return self.commits & union(self.with_label(author_label(number)) for number in person.author_ids)

    def find_people(self, name: str) -> list[Person]:
        return sorted(filter(self.written_by, self.people.find(name)), key=lambda person: person.name)

    def lookup(self, reference: str) -> list[Commit]:
        """The commits that a SHA, `#number` or URL stands for, also any that a force push removed."""
        names: Iterable[str] = self.repos
        if "://" in reference:
            names = [name for name in self.repos if self.context.hosts[name].owns(reference)]
            names = names or [name for name in self.repos if not self.context.hosts[name].url]
            if not (found := _IN_URL.search(reference)):
                return []
            is_number = found["number"] or (found["sha"].isdecimal() and len(found["sha"]) < 10 and "/+/" in reference)
            reference = f"#{found['number'] or found['sha']}" if is_number else found["sha"].lower()
        connection = self.history.connection
        if reference.startswith("#"):
            return [commit for name in names for commit in commits.by_review(connection, name, int(reference[1:]))]
        return [commit for name in names for commit in commits.by_sha(connection, name, reference)]

    def _spans(self, text: str, clauses: Filter) -> list[tuple[str, BitMap]]:
        """A range in each repository that the filter allows and that has its ends."""
        repos = [self.repos[name] for name in terms_of(clauses, "repo") or self.repos if name in self.repos]
        if (text, clauses) not in self._known_spans:
            found = [repo.span(text, terms_of(clauses, "branch")) for repo in repos]
            self._known_spans[text, clauses] = list(filter(None, found))
        if spans := self._known_spans[text, clauses]:
            return spans
        ends = [end for end in text.split("..") if end not in ("", RELEASE_BEFORE)]
        unknown = [end for end in ends if not any(repo.resolve(end, terms_of(clauses, "branch")) for repo in repos)]
        if LAST_RELEASE in unknown:
            raise QuestionError("There is no release yet: no tag looks like a final version.")
        if not unknown:
            raise QuestionError(f"“{text}” is not a range: it needs two ends in one repository, as in v1.0..v1.1.")
        releases = [name for repo in repos for name in repo.releases]
        close = difflib.get_close_matches(unknown[0], releases, 3, 0.5) or releases[-3:]
        kinds = "a time, tag, branch or commit" if text.endswith("..") else "a tag, branch or commit"
        message = f"“{unknown[0]}”" + (f" in “{text}”" if len(ends) > 1 else "") + f" is not {kinds} that I know."
        raise QuestionError(message + (f" Releases include {', '.join(close)}." if close else ""))

    def visible(self, filters: Iterable[Filter]) -> list[Filter]:
        """Without the areas and repositories that are out of sight, whose very names may be private."""

        def is_in_sight(term: Term) -> bool:
            return (
                bool(self.rules(term.value)) if term.kind == "area" else term.kind != "repo" or term.value in self.repos
            )

        pruned = [[c._replace(terms=tuple(filter(is_in_sight, c.terms))) for c in clauses] for clauses in filters]
        possible = [clauses for clauses in pruned if all(clause.terms or clause.negated for clause in clauses)]
        return list(dict.fromkeys(tuple(clause for clause in clauses if clause.terms) for clauses in possible))

    def spelt_out(self, clauses: Filter) -> Filter:
        """With the people and the ends of ranges that were meant, for showing to the asker."""

        def spell(term: Term) -> list[Term]:
            if term.kind == "author":
                names = [person.name for person in self.find_people(term.value)]
                return [Term("author", name) for name in names] or [term]
            if term.kind == "range":
                return [Term("range", label) for label, _ in self._spans(term.value, clauses)]
            return [term]

        return tuple(
            clause._replace(terms=tuple(dict.fromkeys(new for term in clause.terms for new in spell(term))))
            for clause in clauses
        )

    def entries(self, ids: Iterable[int], with_paths: bool = True) -> list[Entry]:
        """A list shows no files, and one commit can have thousands. Those with links always get theirs."""
        connection, people = self.history.connection, self.people
        found = {commit.id: Entry(commit, people=people) for commit in commits.by_id(connection, ids, with_paths)}
        stored = self.stored
        live = [link for link in links.touching(connection, found) if link[0] in stored and link[1] in stored]
        others = {commit.id: commit for commit in commits.by_id(connection, {n for link in live for n in link[:2]})}
        for number in found.keys() & others.keys():
            found[number].commit = others[number]
        for source, target, kind, _ in live:
            if entry := found.get(source):
                (entry.reverts if kind == "revert" else entry.relands).append(others[target])
            if entry := found.get(target):
                (entry.reverted_by if kind == "revert" else entry.relanded_by).append(others[source])
        return list(found.values())

    def merges_of(self, listed: Iterable[Commit]) -> dict[str | None, Commit]:
        """The merges that brought these commits, by SHA."""
        wanted = {(commit.repo, commit.brought_by) for commit in listed if commit.brought_by}
        return {sha: merge for repo, sha in wanted for merge in commits.by_sha(self.history.connection, repo, sha)}

    def announcements(self, branches: Mapping[int, str | None], filters: Sequence[Filter]) -> list[Announcement]:
        """Commits, given by id with their branches, as a channel that follows the filters is told of them."""
        entries = self.entries(branches)
        listed = [entry.commit for entry in entries]
        merges = self.merges_of(listed)
        return [
            Announcement(entry, found, merges.get(entry.commit.brought_by), branches[entry.commit.id])
            for entry, found in zip(entries, self.relevances(listed, filters), strict=True)
        ]

    def relevances(self, listed: Sequence[Commit], filters: Sequence[Filter]) -> list[Relevance]:
        ids = BitMap([commit.id for commit in listed])
        matches = [(clauses, self.select(clauses, ids)) for clauses in filters]
        found = []
        for commit in listed:
            self.history.check_time()
            matched = [clauses for clauses, members in matches if commit.id in members]
            found.append(relevance(commit, self.context.areas[commit.repo], matched))
        return found
