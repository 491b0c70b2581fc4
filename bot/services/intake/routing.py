"""Which channels are to hear of commits that have just landed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, cast

from pyroaring import BitMap

from bot.core.areas.rules import AreaRule
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern
from bot.core.commits.people import People
from bot.core.commits.words import Phrase
from bot.core.errors import RebuildingError
from bot.core.index.matching import Matcher
from bot.core.index.postings import NOTHING, Postings, area_members, repo_label, union
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import Filter, Term, has_kind, names_branch
from bot.core.links.link import LINKS
from bot.core.links.statements import reasons
from bot.core.links.story import Web
from bot.services.context import Context
from bot.store import commits as stored_commits
from bot.store import outbox, unrouted
from bot.store.outbox import Item
from bot.store.writer import Added, CommitWriter

# Which subscriptions a round of routing is for.
Wanted = Literal["all", "by branch", "not by branch", "configured"]


def announce(
    context: Context,
    writer: CommitWriter,
    commits: Sequence[Commit],
    branches: Mapping[str, BitMap],
    wanted: Wanted | Callable[[Subscription], bool] = "all",
) -> None:
    """Queues commits of one repository for their channels. `branches` has the commits of each branch."""
    if not commits:
        return
    try:
        _route_waiting(context, writer)
        outbox.enqueue(writer.connection, route(context, writer, commits, branches, wanted))
    except RebuildingError:
        unrouted.add(writer.connection, [commit.id for commit in commits], branches, str(wanted))


def route_waiting(context: Context) -> bool:
    """Queues the commits that landed during a rebuild, once it has ended. Says whether there were any."""
    with context.database.read() as connection:
        if not any(group.repo in context.repos for group in unrouted.load(connection)):
            return False
    with context.writing() as writer:
        _route_waiting(context, writer)
    return True


def _route_waiting(context: Context, writer: CommitWriter) -> None:
    for group in unrouted.load(writer.connection):
        if group.repo in context.repos:
            landed = stored_commits.by_id(writer.connection, group.commit_ids)
            branches = dict.fromkeys(group.branches, BitMap(group.commit_ids))
            outbox.enqueue(writer.connection, route(context, writer, landed, branches, cast("Wanted", group.wanted)))
            mark_originals(writer, Added(landed, writer.findings().links(group.commit_ids)))
            unrouted.remove(writer.connection, group)


def route(
    context: Context,
    writer: CommitWriter,
    commits: Sequence[Commit],
    branches: Mapping[str, BitMap],
    wanted: Wanted | Callable[[Subscription], bool] = "all",
) -> list[Item]:
    """Where commits of one repository go, without queueing them. Raises `RebuildingError` during a rebuild."""
    if not (commits := [commit for commit in commits if not commit.is_empty_merge]):
        return []
    repo, subscriptions = commits[0].repo, context.subscriptions(writer)
    ids = BitMap([commit.id for commit in commits])
    kinds = writer.findings().kinds_of(list(ids))
    postings = (
        Postings.of(commits) if subscriptions.has_live_subscriptions else Postings({repo_label(repo): list(ids)}, {})
    )
    people = _people(context, commits) if subscriptions.has_live_subscriptions else People()
    batch = _Batch(context, commits, postings, people, branches, kinds)
    unmuted = ids - BitMap([commit.id for commit in commits if context.muting[repo].mutes(commit)])
    areas = [name for rule in batch.matched_rules for name in (rule.name, *rule.aliases)]
    authors = people.names_for(subscriptions.authors, {commit.author_id for commit in commits})

    told: set[tuple[int, str, int]] = set()
    for subscription in subscriptions.worth_trying(postings, areas, authors):
        if _is_wanted(subscription, wanted) and (repo in context.public_repos or not subscription.public_only):
            matches = batch.select(subscription.filter, unmuted if subscription.is_configured else ids)
            told.update((number, subscription.address, subscription.id or 0) for number in matches)
    if wanted in ("all", "not by branch") and (reverts := batch.of_kind("revert") & unmuted):
        told.update((number, address, 0) for number, address in _heard_of_targets(writer, reverts))
    items = []
    for number, address, subscription_id in sorted(told):
        branch = next((name for name, members in branches.items() if number in members), None)
        items.append(Item(address, "commit", number, subscription_id or None, branch))
    return items


def _people(context: Context, commits: Sequence[Commit]) -> People:
    """A name that only a private repository has must not find a public repository's commits."""
    public = context.public_repos
    repos = tuple(name for name in context.repos if name in public or commits[0].repo not in public)
    with context.reading() as committed:
        return committed.people(repos).including(commits)


