"""Tells channels that a folder which they follow has moved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bot.core.areas.atlas import Atlas
from bot.core.areas.lineage import Stay
from bot.core.commits.commit import Commit
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import terms_of
from bot.render import moves
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.context import Context
from bot.store import outbox
from bot.store.writer import CommitWriter


def tell_of_moves(context: Context, writer: CommitWriter, news: Sequence[Commit]) -> None:
    """Only a commit that is itself news tells of its moves, so a first read or a rebuild tells of none."""
    for address, commit, content in notices(context, writer, news):
        outbox.tell_once(writer.connection, address, f"move {commit.sha}", content, [commit.repo])


def notices(context: Context, writer: CommitWriter, news: Sequence[Commit]) -> Iterator[tuple[str, Commit, Json]]:
    """For commits of one repository: each address that follows a folder which one moves, and what to tell it."""
    repo = news[0].repo
    atlas = writer.atlas(repo)
    for commit in (commit for commit in news if commit.id in atlas.lineage.commits):
        tree = writer.tree(repo)
        moved: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
        for subscription in context.subscriptions(writer).all:
            for stay in _stays(context, atlas, commit, subscription):
                if stay.is_later and stay.move.commit == commit.id:
                    old, new = tree.spelling(stay.neighbour), tree.spelling(stay.place)
                    if old and new:
                        moved[subscription.address][old, new] = None
        for address, pairs in moved.items():
            yield address, commit, moves.notice(Wording(context.config), commit, list(pairs))


def _stays(context: Context, atlas: Atlas, commit: Commit, subscription: Subscription) -> Iterator[Stay]:
    clauses, repo = subscription.filter, commit.repo
    is_ruled_out = any(("repo", repo) in terms for terms, negated in clauses if negated)
    if is_ruled_out or repo not in (terms_of(clauses, "repo") or [repo]):
        return
    if subscription.public_only and repo not in context.public_repos:
        return
    for name in terms_of(clauses, "area"):
        for rule in context.rules_named(name):
            yield from atlas.stays(rule) if rule.repo == repo else ()
    for path in terms_of(clauses, "path"):
        yield from atlas.lineage.of_pattern(path)
