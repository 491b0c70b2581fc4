"""Which channels are to hear of commits that have just landed."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from pyroaring import BitMap

from bot.core.areas.rules import AreaRule
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern
from bot.core.commits.people import People
from bot.core.commits.words import Phrase
from bot.core.index.matching import Matcher
from bot.core.index.postings import NOTHING, Postings, area_members, repo_label, union
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import Filter, Term, names_branch
from bot.services.context import Context
from bot.store import outbox
from bot.store.outbox import Item
from bot.store.writer import Added, CommitWriter


def announce(
    context: Context,
    writer: CommitWriter,
    commits: Sequence[Commit],
    branches: Mapping[str, BitMap],
    wanted: Callable[[Subscription], bool] = lambda _: True,
) -> None:
    """Queues commits of one repository for their channels. `branches` has the commits of each branch."""
    commits = [commit for commit in commits if not commit.is_merge]
    if not commits:
        return
    repo = commits[0].repo
    subscriptions = context.subscriptions(writer)
    ids = BitMap([commit.id for commit in commits])
    postings = (
        Postings.of(commits) if subscriptions.has_live_subscriptions else Postings({repo_label(repo): list(ids)}, {})
    )
    people = writer.people if subscriptions.has_live_subscriptions else People()
    batch = _Batch(context, commits, postings, people, branches)
    unmuted = ids - BitMap([commit.id for commit in commits if context.muting[repo].mutes(commit)])
    areas = [name for rule in batch.matched_rules for name in (rule.name, *rule.aliases)]
    authors = people.names_for(subscriptions.authors, {commit.author_id for commit in commits})

    told: set[tuple[int, str, int]] = set()
    for subscription in subscriptions.worth_trying(postings, areas, authors):
        if wanted(subscription) and (repo in context.public_repos or not subscription.public_only):
            matches = batch.select(subscription.filter, unmuted if subscription.is_configured else ids)
            told.update((number, subscription.address, subscription.id or 0) for number in matches)
    items = []
    for number, address, subscription_id in sorted(told):
        branch = next((name for name, members in branches.items() if number in members), None)
        items.append(Item(address, "commit", number, subscription_id or None, branch))
    outbox.enqueue(writer.connection, items)


def mark_originals(writer: CommitWriter, added: Added) -> None:
    """Queues an edit of each post whose commit has now been reverted or relanded."""
    if ids := [number for link in added.links for number in (link.target_id, link.commit_id)]:
        told = outbox.told_of(writer.connection, ids)
        outbox.enqueue(writer.connection, [Item(address, "edit", number) for address, number in sorted(told)])


class _Batch(Matcher):
    def __init__(
        self,
        context: Context,
        commits: Sequence[Commit],
        postings: Postings,
        people: People,
        branches: Mapping[str, BitMap],
    ) -> None:
        self._context, self._postings, self._people, self._branches = context, postings, people, branches
        self._commits = {commit.id: commit for commit in commits}
        areas = context.areas[commits[0].repo]
        self._members = {key: BitMap(ids) for key, ids in area_members(areas, commits).items()}
        self.matched_rules = [rule for rule in areas.rules if rule.key in self._members]

    @property
    def people(self) -> People:
        return self._people

    def rules(self, name: str | None = None) -> Iterable[AreaRule]:
        return self.matched_rules if name is None else self._context.rules_named(name)

    def with_label(self, term: str) -> BitMap:
        return self._postings.term(term)

    def with_path(self, pattern: PathPattern, among: BitMap) -> BitMap:
        return self._postings.path(pattern)

    def in_area(self, rule: AreaRule, among: BitMap) -> BitMap:
        return self._members.get(rule.key, NOTHING)

    def with_phrase(self, wanted: Phrase, candidates: BitMap) -> BitMap:
        return BitMap([c.id for c in map(self._commits.__getitem__, candidates) if wanted.is_in(c.message, c.paths)])

    def by_graph(self, term: Term, clauses: Filter) -> BitMap:
        """Of these terms, a subscription can only have branches."""
        return union(ids for name, ids in self._branches.items() if names_branch(term.value, name))
