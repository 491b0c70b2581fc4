"""Keeps what channels are told of a move true while force pushes remove its commit and bring it back.

The notices about one move are numbered. Even turns say that it stands, and odd ones that it is undone.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from bot.core.commits.commit import Commit
from bot.core.index.postings import union
from bot.render import moves
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import known_to
from bot.store.delivery import outbox, recalled, watches
from bot.store.delivery.channels import Addresses
from bot.store.delivery.outbox import Notice
from bot.store.facts import commits, repos

_TOPIC = re.compile(r"move (\w+)(?: turn ([0-9]+))?")
# Noted under the channel's id once it has a notice, since what waits may yet go to another channel.
_RECEIPT = re.compile(r"move of ([0-9]+) heard ([0-9]+)")


class Turn(NamedTuple):
    commit: Commit
    number: int = 0

    @property
    def topic(self) -> str:
        return f"move {self.commit.sha}" + (f" turn {self.number}" if self.number else "")

    @property
    def receipt(self) -> str:
        return f"move of {self.commit.id} heard {self.number}"


def turn_of(scope: Scope, notice: Notice) -> Turn | None:
    """None unless it is about a move in one of the scope's repositories."""
    if not (parts := _TOPIC.fullmatch(notice.topic or "")) or not notice.needs or notice.needs not in scope.repos:
        return None
    named = (each for each in commits.by_sha(scope.connection, notice.needs, parts[1]) if not each.off_branch)
    return next((Turn(commit, int(parts[2] or 0)) for commit in named), None)


def is_untrue(scope: Scope, turn: Turn | None) -> bool:
    """Such a notice stays in the outbox, and is sent if it comes true."""
    return turn is not None and _is_untrue(scope, turn.commit.id, turn.number)


def _is_untrue(scope: Scope, commit_id: int, turn: int) -> bool:
    return (commit_id in scope.stored) == bool(turn % 2)


def _last_heard(known: Mapping[str, set[str]]) -> dict[tuple[str, int], int]:
    """The turn, by channel and commit."""
    last: dict[tuple[str, int], int] = {}
    for channel, topics in known.items():
        for parts in filter(None, map(_RECEIPT.fullmatch, topics)):
            key = channel, int(parts[1])
            last[key] = max(last.get(key, 0), int(parts[2]))
    return last


def _recall(scope: Scope) -> None:
    """Notes each next turn that a channel has had, and that a restored database has forgotten."""
    if not (tokens := recalled.load(scope.connection)):
        return
    for (channel, number), heard in _last_heard(watches.known(scope.connection, "move ")).items():
        for commit in commits.by_id(scope.connection, [number], with_paths=False) if channel in tokens else ():
            turn = Turn(commit, heard + 1)
            if (token := recalled.token_of(turn.topic)) in tokens[channel] and is_untrue(scope, turn):
                with scope.context.database.write() as connection:
                    watches.take_as_known(connection, channel, [turn.topic, turn.receipt])
                    recalled.remove(connection, channel, [token])


def untold(scope: Scope) -> list[tuple[str, Turn]]:
    """What has yet to be queued, with its channel. A deleted branch is no force push, and takes nothing back."""
    last = _last_heard(known := watches.known(scope.connection, "move "))
    if not (untrue := {key: turn for key, turn in last.items() if _is_untrue(scope, key[1], turn)}):
        return []
    dropped = union(ids for repo in scope.repos for ids in repos.load_dropped(scope.connection, repo).values())
    turns = (
        (channel, Turn(commit, turn + 1))
        for (channel, number), turn in untrue.items()
        if turn % 2 or number in dropped
        for commit in commits.by_id(scope.connection, [number], with_paths=False)
    )
    return [(channel, turn) for channel, turn in turns if turn.topic not in known[channel]]


def tell(scope: Scope) -> None:
    _recall(scope)
    for channel, turn in untold(scope):
        own = scope.context.subscriptions(scope.history).of(Addresses(scope.connection).of(channel))
        wording = known_to(scope.context, own, turn.commit.repo).wording
        content = moves.correction(wording, turn.commit, is_undone=bool(turn.number % 2))
        with scope.context.database.write() as connection:
            outbox.tell_once(connection, channel, turn.topic, content, [turn.commit.repo])
