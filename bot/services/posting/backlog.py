"""All that waits to be sent, for the worker to take up and for `status` to show."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pyroaring import BitMap

from bot.core.errors import InputError
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.subscriptions import owed, undone_moves
from bot.services.subscriptions.routing import can_be_digested
from bot.store.delivery import channels, feeds, heard, holds, news, outbox
from bot.store.delivery.channels import Addresses

Obstacle = Literal["consent", "readers", "rebuild", "unknown repository"]


class Waiting(NamedTuple):
    """Some commits, notices, corrections or digests."""

    channel: str  # or a name that has not been found
    kind: Literal["commits", "notice", "corrections", "digest"]
    repo: str | None
    size: int
    since: float
    obstacle: Obstacle | None = None


def backlog(scope: Scope) -> list[Waiting]:
    addresses = Addresses(scope.connection)
    parts = [
        *_of_feeds(scope, addresses),
        *(
            Waiting(addresses.channel_at(n.address), "notice", n.needs, 1, n.queued_at)
            for n in outbox.waiting(scope.connection)
            if not undone_moves.is_untrue(scope, undone_moves.turn_of(scope, n))
        ),
        *(Waiting(row[0], "corrections", *row[1:]) for row in heard.stale_counts(scope.connection)),
    ]
    withheld = channels.load_withheld(scope.connection) if parts else {}

    def obstacle_to(part: Waiting) -> Obstacle | None:
        if part.repo and part.repo not in scope.repos:
            return "unknown repository"
        if (is_inside := withheld.get((part.channel, part.repo or ""))) is not None:
            return "readers" if is_inside else "consent"
        return part.obstacle

    return [part._replace(obstacle=obstacle_to(part)) for part in parts if part.repo not in scope.context.hidden]


def _of_feeds(scope: Scope, addresses: Addresses) -> Iterator[Waiting]:
    by_channel = defaultdict(list)
    for feed in feeds.waiting(scope.connection):
        by_channel[addresses.channel_at(feed.address), feed.repo, feed.cadence].append(feed)
    subscriptions = scope.context.subscriptions(scope.history)
    unrouted = news.waiting(scope.connection) if by_channel else {}
    for (channel, repo, cadence), owing in by_channel.items():
        since, is_known = min(feed.waiting_since or 0 for feed in owing), repo in scope.repos
        if cadence == "live":
            due = BitMap.union(*(owed.due(scope, feed) if is_known else feed.owed for feed in owing))
            held = due & owed.behind_a_rebuild(scope, addresses.of(channel), unrouted)
            if due - held:
                yield Waiting(channel, "commits", repo, len(due - held), since)
            if held:
                yield Waiting(channel, "commits", repo, len(held), since, "rebuild")
        elif (behind := list(filter(None, (subscriptions.behind(*feed.key) for feed in owing)))) or not is_known:
            is_ready = is_known and any(can_be_digested(scope.history, repo, each) for each in behind)
            yield Waiting(channel, "digest", repo, 1, since, None if is_ready else "rebuild")


def retry(context: Context) -> int:
    """Lets held channels try again now. Returns how many things are waiting."""
    with context.database.write() as connection:
        holds.lift(connection)
        channels.ask_again(connection)
    with context.reading() as history:
        return sum(part.size for part in backlog(Scope(context, history)))


def drop(context: Context, repo: str) -> int:
    """Gives up what waits of a repository that is no longer configured. Returns how many things that was."""
    if repo in context.repos:
        raise InputError(f"{repo} is in the configuration, so what waits of it will be posted; nothing was dropped")
    with context.reading() as history, context.database.write() as connection:
        parts = [part for part in backlog(Scope(context, history)) if part.repo == repo]
        unrouted = news.waiting(connection).get(repo, [])
        news.mark(connection, repo, unrouted, None)
        feeds.remove(connection, [feed for feed in feeds.load_all(connection) if feed.repo == repo])
        outbox.remove(connection, [notice.id for notice in outbox.waiting(connection) if notice.needs == repo])
        heard.leave_as_said(connection, repo)
    return sum(part.size for part in parts) + len(news.News.of(unrouted).commits)
