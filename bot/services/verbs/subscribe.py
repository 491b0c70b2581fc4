"""`subscribe`: following something, from Slack."""

import time
from dataclasses import replace

from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import Query, Term, has_kind, same_filter
from bot.core.language.timespans import WEEK, Window
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.results import Subscribed
from bot.render import overview
from bot.render.blocks import Json
from bot.services.asking import corrections
from bot.services.asking.access import narrowed
from bot.services.asking.question import Question
from bot.services.asking.visit import Visit
from bot.services.history.names import spelt_out
from bot.services.posting import digest_schedule
from bot.services.verbs.following import Subscriber, subscriber_of
from bot.services.verbs.verb import ActingVerb
from bot.slack.client import is_direct
from bot.slack.failures import SlackError
from bot.store import subscriptions as stored_subscriptions

MAX_PER_CHANNEL = 100
_WEEKS_LOOKED_BACK = 12


async def act(visit: Visit, query: Query) -> Json:
    visit, asker, subscriber = await subscriber_of(visit)
    everyone = await visit.access.everyone_in(visit.place, asker)
    # The bot joins no channel for a subscription that it would refuse.
    await visit.read(asker, lambda question: check(narrowed(question, query, everyone), query))
    try:
        await visit.slack.join(visit.place.channel_id)
    except SlackError as error:
        if error.remedy != "fix channel":
            raise
        raise QuestionError(f"I cannot post in this channel, so nothing was subscribed: {error}.") from None
    added = await visit.read(everyone, lambda question: subscribe(question, query, subscriber))
    return overview.subscribed(visit.wording, added, is_direct(visit.place.channel_id))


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
        question.asker.addresses[0],
        query.filter,
        query.cadence or "live",
        None,
        user_id,
        public_only,
        made_while_shared=len(scope.repos) < len(context.repos),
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


_USAGE = Usage(
    ("subscribe {area}", "subscribe {folder} weekly"),
    "follow anything here: live, daily or weekly. In a DM it is your own watch",
)
VERB = ActingVerb(VerbWords("subscribe", (_USAGE,), ("subscribe",), takes_cadence=True), act)
