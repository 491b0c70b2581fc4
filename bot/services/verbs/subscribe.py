"""Following and unfollowing, from Slack."""

import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import Query, Term, has_kind, same_filter
from bot.core.language.timespans import WEEK, Window
from bot.core.reports.results import Following, Subscribed
from bot.services.asking import corrections
from bot.services.asking.question import Question
from bot.services.history.names import spelt_out
from bot.services.posting import digest_schedule
from bot.store import subscriptions as stored_subscriptions

MAX_PER_CHANNEL = 100
_WEEKS_LOOKED_BACK = 12


class Subscriber(NamedTuple):
    user_id: str
    is_outsider: bool  # a guest, or of another organisation

    def may_stop(self, subscription: Subscription) -> bool:
        return not subscription.is_configured and (not self.is_outsider or subscription.user_id == self.user_id)


def check(question: Question, query: Query) -> None:
    """Refuses what cannot be followed."""
    scope = question.scope
    if not query.filter:
        example = next((rule.name for rule in scope.rules()), "docs/")
        everything = f"repo:{next(iter(scope.repos))}"
        raise QuestionError(
            f"Say what to follow, as in “subscribe {example}”, or “subscribe {everything}” for everything."
        )
    if query.window != Window() or has_kind(query.filter, "range") or has_kind(query.filter, "commit"):
        raise QuestionError(
            "A subscription follows what lands from now on, so it takes no time, range or single commit."
        )
    if any(Term("flag", "reverted") in clause.terms for clause in query.filter):
        raise QuestionError("No commit is reverted yet when it lands. Follow “reverts” instead.", "subscribe reverts")
    unmatched = corrections.unmatched(scope, query.filter)
    # A folder or a colleague may be yet to come, but a near miss of a known word is a typo.
    if (words := tuple(c for c in unmatched if c.terms[0].kind == "text")) and (
        (mended := corrections.correction(question, words)) and "*" not in mended and '"' not in mended
    ):
        word = words[0].terms[0].value
        raise QuestionError(f"Nothing has ever matched “{word}”. To follow it all the same, put it in quotes.", mended)


def subscribe(question: Question, query: Query, subscriber: Subscriber) -> Subscribed:
    """For a query that has passed `check`."""
    scope, context, unmatched = (
        question.scope,
        question.scope.context,
        corrections.unmatched(question.scope, query.filter),
    )
    user_id, public_only = subscriber
    subscription = Subscription(
        question.asker.addresses[0], query.filter, query.cadence or "live", None, user_id, public_only
    )
    recent = scope.find([query.filter], scope.within(Window(question.now - _WEEKS_LOOKED_BACK * WEEK)))
    is_configured = any(_is_like(other, subscription) for other in question.subscriptions() if other.is_configured)
    with context.writing() as writer:
        own = context.subscriptions(writer).of([subscription.address])
        was_already = is_configured or any(
            _is_like(other, subscription) and (public_only or not other.public_only) for other in own
        )
        if not was_already:
            if len(own) >= MAX_PER_CHANNEL:
                raise QuestionError(f"A channel may have {MAX_PER_CHANNEL} subscriptions.", "subscriptions")
            stored_subscriptions.add(writer.connection, subscription)
    if subscription.cadence != "live":
        digest_schedule.queue_due(context, time.time(), send=False)
    if len(scope.repos) < len(context.repos):
        subscription = replace(subscription, public_only=True)  # for as long as the channel is shared
    return Subscribed(
        subscription, spelt_out(scope, query.filter), len(recent) / _WEEKS_LOOKED_BACK, was_already, unmatched
    )


def _is_like(existing: Subscription, wanted: Subscription) -> bool:
    plain = existing.filter[:1] if existing.is_configured else existing.filter
    return existing.cadence == wanted.cadence and (
        same_filter(plain, wanted.filter) or same_filter(existing.filter, wanted.filter)
    )


def followed(question: Question, subscriber: Subscriber) -> list[Subscription]:
    """Someone who has become a guest still gets the public part of what they subscribed to, so they can find it."""
    history, visible = question.scope.history, question.subscriptions()
    everywhere = question.scope.context.subscriptions(history)
    own = [
        subscription
        for subscription in everywhere.of(question.asker.addresses)
        if subscription.user_id == subscriber.user_id
    ]
    return visible + [subscription for subscription in own if subscription not in visible]


def unsubscribe(question: Question, query: Query, subscriber: Subscriber) -> Following:
    """With no terms it drops the channel's only subscription, or with `all`, every one."""
    subscriptions = followed(question, subscriber)
    candidates = [subscription for subscription in subscriptions if query.cadence in (None, subscription.cadence)]
    subscribed = [subscription for subscription in candidates if not subscription.is_configured]
    configured = [subscription for subscription in candidates if subscription.is_configured]
    if query.filter:
        spelt = partial(spelt_out, question.scope)
        subscribed = [
            subscription for subscription in subscribed if same_filter(spelt(subscription.filter), spelt(query.filter))
        ]
        configured = [subscription for subscription in configured if same_filter(subscription.filter[:1], query.filter)]
    elif len(subscribed) > 1 and not any(word.text.lower() in ("all", "everything") for word in question.words):
        return Following(subscriptions, note="Pick the one to stop, or say “unsubscribe all”.")
    if configured and not subscribed:
        return Following(
            subscriptions, note="That comes from the bot's configuration file, and can only be changed there."
        )
    return stop(question, [subscription.id for subscription in subscribed], subscriber)


def stop(question: Question, ids: list[int | None], subscriber: Subscriber) -> Following:
    subscriptions = followed(question, subscriber)
    if not (chosen := [subscription for subscription in subscriptions if subscription.id in ids]):
        return Following(subscriptions, note="There is no such subscription here.")
    if not (dropped := list(filter(subscriber.may_stop, chosen))):
        return Following(subscriptions, note="Guests and people of other organisations can stop only their own.")
    with question.scope.context.database.write() as connection:
        stored_subscriptions.remove(connection, dropped)
    digest_schedule.queue_due(question.scope.context, time.time(), send=False)
    return Following([subscription for subscription in subscriptions if subscription not in dropped], dropped)
