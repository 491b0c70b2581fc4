"""Answers one person: puts their question to the services, and words the result."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from bot.core.errors import QuestionError
from bot.core.language.query import Query
from bot.core.language.typed_question import TypedQuestion
from bot.core.reports.results import Following
from bot.render import answers, cards, overview
from bot.render.blocks import Json
from bot.render.reply import reply
from bot.render.wording import Wording
from bot.services.asking.access import Access, Place, narrowed
from bot.services.asking.question import Asker, Question, open_question
from bot.services.context import Context
from bot.services.history.cards import card
from bot.services.history.references import lookup
from bot.services.verbs import search, subscribe
from bot.services.verbs.overview import activity, help_for
from bot.services.verbs.subscribe import Subscriber
from bot.slack.client import Slack, is_direct
from bot.slack.failures import SlackError

_Result = TypeVar("_Result")

# Slack gives up on an answer after three seconds.
SEARCH_SECONDS = 2.0
_MAX_UNFURLS = 5


class Conversation:
    def __init__(self, context: Context, slack: Slack, wording: Wording) -> None:
        self._context, self._slack, self._wording = context, slack, wording
        self._access = Access(context, slack)

    async def answer(self, place: Place, typed: TypedQuestion) -> Json:
        def reply_unless_about_following(question: Question, query: Query) -> Json | Query:
            is_about_following = query.verb in ("subscribe", "unsubscribe", "subscriptions")
            return query if is_about_following else self._reply(question, query)

        found = await self._on_question(
            await self._access.asker(place, typed.text), typed, reply_unless_about_following
        )
        if not isinstance(found, Query):
            return found
        if found.verb == "subscribe":
            return await self._subscribe(place, typed)
        if found.verb == "unsubscribe":
            return await self._following(place, typed, subscribe.unsubscribe)
        return await self._following(
            place, typed, lambda question, _, who: Following(subscribe.followed(question, who))
        )

    async def share(self, place: Place, typed: TypedQuestion) -> Json:
        asker = await self._access.asker(place, typed.text)
        everyone = await self._access.everyone_in(place, asker)

        def shared(question: Question, query: Query) -> Json:
            if query.verb not in ("list", "card", "who", "digest"):
                raise QuestionError("That cannot be shared.")
            message = self._reply(narrowed(question, query, everyone), query)
            return answers.shared(message, asker.identity.name if asker.identity else "")

        return await self._on_question(asker, typed, shared)

    async def stop(self, place: Place, subscription_id: str) -> Json:
        ids: list[int | None] = [int(subscription_id)] if subscription_id.isdecimal() else []
        return await self._following(
            place, TypedQuestion(), lambda question, _, who: subscribe.stop(question, ids, who)
        )

    async def stop_watch(self, user_id: str, subscription_id: str) -> Json:
        return await self.stop(await self._access.in_private(user_id), subscription_id)

    async def home(self, user_id: str) -> Json:
        _, asker, subscriber = await self._subscriber(await self._access.in_private(user_id))

        def view(question: Question, _: Query) -> Json:
            scope, watches = question.scope, subscribe.followed(question, subscriber)
            return overview.home(self._wording, activity(scope, question.now, asker.zone), watches, help_for(scope))

        try:
            return await self._on_question(asker, TypedQuestion(), view)
        except QuestionError as error:
            return overview.closed_home(str(error))

    async def unfurls(self, place: Place, urls: list[str]) -> dict[str, Json]:
        # Slack sends every link to the domain, so most are none of ours.
        owners = {url: name for url in urls for name, host in self._context.hosts.items() if host.owns(url)}
        if not owners:
            return {}
        everyone = await self._access.everyone_in(place, await self._access.asker(place))
        urls = [url for url, name in owners.items() if everyone.repos is None or name in everyone.repos][:_MAX_UNFURLS]

        def unfurl(question: Question, _: Query) -> dict[str, Json]:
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

        return await self._on_question(everyone, TypedQuestion(), unfurl) if urls else {}

    async def _subscribe(self, place: Place, typed: TypedQuestion) -> Json:
        place, asker, subscriber = await self._subscriber(place, typed.text)
        everyone = await self._access.everyone_in(place, asker)
        # The bot joins no channel for a subscription that it would refuse.
        await self._on_question(
            asker, typed, lambda question, query: subscribe.check(narrowed(question, query, everyone), query)
        )
        try:
            await self._slack.join(place.channel_id)
        except SlackError as error:
            if error.remedy != "fix channel":
                raise
            raise QuestionError(f"I cannot post in this channel, so nothing was subscribed: {error}.") from None

        def add(question: Question, query: Query) -> Json:
            added = subscribe.subscribe(narrowed(question, query, everyone), query, subscriber)
            return overview.subscribed(self._wording, added, is_direct(place.channel_id))

        return await self._on_question(asker, typed, add)

    async def _following(
        self, place: Place, typed: TypedQuestion, work: Callable[[Question, Query, Subscriber], Following]
    ) -> Json:
        _, asker, subscriber = await self._subscriber(place, typed.text)
        found = await self._on_question(asker, typed, lambda question, query: work(question, query, subscriber))
        return overview.following(self._wording, found)

    async def _subscriber(self, place: Place, text: str = "") -> tuple[Place, Asker, Subscriber]:
        """In any DM, subscriptions are those of the one between the user and the bot."""
        if is_direct(place.channel_id):
            place = await self._access.in_private(place.user_id)
        asker = await self._access.asker(place, text)
        return place, asker, Subscriber(place.user_id, is_outsider=asker.repos is not None)

    async def _on_question(
        self, asker: Asker, typed: TypedQuestion, work: Callable[[Question, Query], _Result]
    ) -> _Result:
        def run() -> _Result:
            with self._context.reading(SEARCH_SECONDS) as history:
                question = open_question(self._context, history, asker, typed)
                return work(question, question.parse(question.words))

        return await asyncio.to_thread(run)

    def _reply(self, question: Question, query: Query) -> Json:
        return reply(self._wording, search.answer(question, query))
