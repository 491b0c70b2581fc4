"""Turns what is queued for one channel into its messages."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping

from pyroaring import BitMap, BitMap64

from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Announcement
from bot.render import notices, posts
from bot.render.blocks import fitted
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.history.entries import announcements
from bot.services.history.scope import Scope
from bot.services.posting import tokens
from bot.services.posting.clearance import Clearance
from bot.services.posting.compose_digests import compose_digests
from bot.services.posting.plan import Items, Plan
from bot.services.subscriptions.filters import filters_of, is_promised_private
from bot.slack.ids import is_direct
from bot.store.delivery import outbox, sent
from bot.store.delivery.outbox import Item, ItemKind
from bot.store.delivery.sent import MISSED, Heard
from bot.store.derived.index import History
from bot.store.facts import ancestry, commits

MAX_LISTED = 1000


class Composer:
    """Draws up the plan for one channel's queue, as far as the channel is cleared."""

    def __init__(self, context: Context, history: History, wording: Wording, plan: Plan, clearance: Clearance) -> None:
        """The plan's items must have been read before the history was opened, so that it knows their commits."""
        self._wording, self._plan, self._clearance, self._connection = wording, plan, clearance, history.connection
        self._addresses = outbox.addresses_of(self._connection, plan.channel)
        self._subscriptions = context.subscriptions(history).of(self._addresses)
        self._scope = Scope(context, history, None if clearance.is_inside else clearance.repos)
        ids = {item.commit_id for item in plan.items.values() if item.commit_id}
        self._heard = sent.heard_by(self._connection, plan.channel, ids)

    def compose(self) -> None:
        plan = self._plan
        cleared: dict[ItemKind, dict[int, Item]] = defaultdict(dict)
        for number, item in plan.items.items():
            kind = "commit" if item.kind == "back" and self._was_missed(item) else item.kind
            if kind in ("digest", "notice") or item.repo in self._scope.repos:
                cleared[kind][number] = item
            elif item.repo and self._is_worth_waiting(kind, item):
                plan.withhold(number, item.repo)
        if plan.recalled:
            self._skip_recalled(cleared["commit"])
            self._recall_force_pushes([cleared["gone"], cleared["back"]])
        for number, item in cleared["notice"].items():
            self._notice(number, item)
        self._report_force_push(cleared["gone"], is_removal=True)
        self._report_force_push(cleared["back"], is_removal=False)
        self._announce(cleared["commit"])
        compose_digests(self._scope, self._wording, plan, self._subscriptions, cleared["digest"])
        edits = defaultdict(list)
        for number, item in cleared["edit"].items():
            edits[self._message_about(item)].append(number)
        for key in filter(None, edits):
            self._edit(key, edits[key])

    def _message_about(self, item: Item) -> str:
        return self._heard.get(item.commit_id or 0, Heard(MISSED, False)).message

    def _was_missed(self, item: Item) -> bool:
        return item.commit_id in self._heard and not self._message_about(item)

    def _is_worth_waiting(self, kind: ItemKind, item: Item) -> bool:
        """For an item that the channel is not cleared for."""
        if kind != "commit":
            return bool(self._message_about(item)) and not is_direct(self._plan.channel)
        if item.subscription_id is None:
            return not is_direct(self._plan.channel) or any(each.is_configured for each in self._subscriptions)
        return any(each.id == item.subscription_id and is_promised_private(each) for each in self._subscriptions)

    def _notice(self, number: int, item: Item) -> None:
        plan, notice = self._plan, outbox.notice_of(item)
        token = tokens.of_words(notice.topic) if notice.topic else ""
        if plan.spend(token):
            return
        if self._clearance.allows(notice.repos):
            plan.send("notice", notice.content, notice.repos, [number], facts={"tells": token})
        elif notice.discreet:
            plan.send("notice", notice.discreet, [], [number], facts={"tells": token})
        elif notice.may_wait and notice.repos and not is_direct(plan.channel):
            plan.withhold(number, min(set(notice.repos) - self._clearance.repos))

    def _report_force_push(self, items: Items, is_removal: bool) -> None:
        """Only what is still so, and is news to the channel."""
        by_repo: dict[str, dict[int, Item]] = defaultdict(dict)
        for number, item in items.items():
            commit_id = item.commit_id or 0
            is_so = (commit_id not in self._scope.stored) == is_removal
            if is_so and self._message_about(item) and self._heard[commit_id].is_removed != is_removal:
                by_repo[item.repo or ""][number] = item
        for repo, told in by_repo.items():
            moved = commits.by_id(self._connection, sorted({item.commit_id or 0 for item in told.values()}), False)
            if len(moved) <= tokens.MOST_NAMED:
                token = tokens.of_each("gone" if is_removal else "back", moved)
            elif self._plan.spend(token := tokens.of_words(str(is_removal), *sorted(commit.sha for commit in moved))):
                self._plan.settle("notice", told)
                continue
            branches = ", ".join(dict.fromkeys(filter(None, (item.detail for item in told.values()))))
            content = (notices.force_push if is_removal else notices.returned)(self._wording, moved, branches)
            self._plan.send("notice", content, [repo], told, facts={"tells": token})

    def _untold(self, items: Items) -> dict[int, list[int]]:
        """By commit, its items."""
        untold: dict[int, list[int]] = defaultdict(list)
        for number, item in items.items():
            if not self._message_about(item):
                untold[item.commit_id or 0].append(number)
        return untold

    def _announce(self, items: Items) -> None:
        told = self._untold(items)
        self._plan.missed += [commit_id for commit_id in told if commit_id not in self._scope.stored]
        # In the order of their arrival, also where some were first queued for another channel.
        ids = sorted(commit_id for commit_id in told if commit_id in self._scope.stored)
        if len(ids) > MAX_LISTED:
            self._summarise(ids, told)
        elif ids:
            self._list({commit_id: items[told[commit_id][0]].detail for commit_id in ids}, told)

    def _skip_recalled(self, items: dict[int, Item]) -> None:
        """And those that came before them: they would have been posted first, had the channel followed them then."""
        untold = self._untold(items)
        recalled = self._recalled(list(untold))
        for commit_id, key in recalled.items():
            self._plan.settle("commits", untold.pop(commit_id), key)
            self._heard[commit_id] = Heard(key, False)
        for repo in {items[numbers[0]].repo or "" for numbers in untold.values()} if recalled else ():
            own = [item.commit_id for item in items.values() if item.repo == repo and item.commit_id in recalled]
            for commit_id in ancestry.ancestors(self._connection, repo, own) & BitMap(untold):
                self._plan.missed.append(commit_id)
                for number in untold[commit_id]:
                    del items[number]

    def _recall_force_pushes(self, queued: list[dict[int, Item]]) -> None:
        """Takes note of what forgotten notices said, and queues whatever makes that true again."""
        plan, scope = self._plan, self._scope
        for what in ("gone", "back"):
            for commit in tokens.said_of(scope, what, list(plan.recalled)):
                for items in queued:
                    for number in [number for number, item in items.items() if item.commit_id == commit.id]:
                        del items[number]
                heard = self._heard.get(commit.id) or sent.heard_by(self._connection, plan.channel, [commit.id])
                if heard and scope.repos[commit.repo].state.is_current:
                    plan.spend(tokens.of_each(what, [commit]))
                    plan.told_gone[commit.id] = what == "gone"
                    plan.added.append(Item(plan.channel, "back" if commit.id in scope.stored else "gone", commit.id))

    def _recalled(self, ids: list[int]) -> dict[int, str]:
        """Those that the channel heard of before the database was restored. A summary names its first and last."""
        spans = [
            (ends, key)
            for token, key in self._plan.recalled.items()
            if ".." in token and len(ends := tokens.commits_with(self._scope, token.split(".."))) == 2
        ]
        found = {}
        for commit in commits.by_id(self._connection, ids, False):
            within = (key for (a, b), key in spans if a.repo == commit.repo and a.id <= commit.id <= b.id)
            named = self._plan.spend(tokens.of_commit(commit)) or self._plan.spend(commit.short_sha)
            if key := named or next(within, None):
                found[commit.id] = key
        return found

    def _list(self, branches: dict[int, str | None], told: Mapping[int, list[int]]) -> None:
        position, thread = 0, None
        for part in posts.split(self._wording, self._announcements(branches)):
            listed = [each.entry.commit for each in part]
            place = {"total": len(branches), "position": position}
            key = self._plan.send(
                "commits", posts.post(self._wording, part, len(branches), position), {c.repo for c in listed},
                [number for commit in listed for number in told[commit.id]], parent=thread,
                layout=json.dumps({"commits": [(c.id, branches[c.id]) for c in listed], **place}),
                facts={"tells": " ".join(map(tokens.of_commit, listed)), **place},
            )  # fmt: skip
            position, thread = position + len(part), thread or key

    def _announcements(self, branches: Mapping[int, str | None]) -> list[Announcement]:
        return announcements(self._scope, branches, filters_of(self._scope, self._subscriptions, "live"))

    def _summarise(self, ids: list[int], told: Mapping[int, list[int]]) -> None:
        scope, members, items = self._scope, BitMap(ids), BitMap64(n for each in ids for n in told[each])
        for number, commit_id in self._beyond_the_page():
            items.add(number)
            members.add(commit_id)
        by_author = scope.timeline.count_by_author(members).most_common()
        people = list(dict.fromkeys(scope.people.by_author_id[number].name for number, _ in by_author))
        filters = tuple(filters_of(scope, self._subscriptions, "live")) or None
        browse = TypedQuestion(last_id=members.max(), first_id=members.min(), cadence="live", filters=filters)
        ends = tokens.of_ends(scope, members)
        facts = {"tells": " ".join(map("..".join, ends.values()))}
        self._plan.send("commits", posts.flood(len(members), people, browse), ends, items, facts=facts)

    def _beyond_the_page(self) -> Iterator[tuple[int, int]]:
        """The further items that one summary can tell, each with its commit."""
        page = self._plan.items
        while len(page) == outbox.PAGE_SIZE:
            page = outbox.ready(self._connection, self._addresses, self._scope.repos, after=max(page))
            ids = {number: item.commit_id or 0 for number, item in page.items() if item.kind == "commit"}
            heard = sent.heard_by(self._connection, self._plan.channel, ids.values())
            yield from (
                (number, each) for number, each in ids.items() if each in self._scope.stored and each not in heard
            )

    def _edit(self, key: str, told: list[int]) -> None:
        original = outbox.message(self._connection, self._plan.channel, key)
        if not (original and original.layout):
            return
        layout = json.loads(original.layout)
        if "tells" in layout:  # a message that was recalled from Slack
            branches = {commit.id: None for commit in tokens.commits_with(self._scope, layout["tells"].split())}
            if len(branches) < len(layout["tells"].split()):
                return
        else:
            branches = dict(layout["commits"])
        repos = {commit.repo for commit in commits.by_id(self._connection, branches, False)}
        if self._clearance.allows(repos):
            content = posts.post(self._wording, self._announcements(branches), layout["total"], layout["position"])
            if fitted(content) != json.loads(original.content):
                self._plan.send("edit", content, repos, told, parent=key)
