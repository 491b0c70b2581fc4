"""Works out one channel's next message."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.index.postings import repo_label
from bot.render import notices
from bot.render.blocks import Json, fitted
from bot.services.channels import metadata
from bot.services.channels.clearance import Clearance
from bot.services.channels.draft import Draft
from bot.services.digests.compose import DueDigest
from bot.services.history.scope import Scope
from bot.services.posting import corrections, lists
from bot.services.posting.lists import Lists
from bot.services.posting.queue import Queue
from bot.services.subscriptions import owed, undone_moves
from bot.services.subscriptions.filters import is_promised, repos_followed
from bot.services.subscriptions.routing import can_be_digested
from bot.slack.ids import is_direct
from bot.store.database.bitmaps import unpacked
from bot.store.delivery import channels, feeds, heard, messages, recalled
from bot.store.delivery.feeds import Feed
from bot.store.delivery.messages import Message
from bot.store.delivery.told import Told, ToldCommits, ToldForcePush, ToldNotice
from bot.store.derived.index import History
from bot.store.facts import commits


@dataclass(frozen=True)
class Edit:
    """A post, as it should read now."""

    original: Message
    content: Json
    repos: set[str]
    marks: dict[int, str]
    stale_since: float


class Composer:
    """Goes through all that a channel is owed, and stops at the first thing that takes a message.

    What needs none is settled on the way, and what the channel is not cleared for is withheld.
    """

    def __init__(self, history: History, queue: Queue, clearance: Clearance) -> None:
        context, wording = clearance.context.whole, clearance.context.wording
        self._wording, self._queue, self._clearance, self._connection = wording, queue, clearance, history.connection
        self._channel, self._all_subscriptions = queue.channel, context.subscriptions(history)
        self._subscriptions = self._all_subscriptions.of(queue.addresses)
        self._everything = Scope(context, history)
        self._scope = Scope(clearance.context, history)
        self._lists = Lists(self._scope, wording, self._subscriptions)
        self._feeds = [feed for feed in queue.feeds if feed.repo in context.repos]
        self._withheld = queue.withheld.keys() - clearance.context.repos.keys()
        self._changes: list[Callable[[Connection], object]] = []
        self.settled = BitMap()  # stale commits of which nothing needs to be said

    def compose(self) -> Draft | Edit | None:
        steps = self._rest_of_a_list, self._notices, self._force_pushes, self._commits, self._digests, self._edits
        return next((made for step in steps for made in step()), None)

    def save(self, connection: Connection) -> None:
        for change in self._changes:
            change(connection)
        heard.change(connection, self._channel, list(self.settled), stale_since=None)
        if (withheld := dict.fromkeys(self._withheld, self._clearance.is_inside)) != self._queue.withheld:
            channels.save_withheld(connection, self._channel, withheld)

    def _settle(self, told: Told) -> None:
        self._changes.append(partial(told.note, channel=self._channel, key=""))

    def _waits_for_consent(self, feed: Feed) -> bool:
        """Otherwise what it has of a private repository was never to go there."""
        subscription = self._all_subscriptions.behind(*feed.key)
        return is_promised(subscription, feed.repo) if subscription else not is_direct(self._channel)

    def _notices(self) -> Iterator[Draft]:
        for notice in self._queue.notices:
            token = recalled.token_of(notice.topic) if notice.topic else ""
            turn = undone_moves.turn_of(self._everything, notice)
            told = ToldNotice(notice.id, turn.receipt if turn else None)
            if token in self._queue.recalled:
                self._settle(told)
                self._changes.append(partial(recalled.remove, channel=self._channel, tokens=[token]))
            elif notice.needs not in (None, *self._everything.repos) or undone_moves.is_untrue(self._everything, turn):
                continue
            elif self._clearance.allows(notice.speaks_of):
                yield Draft("notice", json.loads(notice.content), notice.speaks_of, told, {"tells": token})
            elif notice.discreet:
                yield Draft("notice", json.loads(notice.discreet), [], told, {"tells": token})
            elif notice.needs and self._is_promised(notice.needs):
                self._withheld.add(notice.needs)
            else:
                self._settle(ToldNotice(notice.id))

    def _is_promised(self, repo: str) -> bool:
        config = self._everything.context.showing([repo]).config
        return any(is_promised(each, repo) and repos_followed(config, each) for each in self._subscriptions)

    def _stale_rows(self) -> Iterator[tuple[str, list[heard.Heard]]]:
        """By repository, of those that the channel is cleared for."""
        for repo in self._everything.repos if self._queue.stale else ():
            own = self._everything.with_label(repo_label(repo))
            if not (rows := [row for row in self._queue.stale if row.commit_id in own]):
                continue
            if repo in self._scope.repos:
                yield repo, rows
            elif is_direct(self._channel):
                self._changes.append(
                    partial(heard.change, channel=self._channel, ids=[r.commit_id for r in rows], stale_since=None)
                )
            else:
                self._withheld.add(repo)

    def _force_pushes(self) -> Iterator[Draft]:
        for repo, rows in self._stale_rows():
            if corrections.is_read(self._scope, repo):
                gone, back = corrections.force_pushes(self._scope, repo, self._channel, rows)
                for branches, are_removed in ((gone, True), (back, False)):
                    yield from self._force_push(repo, branches, are_removed) if branches else ()

    def _force_push(self, repo: str, branches: dict[int, str | None], are_removed: bool) -> Iterator[Draft]:
        moved, told = commits.by_id(self._connection, branches, False), ToldForcePush(list(branches), are_removed)
        about_them = (token for what in ("gone", "back") for token in metadata.of_each(what, moved).split())
        if any(token in self._queue.recalled for token in about_them):
            return  # a restored database has yet to take in what the channel was last told of them
        if len(moved) <= metadata.MOST_NAMED:
            token = metadata.of_each("gone" if are_removed else "back", moved)
        elif (token := recalled.token_of(str(are_removed), *sorted(c.sha for c in moved))) in self._queue.recalled:
            self._changes.append(partial(recalled.remove, channel=self._channel, tokens=[token]))
            return self._settle(told)
        where = ", ".join(dict.fromkeys(filter(None, branches.values())))
        content = (notices.force_push if are_removed else notices.returned)(self._wording, moved, where)
        yield Draft("notice", content, [repo], told, {"tells": token})

    def _due_commits(self) -> tuple[list[Feed], BitMap]:
        """With the feeds that owe them."""
        cleared, due = [], BitMap()
        for feed in (feed for feed in self._feeds if feed.cadence == "live"):
            if feed.repo in self._scope.repos:
                cleared.append(feed)
                due |= owed.due(self._scope, feed)
            elif self._waits_for_consent(feed):
                self._withheld.add(feed.repo)
            else:
                self._changes.append(partial(feeds.remove, ended=[feed]))
        if already := due and heard.by_channel(self._connection, self._channel, due):
            self._changes.append(partial(feeds.discharge, addresses=self._queue.addresses, ids=already))
        return cleared, due - already - owed.behind_a_rebuild(self._scope, self._queue.addresses, self._queue.unrouted)

    def _rest_of_a_list(self) -> Iterator[Draft]:
        for before in self._queue.unfinished:
            owing, due = self._due_commits()
            if rest := due & unpacked(before.rest):
                listing = json.loads(before.listing or "")
                yield self._part(owing, rest, listing["position"] + len(listing["commits"]), before.thread or before.ts)
            self._changes.append(partial(messages.change, message=before, rest=None))

    def _commits(self) -> Iterator[Draft]:
        owing, due = self._due_commits()
        if len(due) > lists.MAX_LISTED:
            ends = metadata.of_ends(self._scope, due)
            told = ToldCommits(
                list(self._queue.addresses), list(due), {}, owed.branches_heard_for(self._scope, owing, due)
            )
            yield Draft(
                "commits", self._lists.summary(due), ends, told, {"tells": " ".join(map("..".join, ends.values()))}
            )
        elif due:
            yield self._part(owing, due, 0, None)

    def _part(self, owing: Sequence[Feed], ids: BitMap, position: int, thread: str | None) -> Draft:
        branches = owed.branches_heard_for(self._scope, owing, ids)
        part = self._lists.part(ids, branches, position)
        told = ToldCommits(list(self._queue.addresses), list(part.marks), part.marks, branches)
        rest = ids - BitMap(part.marks)
        return Draft(
            "commits", part.content(self._wording), part.repos, told, part.metadata, thread, part.listing, rest
        )

    def _digests(self) -> Iterator[Draft]:
        for cadence in ("weekly", "daily"):
            behind = ((f, self._all_subscriptions.behind(*f.key)) for f in self._feeds if f.cadence == cadence)
            due = [feed for feed, its in behind if its and can_be_digested(self._scope.history, feed.repo, its)]
            for feed in (feed for feed in due if feed.repo not in self._scope.repos):
                private = self._digest(self._everything, [feed])
                if private.found and self._waits_for_consent(feed):
                    self._withheld.add(feed.repo)
                else:
                    self._settle(private.told)
            if cleared := [feed for feed in due if feed.repo in self._scope.repos]:
                digest = self._digest(self._scope, cleared)
                if digest.found:
                    yield digest.draft(self._wording)
                self._settle(digest.told)

    def _digest(self, scope: Scope, due: Sequence[Feed]) -> DueDigest:
        return DueDigest(scope, self._channel, self._subscriptions, due, self._queue.last_news)

    def _edits(self) -> Iterator[Edit]:
        for row in (row for _, rows in self._stale_rows() for row in rows):
            if (marks := corrections.changed_marks(self._scope, [row]).get(row)) is None:
                self.settled.add(row.commit_id)
                continue
            original = messages.load(self._connection, self._channel, row.message)
            part = original and original.listing and self._lists.again(json.loads(original.listing), self._channel)
            if original and part and (content := fitted(part.content(self._wording))) != json.loads(original.content):
                yield Edit(original, content, part.repos, part.marks, row.stale_since or 0)
            self._changes.append(partial(heard.note_marks, channel=self._channel, marks={row.commit_id: marks}))
            self.settled.add(row.commit_id)
