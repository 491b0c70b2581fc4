"""Answers one person: finds the verb that they mean, and runs it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from bot.core.errors import QuestionError
from bot.core.query.query import Query
from bot.core.query.typed_question import TypedQuestion
from bot.render import cards, overview, sharing
from bot.render.blocks import Json
from bot.render.following import PERSONAL
from bot.render.wording import Wording
from bot.services.asking.access import Access, Place, narrowed
from bot.services.asking.once import Once
from bot.services.asking.question import Asker, Question
from bot.services.asking.slack_request import SlackRequest
from bot.services.context import Context
from bot.services.history.cards import card
from bot.services.history.references import lookup
from bot.services.verbs import areas, help, table
from bot.services.verbs.subscription_changes import Subscriber
from bot.services.verbs.verb import ActingVerb, ReadingVerb
from bot.slack.client import Slack
from bot.slack.ids import is_direct
from bot.store.delivery import channels

_MAX_UNFURLS = 5

# Changes what is followed, and gives the reply.
Order = Callable[[], Awaitable[Json]]
# Carries an order out. A question that may be tried again has its own, which does so only once.
Act = Callable[[Order], Awaitable[Json]]


def _at_once(order: Order) -> Awaitable[Json]:
    return order()


class Said(NamedTuple):
    """An answer, and whether the whole channel may have it."""

    message: Json
    is_for_everyone: bool = False


class Conversation:
    """Turns what a person typed or clicked into a message, under one configuration. It sends none."""

    def __init__(
        self, context: Context, slack: Slack, wording: Wording, wake: Callable[[], None] = lambda: None
    ) -> None:
        """`wake` says that something may wait to be posted."""
        self.context, self.slack, self._wording, self._wake = context, slack, wording, wake
        self._access = Access(context, slack)

    def _visit(self, place: Place, typed: TypedQuestion | None = None) -> SlackRequest:
        return SlackRequest(self.context, self.slack, self._wording, table.WORDS, place, typed or TypedQuestion())

    def once(self, *names: str) -> Once:
        return Once(self.context, *names)

    async def is_own_dm(self, place: Place) -> bool:
        return is_direct(place.channel_id) and place.channel_id == await self.slack.direct_channel(place.user_id)

    async def answer(self, place: Place, typed: TypedQuestion, act: Act = _at_once) -> Json:
        """An answer that only the asker will see."""
        request = self._visit(place, typed)
        return (await self._run(request, await request.asker(), self._for_the_asker, act)).message

    async def answer_aloud(self, place: Place, typed: TypedQuestion, act: Act = _at_once) -> Said:
        """An answer for the whole channel if it could be shared there, and otherwise for the asker."""
        request = self._visit(place, typed)
        asker = await request.asker()
        everyone = await self._access.everyone_in(place, asker)

        def reply(verb: ReadingVerb[Any], question: Question, query: Query) -> Said:
            if not verb.may_be_shared:
                return self._for_the_asker(verb, question, query)
            try:
                public = narrowed(question, query, everyone)
            except QuestionError as refusal:
                message = sharing.in_place(verb.reply(self._wording, question, query))
                return Said(sharing.with_note(message, f"Only you see this. {refusal}"))
            return Said(self._in_public(verb, public, query), is_for_everyone=True)

        return await self._run(request, asker, reply, act)

    async def for_everyone(self, place: Place, typed: TypedQuestion) -> Json:
        """An answer for the whole channel. Refuses what cannot be shared there."""
        request = self._visit(place, typed)
        asker = await request.asker()
        everyone = await self._access.everyone_in(place, asker)

        def reply(question: Question) -> Json:
            query = question.parse(question.words)
            if isinstance(verb := table.verb_of(query), ActingVerb) or not verb.may_be_shared:
                raise QuestionError("That cannot be shared.")
            return self._in_public(verb, narrowed(question, query, everyone), query)

        return await request.read(asker, reply)

    async def share(self, place: Place, typed: TypedQuestion) -> Json:
        return sharing.shared(await self.for_everyone(place, typed), await self._visit(place).name())

    async def _run(
        self,
        request: SlackRequest,
        asker: Asker,
        reply: Callable[[ReadingVerb[Any], Question, Query], Said],
        act: Act,
    ) -> Said:
        def read(question: Question) -> Said | Order:
            query = question.parse(question.words)
            verb = table.verb_of(query)
            return partial(verb.act, request, query) if isinstance(verb, ActingVerb) else reply(verb, question, query)

        if isinstance(found := await request.read(asker, read), Said):
            return found
        message = await act(found)
        self._wake()
        return Said(message)

    def _for_the_asker(self, verb: ReadingVerb[Any], question: Question, query: Query) -> Said:
        return Said(verb.reply(self._wording, question, query))

    def _in_public(self, verb: ReadingVerb[Any], question: Question, query: Query) -> Json:
        # The asker's own watches have a part only in an answer that they have seen and then shared.
        if question.typed.filters is None:
            question.asker = replace(question.asker, user_id="")
        message, scope = verb.reply(self._wording, question, query), question.scope
        if len(scope.repos) == len(self.context.repos):
            return sharing.in_place(message, asked_by=question.typed.asked_by)
        message = sharing.in_place(message, asked_by=question.typed.asked_by, repos=tuple(scope.repos))
        return sharing.with_note(message, "Only from the repositories that are open to all here.")

    async def stop(self, place: Place, value: str) -> Json:
        """`value` is that of a Stop button."""
        subscriber = await Subscriber.of(self._visit(place), is_personal=value.startswith(PERSONAL))
        message = await subscriber.show(lambda question: subscriber.stop(question.scope, _ids_in(value)))
        self._wake()
        return message

    async def stop_watch(self, user_id: str, value: str) -> None:
        subscriber = await self._at_home(user_id)
        request = subscriber.request
        found = await request.read(subscriber.asker, lambda question: subscriber.stop(question.scope, _ids_in(value)))
        if found.note:
            raise QuestionError(found.note)

    async def home(self, user_id: str) -> Json:
        subscriber = await self._at_home(user_id)

        def view(question: Question) -> Json:
            watches = subscriber.followed(question.scope)
            return overview.home(self._wording, areas.activity(question), watches, help.answer(question))

        return await subscriber.request.read(subscriber.asker, view)

    async def _at_home(self, user_id: str) -> Subscriber:
        return await Subscriber.of(self._visit(await self._access.in_private(user_id)))

    async def move_channel(self, old_id: str, new_id: str) -> None:
        def move() -> None:
            with self.context.database.write() as connection:
                channels.change_id(connection, old_id, new_id)

        await asyncio.to_thread(move)
        self._wake()

    async def unfurls(self, place: Place, urls: list[str]) -> dict[str, Json]:
        # Slack sends every link to the domain, so most are none of ours.
        owners = {url: name for url in urls for name, host in self.context.hosts.items() if host.owns(url)}
        if not owners:
            return {}
        request = self._visit(place)
        everyone = await self._access.everyone_in(place, await request.asker())
        urls = [url for url, name in owners.items() if everyone.repos is None or name in everyone.repos][:_MAX_UNFURLS]

        def unfurl(question: Question) -> dict[str, Json]:
            scope = question.scope
            found = {
                url: [commit.id for commit in lookup(scope.history, scope.hosts, url) if commit.id in scope.stored]
                for url in urls
            }
            return {
                url: cards.unfurl(self._wording, card(scope, question.typed, ids[-1], everyone.zone))
                for url, ids in found.items()
                if ids
            }

        return await request.read(everyone, unfurl) if urls else {}


def _ids_in(value: str) -> list[int | None]:
    number = value.removeprefix(PERSONAL)
    return [int(number)] if number.isdecimal() else []
