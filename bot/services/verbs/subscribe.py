"""`subscribe`: following something, in a channel or as a personal watch."""

import time
from dataclasses import replace

from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.language.query import Query, same_filter
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.following import Doubt, Subscribed
from bot.render import following as messages
from bot.render.blocks import Json
from bot.services.asking import corrections
from bot.services.asking.access import narrowed
from bot.services.asking.question import Question
from bot.services.asking.visit import Visit
from bot.services.history.names import spelt_out
from bot.services.posting import digest_schedule
from bot.services.verbs import vetting
from bot.services.verbs.following import Subscriber
from bot.services.verbs.verb import ActingVerb
from bot.slack.failures import SlackError
from bot.store import subscriptions as stored_subscriptions

MAX_PER_CHANNEL = 100


async def act(visit: Visit, query: Query) -> Json:
    subscriber = await Subscriber.of(visit, query.is_personal)
    visit = subscriber.visit
    audience = await visit.access.everyone_in(visit.place, subscriber.asker)

    def vet(asked: Question) -> Doubt | None:
        question = narrowed(asked, query, audience)
        vetting.refuse_the_impossible(question, query)
        return None if visit.typed.is_confirmed else vetting.doubt_about(question, query)

    # The bot joins no channel for a subscription that it does not save.
    if doubt := await visit.read(subscriber.asker, vet):
        return messages.doubt(visit.wording, doubt)
    try:
        await visit.slack.join(visit.place.channel_id)
    except SlackError as error:
        if error.remedy != "fix channel":
            raise
        raise QuestionError(f"I cannot post in this channel, so nothing was subscribed: {error}.") from None
    saved = await visit.read(audience, lambda question: _save(question, query, subscriber))
    return messages.subscribed(visit.wording, saved)


def _save(question: Question, query: Query, subscriber: Subscriber) -> Subscribed:
    scope, context, place = question.scope, question.scope.context, subscriber.visit.place
    cadence, spelt = query.cadence or "live", spelt_out(scope, query.filter)
    is_narrowed = len(scope.repos) < len(context.repos)
    wanted = Subscription(
        place.channel_id, query.filter, cadence, None, place.user_id, subscriber.is_outsider, is_narrowed
    )
    # All that can fail comes before the write, so that an error means that nothing was saved.
    rate, unmatched = vetting.per_week(question, query.filter), corrections.unmatched(scope, query.filter)
    known = subscriber.followed(scope)
    with context.writing() as writer:
        own = context.subscriptions(writer).of([wanted.address])
        # "Already" must not tell an outsider of a subscription that is hidden from them.
        latest = [each for each in own if not subscriber.is_outsider or each.user_id == place.user_id]
        was_already = any(_covers(each, wanted) for each in [*known, *latest])
        if not was_already:
            if len(own) >= MAX_PER_CHANNEL:
                raise QuestionError(f"A channel may have {MAX_PER_CHANNEL} subscriptions.", "subscriptions")
            stored_subscriptions.add(writer.connection, wanted)
            notice = messages.started_notice(subscriber.visit.wording, subscriber.name, spelt, cadence)
            subscriber.tell_the_channel(writer.connection, notice, scope.repos)
    if cadence != "live":
        digest_schedule.queue_due(context, time.time(), send=False)
    if is_narrowed:
        wanted = replace(wanted, public_only=True)  # for as long as the channel is shared
    return Subscribed(wanted, spelt, rate, was_already, unmatched, subscriber.is_personal)


def _covers(existing: Subscription, wanted: Subscription) -> bool:
    plain = existing.filter[:1] if existing.is_configured else existing.filter
    is_alike = same_filter(plain, wanted.filter) or same_filter(existing.filter, wanted.filter)
    return is_alike and existing.cadence == wanted.cadence and (wanted.public_only or not existing.public_only)


_USAGE = Usage(
    ("subscribe {area}", "subscribe me to {folder} weekly"),
    "follow anything, in this channel or in your DM: live, daily or weekly",
)
VERB = ActingVerb(VerbWords("subscribe", (_USAGE,), ("subscribe",), takes_cadence=True), act)
