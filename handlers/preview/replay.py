"""What a preview does to its own store: reads the history, then announces its end as if it were landing now."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from bot.config import Repo
from bot.core.commits.commit import Commit
from bot.core.commits.conventions import review_of
from bot.core.language.schedule import Cadence
from bot.core.language.timespans import DAY, WEEK, Window
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.intake import routing, sync, watching
from bot.store import commits, outbox


class Replay(NamedTuple):
    # The latest commits, oldest first, with those of one merge together.
    landings: list[list[Commit]]
    # Questions that have answers.
    suggestions: list[str]


def read_history(context: Context, repo: Repo, on_stored: Callable[[int], None]) -> None:
    if repo.is_polled:
        with closing(sync.open_source(context.config, repo)) as source:
            sync.sync(context, repo, source, since=0, on_stored=on_stored)
    if repo.inbox:
        watching.read_inbox(context, repo.name, repo.inbox, announce=False)


def plan(context: Context, replayed: int) -> Replay | None:
    """None if there are no commits."""
    with context.reading() as history:
        scope = Scope(context, history)
        if not scope.commits:
            return None
        latest = commits.by_id(history.connection, reversed(history.timeline.newest(scope.commits, replayed)))
        landings = groupby(latest, key=lambda commit: (commit.repo, commit.brought_by or commit.sha))
        return Replay([list(landing) for _, landing in landings], _suggestions(scope, latest))


def _suggestions(scope: Scope, latest: Sequence[Commit]) -> list[str]:
    rule = next((rule for rule in scope.rules() if scope.in_area(rule, scope.commits)), None)
    area = rule.name if rule else ""
    is_active = rule and scope.in_area(rule, scope.commits).intersect(scope.within(Window(int(time.time()) - WEEK)))
    newest = [str(review_of(commit) or commit.short_sha) for commit in latest[-1:]]
    questions = [f"{area} last 7d", f"digest {area}"] if is_active else [area]
    return [text.strip() for text in [*questions, f"who {area}", "reverts", *newest, "areas", "help"] if text]


def announce(context: Context, landing: Sequence[Commit]) -> None:
    with context.writing() as writer:
        routing.announce(context, writer, landing, branches={})


def is_posting(context: Context) -> bool:
    with context.database.read() as connection:
        return bool(outbox.busy_addresses(connection))


def queue_digests(context: Context, round_number: int) -> None:
    """For the week, or the day, up to the newest commit, however old. Each round is a slot of its own."""
    with context.reading() as history:
        end = max(history.timeline.landed) + round_number
        subscriptions = context.subscriptions(history).all
    lengths: dict[Cadence, int] = {"weekly": WEEK, "daily": DAY}
    items = [
        outbox.digest_item(address, cadence, end - length, end)
        for cadence, length in lengths.items()
        for address in dict.fromkeys(
            subscription.address for subscription in subscriptions if subscription.cadence == cadence
        )
    ]
    with context.database.write() as connection:
        outbox.enqueue(connection, items)
