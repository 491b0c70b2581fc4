"""Who sees what: the repositories open to one person, and to everyone in a channel."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from bot.core.commits.commit import Identity
from bot.core.errors import QuestionError
from bot.core.language.typed_text import SLACK_USER
from bot.core.query.query import Query
from bot.services.asking.followed import names_nothing_hidden
from bot.services.asking.question import Asker, Question, open_question
from bot.services.channels.clearance import repos_open_to
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.slack.failures import SlackError
from bot.store.delivery.channels import Addresses

if TYPE_CHECKING:  # the command line would wait for the SDK, and has no use for it
    from bot.slack.client import Slack

_MAX_MENTIONS = 5


@dataclass(frozen=True)
class Place:
    """Who is acting, and where."""

    user_id: str
    channel_id: str
    channel_name: str = ""


class Access:
    """Asks Slack who a person is and whether a channel is shared, and gives the `Asker` that follows from that."""

    def __init__(self, context: Context, slack: "Slack") -> None:
        self._context, self._slack = context, slack

    async def asker(self, place: Place, text: str = "") -> Asker:
        """With the people whom `text` mentions."""
        user = await self._slack.user(place.user_id)
        mentioned = {}
        for user_id in SLACK_USER.findall(text)[:_MAX_MENTIONS]:
            try:
                other = await self._slack.user(user_id)
                mentioned[user_id] = Identity(other.name, other.email)
            except SlackError as error:
                if error.code not in ("user_not_found", "user_not_visible"):
                    raise
        try:
            zone = ZoneInfo(user.zone or self._context.config.timezone)
        except (KeyError, ValueError):
            zone = self._context.config.zone
        addresses = (place.channel_id, "#" + place.channel_name.lower())
        repos = self._context.public_repos if user.is_outsider else None
        return Asker(zone, repos, Identity(user.name, user.email), mentioned, addresses, user_id=place.user_id)

    async def in_private(self, user_id: str) -> Place:
        """The DM between the user and the bot, which is where their watches go."""
        return Place(user_id, await self._slack.direct_channel(user_id))

    async def everyone_in(self, place: Place, asker: Asker) -> Asker:
        """The asker, narrowed to what the whole channel may see. One that Slack will not describe may be shared."""
        visible = frozenset(self._context.repos if asker.repos is None else asker.repos)
        if visible <= self._context.public_repos:
            return asker
        try:
            if await self._slack.is_inside(place.channel_id, place.user_id):
                return asker
        except SlackError as error:
            if error.remedy != "fix channel":
                raise
        open_to = await self._context.database.in_time(lambda: self._open_to(place.channel_id))
        return replace(asker, repos=visible & open_to)

    def _open_to(self, channel_id: str) -> frozenset[str]:
        with self._context.database.read() as connection:
            return repos_open_to(self._context, Addresses(connection).of(channel_id))


def narrowed(question: Question, query: Query, everyone: Asker) -> Question:
    """The question as the whole channel may have it. Refuses one that is about what only its asker may see."""
    if everyone.repos == question.asker.repos:
        return question
    if everyone.repos and not _needs_more(question, query, everyone):
        public = open_question(question.scope.context, question.scope.history, everyone, question.typed, question.verbs)
        if question.typed.filters is not None:  # it is about what the channel follows
            in_sight = tuple(each for each in question.filters(query) if names_nothing_hidden(public.scope, each))
            public.typed = replace(public.typed, filters=in_sight)
        # There, the name of a private area would be an ordinary word, and would be shown as one.
        with suppress(QuestionError):
            if public.typed.filters != () and public.parse(public.words).filter == query.filter:
                return public
    raise QuestionError(
        "That is about a repository that is not public, and this conversation is or may be shared with another"
        " organisation. If it is a private channel of ours, /invite me so that I can tell."
    )


def _needs_more(question: Question, query: Query, narrower: Asker) -> bool:
    """Whether all that a question finds lies outside what `narrower` may see."""
    scope = question.scope
    found = scope.find(question.filters(query), scope.stored)
    return bool(found) and not found.intersect(Scope(scope.context, scope.history, narrower.repos).stored)
