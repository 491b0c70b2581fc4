"""Tells channels that a folder which they follow has moved, and of what they missed while it was moving."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pyroaring import BitMap

from bot.core.areas.atlas import Atlas
from bot.core.areas.lineage import Lineage, OtherPlace
from bot.core.commits.commit import Commit
from bot.core.commits.size import in_portions
from bot.core.index.postings import union
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import terms_of
from bot.render import moves
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.intake.arrivals import Arrivals, branch_of
from bot.store.delivery import digest_marks, outbox
from bot.store.derived.writer import CommitWriter
from bot.store.facts import batches, commits

# Records come in any order, so a commit that landed after a move's first step may be stored this far before it.
_OUT_OF_ORDER = 1000

# By address, the old and new paths.
_Moved = Mapping[str, Sequence[tuple[str, str]]]


def tell_of_moves(
    context: Context, writer: CommitWriter, news: Sequence[Commit], branches: Mapping[str, BitMap]
) -> None:
    """Only a commit that is itself news tells of its moves, so a first read or a rebuild tells of none."""
    for commit, moved in _followed_moves(context, writer, news):
        behind: set[str] = set()
        for earlier in _announced_meanwhile(writer, commit, BitMap([each.id for each in news])):
            behind.update(_catch_up(context, writer, commit, earlier, branches, list(moved)))
        for address, pairs in moved.items():
            branch = branch_of(commit.id, branches)
            content = moves.notice(Wording(context.config), commit, pairs, branch, address in behind)
            outbox.tell_once(writer.connection, address, f"move {commit.sha}", content, [commit.repo])


def notices(context: Context, writer: CommitWriter, news: Sequence[Commit]) -> Iterator[tuple[str, Commit, Json]]:
    """For commits of one repository: each address that follows a folder which one moves, and what to tell it."""
    for commit, moved in _followed_moves(context, writer, news):
        for address, pairs in moved.items():
            yield address, commit, moves.notice(Wording(context.config), commit, pairs)


def _followed_moves(context: Context, writer: CommitWriter, news: Sequence[Commit]) -> Iterator[tuple[Commit, _Moved]]:
    repo = news[0].repo
    atlas = writer.atlas(repo)
    for commit in (commit for commit in news if commit.id in atlas.lineage.commits):
        tree = writer.tree(repo)
        moved: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
        for subscription in context.subscriptions(writer).all:
            for other in _other_places(context, atlas, commit, subscription):
                if other.is_later and other.move.commit == commit.id:
                    old, new = tree.spelling(other.neighbour), tree.spelling(other.place)
                    if old and new:
                        moved[subscription.address][old, new] = None
        if moved:
            yield commit, {address: list(pairs) for address, pairs in moved.items()}


def _other_places(context: Context, atlas: Atlas, commit: Commit, subscription: Subscription) -> Iterator[OtherPlace]:
    clauses, repo = subscription.filter, commit.repo
    is_ruled_out = any(("repo", repo) in terms for terms, negated in clauses if negated)
    if is_ruled_out or repo not in (terms_of(clauses, "repo") or [repo]):
        return
    if subscription.public_only and repo not in context.public_repos:
        return
    for name in terms_of(clauses, "area"):
        for rule in context.rules_named(name):
            yield from atlas.other_places(rule) if rule.repo == repo else ()
    for path in terms_of(clauses, "path"):
        yield from atlas.lineage.of_pattern(path)


def _announced_meanwhile(writer: CommitWriter, last_step: Commit, routed_now: BitMap) -> Iterator[Sequence[Commit]]:
    """The commits that were routed after its moves had begun, and before they could be recognised."""
    connection, repo = writer.connection, last_step.repo
    began = min(move.began for move in writer.atlas(repo).lineage.moves if move.commit == last_step.id)
    (first_step,) = commits.by_id(connection, [began], with_paths=False)
    ids = digest_marks.load_news(connection) & BitMap(range(max(0, began - _OUT_OF_ORDER), last_step.id))
    for batch in batches.by_id(connection, ids - routed_now):
        yield from in_portions(
            [c for c in batch if c.repo == repo and c.landed >= first_step.landed and not c.is_empty_merge]
        )


def _catch_up(
    context: Context,
    writer: CommitWriter,
    last_step: Commit,
    earlier: Sequence[Commit],
    branches: Mapping[str, BitMap],
    addresses: Sequence[str],
) -> Iterator[str]:
    """Posts those that only its moves give to a channel, or owes them to its next digest. Gives the addresses."""
    connection, atlas = writer.connection, writer.atlas(last_step.repo)

    def as_of(commit_id: int) -> Arrivals:
        lineage = Lineage(move for move in atlas.lineage.moves if move.commit <= commit_id)
        return Arrivals(context, writer, earlier, branches, Atlas(atlas.as_written, lineage, atlas.codeowners))

    before, after = as_of(last_step.id - 1), as_of(last_step.id)
    channels = outbox.load_addresses(connection)
    for address in addresses:
        spellings = {address, *outbox.addresses_of(connection, channels.get(address, address))}
        wishes = [each for each in context.subscriptions(writer).of(spellings) if not each.is_of_a_change]
        for wish in (each for each in wishes if each.address == address):
            had = union(before.due_to(each) for each in wishes if each.cadence == wish.cadence)
            if not (missed := after.due_to(wish) - had):
                continue
            if wish.cadence == "live":
                outbox.enqueue(connection, [after.item(address, number, wish.id) for number in missed])
            else:
                digest_marks.uncover(connection, spellings, wish.cadence, missed)
            yield address
