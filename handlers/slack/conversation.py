"""Answers one person: finds the verb that they mean, and runs it."""

from bot.core.errors import QuestionError
from bot.core.language.query import Query
from bot.core.language.typed_question import TypedQuestion
from bot.render import answers, cards, overview
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.asking.access import Access, Place, narrowed
from bot.services.asking.question import Question
from bot.services.asking.visit import Visit
from bot.services.context import Context
from bot.services.history.cards import card
from bot.services.history.references import lookup
from bot.services.verbs import areas, help, table
from bot.services.verbs.following import followed, show_following, stop, subscriber_of
from bot.services.verbs.verb import ActingVerb
from bot.slack.client import Slack

_MAX_UNFURLS = 5


class Conversation:
    """Turns what a person typed or clicked into a message. It sends none."""

    def __init__(self, context: Context, slack: Slack, wording: Wording) -> None:
        self._context, self._slack, self._wording = context, slack, wording

    def _visit(self, place: Place, typed: TypedQuestion | None = None) -> Visit:
        return Visit(self._context, self._slack, self._wording, table.WORDS, place, typed or TypedQuestion())

    async def answer(self, place: Place, typed: TypedQuestion) -> Json:
        def read(question: Question) -> Json | tuple[ActingVerb, Query]:
            query = question.parse(question.words)
            verb = table.verb_of(query)
            return (verb, query) if isinstance(verb, ActingVerb) else verb.reply(self._wording, question, query)

        visit = self._visit(place, typed)
        if isinstance(found := await visit.read(await visit.asker(), read), tuple):
            verb, query = found
            return await verb.act(visit, query)
        return found

    async def share(self, place: Place, typed: TypedQuestion) -> Json:
        visit = self._visit(place, typed)
        asker = await visit.asker()
        everyone = await visit.access.everyone_in(place, asker)

        def shared(question: Question) -> Json:
            query = question.parse(question.words)
            if isinstance(verb := table.verb_of(query), ActingVerb) or not verb.may_be_shared:
                raise QuestionError("That cannot be shared.")
            message = verb.reply(self._wording, narrowed(question, query, everyone), query)
            return answers.shared(message, asker.identity.name if asker.identity else "")

        return await visit.read(asker, shared)

    async def stop(self, place: Place, subscription_id: str) -> Json:
        ids: list[int | None] = [int(subscription_id)] if subscription_id.isdecimal() else []
        return await show_following(self._visit(place), lambda question, who: stop(question, ids, who))

    async def stop_watch(self, user_id: str, subscription_id: str) -> Json:
        return await self.stop(await Access(self._context, self._slack).in_private(user_id), subscription_id)

    async def home(self, user_id: str) -> Json:
        place = await Access(self._context, self._slack).in_private(user_id)
        visit, asker, subscriber = await subscriber_of(self._visit(place))

        def view(question: Question) -> Json:
            watches = followed(question, subscriber)
            return overview.home(self._wording, areas.activity(question), watches, help.answer(question))

        try:
            return await visit.read(asker, view)
        except QuestionError as error:
            return overview.closed_home(str(error))

    async def unfurls(self, place: Place, urls: list[str]) -> dict[str, Json]:
        # Slack sends every link to the domain, so most are none of ours.
        owners = {url: name for url in urls for name, host in self._context.hosts.items() if host.owns(url)}
        if not owners:
            return {}
        visit = self._visit(place)
        everyone = await visit.access.everyone_in(place, await visit.asker())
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

        return await visit.read(everyone, unfurl) if urls else {}
