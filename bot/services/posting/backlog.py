"""How far each source lags, and what is waiting for Slack."""

import time
from collections import defaultdict

from bot.core.index.postings import repo_label
from bot.core.reports.status_report import ChannelStatus, SourceStatus, Status
from bot.services.history.scope import Scope
from bot.services.posting.clearance import consent_wanted
from bot.store.delivery import holds, outbox, troubles, unrouted
from bot.store.delivery.holds import EVERY_CHANNEL
from bot.store.delivery.outbox import Backlog
from bot.store.facts import repos

AWAITING_REBUILD = "new commits wait to be posted until a rebuild ends"
_LEFT = "they are left for a process that has it, until `commitcast drop {}` gives them up"


def current_status(scope: Scope, in_full: bool) -> Status:
    """Unless `in_full`, channels that only a subscription names stay unnamed: they may be private."""
    connection, context = scope.connection, scope.context
    is_insider = not scope.is_narrowed
    sources, not_routed = [], unrouted.count_by_repo(connection)
    for name in scope.repos:
        state = repos.load(connection, name)
        problems = list(filter(None, [state.problem, state.warning])) if context.repos[name].is_polled else []
        if context.repos[name].inbox:
            broken = repos.load_inbox(connection, name, broken_only=True)
            problems += [f"inbox{'' if file == '.' else ' file ' + file}: {broken[file].problem}" for file in broken]
        if name in not_routed:
            problems.append(f"{AWAITING_REBUILD}: {not_routed[name]:,}")
        count = scope.commits.intersection_cardinality(scope.with_label(repo_label(name)))
        sources.append(
            SourceStatus(name, count, context.repos[name].is_polled, state.read_at, problems if is_insider else [])
        )
    if not is_insider:
        return Status(time.time(), sources, [], None, is_for_guests=True)

    paused = holds.load(connection).get(EVERY_CHANNEL)
    found = Status(time.time(), sources, _channels(scope, in_full), paused.problem if paused else None)
    found.refused_reload = troubles.load(connection, troubles.RELOAD)
    return found


def _channels(scope: Scope, in_full: bool) -> list[ChannelStatus]:
    """A row for each channel and each reason that it has to wait."""
    connection, context = scope.connection, scope.context
    held, channel_of = holds.load(connection), outbox.load_addresses(connection)
    named = set(context.config.channels)
    # Of a channel's names, one that the configuration uses is the best.
    addresses = [*channel_of, *named]
    labels = {channel_of.get(address, address): address for address in addresses}
    waiting: dict[tuple[str, str, bool], list[Backlog]] = defaultdict(list)
    for part in outbox.backlog(connection):
        channel = channel_of.get(part.address, part.address)
        repo = part.waits_for or part.repo
        if repo and repo not in context.repos:
            problem, needs_mending = f"this configuration has no repository {repo}; {_LEFT.format(repo)}", False
        elif repo and part.waits_for:
            problem = consent_wanted(context.repos[repo], channel if in_full or channel in labels else None)
            needs_mending = True
        else:
            hold = held.get(channel)
            problem, needs_mending = (hold.problem, hold.is_broken) if hold else ("", False)
        waiting[channel, problem, needs_mending].append(part)
    return [
        ChannelStatus(
            labels.get(channel, channel if in_full else "a subscribed channel"),
            sum(part.size for part in parts),
            min(time.time(), *(part.since for part in parts)),
            problem or None,
            needs_mending,
        )
        for (channel, problem, needs_mending), parts in sorted(waiting.items())
    ]
