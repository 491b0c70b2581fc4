"""How far each source lags, and what is waiting for Slack."""

import time

from bot.core.index.postings import repo_label
from bot.core.reports.status import ChannelStatus, SourceStatus, Status
from bot.services.history.scope import Scope
from bot.store import outbox, repos
from bot.store.outbox import EVERY_CHANNEL, Backlog


def current_status(scope: Scope, in_full: bool) -> Status:
    """Unless `in_full`, channels that only a subscription names stay unnamed: they may be private."""
    connection, context = scope.connection, scope.context
    is_insider = not scope.is_narrowed
    sources = []
    for name in scope.repos:
        state = repos.load(connection, name)
        problems = [state.problem] if state.problem and context.repos[name].is_polled else []
        if context.repos[name].inbox:
            broken = repos.load_inbox(connection, name, broken_only=True)
            problems += [f"inbox{'' if file == '.' else ' file ' + file}: {broken[file].problem}" for file in broken]
        count = scope.commits.intersection_cardinality(scope.with_label(repo_label(name)))
        sources.append(
            SourceStatus(name, count, context.repos[name].is_polled, state.read_at, problems if is_insider else [])
        )
    if not is_insider:
        return Status(time.time(), sources, [], None, is_for_guests=True)

    holds, channel_of = outbox.load_holds(connection), outbox.load_addresses(connection)
    labels = {address: address for repo in context.config.repos for address in repo.channels()}
    labels |= {channel: address for address, channel in channel_of.items()}
    waiting: dict[str, list[Backlog]] = {}
    for address, backlog in outbox.backlog(connection).items():
        waiting.setdefault(channel_of.get(address, address), []).append(backlog)
    channels = [
        ChannelStatus(
            labels.get(channel, channel if in_full else "a subscribed channel"),
            sum(part.size for part in parts),
            min(part.since for part in parts),
            holds[channel].problem if channel in holds else None,
        )
        for channel, parts in sorted(waiting.items())
    ]
    return Status(time.time(), sources, channels, holds[EVERY_CHANNEL].problem if EVERY_CHANNEL in holds else None)
