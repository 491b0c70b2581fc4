"""Keeps calls within Slack's rates."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from bot.slack.failures import SlackError

MINUTE_SECONDS = 60.0

_Answer = TypeVar("_Answer")


class Pace:
    """Allows one call per `interval` on average, and `burst` at once."""

    def __init__(self, interval: float, burst: int) -> None:
        self._interval, self._allowance = interval, interval * (burst - 1)
        self._spent_until = 0.0

    async def spend(self) -> None:
        while (wait := self._spent_until - self._allowance - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        self._spent_until = max(self._spent_until, time.monotonic()) + self._interval


class Budget:
    """Allows so many calls in any minute, in the order in which they are asked for."""

    def __init__(self, calls: int) -> None:
        self._spent_at, self._turn = deque([-math.inf] * calls, calls), asyncio.Lock()

    async def spend(self) -> None:
        async with self._turn:
            await asyncio.sleep(max(0, self._spent_at[0] + MINUTE_SECONDS - time.monotonic()))
            self._spent_at.append(time.monotonic())


class SharedAnswer(Generic[_Answer]):
    """A question to Slack whose one answer, or failure, serves all who wait for it."""

    def __init__(self, ask: Callable[[], Awaitable[_Answer]], pace: Pace | None = None) -> None:
        self._ask, self._pace, self._turn = ask, pace, asyncio.Lock()
        self._answer: tuple[_Answer, float] | None = None  # with when it was asked for
        self._failure: tuple[SlackError, float] | None = None  # with when it came

    async def get(self, max_age: float) -> _Answer:
        """With no age, the answer is to a call that began after this one."""
        began = time.monotonic()
        if self._answer and self._answer[1] > began - max_age:
            return self._answer[0]
        async with self._turn:
            if self._answer and self._answer[1] > began - max_age:
                return self._answer[0]
            if self._failure and self._failure[1] > began:
                raise self._failure[0]
            if self._pace:
                await self._pace.spend()
            try:
                asked_at = time.monotonic()
                self._answer = await self._ask(), asked_at
            except SlackError as error:
                self._failure = error, time.monotonic()
                raise
            return self._answer[0]
