"""Who is asking, and who else would see the answer."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from bot.core.commits.commit import Identity
from bot.core.errors import QuestionError
from bot.core.language.typed_text import SLACK_USER
from bot.core.query.query import Query
from bot.services.asking.channel_names import channel_names
from bot.services.asking.followed import is_in_sight, names_nothing_hidden, subscriptions_of
from bot.services.asking.question import Asker, Question, open_question
from bot.services.channels.clearance import Audience, audience_of
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.slack.failures import SlackError
from bot.slack.ids import is_direct

if TYPE_CHECKING:  # the command line would wait for the SDK, and has no use for it
    from bot.slack.client import Slack

_MAX_MENTIONS = 5


class NotForEveryoneError(QuestionError):
    """A question is about what its asker may see, and the channel may not."""

    def __init__(self) -> None:
        super().__init__(
            "That is about a repository that is not public, and not everyone here may read it: it is for other"
            " channels, or this conversation is or may be shared with another organisation. If it is a private channel"
            " of ours, /invite me so that I can tell."
        )


@dataclass(frozen=True)
class Place:
    """Who is acting, and where."""

    user_id: str
    channel_id: str
    channel_name: str = ""
    user_team: str = ""  # as an event gives it


async def asker_at(slack: "Slack", place: Place, text: str, default_zone: ZoneInfo) -> Asker:
    """With the people whom `text` mentions."""
    user, mentioned = await slack.user(place.user_id), {}
    for user_id in SLACK_USER.findall(text)[:_MAX_MENTIONS]:
        try:
            other = await slack.user(user_id)
            mentioned[user_id] = Identity(other.name, other.email)
        except SlackError as error:
            if error.remedy != "fix channel":
                raise
    try:
        zone = ZoneInfo(user.zone) if user.zone else default_zone
    except (KeyError, ValueError):
        zone = default_zone
    is_outsider = not await slack.is_member(place.user_id, team=place.user_team)
    addresses = (place.channel_id, "#" + place.channel_name.lower())
    identity, names = Identity(user.name, user.email), await channel_names(slack, text, place.channel_id, is_outsider)
    return Asker(zone, is_outsider, identity, mentioned, addresses, user_id=place.user_id, channel_names=names)


async def everyone_at(slack: "Slack", place: Place) -> Audience:
    """Slack is asked afresh, since a channel can become shared. One that it will not describe may be."""
    try:
        if is_direct(place.channel_id):  # as the worker judges it, which has no event to go by
            return await audience_of(slack, place.channel_id, place.user_id)
        return Audience(not (await slack.channel(place.channel_id)).is_shared, place.channel_id)
    except SlackError as error:
        if error.remedy != "fix channel":
            raise
    return Audience(False, place.channel_id)


def narrowed(question: Question, query: Query, everyone: Context) -> Question:
    """The question as the whole channel may have it. Refuses one that is about what only its asker may see."""
    scope = question.scope
    if everyone is scope.context:
        return question
    if everyone.repos and not _needs_more(question, query, Scope(everyone, scope.history)):
        public = open_question(everyone, scope.history, question.asker, question.typed, question.verbs)
        if question.typed.filters is not None:  # it is about what the channel follows
            own = subscriptions_of(scope, question.asker.addresses)
            shown = {each.filter for each in own if is_in_sight(public.scope, each)}
            asked = question.filters(query)
            in_sight = tuple(each for each in asked if each in shown or names_nothing_hidden(public.scope, each))
            public.typed = replace(public.typed, filters=in_sight)
        # There, the name of a private area would be an ordinary word, and would be shown as one.
        with suppress(QuestionError):
            if public.typed.filters != () and public.parse(public.words).filter == query.filter:
                return public
    raise NotForEveryoneError


def _needs_more(question: Question, query: Query, narrower: Scope) -> bool:
    """Whether all that a question finds lies outside the narrower scope."""
    found = question.scope.find(question.filters(query), question.scope.stored)
    return bool(found) and not found.intersect(narrower.stored)
