"""What the verbs about subscriptions have in common: whose they are, who may stop them, and who is told."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from bot.core.index.subscriptions import Subscription
from bot.core.reports.subscription_list import Following
from bot.render import following as messages
from bot.render.blocks import Json
from bot.services.asking.followed import is_in_sight, subscriptions_of
from bot.services.asking.question import Question
from bot.services.asking.slack_request import SlackRequest
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import known_to
from bot.slack.ids import is_direct
from bot.store.delivery import outbox
from bot.store.delivery import subscriptions as stored_subscriptions


@dataclass(frozen=True)
class Subscriber:
    """Someone at the subscriptions of a channel, or at their own watches, which are those of their DM with the bot."""

    request: SlackRequest
    name: str

    @classmethod
    async def of(cls, request: SlackRequest, is_personal: bool = False) -> Self:
        if is_personal or is_direct(request.place.channel_id):
            request = await request.in_private()
        return cls(request, await request.name())

    @property
    def is_personal(self) -> bool:
        return is_direct(self.request.place.channel_id)

    @property
    def is_outsider(self) -> bool:
        return self.request.asker.is_outsider

    def followed(self, scope: Scope) -> list[Subscription]:
        return [each for each in subscriptions_of(scope, self.request.asker.addresses) if self.sees(scope, each)]

    def sees(self, scope: Scope, subscription: Subscription) -> bool:
        """Someone who has become a guest still gets the public part of what they subscribed to, so they can find it."""
        return self._has_made(subscription) or is_in_sight(scope, subscription)

    def overview(self, scope: Scope, note: str | None = None) -> Following:
        return Following(self.followed(scope), note=note, is_personal=self.is_personal, is_partial=self.is_outsider)

    async def show(self, work: Callable[[Question], Following]) -> Json:
        return messages.following(self.request.context.wording, await self.request.read(work))

    def stop(self, scope: Scope, ids: list[int | None]) -> Following:
        if not (chosen := [each for each in self.followed(scope) if each.id in ids and not each.is_configured]):
            return self.overview(scope, "Nothing was stopped: there is no such subscription here.")
        if not (allowed := [each for each in chosen if not self.is_outsider or self._has_made(each)]):
            return self.overview(scope, "Guests and people of other organisations can stop only their own.")
        found, public = self.overview(scope), Scope(scope.context.showing(scope.context.public_repos), scope.history)
        may_name = {name for each in allowed if not is_in_sight(public, each) for name in each.in_sight or scope.repos}
        with scope.context.writing() as writer:
            # Of two clicks at once, only the first has anything to tell the channel.
            current = scope.context.subscriptions(writer).of({each.address for each in allowed})
            dropped = [each for each in allowed if each in current]
            stored_subscriptions.remove(writer.connection, dropped)
            if dropped:
                notice = messages.stopped_notice(known_to(scope.context, dropped).wording, self.name, dropped)
                self.tell_the_channel(writer.connection, notice, may_name)
        found.subscriptions = [each for each in found.subscriptions if each not in allowed]
        found.removed = allowed
        return found

    def tell_the_channel(self, connection: Connection, notice: Json, repos: Collection[str]) -> None:
        """In the transaction of the change. `repos` are those whose names the notice may hold."""
        if not self.is_personal:
            discreet = messages.changed_notice(self.name)
            outbox.tell(connection, self.request.place.channel_id, notice, repos, discreet)

    def _has_made(self, subscription: Subscription) -> bool:
        return subscription.user_id == self.request.place.user_id
