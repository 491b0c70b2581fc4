"""Turns the digests that are due in one channel into messages."""

import time
import uuid
from collections.abc import Iterable, Sequence

from pyroaring import BitMap

from bot.core.index.postings import repo_label, union
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import Filter
from bot.core.query.schedule import Cadence
from bot.core.query.timespans import Window
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.results import Restatement
from bot.render import digests, notices
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.history.digests import digest
from bot.services.history.scope import Scope
from bot.services.history.spelling import spelt_out
from bot.services.posting import tokens
from bot.services.posting.plan import Items, Plan
from bot.services.subscriptions.filters import filters_of, is_promised_private
from bot.store.delivery import digest_marks, outbox, sent
from bot.store.delivery.outbox import Item
from bot.store.facts import commits


def compose_digests(
    scope: Scope, wording: Wording, plan: Plan, subscriptions: Sequence[Subscription], items: Items
) -> None:
    """Of those that waited while the channel was broken, the latest is sent, covering them all."""
    weekly_end = None
    for cadence in ("weekly", "daily"):
        due = {number: item for number, item in items.items() if outbox.digest_of(item).cadence == cadence}
        if all(each.cadence != cadence for each in subscriptions):
            continue  # nothing is marked as covered: another configuration may still want it
        for number, item in list(due.items()):
            if item.repo and item.repo not in scope.repos:
                del due[number]
                _withhold(Scope(scope.context, scope.history), plan, subscriptions, number, item)
        if not due:
            continue
        start, end = _window(due.values())
        owed, filters = _owed(scope, due.values()), filters_of(scope, subscriptions, cadence)
        if end == weekly_end:
            # In the week's slot, a daily digest is sent only for what the weekly one leaves out.
            filters = [clauses for clauses in filters if clauses not in filters_of(scope, subscriptions, "weekly")]
        weekly_end = end
        start, heard = _recalled(scope, plan, cadence, Window(start, end), owed)
        if start == end:
            plan.settle("digest", due, layout=sent.covering(heard))  # the rest is for the next
        elif found := scope.find(filters, owed - heard):
            key = f"{cadence}:{end}"
            facts = {"tells": _tokens(scope, key, cadence, found)}
            if outbox.message(scope.connection, plan.channel, key):
                key += f" {uuid.uuid4().hex}"  # the rest of one whose repositories were not all cleared, or known
            content = _content(scope, wording, cadence, filters, Window(start, end), found)
            # Its heading and its totals can speak of any repository in sight, not only those with commits.
            plan.send("digest", content, scope.repos, due, key=key, layout=sent.covering(owed), facts=facts)
        else:
            plan.settle("digest", due, layout=sent.covering(owed))


def _window(items: Iterable[Item]) -> tuple[int, int]:
    _, starts, ends = zip(*map(outbox.digest_of, items), strict=True)
    return min(starts), max(ends)


def _owed(scope: Scope, items: Iterable[Item]) -> BitMap:
    """The commits that landed before the slot and that no digest of the channel has accounted for."""
    listed, parts = list(items), []
    for repo in scope.repos:
        if own := [item._replace(repo=repo) for item in listed if item.repo in (repo, None)]:
            start, end = _window(own)
            owed = digest_marks.owed(scope.connection, own, scope.within(Window(start, end)))
            parts.append(owed & scope.within(Window(end=end)) & scope.with_label(repo_label(repo)))
    return BitMap(union(parts))


def _withhold(everything: Scope, plan: Plan, subscriptions: Sequence[Subscription], number: int, item: Item) -> None:
    """A private repository's part of a digest waits for consent, if it has anything to say."""
    owed = _owed(everything, [item])
    filters = filters_of(everything, filter(is_promised_private, subscriptions), outbox.digest_of(item).cadence)
    if item.repo and everything.find(filters, owed):
        plan.withhold(number, item.repo)
    else:
        plan.settle("digest", [number], layout=sent.covering(owed))


def _tokens(scope: Scope, key: str, cadence: Cadence, found: BitMap) -> str:
    """Its slot and its commits, or of a long one the last commit of each repository."""
    if len(found) <= tokens.MOST_NAMED:
        return f"{key} {tokens.of_each(cadence, commits.by_id(scope.connection, found, False))}"
    return " ".join(f"{key}:{last}" for _, last in tokens.of_ends(scope, found).values())


def _recalled(scope: Scope, plan: Plan, cadence: Cadence, window: Window, owed: BitMap) -> tuple[int, BitMap]:
    """How far digests that a restored database has forgotten got into the window, and the commits that they had."""
    start = window.start or 0
    heard = owed & BitMap([commit.id for commit in tokens.said_of(scope, cadence, plan.recalled)])
    for token in plan.recalled:
        kind, _, rest = token.partition(":")
        slot, _, last_sha = rest.partition(":")
        if kind == cadence and (window.start or 0) < int(slot) <= (window.end or 0):
            start, before = max(start, int(slot)), scope.timeline.within(owed, Window(end=int(slot)))
            if not last_sha:
                continue
            # A commit that is read again may seem to have landed earlier than it did, but it keeps its order.
            for last in tokens.commits_with(scope, [last_sha]):
                before = before & scope.with_label(repo_label(last.repo)) & BitMap(range(last.id + 1))
            heard |= before
    return start, heard


def _content(
    scope: Scope, wording: Wording, cadence: Cadence, filters: list[Filter], window: Window, found: BitMap
) -> Json:
    spelt = [spelt_out(scope, clauses) for clauses in filters]
    restated = Restatement(spelt, window, scope.context.config.zone, int(time.time()))
    late = found - scope.within(window)
    late_ids = (late.min(), late.max()) if late else None
    typed = TypedQuestion("digest", last_id=found.max(), cadence=cadence, filters=tuple(filters), late=late_ids)
    content = digests.digest(wording, digest(scope, typed, restated, filters, found, cadence))
    return notices.with_late_arrivals(content, len(late))
