"""What becomes of the queue of a channel that cannot be posted to."""

import math
import time
from collections import defaultdict

import structlog
from pyroaring import BitMap

from bot.core.commits.size import in_portions
from bot.core.index.postings import union
from bot.core.query.timespans import DAY
from bot.render import notices
from bot.services.context import Context
from bot.services.intake import routing
from bot.services.posting.plan import Items
from bot.services.subscriptions.filters import repos_followed
from bot.store.delivery import digest_marks, holds, outbox
from bot.store.delivery import subscriptions as stored_subscriptions
from bot.store.delivery.outbox import Item
from bot.store.derived.writer import CommitWriter
from bot.store.facts import batches

# Time enough to restore a channel that was taken out of the configuration by mistake.
ABANDON_AFTER_SECONDS = 3600
KEPT_DAYS = 30

log = structlog.get_logger()


def relieve(context: Context, writer: CommitWriter, channel: str, broken_for: float, slack_now: float | None) -> None:
    """Hands on what the configuration now sends elsewhere, and drops what is too old.

    `broken_for` is how long this process has known it, on the monotonic clock: a step of the other gives up nothing.
    """
    connection = writer.connection
    at = outbox.addresses_of(connection, channel)
    items = _ours(context, outbox.queued(connection, at))
    hand_on(context, writer, channel, items)
    is_wanted = bool(context.subscriptions(writer).of(at))
    is_abandoned = not is_wanted and broken_for >= ABANDON_AFTER_SECONDS
    kept_from = time.time() - ABANDON_AFTER_SECONDS if is_abandoned else _kept_from(writer, channel, slack_now)
    old = {n: item for n, item in outbox.older_than(connection, at, kept_from).items() if n in items}
    if dropped := {number: item for number, item in old.items() if not (is_wanted and item.kind == "notice")}:
        _remove(writer, channel, dropped)
        log.warning("dropped what had waited too long for a broken channel", channel=channel, items=len(dropped))
        notice = outbox.notice_item(channel, notices.dropped(KEPT_DAYS), [])
        if is_wanted and notice.detail not in (item.detail for item in items.values()):
            outbox.enqueue(connection, [notice._replace(address=next(iter(dropped.values())).address)])
    if not (outbox.queued(connection, at) or outbox.waiting(connection, channel)):
        holds.clear(connection, at)


def _kept_from(writer: CommitWriter, channel: str, slack_now: float | None) -> float:
    """Slack's clock must agree that so long has passed: ours may be wrong, or have been as the items were queued."""
    hold, kept_for = holds.load(writer.connection).get(channel), KEPT_DAYS * DAY
    if hold and slack_now and slack_now - hold.since >= kept_for:
        return min(slack_now, time.time()) - kept_for
    return -math.inf


def _ours(context: Context, items: Items) -> Items:
    """Those of a repository that this process does not know are left alone, however old."""
    return {number: item for number, item in items.items() if item.repo is None or item.repo in context.repos}


def _remove(writer: CommitWriter, channel: str, items: Items) -> None:
    outbox.dequeue(writer.connection, items)
    outbox.take_back(writer.connection, channel, even_if_attempted=False)


def hand_on(context: Context, writer: CommitWriter, channel: str, items: Items) -> None:
    """Queues a channel's items wherever the configuration sends them now, and takes away those that have moved."""
    connection = writer.connection
    at, items = outbox.addresses_of(connection, channel), _ours(context, items)
    configured = {n: item for n, item in items.items() if item.kind == "commit" and item.subscription_id is None}
    routes = _routes(context, writer, configured)
    # A channel that follows nothing is still sent the reverts of what it heard, which is no reason to keep them.
    staying = {route.commit_id for route in routes if route.address in at and context.subscriptions(writer).of(at)}
    elsewhere = [route for route in routes if route.address not in at and route.subscription_id is None]
    leaving = {route.commit_id for route in elsewhere} - staying
    digests = _heirs_of_digests(context, writer, at, items)
    if moved := {
        n: item for n, item in items.items() if n in digests or (n in configured and item.commit_id in leaving)
    }:
        _remove(writer, channel, moved)
        log.info("handed on the queue of a replaced channel", channel=channel, items=len(moved))
    done = staying & _told_to_a_predecessor(writer, routes)
    new = _untold(writer, [route for route in elsewhere if route.commit_id not in done])
    outbox.enqueue(connection, [*new, *(heir for heirs in digests.values() for heir in heirs)])