def _is_wanted(subscription: Subscription, wanted: Wanted | Callable[[Subscription], bool]) -> bool:
    match wanted:
        case "all":
            return True
        case "configured":
            return subscription.is_configured
        case "by branch" | "not by branch":
            return has_kind(subscription.filter, "branch") == (wanted == "by branch")
        case _:
            return wanted(subscription)


def _heard_of_targets(writer: CommitWriter, reverts: BitMap) -> Iterator[tuple[int, str]]:
    """Each revert, with the channels that were told of what it undoes."""
    links = [
        link for link in writer.findings().links(list(reverts)) if link.kind == "reverts" and link.source in reverts
    ]
    for address, target in outbox.told_of(writer.connection, [link.target for link in links]):
        yield from ((link.source, address) for link in links if link.target == target)


def mark_originals(writer: CommitWriter, added: Added) -> None:
    """Queues an edit of each post whose change has now been reverted, relanded or fixed."""
    if ends := {end for link in added.links if LINKS[link.kind].is_news for end in (link.source, link.target)}:
        web = Web(ends, writer.findings().links)
        ids = {end for link in web.links if LINKS[link.kind].is_news for end in (link.source, link.target)}
        told = outbox.told_of(writer.connection, list(ids))
        outbox.enqueue(writer.connection, [Item(address, "edit", number) for address, number in sorted(told)])


class _Batch(Matcher):
    """Commits that have just landed, as a history of their own."""

    def __init__(
        self,
        context: Context,
        commits: Sequence[Commit],
        postings: Postings,
        people: People,
        branches: Mapping[str, BitMap],
        kinds: Mapping[int, set[str]],
    ) -> None:
        self._kinds = kinds
        self._context, self._postings, self._people, self._branches = context, postings, people, branches
        self._commits = {commit.id: commit for commit in commits}
        areas = context.areas[commits[0].repo]
        self._members = {key: BitMap(ids) for key, ids in area_members(areas, commits).items()}
        # A revert is news to whoever its title or reason says that it broke, wherever its files are.
        for commit in map(self._commits.__getitem__, self.of_kind("revert")):
            words = "\n".join([commit.title, *reasons(commit)[:2]])
            for rule in (rule for rule in areas.rules if rule.keyword_in(words)):
                self._members[rule.key] = self._members.get(rule.key, NOTHING) | BitMap([commit.id])
        self.matched_rules = [rule for rule in areas.rules if rule.key in self._members]

    @property
    def people(self) -> People:
        return self._people

    def rules(self, name: str | None = None) -> Iterable[AreaRule]:
        return self.matched_rules if name is None else self._context.rules_named(name)

    def with_label(self, label: str) -> BitMap:
        return self._postings.label(label)

    def of_kind(self, kind: str) -> BitMap:
        return BitMap([number for number, kinds in self._kinds.items() if kind in kinds])

    def with_path(self, pattern: PathPattern, among: BitMap) -> BitMap:
        return self._postings.path(pattern)

    def in_area(self, rule: AreaRule, among: BitMap) -> BitMap:
        return self._members.get(rule.key, NOTHING)

    def with_phrase(self, wanted: Phrase, candidates: BitMap) -> BitMap:
        return BitMap([c.id for c in map(self._commits.__getitem__, candidates) if wanted.is_in(c.message, c.paths)])

    def by_graph(self, term: Term, clauses: Filter) -> BitMap:
        """Of these terms, a subscription can only have branches."""
        return union(ids for name, ids in self._branches.items() if names_branch(term.value, name))
