"""Gives a turn to each channel that has something waiting."""

import asyncio
import math
import time
from collections.abc import Callable, Collection
from functools import partial

from bot.core.errors import CommitcastError
from bot.core.index.subscriptions import Subscription
from bot.services.channels.clearance import audience_of, clearance_of
from bot.services.channels.directory import Directory
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.posting.backlog import Waiting
from bot.services.posting.channel import ChannelSender, Shared
from bot.services.posting.corrections import is_read
from bot.services.posting.repeats import Repeats
from bot.services.posting.rounds import Rounds, Work
from bot.services.posting.tasks import Tasks
from bot.services.subscriptions.dead_ends import DeadEndNotices
from bot.services.subscriptions.watch_notices import WatchNotices
from bot.slack import pace
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.slack.ids import is_direct
from bot.slack.pace import Pace
from bot.store.database.leases import WORKER
from bot.store.delivery import recalled
from bot.store.delivery.channels import Addresses
from bot.store.delivery.holds import HoldTimer
from bot.store.delivery.messages import Message

# For notices and repeats.
_LOOK_EVERY_SECONDS = 1.0
_FIRST_LOOKUP_SECONDS = 3
# How often a channel whose messages wait for consent is asked about, in case it is no longer shared.
ASK_AGAIN_SECONDS = 60.0
GRACE_SECONDS = 3
_READ_AHEAD = 20  # channels a minute
_HOUR = 3600


class Dispatcher:
    """It lasts only while the lease does, so all that it remembers is of its own doing."""

    def __init__(self, context: Context, slack: Slack, wake: Callable[[], None]) -> None:
        self._context, self._wake, self._dead_ends = context, wake, DeadEndNotices(context)
        self._rounds, self._directory, self._repeats = (
            Rounds(context),
            Directory(context, slack),
            Repeats(context, slack),
        )
        self._shared = Shared(context, slack, Pace(0.2, burst=60), self._rounds.checker.check_again, asyncio.Lock())
        self._turns, self.chores, self._hold_timer = Tasks(wake), Tasks(wake), HoldTimer()
        self._senders: dict[str, ChannelSender] = {}
        self._last_turns: dict[str, float] = {}
        self._watch_notices, self._hour = WatchNotices(context), time.time() // _HOUR
        self._state: object = None  # of the database, when notices were last looked for
        self._following: set[str] = set()  # the channels that were known to follow something when it began
        self._recalling: set[str] = set()  # channels that a restored database has to learn from

    async def begin(self) -> None:
        """Until names are looked up, a channel that is named both ways would get only what is addressed to its id."""
        self.chores.start("directory", partial(self._directory.look_up, []))
        await self.chores.wait(_FIRST_LOOKUP_SECONDS)
        self._following = await asyncio.to_thread(self._channels_posted_to)

    async def end(self) -> None:
        await self.chores.cancel()
        await self._turns.wait(GRACE_SECONDS)
        await self._turns.cancel()

    async def take_a_round(self) -> float:
        """Returns how long it is until there may be more to do."""
        busy = self._turns.running  # what is found of these will be out of date
        work = await asyncio.to_thread(self._look)
        wait, unknown = 0 if self._rounds.checker.has_more else math.inf, []
        for channel in {*work.waiting, *work.attempts, *self._recalling.copy()} - busy:
            may_ask = time.monotonic() - self._last_turns.get(channel, -ASK_AGAIN_SECONDS) >= ASK_AGAIN_SECONDS
            ready = [
                p
                for p in work.waiting.get(channel, ())
                if not p.obstacle or (p.obstacle in ("consent", "readers") and may_ask)
            ]
            if not (ready or channel in work.attempts or channel in self._recalling):
                continue
            if left := self._hold_timer.seconds_left(work.holds, channel):
                wait = min(wait, left)
            elif channel.startswith("#"):
                unknown.append(channel)
            elif self._directory.has_answered or channel in self._following or is_direct(channel):
                # Any other may be the one that a name now stands for, and be owed more than is known.
                self._turns.start(channel, partial(self._take_turn, channel, ready, work.attempts.get(channel)))
        if unknown or not self._directory.has_answered or self._hour != time.time() // _HOUR:
            self._hour = time.time() // _HOUR
            self.chores.start("directory", partial(self._directory.look_up, unknown))
        self.chores.start("notices", self._keep_up, rest=_LOOK_EVERY_SECONDS)
        self.chores.start("reading ahead", self._read_ahead, rest=pace.MINUTE_SECONDS / _READ_AHEAD)
        self.chores.start("repeats", self._repeats.sweep, rest=_LOOK_EVERY_SECONDS)
        return wait

    def _look(self) -> Work:
        if not (self._context.leases.holds(WORKER) and self._context.leases.is_fresh(WORKER)):
            with self._context.database.write() as connection:
                self._context.leases.confirm(connection, WORKER)
        return self._rounds.look()

    async def _take_turn(self, channel: str, waiting: list[Waiting], attempt: Message | None) -> None:
        if channel not in self._senders:
            self._senders[channel] = ChannelSender(self._shared, channel)
        try:
            await self._senders[channel].take_turn(waiting, attempt)
            self._recalling.discard(channel)
            self._last_turns[channel] = time.monotonic()
        except SlackError as error:
            await asyncio.to_thread(self._directory.hold, [channel], error)
            if error.code in ("channel_not_found", "is_archived"):  # its name may have passed to a new channel
                self.chores.start("directory", partial(self._directory.look_up, []))
        except Exception as error:
            if not isinstance(error, CommitcastError):
                await asyncio.to_thread(self._directory.hold, [channel], SlackError("bug_see_the_log"))
            raise

    async def _read_ahead(self) -> None:
        """One more channel. Each is read before its first post, and Slack would keep a burst of those waiting."""
        if unread := self._following - self._senders.keys():
            self._recalling.add(min(unread))
            self._wake()

    def _channels_posted_to(self) -> set[str]:
        with self._context.reading() as history:
            addresses, followed = Addresses(history.connection), self._context.subscriptions(history).all
            return {found for each in followed if (found := addresses.channel_at(each.address))[0] != "#"}

    async def _keep_up(self) -> None:
        """Apart from the rounds, since no post need wait for it."""
        if await asyncio.to_thread(self._watch_notices.look):
            self._wake()
        state, recalling = await asyncio.to_thread(self._changes)
        if state != self._state:
            self._recalling.update(recalling)
            cleared: dict[Subscription, Collection[str]] = {}
            while in_doubt := await asyncio.to_thread(self._dead_ends.look, cleared):
                cleared |= {each: await self._cleared_for(each) for each in in_doubt}
            self._state = state
            self._wake()

    def _changes(self) -> tuple[object, Collection[str]]:
        """What differs after any change to the database, and the channels that it has yet to learn from."""
        with self._context.reading() as history:
            tokens = recalled.load(history.connection)
            are_read = tokens and [is_read(Scope(self._context, history), r) for r in self._context.repos]
            return (history.versions, are_read), tokens

    async def _cleared_for(self, subscription: Subscription) -> Collection[str]:
        slack = self._shared.slack
        try:
            audience = await audience_of(slack, subscription.address, subscription.user_id)
        except SlackError as error:
            if error.may_pass:
                raise
            return ()
        clearance = await clearance_of(self._context, slack, audience)
        if clearance.doubt and clearance.doubt.may_pass:
            raise clearance.doubt
        return clearance.context.repos
