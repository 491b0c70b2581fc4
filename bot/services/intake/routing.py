"""Which channels are to hear of commits that have just landed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, cast

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.commits.size import in_portions
from bot.core.errors import RebuildingError
from bot.core.index.subscriptions import Subscription
from bot.core.links.link import LINKS
from bot.core.links.story import Web
from bot.core.query.query import has_kind, terms_of
from bot.services.context import Context
from bot.services.intake.arrivals import Arrivals
from bot.services.intake.move_notices import tell_of_moves
from bot.store.delivery import outbox, unrouted
from bot.store.delivery.outbox import Item
from bot.store.derived.writer import Added, CommitWriter
from bot.store.facts import ancestry, batches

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
        tell_of_moves(context, writer, commits, branches)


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
            # A move's last step may bring up earlier commits, whose branches then count too.
            reach = ids | ancestry.ancestors(writer.connection, group.repo, ids) if group.branches else ids
            for landed in batches.by_id(writer.connection, ids):
                _queue(context, writer, landed, dict.fromkeys(group.branches, reach), cast("Wanted", group.wanted))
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
    atlas = writer.atlas(repo)
    batch = Arrivals(context, writer, commits, branches, atlas, subscriptions.has_live_subscriptions)
    areas = [name for rule in batch.matched_rules for name in (rule.name, *rule.aliases)]
    authors = batch.people.names_for(subscriptions.authors, {commit.author_id for commit in commits})

    told: set[tuple[int, str, int]] = set()
    moved = [path for path in subscriptions.with_moves(atlas.lineage) if batch.by_moves(path)]
    for subscription in subscriptions.worth_trying(batch.postings, areas, authors, moved):
        if _is_wanted(context, subscription, wanted):
            told.update((number, subscription.address, subscription.id or 0) for number in batch.due_to(subscription))
    if wanted == "all" and (reverts := batch.of_kind("revert") & batch.unmuted):
        told.update((number, address, 0) for number, address in _heard_of_targets(writer, reverts))
    return [batch.item(address, number, subscription_id) for number, address, subscription_id in sorted(told)]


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
