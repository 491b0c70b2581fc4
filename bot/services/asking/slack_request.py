"""One request from one person in Slack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from bot.core.language.verb_words import VerbWords
from bot.core.query.typed_question import TypedQuestion
from bot.render.wording import Wording
from bot.services.asking.access import Access, Place
from bot.services.asking.channel_names import channel_names
from bot.services.asking.question import Asker, Question, open_question
from bot.services.context import Context

if TYPE_CHECKING:  # the command line would wait for the SDK, and has no use for it
    from bot.slack.client import Slack

_Result = TypeVar("_Result")

# Slack gives up on an answer after three seconds.
SEARCH_SECONDS = 2.0


@dataclass(frozen=True)
class SlackRequest:
    """What someone typed and where, with the means to ask Slack and the history about it."""

    context: Context
    slack: "Slack"
    wording: Wording
    verbs: Sequence[VerbWords]
    place: Place
    typed: TypedQuestion

    @property
    def access(self) -> Access:
        return Access(self.context, self.slack)

    async def asker(self) -> Asker:
        """What they may see is always their own, whoever first asked the question on the button."""
        asker = await self.access.asker(self.place, self.typed.text)
        names = await channel_names(self.slack, self.typed.text, self.place.user_id, self.place.channel_id)
        asker = replace(asker, channel_names=names)
        if self.typed.repos is not None:
            visible = self.context.repos if asker.repos is None else asker.repos
            asker = replace(asker, repos=frozenset(self.typed.repos).intersection(visible))
        if self.typed.asked_by in (None, self.place.user_id):
            return asker
        first = await self.access.asker(replace(self.place, user_id=self.typed.asked_by))
        return replace(asker, identity=first.identity, zone=first.zone)

    async def name(self) -> str:
        return (await self.slack.user(self.place.user_id)).name

    async def in_private(self) -> "SlackRequest":
        """The same, in the DM between the person and the bot."""
        return replace(self, place=await self.access.in_private(self.place.user_id))

    async def read(self, asker: Asker, work: Callable[[Question], _Result]) -> _Result:
        """Runs `work` in a thread, on one snapshot of the history."""

        def run() -> _Result:
            with self.context.reading(SEARCH_SECONDS) as history:
                return work(open_question(self.context, history, asker, self.typed, self.verbs))

        return await self.context.database.in_time(run)
