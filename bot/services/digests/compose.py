"""The digest that a channel is owed: what its feeds match of their period and of the news, less what it has had."""

import time
from collections.abc import Sequence

from pyroaring import BitMap

from bot.core.index.postings import EMPTY_MERGE, NOTHING, repo_label, union
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import Filter
from bot.core.query.schedule import Cadence
from bot.core.query.timespans import Window
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.results import Restatement
from bot.render import digests, notices
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.channels import metadata
from bot.services.channels.draft import Draft
from bot.services.history.digests import digest
from bot.services.history.scope import Scope
from bot.services.history.spelling import spelt_out
from bot.services.subscriptions.arrivals import reaching
from bot.services.subscriptions.filters import filters_of, keeps_to_branches
from bot.store.delivery import heard, news
from bot.store.delivery.feeds import Feed
from bot.store.delivery.news import News
from bot.store.delivery.told import ToldDigest
from bot.store.facts import commits


class DueDigest:
    """Of feeds of one cadence. Slots that were missed, or that waited, become one digest."""

    def __init__(
        self, scope: Scope, channel: str, subscriptions: Sequence[Subscription], due: Sequence[Feed], read_to: int
    ) -> None:
        """`subscriptions` are all the channel's. `read_to` is the last news that the scope is sure to know."""
        self._scope, self._cadence = scope, due[0].cadence
        end = max(feed.slot or 0 for feed in due)
        self._window = Window(min(feed.covered_to or end for feed in due), end)
        # In the week's slot, a daily digest is sent only for what the weekly one leaves out.
        gives_way = self._cadence == "daily" and scope.context.config.schedule.latest_slot("weekly", end) == end
        weekly = filters_of(scope, subscriptions, "weekly") if gives_way else []
        self._filters = [each for each in filters_of(scope, subscriptions, self._cadence) if each not in weekly]
        landed, found, carried = scope.within(Window(end=end)), BitMap(), BitMap()
        for feed in due:
            if subscription := scope.context.subscriptions(scope.history).behind(*feed.key):
                arrived = News.of(news.between(scope.connection, feed.repo, feed.read_to, read_to))
                late = feed.owed | reaching(scope.context, subscription, feed.repo, arrived)
                period = scope.within(Window(feed.covered_to, end)) & scope.with_label(repo_label(feed.repo))
                period -= _announced_elsewhere(scope, subscription, feed.repo, period)
                own = [each for each in filters_of(scope, [subscription], self._cadence) if each in self._filters]
                found |= scope.find(own, period | (late & landed))
                carried |= late - landed - scope.with_label(EMPTY_MERGE)
        self.found = found - heard.in_digests(scope.connection, channel, self._cadence)
        keys, were_owed = [feed.key for feed in due], list(union(feed.owed for feed in due))
        self.told = ToldDigest(self._cadence, keys, end, read_to, list(self.found), were_owed, list(carried))

    def draft(self, wording: Wording) -> Draft:
        scope, cadence, found = self._scope, self._cadence, self.found
        if len(found) <= metadata.MOST_NAMED:
            tells = metadata.of_each(cadence, commits.by_id(scope.connection, found, False))
        else:
            tells = " ".join(f"{cadence}:{self.told.end}:{last}" for _, last in metadata.of_ends(scope, found).values())
        said = content(scope, wording, cadence, self._filters, self._window, found)
        # Its heading and its totals can speak of any repository in sight, not only those with commits.
        return Draft("digest", said, scope.repos, self.told, {"tells": tells})


def _announced_elsewhere(scope: Scope, subscription: Subscription, repo: str, ids: BitMap) -> BitMap:
    """News on other branches than the subscription's. Cutting one of its own from there brings it none of that."""
    if not (ids and keeps_to_branches(scope.context, subscription, repo)):
        return NOTHING
    arrived = News.of(news.from_commit(scope.connection, repo, ids.min()))
    return arrived.fresh - reaching(scope.context, subscription, repo, arrived)


def content(
    scope: Scope, wording: Wording, cadence: Cadence, filters: list[Filter], window: Window, found: BitMap
) -> Json:
    spelt = [spelt_out(scope, clauses) for clauses in filters]
    restated = Restatement(spelt, window, scope.context.config.zone, int(time.time()))
    late = found - scope.within(window)
    late_ids = (late.min(), late.max()) if late else None
    typed = TypedQuestion("digest", last_id=found.max(), cadence=cadence, filters=tuple(filters), late=late_ids)
    said = digests.digest(wording, digest(scope, typed, restated, filters, found, cadence))
    return notices.with_late_arrivals(said, len(late))
