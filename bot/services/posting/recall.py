"""Teaches a restored database what channels have heard since its backup, from the metadata of the bot's messages."""

import asyncio
import json
from collections.abc import Mapping
from typing import get_args

import structlog
from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.commits.commit import Commit
from bot.core.commits.paths import folded
from bot.core.index.postings import NOTHING, repo_label, union
from bot.core.query.schedule import Cadence
from bot.core.query.timespans import WEEK, Window
from bot.services.channels import metadata
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.posting.corrections import is_read
from bot.services.posting.queue import Queue
from bot.services.subscriptions import owed
from bot.slack.client import Posted, Slack
from bot.slack.failures import SlackError
from bot.store.delivery import feeds, heard, messages, recalled
from bot.store.delivery.heard import Heard
from bot.store.delivery.messages import Message, MessageKind
from bot.store.facts import ancestry, commits, repos

_DIGESTS: tuple[Cadence, ...] = ("daily", "weekly")

log = structlog.get_logger()


async def forgotten_posts(context: Context, slack: Slack, channel: str) -> list[Posted]:
    """The bot's messages in the channel since the last one that the database knows, the oldest first."""
    since, threads = await asyncio.to_thread(_where_to_look, context, channel, slack.clock.now())
    try:
        found = await slack.own_posts(channel, None, since)
        for thread in sorted(threads | {post.ts for post in found if _has_a_thread(json.loads(post.facts))}):
            found += [post for post in await slack.own_posts(channel, thread, since) if post.ts != thread]
    except SlackError as error:
        if error.code != "missing_scope":
            raise
        log.warning("cannot read the channel, so a restore could repeat posts", channel=channel)
        return []
    return sorted(set(found), key=lambda post: post.ts)


def _where_to_look(context: Context, channel: str, now: float) -> tuple[float, set[str]]:
    """A time, and the threads of unfinished lists. Nothing is posted long before it lands."""
    with context.database.read() as connection:
        queue = Queue(connection, channel)
        first = commits.by_id(connection, union(feed.owed for feed in queue.feeds)[:1], False)
        times = [now, *(commit.landed for commit in first), *(feed.covered_to or now for feed in queue.feeds)]
        since = max(messages.last_ts(connection, channel), min(times) - WEEK)
    return since, {each.thread or each.ts or "" for each in queue.unfinished}


def _has_a_thread(facts: Mapping[str, object]) -> bool:
    return facts.get("position") == 0 and facts.get("total") != len(str(facts.get("tells")).split())


def note_posts(connection: Connection, channel: str, found: list[Posted]) -> None:
    """What they told is kept as tokens, until its commits are stored again."""
    for post in found:
        if known := messages.load(connection, channel, post.key):
            messages.finish(connection, known, post.ts)
            continue
        facts = json.loads(post.facts)
        kind: MessageKind = next((each for each in get_args(MessageKind) if each == post.kind), "notice")
        listing, tokens = post.facts if "position" in facts else None, facts.get("tells", "").split()
        messages.add(connection, Message(channel, post.key, kind, "{}", listing, ts=post.ts, thread=post.thread))
        recalled.remove(connection, channel, list(filter(None, map(metadata.opposite, tokens))))
        recalled.add(connection, channel, post.key, tokens)
    recalled.remove(connection, channel, [recalled.UNREAD])


class Recollection:
    """What a channel's tokens say of the commits that are stored by now. `metadata.py` explains the tokens."""

    def __init__(self, scope: Scope, queue: Queue) -> None:
        self._scope, self._queue = scope, queue
        self._owing = [feed for feed in queue.feeds if feed.cadence == "live" and feed.repo in scope.repos]
        self._owed = union(feed.owed for feed in self._owing)
        self._being_read = {*repos.half_read(scope.connection), *queue.unrouted}
        self.posted: dict[int, str] = {}  # with the key of the message
        self.removed: dict[int, bool] = {}
        self._skipped, self._digested = BitMap(), {cadence: BitMap() for cadence in _DIGESTS}
        self._spent = [token for token, key in queue.recalled.items() if self._take(token, key)]
        for cadence, ids in self._digested.items():
            ids -= heard.in_digests(scope.connection, queue.channel, cadence) if ids else NOTHING

    def __bool__(self) -> bool:
        return bool(self._spent or any(self._digested.values()))

    def _take(self, token: str, key: str) -> bool:
        """Says whether that is all there is to learn from it."""
        what, _, sha = token.rpartition("/")
        if ":" in token:
            return self._take_long_digest(*token.split(":"))
        first, _, last = sha.rpartition("..")
        if not (named := metadata.commits_with(self._scope, last)):
            return False
        commit = next((each for each in named if each.id in self._owed), named[0])
        if what in self._digested:
            self._digested[what].add(commit.id)
        elif not (self._is_routed(commit) and (not what or is_read(self._scope, commit.repo))):
            return False
        elif what:
            self.removed[commit.id] = what == "gone"
        else:
            self._take_post(
                commit, min([each.id for each in metadata.commits_with(self._scope, first)] or [commit.id]), key
            )
        return True

    def _is_routed(self, commit: Commit) -> bool:
        return commit.id in self._owed or commit.repo not in self._being_read

    def _take_post(self, last: Commit, first: int, key: str) -> None:
        """What is owed from before it would have been posted first, had the channel followed that then."""
        own = self._owed & self._scope.with_label(repo_label(last.repo))
        self.posted |= dict.fromkeys([*(own & BitMap(range(first, last.id))), last.id], key)
        if last.id in own and last.id not in self._skipped:
            before = own & ancestry.ancestors(self._scope.connection, last.repo, [last.id])
            self._skipped |= before - self._awaiting_a_move(last)

    def _awaiting_a_move(self, last: Commit) -> BitMap:
        """Those in the new place of a move that was under way then. They are posted only with its last step."""
        moves = self._scope.areas(last.repo).lineage.moves
        return union(self._scope.history.at(folded(move.new)) for move in moves if move.began < last.id < move.commit)

    def _take_long_digest(self, cadence: str, slot: str, last_sha: str = "") -> bool:
        """Until its last commit is stored again, it is taken to have had all that landed before its slot."""
        had, named = self._scope.within(Window(end=int(slot))), metadata.commits_with(self._scope, last_sha)
        for last in named:
            had = had & self._scope.with_label(repo_label(last.repo)) & BitMap(range(last.id + 1))
        for each in (each for each in _DIGESTS if each == cadence and last_sha):
            self._digested[each] |= had
        return bool(named) or not last_sha

    def save(self, connection: Connection) -> None:
        channel, posted = self._queue.channel, BitMap(self.posted)
        branches = owed.branches_heard_for(self._scope, self._owing, posted)
        new = posted - heard.by_channel(connection, channel, posted)
        heard.add(
            connection, (Heard(number, channel, self.posted[number], branch=branches.get(number)) for number in new)
        )
        feeds.discharge(connection, self._queue.addresses, posted | self._skipped)
        for number, is_removed in self.removed.items():
            heard.change(connection, channel, [number], is_removed=is_removed)
        for cadence, ids in self._digested.items():
            heard.add_to_digests(connection, channel, cadence, ids)
        recalled.remove(connection, channel, self._spent)
