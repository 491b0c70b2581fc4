"""Which channels are to hear of commits that have just landed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, cast

from pyroaring import BitMap

from bot.core.areas.atlas import Atlas
from bot.core.areas.rules import AreaRule
from bot.core.commits.bulk import in_portions
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern
from bot.core.commits.people import People
from bot.core.commits.words import Phrase
from bot.core.errors import RebuildingError
from bot.core.index.matching import Matcher
from bot.core.index.postings import NOTHING, Postings, repo_label, union
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import Filter, Term, has_kind, names_branch, terms_of
from bot.core.links.link import LINKS
from bot.core.links.statements import reasons
from bot.core.links.story import Web
from bot.services.context import Context
from bot.services.history.territory import on_branches
from bot.services.intake.move_notices import tell_of_moves
from bot.store import batches, outbox, repos, unrouted
from bot.store.outbox import Item
from bot.store.writer import Added, CommitWriter

# Which subscriptions a round of routing is for.
Wanted = Literal["all", "by branch"]


def announce(
    context: Context,
    writer: CommitWriter,
    commits: Sequence[Commit],
    branches: Mapping[str, BitMap],
    wanted: Wanted = "all",
) -> None:
    """Queues commits of one repository for their channels. `branches` has the commits of each branch."""
    if not commits:
        return
    try:
        _route_waiting(context, writer)
        _queue(context, writer, commits, branches, wanted)
    except RebuildingError:
        unrouted.add(writer.connection, [commit.id for commit in commits], branches, wanted)


def _queue(
    context: Context, writer: CommitWriter, commits: Sequence[Commit], branches: Mapping[str, BitMap], wanted: Wanted
) -> None:
    for portion in in_portions(commits):
        outbox.enqueue(writer.connection, route(context, writer, portion, branches, wanted))
    if wanted != "by branch":
        tell_of_moves(context, writer, commits)


def is_any_by_branch(context: Context, writer: CommitWriter) -> bool:
    """Whether a known commit that reaches another branch can be news to anyone."""
    return any(_is_wanted(context, each, "by branch") for each in context.subscriptions(writer).all)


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
            ids = BitMap(group.commit_ids)
            for landed in batches.by_id(writer.connection, ids):
                _queue(context, writer, landed, dict.fromkeys(group.branches, ids), cast("Wanted", group.wanted))
                mark_originals(writer, Added(landed, writer.findings().links([commit.id for commit in landed])))
            unrouted.remove(writer.connection, group)


def route(
    context: Context,
    writer: CommitWriter,
    commits: Sequence[Commit],
    branches: Mapping[str, BitMap],
    wanted: Wanted = "all",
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
    atlas = _atlas(writer, repo, branches, ids)
    batch = _Batch(context, atlas, commits, postings, people, branches, kinds)
    unmuted = ids - BitMap([commit.id for commit in commits if context.muting[repo].mutes(commit)])
    areas = [name for rule in batch.matched_rules for name in (rule.name, *rule.aliases)]
    authors = people.names_for(subscriptions.authors, {commit.author_id for commit in commits})

    told: set[tuple[int, str, int]] = set()
    moved = [path for path in subscriptions.with_moves(atlas.lineage) if batch.by_moves(path)]
    for subscription in subscriptions.worth_trying(postings, areas, authors, moved):
        is_open = repo in context.public_repos or not subscription.public_only
        if is_open and _is_wanted(context, subscription, wanted):
            matches = batch.find([subscription.filter], unmuted if subscription.is_configured else ids)
            told.update((number, subscription.address, subscription.id or 0) for number in matches)
    if wanted == "all" and (reverts := batch.of_kind("revert") & unmuted):
        told.update((number, address, 0) for number, address in _heard_of_targets(writer, reverts))
    items = []
    for number, address, subscription_id in sorted(told):
        branch = next((name for name, members in branches.items() if number in members), None)
        items.append(Item(address, "commit", number, subscription_id or None, branch))
    return items


def _atlas(writer: CommitWriter, repo: str, branches: Mapping[str, BitMap], ids: BitMap) -> Atlas:
    atlas = writer.atlas(repo)
    if not (narrowed := [rule for rule in atlas.rules if rule.branches]):
        return atlas
    default = repos.load(writer.connection, repo).default_branch
    return atlas.limited({rule: on_branches(rule, branches, ids, default) for rule in narrowed})


def _people(context: Context, commits: Sequence[Commit]) -> People:
    """A name that only a private repository has must not find a public repository's commits."""
    public = context.public_repos
    in_sight = tuple(name for name in context.repos if name in public or commits[0].repo not in public)
    with context.reading() as committed:
        return committed.people(in_sight).including(commits)


def _is_wanted(context: Context, subscription: Subscription, wanted: Wanted) -> bool:
    match wanted:
        case "all":
            return True
        case "by branch":
            rules = (rule for name in terms_of(subscription.filter, "area") for rule in context.rules_named(name))
            return has_kind(subscription.filter, "branch") or any(rule.branches for rule in rules)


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
        atlas: Atlas,
        commits: Sequence[Commit],
        postings: Postings,
        people: People,
        branches: Mapping[str, BitMap],
        kinds: Mapping[int, set[str]],
    ) -> None:
        self._kinds, self._atlas = kinds, atlas
        self._context, self._postings, self._people, self._branches = context, postings, people, branches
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
        return self._members.get(rule, NOTHING)

    def by_moves(self, typed_path: str) -> BitMap:
        stays = self._atlas.lineage.of_pattern(typed_path)
        return BitMap([number for stay in stays for number in self._postings.at(stay.place) if number in stay.ids])

    def of_owner(self, owner: str, among: BitMap) -> BitMap:
        owners_of = self._atlas.codeowners.of
        return BitMap([n for n in among if any(owner in owners_of(path) for path in self._commits[n].paths)])

    def with_phrase(self, wanted: Phrase, candidates: BitMap) -> BitMap:
        return BitMap([c.id for c in map(self._commits.__getitem__, candidates) if wanted.is_in(c.message, c.paths)])

    def by_graph(self, term: Term, clauses: Filter) -> BitMap:
        """Of these terms, a subscription can only have branches."""
        return union(ids for name, ids in self._branches.items() if names_branch(term.value, name))
