"""Tells those who watch a change what has become of it."""

from bot.core.errors import RebuildingError
from bot.render import watches as messages
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.history.developments import TOPIC, developments, rewrites
from bot.services.history.scope import Scope
from bot.store.delivery import outbox, watches


class WatchNotices:
    """Compares each watched change's story with what its channel has been told, so a restart or rebuild loses none."""

    def __init__(self, context: Context, wording: Wording) -> None:
        self._context, self._wording = context, wording
        self._looked_at: object = None

    def look(self) -> bool:
        """Says whether it queued anything. While the database is as it was, this is one small read."""
        with self._context.database.read() as connection:
            state = self._context.cache.recipe.versions(connection)
        if state == self._looked_at:
            return False
        try:
            has_queued = self._tell()
        except RebuildingError:
            return False
        self._looked_at = state
        return has_queued

    def _tell(self) -> bool:
        context = self._context
        with context.reading() as history:
            if not (watching := context.subscriptions(history).of_changes):
                return False
            everything, public = Scope(context, history), Scope(context, history, context.public_repos)
            known = watches.known(history.connection, TOPIC)
            untold = []
            for watch in watching:
                scope, told = public if watch.public_only else everything, known.get(watch.address, set())
                found = rewrites(scope, watch.filter, told) + developments(scope, watch.filter)
                untold += [(watch, each) for each in found if each.topic not in told]
        if untold:
            with context.database.write() as connection:
                for watch, each in untold:
                    content, repos = messages.news(self._wording, each), [each.change.commit.repo]
                    outbox.tell_once(connection, watch.address, each.topic, content, repos)
        return bool(untold)
