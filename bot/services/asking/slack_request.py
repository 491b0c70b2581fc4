"""One request from one person in Slack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, TypeVar

from bot.core.errors import QuestionError
from bot.core.language.verb_words import VerbWords
from bot.core.query.typed_question import TypedQuestion
from bot.services.asking.access import Place, asker_at, everyone_at
from bot.services.asking.question import Asker, Question, open_question
from bot.services.channels.clearance import Audience, clearance_of, needs_no_answer
from bot.services.context import Context

if TYPE_CHECKING:  # the command line would wait for the SDK, and has no use for it
    from bot.slack.client import Slack

_Result = TypeVar("_Result")

# Slack gives up on an answer after three seconds.
SEARCH_SECONDS = 2.0


@dataclass(frozen=True)
class SlackRequest:
    """What someone typed and where. Its context has only the repositories that they may see."""

    context: Context
    slack: "Slack"
    verbs: Sequence[VerbWords]
    place: Place
    typed: TypedQuestion
    asker: Asker
    doubt: str | None = None  # for the asker: why something may have been left out

    @classmethod
    async def open(
        cls, whole: Context, slack: "Slack", verbs: Sequence[VerbWords], place: Place, typed: TypedQuestion
    ) -> Self:
        """What they may see is always their own, whoever first asked the question on the button."""
        asker = await asker_at(slack, place, typed.text, whole.config.zone)
        if typed.asked_by not in (None, place.user_id):
            first = await asker_at(slack, replace(place, user_id=typed.asked_by or ""), "", whole.config.zone)
            asker = replace(asker, identity=first.identity, zone=first.zone)
        context = whole if typed.repos is None else whole.showing(typed.repos)
        return await cls(context, slack, verbs, place, typed, asker)._for(
            Audience(not asker.is_outsider, user=place.user_id)
        )

    async def for_everyone(self) -> Self:
        """Narrowed to what all in the channel may see."""
        if needs_no_answer(self.context, self.place.channel_id):
            return self
        return await self._for(await everyone_at(self.slack, self.place))

    async def _for(self, audience: Audience) -> Self:
        context, _, error = await clearance_of(self.context, self.slack, audience)
        if not error:
            return replace(self, context=context)
        doubt = (
            f"Slack could not tell me who is in a private channel, so private repositories may be left out: {error}."
        )
        if not context.repos:
            raise error if error.may_pass else QuestionError(doubt)
        return replace(self, context=context, doubt=doubt)

    async def name(self) -> str:
        return (await self.slack.user(self.place.user_id)).name

    async def in_private(self) -> Self:
        """The same, in the DM between the person and the bot, which is where their watches go."""
        direct = await self.slack.direct_channel(self.place.user_id)
        place = replace(self.place, channel_id=direct, channel_name="")
        return replace(self, place=place, asker=replace(self.asker, addresses=(direct,)))

    async def read(self, work: Callable[[Question], _Result]) -> _Result:
        """Runs `work` in a thread, on one snapshot of the history."""

        def run() -> _Result:
            with self.context.reading(SEARCH_SECONDS) as history:
                return work(open_question(self.context, history, self.asker, self.typed, self.verbs))

        return await self.context.database.in_time(run)
