"""Puts a configuration in force: a channel that replaces another takes over what that one was still owed."""

import json
from collections.abc import Mapping, Sequence

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.index.subscriptions import Subscription
from bot.core.query.timespans import DAY
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import repos_followed
from bot.store.delivery import feeds, news, outbox
from bot.store.delivery.feeds import Feed, FeedKey
from bot.store.delivery.news import News

# For so long, the place of a digest that nobody wants is kept for a channel that may take it.
_KEPT_SECONDS = 30 * DAY


def put_in_force(context: Context, now: float) -> None:
    """The feeds of a repository that this configuration lacks are left alone."""
    with context.reading() as history, context.database.write() as connection:
        history.never_wait()
        wanted = {
            feeds.key_of(subscription, repo.name): subscription
            for subscription in context.subscriptions(history).all
            if subscription.is_configured or subscription.cadence != "live"
            for repo in repos_followed(context.config, subscription)
        }
        stored = {feed.key: feed for feed in feeds.load_all(connection) if feed.repo in context.repos}
        latest = news.latest(connection)
        in_force = {feed.repo for feed in stored.values() if feed.is_in_force}

        def begun(key: FeedKey) -> Feed:
            """One that was made in Slack follows a repository from the moment that the repository was added."""
            since = latest if wanted[key].is_configured or key.repo in in_force else wanted[key].since
            return Feed(*key, since=since, read_to=since)

        new = [feed for feed in (stored.get(key) or begun(key) for key in wanted) if not feed.is_in_force]
        retired = [f for key, f in stored.items() if key not in wanted and (f.is_configured or f.cadence != "live")]
        for feed in new:
            if feed.due_after:  # a digest that is wanted again is not owed the time between
                feed.read_to = latest
            feed.is_in_force = True
        kept, ended = list[Feed](), list[Feed]()
        for old in retired:
            alike = [feed for feed in new if (feed.repo, feed.cadence) == (old.repo, old.cadence)]
            heirs = [feed for feed in alike if old.name == feed.name or old.address == feed.address]
            for heir in heirs:
                heir.since = min(heir.since, old.since)
            _pass_on_notices(connection, old, [heir for heir in heirs if heir.name == old.name])
            if old.cadence == "live":
                _share_out(Scope(context, history), old, alike, wanted)
                is_needed = bool(old.owed)
            else:
                _pass_on_digest(connection, old, heirs, latest)
                is_needed = not heirs and now - old.due_after < _KEPT_SECONDS
            old.is_in_force = False
            (kept if is_needed else ended).append(old)
        feeds.save(connection, new + kept)
        feeds.remove(connection, ended)


def _share_out(scope: Scope, old: Feed, new: Sequence[Feed], wanted: Mapping[FeedKey, Subscription]) -> None:
    """To the new channels of its area. If its area and its channel are both gone, to where the new rules send them."""
    is_orphan = all(old.address != key.address and (old.repo, old.name) != (key.repo, key.name) for key in wanted)
    taken = BitMap()
    for feed in new if old.owed else ():
        if feed.name == old.name or is_orphan:
            share = old.owed if feed.name == old.name else scope.find([wanted[feed.key].filter], old.owed)
            feed.owed, feed.waiting_since = feed.owed | share, feed.waiting_since or old.waiting_since
            taken |= share
    old.owed = old.owed - taken


def _pass_on_notices(connection: Connection, old: Feed, heirs: Sequence[Feed]) -> None:
    for notice in outbox.waiting(connection) if heirs else ():
        if notice.topic and (notice.needs, notice.feed, notice.address) == old.key[:3]:
            outbox.remove(connection, [notice.id])
            for heir in heirs:
                outbox.tell(
                    connection, heir.address, json.loads(notice.content), [old.repo], None, notice.topic, old.name
                )


def _pass_on_digest(connection: Connection, old: Feed, heirs: Sequence[Feed], latest: int) -> None:
    """Its heirs go on from where it was. It keeps what it has been owed so far, and loses its place in the schedule."""
    if old.is_in_force or not old.due_after:
        old.owed = old.owed | News.of(news.between(connection, old.repo, old.read_to, latest)).fresh
    for heir in heirs:
        heir.owed = heir.owed | old.owed
        if old.is_in_force:
            heir.read_to = min(heir.read_to, old.read_to)
        if old.is_in_force or old.slot:
            heir.schedule, heir.due_after = old.schedule, old.due_after
            heir.covered_to, heir.slot = old.covered_to, old.slot
    old.schedule, old.covered_to = "", old.covered_to if old.slot else None
