"""Turns what is queued for one channel into its messages."""

import json
import time
import uuid
from collections.abc import Iterable, Sequence
from itertools import groupby

from pyroaring import BitMap

from bot.core.language.query import Filter, only
from bot.core.language.schedule import Cadence
from bot.core.language.timespans import Window
from bot.core.language.typed_question import TypedQuestion
from bot.core.reports.entry import Announcement
from bot.core.reports.results import Restatement
from bot.render import digests, notices, posts
from bot.render.blocks import Json, fitted
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.history.digests import digest
from bot.services.history.entries import announcements
from bot.services.history.names import spelt_out, without_hidden
from bot.services.history.scope import Scope
from bot.services.posting.clearance import repos_open_to
from bot.store import commits, outbox
from bot.store.index import History
from bot.store.outbox import Item, MessageKind, Outgoing

MAX_LISTED = 1000


class Composer:
    def __init__(
        self, context: Context, history: History, wording: Wording, channel: str, addresses: set[str], is_inside: bool
    ) -> None:
        """`is_inside` says that the channel may see private repositories whose configuration does not name it."""
        self._wording, self._channel, self._connection = wording, channel, history.connection
        self._open = repos_open_to(context, addresses)
        self._subscriptions = context.subscriptions(history).of(addresses)
        self._scope = Scope(context, history, None if is_inside else self._open)
        self._heard: dict[int, str] = {}
        self.made: list[Outgoing] = []
        # The key of the message that tells of each commit.
        self.carried: dict[int, str] = {}

    def compose(self, items: Sequence[Item]) -> None:
        """The items must have been read before the history was opened, so that it knows their commits."""
        ids = {item.commit_id for item in items if item.commit_id}
        self._heard = outbox.who_heard(self._connection, ids).get(self._channel, {})
        self._report_gone(item for item in items if item.kind == "gone")
        self._announce(item for item in items if item.kind == "commit")
        self._digests([json.loads(item.detail or "") for item in items if item.kind == "digest"])
        edited = (item.commit_id for item in items if item.kind == "edit")
        for key in dict.fromkeys(self._heard[number] for number in edited if number in self._heard):
            self._edit(key)

    def _add(
        self, kind: MessageKind, content: Json, repos: Iterable[str], key: str | None = None,
        parent: str | None = None, layout: Json | None = None,
    ) -> str:  # fmt: skip
        key = key or uuid.uuid4().hex
        is_private = not self._open.issuperset(repos)
        self.made.append(
            Outgoing(
                self._channel,
                key,
                kind,
                json.dumps(fitted(content)),
                parent,
                json.dumps(layout) if layout else None,
                is_private,
                time.time(),
            )
        )
        return key

    def _filters(self, cadence: Cadence) -> list[Filter]:
        public = (only("repo", *sorted(self._scope.context.public_repos)),)
        wanted = (subscription for subscription in self._subscriptions if subscription.cadence == cadence)
        return without_hidden(
            self._scope,
            (
                subscription.filter + public if subscription.public_only else subscription.filter
                for subscription in wanted
            ),
        )

    def _announce(self, items: Iterable[Item]) -> None:
        scope = self._scope
        branches: dict[int, str | None] = {}
        for item in items:
            number = item.commit_id or 0
            if number not in self._heard and number in scope.stored:
                branches.setdefault(number, item.detail)
        if not branches:
            return
        in_open = scope.select((only("repo", *self._open),), BitMap(branches))
        # A message is for the inside or for anyone, so that holding one back costs the other nothing.
        for _, run in groupby(branches, in_open.__contains__):
            ids = list(run)
            if len(ids) > MAX_LISTED:
                self._summarise(ids)
                continue
            told, position, thread = self._announcements(ids, branches), 0, None
            for part in posts.split(self._wording, told):
                listed = [each.entry.commit for each in part]
                layout = {"commits": [(c.id, branches[c.id]) for c in listed], "total": len(told), "position": position}
                content = posts.post(self._wording, part, len(told), position)
                key = self._add("commits", content, {c.repo for c in listed}, parent=thread, layout=layout)
                self.carried |= {commit.id: key for commit in listed}
                position, thread = position + len(part), thread or key

    def _announcements(self, ids: Sequence[int], branches: dict[int, str | None]) -> list[Announcement]:
        return announcements(self._scope, {number: branches[number] for number in ids}, self._filters("live"))

    def _summarise(self, ids: list[int]) -> None:
        scope, members = self._scope, BitMap(ids)
        by_author = scope.timeline.count_by_author(members).most_common()
        people = list(dict.fromkeys(scope.people.by_author_id[number].name for number, _ in by_author))
        browse = TypedQuestion(last_id=members.max(), first_id=members.min(), cadence="live")
        repos = [name for name in scope.repos if scope.select((only("repo", name),), members)]
        self.carried |= dict.fromkeys(ids, self._add("commits", posts.flood(len(ids), people, browse), repos))

    def _report_gone(self, items: Iterable[Item]) -> None:
        branches = {
            number: item.detail
            for item in items
            if (number := item.commit_id or 0) in self._heard and number not in self._scope.stored  # or it is back
        }
        visible = [commit for commit in commits.by_id(self._connection, branches) if commit.repo in self._scope.repos]
        for repo in dict.fromkeys(commit.repo for commit in visible):
            gone = [commit for commit in visible if commit.repo == repo]
            names = ", ".join(dict.fromkeys(filter(None, (branches[commit.id] for commit in gone))))
            self._add("notice", notices.force_push(self._wording, gone, names), [repo])

    def _digests(self, due: list[tuple[Cadence, int, int]]) -> None:
        """Of those that waited while the channel was broken, the latest is sent, covering them all."""
        scope, config = self._scope, self._scope.context.config
        for cadence in ("weekly", "daily"):
            if not (windows := [(start, end) for kind, start, end in due if kind == cadence]):
                continue
            window = Window(min(start for start, _ in windows), max(end for _, end in windows))
            filters, key = self._filters(cadence), f"{cadence}:{window.end}"
            if self._is_known(key) or not (filters := self._not_in_weekly(filters, cadence, window)):
                continue
            if found := scope.find(filters, scope.within(window)):
                restated = Restatement(
                    [spelt_out(scope, clauses) for clauses in filters], window, config.zone, int(time.time())
                )
                gathered = digest(scope, TypedQuestion("digest", cadence=cadence), restated, filters, found, cadence)
                # Its heading and its totals can speak of any repository in sight, not only those with commits.
                self._add("digest", digests.digest(self._wording, gathered), scope.repos, key)

    def _not_in_weekly(self, filters: list[Filter], cadence: Cadence, window: Window) -> list[Filter]:
        """In the week's slot, a daily digest is sent only for what the weekly one leaves out."""
        if cadence == "daily" and self._is_known(f"weekly:{window.end}"):
            return [clauses for clauses in filters if clauses not in self._filters("weekly")]
        return filters

    def _is_known(self, key: str) -> bool:
        return any(made.key == key for made in self.made) or bool(outbox.message(self._connection, self._channel, key))

    def _edit(self, key: str) -> None:
        original = outbox.message(self._connection, self._channel, key)
        if not (original and original.layout):
            return
        layout = json.loads(original.layout)
        branches = dict(layout["commits"])
        repos = {commit.repo for commit in commits.by_id(self._connection, branches)}
        if repos <= self._scope.repos.keys():
            told = self._announcements(list(branches), branches)
            content = posts.post(self._wording, told, layout["total"], layout["position"])
            if fitted(content) != json.loads(original.content):
                self._add("edit", content, repos, parent=key)
