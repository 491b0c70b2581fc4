"""When digests are due."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

Cadence = Literal["live", "daily", "weekly"]
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True)
class Schedule:
    """The time of day of every digest, and the weekday of the weekly one. Each such moment is a slot."""

    weekday: int
    at: time
    zone: ZoneInfo

    def latest_slot(self, cadence: Cadence, moment: float) -> int:
        """The last slot at or before `moment`."""
        day = datetime.fromtimestamp(moment, self.zone).date()
        while not self._has_slot(cadence, day) or self._slot(day) > moment:
            day -= timedelta(days=1)
        return self._slot(day)

    def next_slot(self, cadence: Cadence, moment: float) -> int:
        day = datetime.fromtimestamp(moment, self.zone).date()
        while not self._has_slot(cadence, day) or self._slot(day) <= moment:
            day += timedelta(days=1)
        return self._slot(day)

    def describe(self, cadence: Cadence) -> str:
        days = WEEKDAYS[self.weekday].capitalize() + "s" if cadence == "weekly" else "every day"
        return f"{days} at {self.at.isoformat('seconds' if self.at.second else 'minutes')} {self.zone.key}"

    def _has_slot(self, cadence: Cadence, day: date) -> bool:
        return cadence == "daily" or day.weekday() == self.weekday

    def _slot(self, day: date) -> int:
        # A time that a day has twice is its first; one that it skips falls just after the gap.
        return int(datetime.combine(day, self.at, self.zone).timestamp())
