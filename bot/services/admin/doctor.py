"""Checks a set-up from end to end, and says how to fix what is wrong."""

import asyncio
import difflib
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from pathlib import Path

from bot.config import Config, Repo
from bot.core.errors import CommitcastError, InputError
from bot.core.reports.status_report import Status
from bot.render.phrases import count, duration
from bot.render.wording import Wording
from bot.services.admin import doctor_rules
from bot.services.admin.findings import Finding, Level
from bot.services.channels.clearance import consent_wanted, is_open, readers_of
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.intake import sync
from bot.services.posting.status import AWAITING_REBUILD, current_status
from bot.services.subscriptions.dead_ends import find_dead_ends
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.manifest import OPTIONAL_SCOPES, SCOPES
from bot.sources import inbox
from bot.sources.inspection import files_at
from bot.store.database import upgrade
from bot.store.database.connections import Database
from bot.store.database.sqlite import file_of
from bot.store.delivery.channels import Addresses

# Longer than an outage that is worth waiting out, or a rolling deploy.
_STALLED_SECONDS = 600


def examine(config: Config) -> Iterator[Finding]:
    yield from _secrets(config)
    if not config.channels:
        yield Finding("note", "channels", "no area names one, so only subscriptions will be posted")
    if config.secrets.get("SLACK_BOT_TOKEN"):
        yield from asyncio.run(_slack(config))
    unread = {repo.name for repo in config.repos}
    yield from _database(config, unread)
    for repo in config.repos:
        yield from _source(config, repo, repo.name in unread)


def _secrets(config: Config) -> Iterator[Finding]:
    has = config.secrets.get
    where = "in the environment or in .env beside the configuration"
    if not has("SLACK_BOT_TOKEN"):
        yield Finding("problem", "SLACK_BOT_TOKEN", f"not set; put the app's Bot User OAuth Token {where}")
    if not (has("SLACK_APP_TOKEN") or has("SLACK_SIGNING_SECRET")):
        fix = f"put SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP) {where}"
        yield Finding("problem", "commands", f"Slack has no way to reach the bot; {fix}")
    for name, endpoint in (("COMMITCAST_INGEST_TOKEN", "records"), ("COMMITCAST_WEBHOOK_SECRET", "webhook")):
        if not has(name):
            yield Finding("note", name, f"not set, so POST /repos/NAME/{endpoint} is closed")


async def _slack(config: Config) -> list[Finding]:
    """One check's failure must not hide another's, unless it needs the same token."""
    findings = []

    async def check(subject: str, results: AsyncIterator[Finding]) -> bool:
        try:
            async for finding in results:
                findings.append(finding)
        except CommitcastError as error:
            is_unreachable = isinstance(error, SlackError) and error.code == "unreachable"
            fix = "; check the network, and SLACK_API_URL if it is set" if is_unreachable else ""
            findings.append(Finding("problem", subject, f"{error}{fix}"))
            return False
        return True

    try:
        slack = Slack(config.secrets)
    except InputError as error:
        return [Finding("problem", "Slack", str(error))]
    async with slack:
        if await check("SLACK_BOT_TOKEN", _bot_token(slack)) and await check("channels", _channels(config, slack)):
            await check("readers", _readers(config, slack))
        if app_token := config.secrets.get("SLACK_APP_TOKEN"):
            await check("SLACK_APP_TOKEN", _app_token(slack, app_token))
    return findings


async def _bot_token(slack: Slack) -> AsyncIterator[Finding]:
    identity = await slack.identity()
    yield Finding("ok", "SLACK_BOT_TOKEN", f"signed in to {identity.team}")
    for scope in [scope for scope in SCOPES if identity.scopes is not None and scope not in identity.scopes]:
        fix = OPTIONAL_SCOPES.get(scope, "add it under OAuth & Permissions, then reinstall the app")
        words = f"missing (needed to {SCOPES[scope]}); {fix}"
        yield Finding("note" if scope in OPTIONAL_SCOPES else "problem", f"scope {scope}", words)


async def _app_token(slack: Slack, token: str) -> AsyncIterator[Finding]:
    await slack.socket_url(token)
    yield Finding("ok", "SLACK_APP_TOKEN", "Socket Mode can connect")


async def _channels(config: Config, slack: Slack) -> AsyncIterator[Finding]:
    if not (addresses := config.channels):
        return
    listed = await slack.channels()
    for address in addresses:
        try:
            if address.startswith("#") and address not in listed:
                raise SlackError("channel_not_found")
            channel = listed.get(address) or await slack.channel(address)
            if channel.is_archived:
                raise SlackError("is_archived")
        except SlackError as error:
            close = difflib.get_close_matches(address, listed.keys() - {address}, 1, 0.75)
            yield Finding("problem", address, str(error) + (f"; did you mean {close[0]}?" if close else ""))
        else:
            yield Finding("ok", address, "joined" if channel.is_member else "the bot joins it with its first post")
            if channel.is_shared:
                wanted = [
                    Finding("problem", address, consent_wanted(repo, channel.id))
                    for repo in config.repos
                    if address in repo.channels() and not is_open(repo, channel.id)
                ]
                seen = "it is shared with another organisation, which will see these commits"
                for finding in wanted or [Finding("note", address, seen)]:
                    yield finding


