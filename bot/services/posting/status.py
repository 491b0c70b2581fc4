"""How far each source lags, and what is waiting for Slack."""

import time
from collections import defaultdict

from bot.core.index.postings import repo_label
from bot.core.reports.status_report import ChannelStatus, SourceStatus, Status
from bot.services.channels.clearance import consent_wanted
from bot.services.history.scope import Scope
from bot.services.posting.backlog import Waiting, backlog
from bot.store.delivery import holds, news, troubles
from bot.store.delivery.channels import Addresses
from bot.store.delivery.holds import EVERY_CHANNEL
from bot.store.delivery.news import News
from bot.store.facts import repos

AWAITING_REBUILD = "until a rebuild ends, new commits wait for subscriptions that go by kind of commit"
_UNKNOWN = (
    "this configuration has no repository {0}; they are left for a process that has it,"
    " until `commitcast drop {0}` gives them up"
)


def current_status(scope: Scope, in_full: bool, is_for_guests: bool = False) -> Status:
    """Unless `in_full`, channels that only a subscription names stay unnamed: they may be private."""
    connection, context = scope.connection, scope.context
    sources, not_routed = [], news.waiting(connection)
    for name in scope.repos:
        state = repos.load(connection, name)
        problems = list(filter(None, [state.problem, state.warning])) if context.repos[name].is_polled else []
        if context.repos[name].inbox:
            broken = repos.load_inbox(connection, name, broken_only=True)
            problems += [f"inbox{'' if file == '.' else ' file ' + file}: {broken[file].problem}" for file in broken]
        if undecided := News.of(each for each in not_routed.get(name, ()) if each.waits_for == "rebuild").commits:
            problems.append(f"{AWAITING_REBUILD}: {len(undecided):,}")
        count = scope.commits.intersection_cardinality(scope.with_label(repo_label(name)))
        sources.append(
            SourceStatus(name, count, context.repos[name].is_polled, state.read_at, [] if is_for_guests else problems)
        )
    if is_for_guests:
        return Status(time.time(), sources, [], None, is_for_guests=True)

    paused = holds.load(connection).get(EVERY_CHANNEL)
    found = Status(time.time(), sources, _channels(scope, in_full), paused.problem if paused else None)
    refusal = troubles.load(connection, troubles.RELOAD)
    # Its cause may quote any part of the file.
    found.refused_reload = refusal and ("`commitcast status` says why" if context.hidden else refusal)
    return found


def _channels(scope: Scope, in_full: bool) -> list[ChannelStatus]:
    """A row for each channel and each reason that it has to wait."""
    connection, context = scope.connection, scope.context
    held, addresses = holds.load(connection), Addresses(connection)
    # Of a channel's names, one that the configuration uses is the best.
    labels = {
        addresses.channel_at(address): address
        for address in [*(addresses.known if in_full else ()), *context.config.channels]
    }
    waiting: dict[tuple[str, str, bool], list[Waiting]] = defaultdict(list)

    def unknown(repo: str | None) -> str:
        return _UNKNOWN.format(repo) if in_full else "their repository is no longer configured; see `commitcast status`"

    for part in backlog(scope):
        name = labels.get(part.channel, part.channel if in_full else "a subscribed channel")
        if part.obstacle == "unknown repository":
            problem, needs_mending = unknown(part.repo), False
        elif part.obstacle in ("consent", "readers"):
            channel_id = part.channel if in_full or part.channel in labels else None
            problem, needs_mending = (
                consent_wanted(context.repos[part.repo or ""], channel_id, part.obstacle == "readers"),
                True,
            )
        elif part.obstacle == "rebuild":
            problem, needs_mending = "links or folder moves are being worked out again", False
        else:
            hold = held.get(part.channel)
            problem, needs_mending = (hold.problem, hold.is_broken) if hold else ("", False)
        waiting[name, problem, needs_mending].append(part)
    for repo, arrivals in news.waiting(connection).items():
        if repo not in context.whole.repos:
            part = Waiting("", "commits", repo, len(News.of(arrivals).commits), min(each.at for each in arrivals))
            waiting["no channel yet", unknown(repo), False].append(part)
    return [
        ChannelStatus(
            name,
            sum(part.size for part in parts),
            min(time.time(), *(part.since for part in parts)),
            problem or None,
            needs_mending,
        )
        for (name, problem, needs_mending), parts in sorted(waiting.items())
    ]
