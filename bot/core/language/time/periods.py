"""One period: `7d`, `last week`, `3 days ago`, `friday afternoon`, `the first half of may`, or a date."""

import re
from collections.abc import Callable, Sequence
from datetime import time, timedelta

from bot.core.errors import QuestionError
from bot.core.language.numbers import number_of
from bot.core.language.phrases import Phrases, skip
from bot.core.language.time.dates import DateReader, Read
from bot.core.query.schedule import WEEKDAYS
from bot.core.query.timespans import DAY, WEEK, Calendar, Unit, Window

SECONDS = {
    spelling: seconds
    for spellings, seconds in [
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", DAY),
        ("w wk wks week weeks", WEEK),
        ("fortnight fortnights", 2 * WEEK),
        ("mo mos mth mths month months", 30 * DAY),
        ("quarter quarters", 90 * DAY),
        ("y yr yrs year years", 365 * DAY),
    ]
    for spelling in spellings.split()
}
WEEKDAY_NUMBERS = {name[:size]: number for number, name in enumerate(WEEKDAYS) for size in (3, 4, 5, 9)}

_UNITS: dict[int, Unit] = {DAY: "day", WEEK: "week", 30 * DAY: "month", 90 * DAY: "quarter", 365 * DAY: "year"}
_VAGUE_COUNTS = Phrases({1.0: "a|an", 2.0: "a? couple of?", 3.0: "a? few; several", 0.5: "half a|an?"})
_GLUED_DURATION = re.compile(r"([0-9]+(?:\.[0-9]+)?)([a-z]+)")
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3])(?::([0-5][0-9]))?(?::[0-5][0-9])?(am|pm)?")
_SATURDAY = 5
# The hours that they run between; a night runs into the next day.
_PARTS_OF_A_DAY = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 33)}