async def _readers(config: Config, slack: Slack) -> AsyncIterator[Finding]:
    for repo in config.repos:
        subject = f"readers of {repo.name}"
        if repo.public:
            yield Finding("ok", subject, "anyone, guests and other organisations too")
            continue
        readers = await readers_of(slack, repo, lambda: asyncio.to_thread(_earlier_ids, config))
        private = ", ".join(readers.channels.values())
        who = "every full member" if readers.is_everyone else f"the full members of {private}" if private else "nobody"
        # `readers` does not keep it from the channels that it is posted to.
        posted_to = repo.channels() if repo.readers and not readers.is_everyone else ()
        others = dict.fromkeys([*(each for each in posted_to if each not in repo.readers), *repo.share_with])
        yield Finding("ok", subject, who + "".join(f", and all in {each}" for each in others))
        for address in readers.not_found if repo.readers else ():
            yield Finding("problem", subject, f"{address}: {SlackError('channel_not_found')}")


def _earlier_ids(config: Config) -> dict[str, str]:
    """The bot goes on with a renamed channel. If the database cannot say which, its own check says why."""
    if (file := file_of(config.database_url)) and not file.exists():
        return {}
    try:
        with closing(Database(config.database_url)) as database, database.read() as connection:
            return Addresses(connection).known if upgrade.revision(connection) else {}
    except CommitcastError:
        return {}


def _database(config: Config, unread: set[str]) -> Iterator[Finding]:
    """Takes the repositories that have stored commits out of `unread`."""
    if (file := file_of(config.database_url)) and not file.exists():
        if os.access(file.parent, os.W_OK):
            yield Finding("ok", "database", f"{file} will be made at the first start")
        else:
            yield Finding("problem", "database", f"cannot write in {file.parent}; make the folder, or change database")
        return
    try:
        with closing(Database(config.database_url)) as database:
            # Migrating it would stop a bot of the older version that is still running.
            if upgrade.is_older(database):
                words = "the next start migrates it; stop the older version first, and run doctor again afterwards"
                yield Finding("note", "database", f"{database.name} has an older format and is not checked: {words}")
                unread.clear()
                return
        with Context.open(config) as context, context.reading() as history:
            context.check_store(by_writing=True)
            yield Finding("ok", "database", context.database.name)
            scope = Scope(context, history)
            status = current_status(scope, in_full=True)
            unread.difference_update(source.repo for source in status.sources if source.commits)
            yield from _troubles(status)
            yield from _lapses(scope)
            yield from doctor_rules.by_history(scope)
    except CommitcastError as error:
        yield Finding("problem", "database", f"{error}; check the database setting and the server")


def _troubles(status: Status) -> Iterator[Finding]:
    """All that `status` warns of. Only what a running bot gets over by itself, and soon, is no problem."""
    for source in status.sources:
        for problem in source.problems:
            if problem.startswith(AWAITING_REBUILD):
                yield Finding("note", f"repository {source.repo}", problem)
            else:
                fix = "once that is mended, the next read clears this"
                yield Finding("problem", f"repository {source.repo}", f"at the last read: {problem}; {fix}")
    if status.refused_reload:
        fix = "once that is mended, send SIGHUP again"
        yield Finding("problem", "configuration", f"the bot refused to reload it: {status.refused_reload}; {fix}")
    if status.paused:
        yield Finding("problem", "posting", f"paused: {status.paused}; once that is mended, restart the bot")
    for channel in status.channels:
        waited = status.now - channel.since
        if channel.problem or waited > _STALLED_SECONDS:
            why = channel.problem or "nothing has posted them; see that `commitcast serve` is running"
            fix = "; once that is mended, run `commitcast retry`" if channel.needs_mending else ""
            level: Level = "problem" if channel.needs_mending or waited > _STALLED_SECONDS else "note"
            yield Finding(level, channel.name, f"{channel.waiting:,} waiting for {duration(waited)}: {why}{fix}")


def _lapses(scope: Scope) -> Iterator[Finding]:
    wording = Wording(scope.context.config)
    for dead_end in find_dead_ends(scope):
        subject = f"subscription of {dead_end.subscription.address} to {wording.filter(dead_end.subscription.filter)}"
        where = "" if dead_end.is_about_the_source else " in the configuration"
        fix = f"restore that{where}, or unsubscribe in that channel"
        if dead_end.is_whole:
            yield Finding("problem", subject, f"it can no longer fire: {dead_end.reason}; {fix}")
        else:
            yield Finding("note", subject, f"only part of it can still fire: {dead_end.reason}")


def _source(config: Config, repo: Repo, is_unread: bool) -> Iterator[Finding]:
    subject = f"repository {repo.name}"
    try:
        if not (repo.inbox or repo.is_polled or config.secrets.get("COMMITCAST_INGEST_TOKEN")):
            yield Finding("note", subject, "only `commitcast ingest` can bring it commits; set git, gitiles or inbox")
        if repo.inbox:
            files = inbox.list_files(config.path(repo.inbox))
            yield Finding("ok", subject, f"its inbox has {count(len(files), 'file')}")
        if repo.is_polled:
            with closing(sync.open_source(config, repo)) as source:
                source.probe()
                if repo.git and isinstance(config.location(repo.git), str) and not config.mirror(repo).exists():
                    yield Finding("note", subject, "fetching its history for the first time, which can take minutes")
                branches = sync.followed_branches(repo, source.refs())
            yield Finding("ok", subject, f"following {', '.join(list(branches)[:5]) or 'an empty repository'}")
            if repo.git and branches and is_unread:
                location = config.location(repo.git)
                folder = location if isinstance(location, Path) else config.mirror(repo)
                paths = {path for tip in list(branches.values())[:5] for path in files_at(folder, tip)}
                yield from doctor_rules.by_files(config, repo, paths)
    except InputError as error:
        yield Finding("problem", subject, str(error))
    except CommitcastError as error:
        yield Finding("problem", subject, f"{error}; check its source in the configuration")
    if not repo.site.url:
        yield Finding("note", subject, "its commits will have no links; set url to its web address")
