"""Adds the news to what each live subscription owes its channel.

Each arrival is tried once, when its terms are known. What a rule comes to match later is therefore never announced.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.index.subscriptions import Subscription, Subscriptions
from bot.core.query.query import CODE_KINDS, goes_by_code
from bot.render.blocks import Json
from bot.services.context import Context
from bot.services.subscriptions import moves
from bot.services.subscriptions.arrivals import Arrivals
from bot.services.subscriptions.filters import own_branches
from bot.services.subscriptions.undone_moves import Turn
from bot.store.delivery import feeds, heard, news, outbox
from bot.store.delivery.channels import Addresses
from bot.store.delivery.feeds import Feed, FeedKey
from bot.store.delivery.news import Arrival, News, Wait
from bot.store.derived.index import History


def route_all(context: Context) -> None:
    """For a command that has announced commits, since no worker may be running."""
    with context.database.read() as connection:
        waiting = news.waiting(connection)
    with context.reading() as history:
        history.never_wait()
        for repo in waiting.keys() & context.repos.keys():
            route(context, history, repo, waiting[repo])


def is_derived(history: History, repo: str) -> bool:
    """Whether the links, kinds and folder moves of its latest commits are known."""
    return None not in (history.derivation_in_use("links", repo), history.derivation_in_use("moves", repo))


def can_be_digested(history: History, repo: str, subscription: Subscription) -> bool:
    """A digest is made once, so it waits for all that its terms go by."""
    return is_derived(history, repo) and not (goes_by_code(subscription.filter) and history.is_code_behind(repo))


def waits_for_a_rebuild(subscription: Subscription) -> bool:
    """Unknown is not "no". Other terms can only come to match more, and they are tried again after the rebuild."""
    return any(
        term.kind == "flag" or (negated and term.kind in ("area", "path", *CODE_KINDS))
        for terms, negated in subscription.filter
        for term in terms
    )


def _is_decided(subscription: Subscription, wait: Wait | None) -> bool:
    if wait == "code":
        return not goes_by_code(tuple(clause for clause in subscription.filter if clause.negated))
    return not wait or not waits_for_a_rebuild(subscription)


def route(context: Context, history: History, repo: str, waiting: Sequence[Arrival]) -> None:
    """`waiting` must have been read before the history was opened, so that it knows their commits."""
    is_known, unread = is_derived(history, repo), history.lags.unread_code(repo)

    def next_wait(arrival: Arrival) -> Wait | None:
        return "rebuild" if not is_known else "code" if unread.intersect(arrival.commits) else None

    alike: dict[tuple[bool, Wait | None], list[Arrival]] = defaultdict(list)
    for each in waiting:
        if (wait := next_wait(each)) != each.waits_for and (each.waits_for, wait) != ("code", "rebuild"):
            alike[each.waits_for == "code", wait].append(each)
    for (is_for_code, wait), arrivals in alike.items():
        routed = _Routed(context, history, repo, arrivals, wait, is_for_code)
        with context.database.write() as connection:
            if news.mark(connection, repo, arrivals, wait):
                routed.save(connection)
            else:
                connection.rollback()


class _Routed:
    """What some arrivals add to the feeds of one repository. `is_for_code`: only their diffs are new."""

    def __init__(
        self,
        context: Context,
        history: History,
        repo: str,
        arrivals: Sequence[Arrival],
        wait: Wait | None,
        is_for_code: bool,
    ) -> None:
        self._repo, self._connection = repo, history.connection
        self._since = cache(self._load_since)
        self._owed: dict[FeedKey, BitMap] = defaultdict(BitMap)
        self._notices: list[tuple[moves.FollowedMove, Json]] = []
        subscriptions, first = context.subscriptions(history), min(each.id for each in arrivals)

        @cache
        def after(since: int) -> Arrivals:
            return Arrivals(context, history, repo, News.of(arrivals, since))

        # Nearly all began before the first of the arrivals, and share one scope.
        def scope_of(subscription: Subscription) -> Arrivals:
            return after(max(self._since(subscription), first - 1))

        whole = after(first - 1)
        for subscription in whole.worth_trying(subscriptions):
            if _is_decided(subscription, wait) and (not is_for_code or goes_by_code(subscription.filter)):
                self._owe(subscription, scope_of(subscription).owed_to(subscription))
        if is_for_code:
            return
        for move in moves.followed(whole, subscriptions.all, lambda each: scope_of(each).news_to(each)):
            missed = [self._owe(s, moves.missed(whole, s, some, self._since(s))) for s, some in move.places.items()]
            self._notices.append((move, moves.notice(whole, move, any(missed))))
        for key, revert in list(self._reverts(whole, subscriptions)):
            self._owed[key].add(revert)

    def _load_since(self, subscription: Subscription) -> int:
        key = feeds.key_of(subscription, self._repo)
        stored = feeds.load(self._connection, [key]) if subscription.is_configured else {}
        return stored[key].since if stored else subscription.since

    def _owe(self, subscription: Subscription, ids: BitMap) -> BitMap:
        if ids:
            self._owed[feeds.key_of(subscription, self._repo)] |= ids
        return ids

    def _reverts(self, scope: Arrivals, subscriptions: Subscriptions) -> Iterator[tuple[FeedKey, int]]:
        """Each goes to the channels that have heard of what it undoes, or are about to.

        One that heard of that only for being on certain branches is owed the revert when it reaches one of them.
        """
        if not (reverts := scope.of_kind("revert") - scope.muted):
            return
        owing = [(feed.key, feed.owed) for feed in feeds.waiting(self._connection)] + list(self._owed.items())
        addresses = Addresses(self._connection)
        for link in scope.history.findings().links(list(reverts)):
            if link.kind != "reverts" or link.source not in reverts:
                continue
            keys = [key for key, owed in owing if key.cadence == "live" and link.target in owed]
            for channel, (row,) in heard.of_commits(self._connection, [link.target]).items():
                if row.branch:
                    own = (each for each in subscriptions.of(addresses.of(channel)) if each.cadence == "live")
                    keys += [
                        feeds.key_of(each, self._repo)
                        for each in own
                        if own_branches(scope.context, each, self._repo, scope.news.by_branch)
                    ]
                else:
                    keys.append(FeedKey(self._repo, feeds.REVERTS, channel, "live"))
            for key in keys:
                subscription = subscriptions.behind(*key)
                if link.source in (scope.news_to(subscription) if subscription else scope.news.fresh):
                    yield key, link.source

    def save(self, connection: Connection) -> None:
        stored = feeds.load(connection, self._owed)
        changed = [stored.get(key) or Feed(*key) for key in self._owed]
        for feed in changed:
            feed.owed |= self._owed[feed.key]
        feeds.save(connection, changed)
        for move, notice in self._notices:
            name = next(iter(move.places)).name
            outbox.tell_once(connection, move.address, Turn(move.commit).topic, notice, [self._repo], feed=name)
