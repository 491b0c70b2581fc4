"""Fills each channel with what the bot would have posted there, under the dates when it would have."""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.index.postings import repo_label, union
from bot.core.index.subscriptions import Subscription
from bot.core.query.schedule import Cadence
from bot.core.query.timespans import DAY, WEEK, Window
from bot.render.blocks import fitted
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.digests import compose as digests
from bot.services.history.scope import Scope
from bot.services.posting.lists import MAX_LISTED, Lists
from bot.services.subscriptions import moves
from bot.services.subscriptions.arrivals import Arrivals
from bot.services.subscriptions.filters import filters_of
from bot.store.delivery.news import News
from handlers.preview.fake_slack import Channel, Message, Workspace
from handlers.preview.fake_slack.model import Json

_DIGEST_LENGTHS: dict[Cadence, int] = {"weekly": WEEK, "daily": DAY}


class _Post(NamedTuple):
    at: int
    # The message, then those in its thread.
    bodies: list[Json]


class Past:
    """The bot's own routing and composing make the messages. They skip the worker, which sends one a second."""

    def __init__(self, context: Context, workspace: Workspace, addresses: dict[Channel, str], landings: int) -> None:
        """`addresses` has what the configuration calls each channel, and `landings` is how many each opens with."""
        self._context, self._workspace, self._addresses = context, workspace, addresses
        self._wording, self._lock = Wording(context.config), asyncio.Lock()
        # Posts are made newest first, and those of one second keep their order by this.
        self._microseconds = itertools.cycle(range(999_999, 0, -1))
        self._landings = landings
        self._fillings: dict[Channel, asyncio.Task[None]] = {}
        self._last_digests: dict[Channel, list[_Post]] = {}
        with context.reading() as history:
            scope = Scope(context, history)
            self._unshown = {channel: BitMap(self._followed(scope, channel, "live", Window())) for channel in addresses}

    async def fill(self, channel: Channel) -> None:
        """Gives a channel what it opens with, once."""
        if channel in self._addresses:
            if channel not in self._fillings:
                self._fillings[channel] = asyncio.create_task(self._fill(channel))
            await self._fillings[channel]

    async def _fill(self, channel: Channel) -> None:
        self._last_digests[channel] = await asyncio.to_thread(self._last_scheduled, channel)
        await self.show_earlier(channel, self._landings)

    def has_earlier(self, channel: Channel) -> bool:
        return bool(self._unshown.get(channel) or self._last_digests.get(channel))

    async def show_earlier(self, channel: Channel, landings: int) -> None:
        async with self._lock:
            if not (landings and self.has_earlier(channel)):
                return
            for post in await asyncio.to_thread(self._earlier, channel, landings):
                stamps = [f"{post.at:010d}.{next(self._microseconds):06d}" for _ in post.bodies]
                _add(channel, post.bodies, sorted(stamps))
            channel.messages.sort(key=lambda message: message.ts)

    async def send_digests(self) -> list[Channel]:
        """Each ends with its channel's latest commit, however old. Gives the channels that got one."""
        made = await asyncio.to_thread(self._digests_to_date, list(self._workspace.channels))
        for channel, body in made:
            _add(channel, [body], [self._workspace.new_ts()])
        return list(dict.fromkeys(channel for channel, _ in made))

    def _earlier(self, channel: Channel, count: int) -> list[_Post]:
        """Newest first."""
        posts: list[_Post] = []
        while self._unshown[channel] and len(posts) < count:  # muted commits leave a round short
            posts += self._posts(channel, self._take_landings(channel, count - len(posts)))
        horizon = posts[-1].at if self._unshown[channel] else 0
        digests = self._last_digests.get(channel, [])
        self._last_digests[channel] = [digest for digest in digests if digest.at <= horizon]
        return posts + [digest for digest in digests if digest.at > horizon]

    def _take_landings(self, channel: Channel, count: int) -> dict[int, BitMap]:
        """By their time, newest first. The commits of one merge or one rebased series land in the same second."""
        landings: dict[int, BitMap] = {}
        with self._context.reading() as history:
            timeline, unshown = history.timeline, self._unshown[channel]
            while unshown and len(landings) < count:
                at = timeline.landed[timeline.newest(unshown, 1)[0]]
                landings[at] = timeline.within(unshown, Window(at, at + 1))
                unshown -= landings[at]
        return landings

    def _posts(self, channel: Channel, landings: dict[int, BitMap]) -> Iterator[_Post]:
        with self._context.reading() as history:
            scope = Scope(self._context, history)
            subscriptions = [each for each in self._subscriptions(scope, channel) if not each.is_of_a_change]
            owed, notices = BitMap(), defaultdict(list)
            for repo, revisions in scope.repos.items():
                landed = union(landings.values()) & scope.with_label(repo_label(repo))
                news = News(landed, revisions.on_branches("*")).only(landed)
                arrivals = Arrivals(self._context, history, repo, news)
                owed |= union(arrivals.owed_to(each) for each in subscriptions if each.cadence == "live")
                for move in moves.followed(arrivals, subscriptions, arrivals.news_to):
                    notices[move.commit.landed].append(moves.notice(arrivals, move, has_missed=False))
            lists = Lists(scope, self._wording, subscriptions)
            for at, ids in landings.items():
                if ids := ids & owed:
                    yield _Post(at, [lists.summary(ids)] if len(ids) > MAX_LISTED else list(self._parts(lists, ids)))
                yield from (_Post(at, [notice]) for notice in notices[at])

    def _parts(self, lists: Lists, ids: BitMap) -> Iterator[Json]:
        position = 0
        while position < len(ids):
            part = lists.part(ids[position:], {}, position)
            yield part.content(self._wording)
            position += len(part.told)

    def _last_scheduled(self, channel: Channel) -> list[_Post]:
        """Of each cadence, the latest digest that fell due with something to say."""
        schedule, posts = self._context.config.schedule, []
        with self._context.reading() as history:
            scope = Scope(self._context, history)
            for cadence in _DIGEST_LENGTHS:
                if latest := self._latest(scope, channel, cadence, schedule.latest_slot(cadence, time.time())):
                    start, end = schedule.latest_slot(cadence, latest), schedule.next_slot(cadence, latest)
                    posts += [_Post(end, [body]) for body in self._digest(scope, channel, cadence, start, end)]
        return posts

    def _digests_to_date(self, channels: Sequence[Channel]) -> list[tuple[Channel, Json]]:
        with self._context.reading() as history:
            scope = Scope(self._context, history)
            return [
                (channel, body)
                for channel in channels
                for cadence, length in _DIGEST_LENGTHS.items()
                if (latest := self._latest(scope, channel, cadence, None))
                for body in self._digest(scope, channel, cadence, latest + 1 - length, latest + 1)
            ]

    def _digest(self, scope: Scope, channel: Channel, cadence: Cadence, start: int, end: int) -> list[Json]:
        filters, window = filters_of(scope, self._subscriptions(scope, channel), cadence), Window(start, end)
        found = scope.find(filters, scope.within(window))
        return [digests.content(scope, self._wording, cadence, filters, window, found)] if found else []

    def _latest(self, scope: Scope, channel: Channel, cadence: Cadence, before: int | None) -> int | None:
        newest = scope.timeline.newest(self._followed(scope, channel, cadence, Window(end=before)), 1)
        return scope.timeline.landed[newest[0]] if newest else None

    def _followed(self, scope: Scope, channel: Channel, cadence: Cadence, window: Window) -> BitMap:
        filters = filters_of(scope, self._subscriptions(scope, channel), cadence)
        return scope.find(filters, scope.within(window)) if filters else BitMap()

    def _subscriptions(self, scope: Scope, channel: Channel) -> list[Subscription]:
        return self._context.subscriptions(scope.history).of([channel.id, self._addresses.get(channel, channel.id)])


def _add(channel: Channel, bodies: list[Json], stamps: list[str]) -> None:
    for body, ts in zip(map(fitted, bodies), stamps, strict=True):
        thread = None if ts == stamps[0] else stamps[0]
        channel.messages.append(Message(ts, body["text"], body["blocks"], thread, mrkdwn=body.get("mrkdwn", True)))
