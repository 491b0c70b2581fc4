"""Spans of time, and the calendar that gives them."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal

DAY = 86_400
WEEK = 7 * DAY
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

Unit = Literal["day", "week", "month", "quarter", "year"]
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True)
class Window:
    """From `start`, up to but not including `end`. None is no bound."""

    start: int | None = None
    end: int | None = None

    def __and__(self, other: "Window") -> "Window":
        starts = [moment for moment in (self.start, other.start) if moment is not None]
        ends = [moment for moment in (self.end, other.end) if moment is not None]
        return Window(max(starts, default=None), min(ends, default=None))

    def __or__(self, other: "Window") -> "Window":
        """From the earlier start to the later end."""
        start = None if self.start is None or other.start is None else min(self.start, other.start)
        return Window(start, None if self.end is None or other.end is None else max(self.end, other.end))


class Calendar:
    """The days, weeks and months of one asker. Weeks run Monday to Sunday."""

    def __init__(self, now: datetime) -> None:
        self.now, self.today = now, now.date()

    def recent(self, seconds: float) -> Window:
        return Window(int(max(0, self.now.timestamp() - seconds)))

    def days(self, first: date, count: int = 1) -> Window:
        return Window(self.moment(first), self.moment(first + timedelta(count)))

    def months(self, year: int, month: int, count: int = 1) -> Window:
        """A month before the first or after the twelfth is in a neighbouring year."""
        start, end = (date(year + (number - 1) // 12, (number - 1) % 12 + 1, 1) for number in (month, month + count))
        return Window(self.moment(start), self.moment(end))

    def back(self, count: int, unit: Unit) -> Window:
        """The whole unit that lies so many before the present one."""
        today = self.today
        if unit == "day":
            return self.days(today - timedelta(count))
        if unit == "week":
            return self.days(today - timedelta(today.weekday() + 7 * count), 7)
        size = _MONTHS_IN[unit]
        return self.months(today.year, today.month - (today.month - 1) % size - count * size, size)

    def weekday(self, number: int, today_counts: bool = True) -> date:
        """The latest one."""
        days_ago = (self.today.weekday() - number) % 7
        return self.today - timedelta(days_ago if days_ago or today_counts else 7)

    def moment(self, day: date, clock: time = time.min) -> int:
        return max(0, int(datetime.combine(day, clock, self.now.tzinfo).timestamp()))

    def day_of(self, moment: int) -> date:
        return datetime.fromtimestamp(moment, self.now.tzinfo).date()