def _told_to_a_predecessor(writer: CommitWriter, routes: list[Item]) -> set[int]:
    """Commits that have gone to a channel which they would not go to now. Whoever lacks them has taken its place."""
    channel_of = outbox.load_addresses(writer.connection)
    routed = {(channel_of.get(route.address, route.address), route.commit_id) for route in routes}
    told = outbox.told_of(writer.connection, [route.commit_id or 0 for route in routes])
    return {number for address, number in told if (channel_of.get(address, address), number) not in routed}


def copy_to(context: Context, writer: CommitWriter, channel: str, items: Items) -> None:
    """Queues for a channel those of other channels' commits that the configuration sends there."""
    at = outbox.addresses_of(writer.connection, channel)
    routes = [each for each in _routes(context, writer, items) if each.address in at and each.subscription_id is None]
    outbox.enqueue(writer.connection, _untold(writer, routes))


def _untold(writer: CommitWriter, routes: list[Item]) -> list[Item]:
    channel_of = outbox.load_addresses(writer.connection)
    told = outbox.told_of(writer.connection, [route.commit_id or 0 for route in routes])
    have = {(channel_of.get(address, address), number) for address, number in told}
    return [route for route in routes if (channel_of.get(route.address, route.address), route.commit_id) not in have]


def _routes(context: Context, writer: CommitWriter, items: Items) -> list[Item]:
    routes = []
    for repo in {item.repo for item in items.values()}:
        branches: dict[str, BitMap] = defaultdict(BitMap)
        for item in items.values():
            if item.repo == repo:
                branches[item.detail or ""].add(item.commit_id or 0)
        ids = union(branches.values())
        branches.pop("", None)
        for batch in batches.by_id(writer.connection, ids):
            routes += [item for some in in_portions(batch) for item in routing.route(context, writer, some, branches)]
    return routes


def _heirs_of_digests(context: Context, writer: CommitWriter, at: set[str], items: Items) -> dict[int, list[Item]]:
    """A digest does not know its areas. It goes to the configured channels that have just begun to want such ones."""
    if not (due := {number: item for number, item in items.items() if item.kind == "digest"}):
        return {}
    wanted = {
        (subscription.address, subscription.cadence, repo.name)
        for subscription in context.subscriptions(writer).all
        if subscription.is_configured or subscription.address in at
        for repo in repos_followed(context.config, subscription)
    }
    marks = digest_marks.load_marks(writer.connection)
    begun = {key for key, mark in marks.items() if mark.covered_to is None}
    heirs = {}
    for number, item in due.items():
        alike = {key for key in wanted if key[1] == outbox.digest_of(item).cadence and item.repo in (key[2], None)}
        if at.isdisjoint(address for address, _, _ in alike) and (new := sorted(alike & begun)):
            heirs[number] = [item._replace(address=address, repo=repo) for address, _, repo in new]
    return heirs


def end_subscriptions(context: Context, writer: CommitWriter, channel: str) -> None:
    """Of a channel that has been archived for `KEPT_DAYS`."""
    at = outbox.addresses_of(writer.connection, channel)
    subscriptions = context.subscriptions(writer).of(at)
    if ended := [subscription for subscription in subscriptions if not subscription.is_configured]:
        stored_subscriptions.remove(writer.connection, ended)
        is_named = len(ended) < len(subscriptions)
        _remove(writer, channel, {} if is_named else _ours(context, outbox.queued(writer.connection, at)))
        log.warning("ended the subscriptions of an archived channel", channel=channel, subscriptions=len(ended))
