"""Answers one person: finds the verb that they mean, and runs it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from bot.core.errors import QuestionError
from bot.core.query.query import Query
from bot.core.query.typed_question import TypedQuestion
from bot.render import cards, overview, sharing
from bot.render.blocks import Json
from bot.render.following import PERSONAL
from bot.services.asking.access import NotForEveryoneError, Place, narrowed
from bot.services.asking.once import Once
from bot.services.asking.question import Question
from bot.services.asking.slack_request import SlackRequest
from bot.services.context import Context
from bot.services.history.cards import card
from bot.services.history.references import lookup
from bot.services.posting import backlog
from bot.services.verbs import areas, help, table
from bot.services.verbs.subscription_changes import Subscriber
from bot.services.verbs.verb import ActingVerb, ReadingVerb
from bot.slack.client import Slack
from bot.slack.ids import is_direct
from bot.store.delivery import channels

_MAX_UNFURLS = 5
_NARROWED = "What the channel got is only from the repositories that are open to all here."

_Made = TypeVar("_Made")


class Order(NamedTuple):
    """Changes what is followed, and gives the reply."""

    carry_out: Callable[[], Awaitable[Json]]
    repos: Collection[str]  # those that the reply may speak of


# Carries an order out. A question that may be tried again has its own, which does so only once.
Act = Callable[[Order], Awaitable[Json]]


def _at_once(order: Order) -> Awaitable[Json]:
    return order.carry_out()


class Said(NamedTuple):
    """An answer, and whether the whole channel may have it."""

    message: Json
    is_for_everyone: bool = False
    # What was left out of an answer for everyone. Only the asker is told, or all would learn that there is more.
    aside: str = ""

    def noting(self, note: str | None) -> "Said":
        if self.is_for_everyone:
            return self._replace(aside=f"{self.aside} {note or ''}".strip())
        return self._replace(message=sharing.with_note(self.message, note or ""))


class Conversation:
    """Turns what a person typed or clicked into a message, under one configuration. It sends none."""

    def __init__(self, context: Context, slack: Slack, wake: Callable[[], None] = lambda: None) -> None:
        """`wake` says that something may wait to be posted."""
        self.context, self.slack, self._wake = context, slack, wake
        self.successor: Conversation | None = None  # after a reload

    async def in_force(self, make: Callable[["Conversation"], Awaitable[_Made]]) -> _Made:
        """Makes it again if a reload came meanwhile, which may have withdrawn a consent."""
        made = await make(self)
        return await self.successor.in_force(make) if self.successor else made

    async def _request(self, place: Place, typed: TypedQuestion | None = None) -> SlackRequest:
        return await SlackRequest.open(self.context, self.slack, table.WORDS, place, typed or TypedQuestion())

    def once(self, *names: str) -> Once:
        return Once(self.context, *names)

    async def is_own_dm(self, place: Place) -> bool:
        return is_direct(place.channel_id) and place.channel_id == await self.slack.direct_channel(place.user_id)

    async def answer(self, place: Place, typed: TypedQuestion, act: Act = _at_once) -> Json:
        """An answer that only the asker will see."""
        return (await self._run(await self._request(place, typed), _for_the_asker, act)).message

    async def answer_aloud(self, place: Place, typed: TypedQuestion, act: Act = _at_once) -> Said:
        """An answer for the whole channel if it could be shared there, and otherwise for the asker."""
        request = await self._request(place, typed)
        everyone = await request.for_everyone()

        def reply(verb: ReadingVerb[Any], question: Question, query: Query) -> Said:
            if not verb.may_be_shared:
                return _for_the_asker(verb, question, query)
            try:
                return _in_public(verb, question, query, everyone.context)
            except NotForEveryoneError as refusal:
                message = sharing.in_place(_for_the_asker(verb, question, query).message)
                return Said(message).noting(f"Only you see this. {refusal}")

        return await self._run(replace(request, doubt=everyone.doubt), reply, act)

    async def share(self, place: Place, typed: TypedQuestion) -> Said:
        """An answer for the whole channel. Refuses what cannot be shared there."""
        request = await self._request(place, typed)
        everyone = await request.for_everyone()

        def reply(question: Question) -> Said:
            query = question.parse(question.words)
            if isinstance(verb := table.verb_of(query), ActingVerb) or not verb.may_be_shared:
                raise QuestionError("That cannot be shared.")
            return _in_public(verb, question, query, everyone.context)

        said = (await request.read(reply)).noting(everyone.doubt)
        return said._replace(message=sharing.shared(said.message, await request.name()))

    async def _run(
        self, request: SlackRequest, reply: Callable[[ReadingVerb[Any], Question, Query], Said], act: Act
    ) -> Said:
        def read(question: Question) -> Said | Order:
            query = question.parse(question.words)
            if isinstance(verb := table.verb_of(query), ActingVerb):
                return Order(partial(verb.act, request, query), request.context.repos)
            return reply(verb, question, query)

        try:
            if not isinstance(said := await request.read(read), Said):
                said = Said(await act(said))
                self._wake()
        except QuestionError as error:
            raise QuestionError(f"{error} {request.doubt}", error.suggestion) if request.doubt else error from None
        return said.noting(request.doubt)

    async def stop(self, place: Place, value: str) -> Json:
        """`value` is that of a Stop button."""
        subscriber = await Subscriber.of(await self._request(place), is_personal=value.startswith(PERSONAL))
        message = await subscriber.show(lambda question: subscriber.stop(question.scope, _ids_in(value)))
        self._wake()
        return message

    async def stop_watch(self, user_id: str, value: str) -> None:
        subscriber = await self._at_home(user_id)
        found = await subscriber.request.read(lambda question: subscriber.stop(question.scope, _ids_in(value)))
        if found.note:
            raise QuestionError(found.note)

    async def home(self, user_id: str) -> Json:
        subscriber = await self._at_home(user_id)

        def view(question: Question) -> Json:
            watches = subscriber.followed(question.scope)
            return overview.home(
                question.scope.context.wording, areas.activity(question), watches, help.answer(question)
            )

        return await subscriber.request.read(view)

    async def _at_home(self, user_id: str) -> Subscriber:
        return await Subscriber.of(await self._request(Place(user_id, "")), is_personal=True)

    async def move_channel(self, old_id: str, new_id: str) -> None:
        def move() -> None:
            with self.context.database.write() as connection:
                channels.change_id(connection, old_id, new_id)

        await asyncio.to_thread(move)
        self._wake()

    async def ask_again(self) -> None:
        """Something that waits for consent may no longer need it."""
        await asyncio.to_thread(backlog.retry, self.context)
        self._wake()

    async def unfurls(self, place: Place, urls: list[str]) -> dict[str, Json]:
        # Slack sends every link to the domain, so most are none of ours.
        if not any(host.owns(url) for url in urls for host in self.context.hosts.values()):
            return {}
        try:
            everyone = await (await self._request(place)).for_everyone()
        except QuestionError:  # nobody asked for a preview, so nobody is told why there is none
            return {}
        urls = [url for url in urls if any(host.owns(url) for host in everyone.context.hosts.values())][:_MAX_UNFURLS]

        def unfurl(question: Question) -> dict[str, Json]:
            scope = question.scope
            found = {
                url: [commit.id for commit in lookup(scope.history, scope.hosts, url) if commit.id in scope.stored]
                for url in urls
            }
            return {
                url: cards.unfurl(scope.context.wording, card(scope, question.typed, ids[-1], everyone.asker.zone))
                for url, ids in found.items()
                if ids
            }

        return await everyone.read(unfurl) if urls else {}


def _for_the_asker(verb: ReadingVerb[Any], question: Question, query: Query) -> Said:
    return Said(verb.reply(question.scope.context.wording, question, query))


def _in_public(verb: ReadingVerb[Any], asked: Question, query: Query, everyone: Context) -> Said:
    question, is_narrowed = narrowed(asked, query, everyone), everyone is not asked.scope.context
    # The asker's own watches have a part only in an answer that they have seen and then shared.
    if question.typed.filters is None:
        question.asker = replace(question.asker, user_id="")
    try:
        message = verb.reply(everyone.wording, question, query)
    except QuestionError:
        # If the asker can be answered, the question needs what only they may know of, such as a release.
        if is_narrowed and _for_the_asker(verb, asked, query):
            raise NotForEveryoneError from None
        raise
    repos = tuple(everyone.repos) if everyone.hidden else None
    message = sharing.in_place(message, asked_by=question.typed.asked_by, repos=repos)
    return Said(message, is_for_everyone=True, aside=_NARROWED if is_narrowed else "")


def _ids_in(value: str) -> list[int | None]:
    number = value.removeprefix(PERSONAL)
    return [int(number)] if number.isdecimal() else []