def _hours(calendar: Calendar, day: Window, part: str) -> Window:
    first = calendar.day_of(day.start or 0)
    return Window(*(calendar.moment(first + timedelta(hour // 24), time(hour % 24)) for hour in _PARTS_OF_A_DAY[part]))


def _weekend(calendar: Calendar, may_be_under_way: bool) -> Window:
    is_too_new = calendar.today.weekday() >= _SATURDAY and not may_be_under_way
    return calendar.days(calendar.weekday(_SATURDAY) - timedelta(7 if is_too_new else 0), 2)


_NAMED: Phrases[Callable[[Calendar], Window]] = Phrases({
    (lambda calendar: calendar.back(0, "day")): "earlier? today; tonight",
    (lambda calendar: calendar.back(1, "day")): "yesterday; yday",
    (lambda calendar: calendar.back(2, "day")): "day before yesterday",
    (lambda calendar: calendar.back(2, "week")): "week before last week?",
    (lambda calendar: calendar.back(2, "month")): "month before last month?",
    (lambda calendar: calendar.back(0, "month")): "mtd; month to date",
    (lambda calendar: calendar.back(0, "week")): "week to date",
    (lambda calendar: calendar.back(0, "year")): "ytd; year to date",
    (lambda calendar: _hours(calendar, calendar.back(1, "day"), "night")): "last night; overnight",
    (lambda calendar: _weekend(calendar, may_be_under_way=True)): "this? weekend",
    (lambda calendar: _weekend(calendar, may_be_under_way=False)): "this? last|past|previous weekend",
})  # fmt: skip
_RELATIVE = Phrases({
    "this": "earlier? this; current",
    "last": "last|previous|prev|prior|preceding",
    "past": "this? past; recent",
})  # fmt: skip
_PARTS = Phrases({
    "start": "start|beginning of", "end": "end of", "early": "early in?", "mid": "mid; middle of", "late": "late in?",
    "first half": "first|1st half of?", "second half": "second|2nd half of?; last half of",
    "first week": "first|1st week of|in", "second week": "second|2nd week of|in", "third week": "third|3rd week of|in",
    "last week": "last|final week of", "week of": "week of|starting|commencing",
})  # fmt: skip
_FRACTIONS = {
    "start": (0, 1, 3), "early": (0, 1, 3), "mid": (1, 2, 3), "late": (2, 3, 3), "end": (2, 3, 3),
    "first half": (0, 1, 2), "second half": (1, 2, 2),
}  # fmt: skip
_WEEKS = {"first week": 0, "second week": 1, "third week": 2}


class PeriodReader:
    """A moment, such as `3pm`, is a window with no end."""

    def __init__(self, words: Sequence[str], calendar: Calendar) -> None:
        self._words, self._calendar, self._dates = words, calendar, DateReader(words, calendar)

    def read(self, at: int, expected: bool, is_bound: bool = False) -> Read:
        """As a bound, after `since` and the like, `3 days ago` is a moment; otherwise it is that day."""
        start = skip(self._words, at, "the")
        try:
            found = (
                self._part(start, is_bound)
                or self._named(start, expected)
                or self._relative(start)
                or self._duration(start, is_bound)
                or self._dates.read(start, expected)
            )
            return self._with_a_time_of_day(*found) if found else self._clock_alone(at, is_bound)
        except (ValueError, OverflowError):
            raise QuestionError(f"“{self._words[start]}” is not a date that exists.") from None

    def _named(self, at: int, expected: bool) -> Read:
        word, calendar = self._words[at], self._calendar
        if found := _NAMED.at(self._words, at):
            return found[0](calendar), found[1]
        if word == "now" and expected:
            return calendar.recent(0), at + 1
        if word in WEEKDAYS or (expected and word in WEEKDAY_NUMBERS):
            if dated := self._dates.read(at + 1, expected=False):  # "friday 15 may"
                return dated
            day = calendar.weekday(WEEKDAY_NUMBERS[word])
            week_at = skip(self._words, at + 1, "of")
            if list(self._words[week_at : week_at + 2]) == ["last", "week"]:
                return self._day_of(calendar.back(1, "week"), word), week_at + 2
            return calendar.days(day), at + 1
        return None

    def _day_of(self, week: Window, name: str) -> Window:
        return self._calendar.days(self._calendar.day_of(week.start or 0) + timedelta(WEEKDAY_NUMBERS[name]))

    def _relative(self, at: int) -> Read:
        if not (found := _RELATIVE.at(self._words, at)):
            return None
        (which, after), calendar = found, self._calendar
        after = skip(self._words, after, "calendar", "full")
        word = self._words[after]
        if word in WEEKDAY_NUMBERS:
            return calendar.days(calendar.weekday(WEEKDAY_NUMBERS[word], today_counts=which == "this")), after + 1
        if which == "this" and word in _PARTS_OF_A_DAY:
            return _hours(calendar, calendar.back(0, "day"), word), after + 1
        if word in ("sprint", "iteration", "standup", "meeting") and which != "past":
            raise QuestionError(f"I do not know when your {word} was. Give a time, as in “last 2 weeks”.")
        if len(word) > 1 and word in SECONDS and not word.endswith("s"):
            # "Last week" is on the calendar, but "the last week" is the seven days up to now.
            is_rolling = which == "past" or list(self._words[max(0, at - 1) : at + 1]) == ["the", "last"]
            unit = _UNITS.get(SECONDS[word])
            if unit and (which == "this" or not (is_rolling or unit == "day")):
                return calendar.back(1 if which == "last" else 0, unit), after + 1
            return calendar.recent(SECONDS[word]), after + 1
        if word in SECONDS and len(word) > 3:  # "in the last days"
            return calendar.recent(3 * SECONDS[word]), after + 1
        return self._duration(after, is_bound=True) or self._latest_named(after, is_over=which != "this")

    def _latest_named(self, at: int, is_over: bool) -> Read:
        """As in `last may` and `this summer`."""
        if not self._words[at][:1].isalpha() or not (found := self._dates.read(at, expected=True)):
            return None
        if is_over and (found[0].end or 0) > self._calendar.now.timestamp():
            a_year_ago = Calendar(self._calendar.now - timedelta(365))
            return DateReader(self._words, a_year_ago).read(at, expected=True)
        return found

    def _duration(self, at: int, is_bound: bool) -> Read:
        words, count = self._words, None
        if (glued := _GLUED_DURATION.fullmatch(words[at])) and glued[2] in SECONDS:
            count, unit, after = float(glued[1]), glued[2], at + 1
        elif (number := number_of(words[at])) is not None:
            count, unit, after = float(number), words[at + 1], at + 2
        elif (vague := _VAGUE_COUNTS.at(words, at)) and len(words[vague[1]]) > 2:
            count, unit, after = vague[0], words[vague[1]], vague[1] + 1
        if count is None or unit not in SECONDS:
            return None
        is_ago = words[after] in ("ago", "back")
        is_exact = count.is_integer() and not {"few", "several", "couple"} & set(words[at:after])
        if is_ago and is_exact and not is_bound and SECONDS[unit] in _UNITS:
            return self._calendar.back(int(count), _UNITS[SECONDS[unit]]), after + 1
        return self._calendar.recent(count * SECONDS[unit]), skip(words, after, "ago", "back", "old", "time")

    def _part(self, at: int, is_bound: bool) -> Read:
        if not (found := _PARTS.at(self._words, at)) or not (whole := self._whole(found[1])):
            return None
        part, (window, after), calendar = found[0], whole, self._calendar
        if window.start is None or window.end is None:
            return None
        first = calendar.day_of(window.start)
        length = (calendar.day_of(window.end) - first).days
        if is_bound and part in ("start", "end", "mid"):
            days = {"start": 0, "mid": max(0, length // 2 - 1), "end": length}[part]
            return Window(calendar.moment(first + timedelta(days))), after
        if part == "week of":
            return calendar.days(first - timedelta(first.weekday()), 7), after
        if part in _FRACTIONS:
            low, high, parts = _FRACTIONS[part]
            if length >= 365:
                return calendar.months(first.year, 1 + 12 * low // parts, 12 // parts), after
            low, high = length * low // parts, length * high // parts
            return calendar.days(first + timedelta(low), max(1, high - low)), after
        return calendar.days(first + timedelta(7 * _WEEKS[part] if part in _WEEKS else length - 7), 7), after

    def _whole(self, at: int) -> Read:
        """What a part is of. In `the start of the year` it is this one."""
        name_at = skip(self._words, at, "the")
        if self._words[name_at] in ("day", "week", "month", "quarter", "year"):
            return self._calendar.back(0, _UNITS[SECONDS[self._words[name_at]]]), name_at + 1
        return self.read(at, expected=True)

    def _with_a_time_of_day(self, window: Window, at: int) -> Read:
        days = 0 if window.start is None or window.end is None else round((window.end - window.start) / DAY)
        if days == 7 and self._words[at] in WEEKDAYS:  # "last week friday"
            window, at, days = self._day_of(window, self._words[at]), at + 1, 1
        if days != 1 or window.start is None:
            return window, at
        if self._words[at] in _PARTS_OF_A_DAY:
            return _hours(self._calendar, window, self._words[at]), at + 1
        if clock := self._clock(skip(self._words, at, "at")):
            return Window(self._calendar.moment(self._calendar.day_of(window.start), clock[0])), clock[1]
        return window, at

    def _clock_alone(self, at: int, is_bound: bool) -> Read:
        if not is_bound or not (found := self._clock(at)):
            return None
        (clock, after), calendar = found, self._calendar
        if (day := self._named(after, expected=False)) and day[0].start is not None:  # "3pm yesterday"
            return Window(calendar.moment(calendar.day_of(day[0].start), clock)), day[1]
        days_ago = 1 if clock > calendar.now.time() else 0
        return Window(calendar.moment(calendar.today - timedelta(days_ago), clock)), after

    def _clock(self, at: int) -> tuple[time, int] | None:
        word, is_spaced = self._words[at], self._words[at + 1] in ("am", "pm")
        if word in ("noon", "midday", "midnight"):
            return time(0 if word == "midnight" else 12), at + 1
        found = _CLOCK.fullmatch(word + self._words[at + 1] if is_spaced else word)
        if not found or not (found[2] or found[3]):
            return None
        hour = int(found[1]) % 12 + (12 if found[3] == "pm" else 0) if found[3] else int(found[1])
        return time(hour, int(found[2] or 0)), at + (2 if is_spaced else 1)
