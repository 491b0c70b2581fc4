"""Matches commits against subscriptions inside the transaction that stores them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pyroaring import BitMap

from bot.core.areas.atlas import Atlas
from bot.core.areas.rules import AreaRule
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern
from bot.core.commits.people import People
from bot.core.commits.words import Phrase
from bot.core.index.matching import Matcher
from bot.core.index.postings import NOTHING, Postings, repo_label, union
from bot.core.index.subscriptions import Subscription
from bot.core.links.statements import reasons
from bot.core.query.query import Filter, Term, names_branch
from bot.services.context import Context
from bot.services.history.area_commits import on_branches
from bot.store.delivery.outbox import Item
from bot.store.derived.writer import CommitWriter
from bot.store.facts import repos


class Arrivals(Matcher):
    """Commits of one repository that have just landed, as a history of their own."""

    def __init__(
        self,
        context: Context,
        writer: CommitWriter,
        commits: Sequence[Commit],
        branches: Mapping[str, BitMap],
        atlas: Atlas,
        is_for_any_term: bool = True,
    ) -> None:
        """The configuration's own subscriptions name no words, paths or people, which are dear to index."""
        self._context, self._branches, self._repo = context, branches, commits[0].repo
        self._ids = ids = BitMap([commit.id for commit in commits])
        self.unmuted = ids - BitMap([commit.id for commit in commits if context.muting[self._repo].mutes(commit)])
        self._kinds = writer.findings().kinds_of(list(ids))
        self.postings = Postings.of(commits) if is_for_any_term else Postings({repo_label(self._repo): list(ids)}, {})
        self._people = _people(context, commits) if is_for_any_term else People()
        if narrowed := [rule for rule in atlas.rules if rule.branches]:
            default = repos.load(writer.connection, self._repo).default_branch
            atlas = atlas.limited({rule: on_branches(rule, branches, ids, default) for rule in narrowed})
        self._atlas = atlas
        self._commits = {commit.id: commit for commit in commits}
        self._members: dict[AreaRule, BitMap] = defaultdict(BitMap)
        for commit in commits:
            for rule in atlas.of(commit):
                self._members[rule].add(commit.id)
        # A revert is news to whoever its title or reason says that it broke, wherever its files are.
        for commit in map(self._commits.__getitem__, self.of_kind("revert")):
            words = "\n".join([commit.title, *reasons(commit)[:2]])
            for rule in atlas.rules:
                if rule.keyword_in(words) and atlas.is_on_its_branches(rule, commit.id):
                    self._members[rule].add(commit.id)
        self.matched_rules = [rule for rule in atlas.rules if rule in self._members]

    def due_to(self, subscription: Subscription) -> BitMap:
        if subscription.public_only and self._repo not in self._context.public_repos:
            return NOTHING
        is_muting = subscription.is_configured and subscription.cadence == "live"
        return self.find([subscription.filter], self.unmuted if is_muting else self._ids)

    def item(self, address: str, commit_id: int, subscription_id: int | None) -> Item:
        return Item(address, "commit", commit_id, subscription_id or None, branch_of(commit_id, self._branches))

    @property
    def people(self) -> People:
        return self._people

    def rules(self, name: str | None = None) -> Iterable[AreaRule]:
        return self.matched_rules if name is None else self._context.rules_named(name)

    def with_label(self, label: str) -> BitMap:
        return self.postings.label(label)

    def of_kind(self, kind: str) -> BitMap:
        return BitMap([number for number, kinds in self._kinds.items() if kind in kinds])

    def with_path(self, pattern: PathPattern, among: BitMap) -> BitMap:
        return self.postings.path(pattern)

    def in_area(self, rule: AreaRule, among: BitMap) -> BitMap:
        return self._members.get(rule, NOTHING)

    def by_moves(self, typed_path: str) -> BitMap:
        other_places = self._atlas.lineage.of_pattern(typed_path)
        return BitMap(
            [number for other in other_places for number in self.postings.at(other.place) if number in other.ids]
        )

    def of_owner(self, owner: str, among: BitMap) -> BitMap:
        owners_of = self._atlas.codeowners.of
        return BitMap([n for n in among if any(owner in owners_of(path) for path in self._commits[n].paths)])

    def with_phrase(self, wanted: Phrase, candidates: BitMap) -> BitMap:
        return BitMap([c.id for c in map(self._commits.__getitem__, candidates) if wanted.is_in(c.message, c.paths)])

    def by_graph(self, term: Term, clauses: Filter) -> BitMap:
        """Of these terms, a subscription can only have branches."""
        return union(ids for name, ids in self._branches.items() if names_branch(term.value, name))


def branch_of(commit_id: int, branches: Mapping[str, BitMap]) -> str | None:
    return next((name for name, members in branches.items() if commit_id in members), None)


def _people(context: Context, commits: Sequence[Commit]) -> People:
    """A name that only a private repository has must not find a public repository's commits."""
    public = context.public_repos
    in_sight = tuple(name for name in context.repos if name in public or commits[0].repo not in public)
    with context.reading() as committed:
        return committed.people(in_sight).including(commits)
