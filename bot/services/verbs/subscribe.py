"""`subscribe`: following something, in a channel or as a personal watch."""

from collections.abc import Mapping, Sequence

from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import Filter, Query, same_filter, terms_of
from bot.core.query.schedule import Cadence
from bot.core.reports.subscription_list import Subscribed
from bot.render import following as messages
from bot.render import watches as watch_messages
from bot.render.blocks import Json
from bot.render.sharing import with_note
from bot.services.asking import corrections
from bot.services.asking.access import narrowed
from bot.services.asking.question import Question
from bot.services.asking.slack_request import SlackRequest
from bot.services.digests import schedule
from bot.services.history.developments import TOPIC, Told, developments, topic_of, untold, watched
from bot.services.history.scope import Scope
from bot.services.history.spelling import spelt_out
from bot.services.verbs import vetting, watch
from bot.services.verbs.subscription_changes import Subscriber
from bot.services.verbs.verb import ActingVerb
from bot.slack.failures import SlackError
from bot.store.delivery import subscriptions as stored_subscriptions
from bot.store.delivery import watches as stored_watches

MAX_PER_CHANNEL = 100


async def act(request: SlackRequest, query: Query) -> Json:
    subscriber = await Subscriber.of(request, query.is_personal)
    request = subscriber.request
    everyone = await request.for_everyone()
    is_of_changes = bool(terms_of(query.filter, "commit"))

    def vet(asked: Question) -> Json | None:
        question = narrowed(asked, query, everyone.context)
        if is_of_changes:
            unknown = [
                each for each in watch.watches_asked_for(question.scope, query) if not watched(question.scope, each)
            ]
            return watch_messages.doubt(request.context.wording, request.typed.text, unknown) if unknown else None
        vetting.refuse_the_impossible(question, query)
        doubt = vetting.doubt_about(question, query)
        return messages.doubt(request.context.wording, doubt) if doubt else None

    # The bot joins no channel for a subscription that it does not save.
    if (objection := await request.read(vet)) and not request.typed.is_confirmed:
        return objection
    try:
        await request.slack.join(request.place.channel_id)
    except SlackError as error:
        if error.remedy != "fix channel":
            raise
        raise QuestionError(f"I cannot post in this channel, so nothing was subscribed: {error}.") from None
    save = _save_watches if is_of_changes else _save
    return await everyone.read(lambda question: save(question, query, subscriber))


def _save(question: Question, query: Query, subscriber: Subscriber) -> Json:
    scope, cadence = question.scope, query.cadence or "live"
    # All that can fail comes before the write, so that an error means that nothing was saved.
    spelt, unmatched = spelt_out(scope, query.filter), corrections.unmatched(scope, query.filter)
    rate = vetting.per_week(question, query.filter)
    (wanted,), was_already = _store(scope, subscriber, {query.filter: spelt}, cadence)
    saved = Subscribed(wanted, spelt, rate, was_already, unmatched, subscriber.is_personal)
    reply = messages.subscribed(subscriber.request.context.wording, saved)
    is_narrowed = scope.context is not subscriber.request.context
    return with_note(reply, "It covers only the repositories that are open to all here.") if is_narrowed else reply


def _save_watches(question: Question, query: Query, subscriber: Subscriber) -> Json:
    scope = question.scope
    so_far = {clauses: developments(scope, clauses) for clauses in watch.watches_asked_for(scope, query)}
    told = Told(stored_watches.known(scope.connection, TOPIC).get(subscriber.request.place.channel_id, ()))
    old_news = [topic_of(each) for clauses in so_far for each in untold(scope, clauses, told)]
    _, was_already = _store(scope, subscriber, {clauses: clauses for clauses in so_far}, "live", old_news)
    return watch_messages.watching(subscriber.request.context.wording, so_far, was_already, subscriber.is_personal)


def _store(
    scope: Scope, subscriber: Subscriber, spelt: Mapping[Filter, Filter], cadence: Cadence, old_news: Sequence[str] = ()
) -> tuple[list[Subscription], bool]:
    """All the filters or none, each given with how it is shown. Also says whether all were there already."""
    context, place = scope.context, subscriber.request.place
    wanted = [
        Subscription(
            place.channel_id,
            clauses,
            cadence,
            user_id=place.user_id,
            public_only=subscriber.is_outsider,
            in_sight=frozenset(scope.repos),
        )
        for clauses in spelt
    ]
    known = subscriber.followed(scope)
    with context.writing() as writer:
        own = context.subscriptions(writer).of([place.channel_id])
        # "Already" must not tell anyone of a subscription that is hidden from them.
        latest = [each for each in own if subscriber.sees(scope, each)]
        new = [one for one in wanted if not any(_covers(each, one) for each in [*known, *latest])]
        if new and len(own) + len(new) > MAX_PER_CHANNEL:
            raise QuestionError(f"A channel may have {MAX_PER_CHANNEL} subscriptions.", "subscriptions")
        for one in new:
            saved = stored_subscriptions.add(writer.connection, one)
            if cadence != "live":
                schedule.begin(context.whole, writer.connection, saved)
            notice = messages.started_notice(context.wording, subscriber.name, spelt[one.filter], cadence)
            subscriber.tell_the_channel(writer.connection, notice, scope.repos)
        if new:
            stored_watches.take_as_known(writer.connection, place.channel_id, old_news)
    return wanted, not new


def _covers(existing: Subscription, wanted: Subscription) -> bool:
    is_alike = same_filter(existing.as_typed, wanted.filter) or same_filter(existing.filter, wanted.filter)
    return is_alike and existing.cadence == wanted.cadence and (wanted.public_only or not existing.public_only)


_USAGE = Usage(
    ("subscribe {area}", "subscribe me to {folder} weekly"),
    "follow anything, in this channel or in your DM: live, daily or weekly",
)
_OF_A_CHANGE = Usage(("subscribe #1234",), "hear when one change is reverted, relanded, fixed, copied or released")
VERB = ActingVerb(VerbWords("subscribe", (_USAGE, _OF_A_CHANGE), ("subscribe",), takes_cadence=True), act)
