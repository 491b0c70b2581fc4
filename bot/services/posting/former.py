"""Channels that follow nothing any more, after a restore.

They get no next post, with which the bot would learn what they have heard. A force push is news to them all the same.
"""

from bot.core.commits.commit import Commit
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.posting import tokens
from bot.store.delivery import outbox, sent
from bot.store.delivery.outbox import Item
from bot.store.derived.index import History


def unread(context: Context) -> list[str]:
    """Those whose posts have not been read since the restore."""
    with context.reading() as history:
        return [channel for channel, recalled in _recalled(context, history).items() if sent.UNREAD in recalled]


def _recalled(context: Context, history: History) -> dict[str, dict[str, str]]:
    connection, subscriptions = history.connection, context.subscriptions(history)
    return {
        channel: sent.load_recalled(connection, channel)
        for channel in sent.channels_recalled(connection)
        if not subscriptions.of(outbox.addresses_of(connection, channel))
    }


def take_note(context: Context) -> bool:
    """Of what their posts told of the commits that are stored by now. Says whether there was any."""
    with context.reading() as history:
        scope = Scope(context, history)
        told = [
            (channel, commit, recalled)
            for channel, recalled in _recalled(context, history).items()
            for commit in _named(scope, recalled)
        ]
    if not told:
        return False
    with context.database.write() as connection:
        if context.cache.recipe.versions(connection).refs_version != history.versions.refs_version:
            return False  # a branch has moved meanwhile, or there has been another restore
        for channel, commit, recalled in told:
            gone, back = (tokens.of_each(what, [commit]) for what in ("gone", "back"))
            own = [token for token in (tokens.of_commit(commit), commit.short_sha, gone, back) if token in recalled]
            if not sent.heard_by(connection, channel, [commit.id]):
                sent.note_heard(connection, channel, {commit.id: recalled[own[0]]})
            sent.note_removed(connection, channel, [commit.id], gone in own)
            sent.spend_recalled(connection, channel, own)
            if (gone in own) == (commit.id in scope.stored):
                outbox.enqueue(connection, [Item(channel, "back" if gone in own else "gone", commit.id)])
    return True


def _named(scope: Scope, recalled: dict[str, str]) -> list[Commit]:
    said = [commit for what in ("gone", "back") for commit in tokens.said_of(scope, what, recalled)]
    found = {commit.id: commit for commit in said + tokens.commits_with(scope, filter(tokens.is_of_commit, recalled))}
    return [
        commit
        for commit in found.values()
        if scope.repos[commit.repo].state.is_current or not scope.context.repos[commit.repo].is_polled
    ]
