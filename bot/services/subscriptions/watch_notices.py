"""Tells those who watch a change what has become of it."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from bot.core.query.query import terms_of
from bot.render import watches as messages
from bot.services.context import Context
from bot.services.history.developments import TOPIC, Told, developments, topic_of, untold
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import known_to
from bot.services.subscriptions.routing import is_derived
from bot.store.delivery import outbox, recalled, watches
from bot.store.facts import repos


class WatchNotices:
    """Compares each watched change's story with what its channel has been told, so a restart or rebuild loses none."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._looked_at: object = None

    def look(self) -> bool:
        """Says whether it queued anything. While the database is as it was, this is three small reads."""
        with self._context.database.read() as connection:
            tokens = recalled.load(connection)
            state = self._context.cache.recipe.versions(connection), self._half_read(connection), tokens
        if state == self._looked_at:
            return False
        has_queued = self._tell(tokens)
        self._looked_at = state
        return has_queued

    def _half_read(self, connection: Connection) -> set[str]:
        """A read stores commits before tags and removals, so telling of a part of it would mix up the order."""
        return {
            name for name in repos.half_read(connection) if (repo := self._context.repos.get(name)) and repo.is_polled
        }

    def _tell(self, tokens: Mapping[str, Collection[str]]) -> bool:
        context = self._context
        with context.reading() as history:
            if not (watching := context.subscriptions(history).of_changes):
                return False
            history.never_wait()
            everything, public = Scope(context, history), Scope(context.showing(context.public_repos), history)
            told = {address: Told(topics) for address, topics in watches.known(history.connection, TOPIC).items()}
            unsure = self._half_read(history.connection) | {r for r in context.repos if not is_derived(history, r)}
            news = [
                (watch, each)
                for watch in watching
                if unsure.isdisjoint(terms_of(watch.filter, "repo"))
                for each in untold(
                    public if watch.public_only else everything, watch.filter, told.get(watch.address, Told())
                )
            ]
            # What is true may have been taken back in a notice that a restored database has forgotten.
            forgotten = [
                (watch.address, topic_of(each))
                for watch in watching
                if watch.address in tokens
                for each in map(told.get(watch.address, Told()).next_about, developments(everything, watch.filter))
                if each.is_taken_back and recalled.token_of(topic_of(each)) in tokens[watch.address]
            ]
        if news or forgotten:
            with context.database.write() as connection:
                for address, topic in forgotten:
                    watches.take_as_known(connection, address, [topic])
                    recalled.remove(connection, address, [recalled.token_of(topic)])
                for watch, each in sorted(news, key=lambda pair: pair[1].place):
                    repo = each.change.commit.repo
                    content = messages.news(known_to(context, [watch], repo).wording, each)
                    outbox.tell_once(connection, watch.address, topic_of(each), content, [repo])
        return bool(news)
