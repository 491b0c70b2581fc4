"""One look at the database: what has become untrue, what has arrived, and so what each channel waits for."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from bot.core.errors import CommitcastError
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.posting.backlog import Waiting, backlog
from bot.services.posting.corrections import Checker
from bot.services.subscriptions import routing, undone_moves
from bot.store.delivery import heard, holds, messages, news
from bot.store.delivery.holds import Hold
from bot.store.delivery.messages import Message

_PAUSE_AFTER_A_BUG_SECONDS = 30

log = structlog.get_logger()


class Work(NamedTuple):
    """By channel."""

    waiting: dict[str, list[Waiting]]
    attempts: dict[str, Message]  # those whose outcome is unclear
    holds: dict[str, Hold]


class Rounds:
    def __init__(self, context: Context) -> None:
        self._context, self.checker = context, Checker()
        self._failed_at: dict[str, float] = {}
        self._attempts: dict[str, Message] = {}

    def look(self) -> Work:
        """Corrections come first, so that a channel is told of a force push before it hears of what that brought."""
        context = self._context
        with context.database.read() as connection:
            arrived = news.waiting(connection)
        with context.reading() as history:
            history.never_wait()
            scope = Scope(context, history)
            self._try("checking posts", lambda: self._mark_stale(scope))
            self._try("checking moves", partial(undone_moves.tell, scope))
            for repo in arrived.keys() & context.repos.keys():
                self._try(f"routing {repo}", partial(routing.route, context, history, repo, arrived[repo]))
            waiting = defaultdict(list)
            for part in backlog(scope):
                waiting[part.channel].append(part)
            return Work(waiting, self._load_attempts(history.connection), holds.load(history.connection))

    def _load_attempts(self, connection: Connection) -> dict[str, Message]:
        """Whoever has found out since the last look that Slack has one, what it told may be untrue by now."""
        earlier = self._attempts
        self._attempts = {each.key: each for each in messages.attempted(connection) if each.told}
        for key in earlier.keys() - self._attempts.keys():
            self.checker.check_again(messages.commits_told(earlier[key]))
        return {each.channel: each for each in self._attempts.values()}

    def _mark_stale(self, scope: Scope) -> None:
        if stale := self.checker.stale(scope):
            with self._context.database.write() as connection:
                for channel, ids in stale.items():
                    heard.mark_stale(connection, channel, ids)

    def _try(self, name: str, step: Callable[[], None]) -> None:
        """A bug in one step must not stop the others."""
        if time.monotonic() - self._failed_at.get(name, -math.inf) > _PAUSE_AFTER_A_BUG_SECONDS:
            try:
                step()
            except CommitcastError:
                raise
            except Exception:
                log.exception("delivery failed", job=name)
                self._failed_at[name] = time.monotonic()
