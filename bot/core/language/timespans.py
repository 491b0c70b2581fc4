"""Time as people type it: `7d`, `last week`, `since friday`, `2026-05-01 to 2026-05-15`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from bot.core.errors import QuestionError
from bot.core.language.schedule import WEEKDAYS

DAY = 86_400
WEEK = 7 * DAY
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

_SECONDS = {
    spelling: seconds
    for spellings, seconds in [
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", DAY),
        ("w wk wks week weeks", WEEK),
        ("fortnight", 2 * WEEK),
        ("mo mos month months", 30 * DAY),
        ("y yr yrs year years", 365 * DAY),
    ]
    for spelling in spellings.split()
}
_COUNTS = {"a": 1, "an": 1} | {
    word: number
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
}
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}
_WEEKDAY_NUMBERS = {name[:size]: number for number, name in enumerate(WEEKDAYS) for size in (3, 4, 5, 9)}
_UNTIL = ("to", "until", "till", "through", "-", "–", "—")
_ISO_DATE = re.compile(r"(\d{4})[-/](\d\d?)(?:[-/](\d\d?))?")
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\dt\d\d:\d\d\S*")
_OTHER_DATE = re.compile(r"\d\d?[-/]\d\d?[-/]\d{2,4}|\d\d?\.\d\d?\.\d{4}|\d{4}-\d+-[\w-]*")
_DAY_OF_MONTH = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th)?")
_YEAR = re.compile(r"(?:19[7-9]|20[0-9])[0-9]")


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


# What was read, and the position of the word after it.
_Read = tuple[Window, int] | None


class TimeReader:
    def __init__(self, words: Sequence[str], now: datetime) -> None:
        """`words` are in lower case; `now` is in the asker's zone."""
        self._words, self._now, self._today = [*words, *[""] * 6], now, now.date()

    def read(self, at: int) -> _Read:
        """The time phrase that starts at this word, if one does."""
        word = self._words[at]
        if word in ("before", "until", "till", "after") and (found := self._period(at + 1, expected=True)):
            period, after = found
            if word == "after":
                return Window(start=period.start if period.end is None else period.end), after
            return Window(end=period.start if word == "before" or period.end is None else period.end), after
        opener = word if word in ("since", "from", "between", "in", "on", "during") else None
        if not (found := self._period(at + bool(opener), expected=bool(opener))):
            return None
        first, after = found
        joins = self._words[after] in _UNTIL or (opener == "between" and self._words[after] == "and")
        if joins and (found := self._period(to := after + 1, expected=True)):
            last, after = found
            end = last.start if self._words[after - 1] == "ago" else last.end
            if end is not None and end <= (first.start or 0):
                first, end = self._in_order(at + bool(opener), to, first, end)
            if end is not None and end <= (first.start or 0):
                raise QuestionError(f"“{' '.join(self._words[at:after])}” ends before it starts.")
            return Window(first.start, end), after
        return (Window(first.start), after) if opener in ("since", "from") else (first, after)

    def _in_order(self, start_at: int, end_at: int, first: Window, end: int) -> tuple[Window, int]:
        """Each end of `friday to monday` or `may 1 to may 15 2025` has picked its own week or year; one must give."""

        def as_of(moment: float, at: int) -> Window:
            found = TimeReader(self._words, datetime.fromtimestamp(moment, self._now.tzinfo))._period(at, True)
            return found[0] if found else Window()

        if self._words[end_at] in _MONTH_NUMBERS or self._words[end_at + 1] in _MONTH_NUMBERS:
            coming = as_of(self._now.timestamp() + 31 * DAY, end_at).end or 0
            if coming > (first.start or 0):
                return first, coming
        is_named = not {*self._words[start_at:end_at]}.isdisjoint([*_MONTH_NUMBERS, *_WEEKDAY_NUMBERS])
        earlier = as_of(max(end - 1, 0), start_at) if is_named else first
        return (earlier if end - (earlier.start or 0) < 335 * DAY else first), end

    def _period(self, at: int, expected: bool) -> _Read:
        """Abbreviations and bare years are everyday words too, so they count only where a time is `expected`."""
        if self._words[at] == "the" and self._words[at + 1] in ("last", "past", "previous"):
            at += 1
        word, following = self._words[at : at + 2]
        if word in ("today", "yesterday"):
            return self._days(self._today - timedelta(word == "yesterday"), 1), at + 1
        if word == "now" and expected:
            return Window(int(self._now.timestamp())), at + 1
        if word in ("this", "last", "previous"):
            if following in ("week", "month", "year"):
                return self._calendar(following, earlier=word != "this"), at + 2
            if following in _WEEKDAY_NUMBERS:
                return self._weekday(following, today_counts=word == "this"), at + 2
        if word in ("last", "past", "previous"):
            if len(following) > 2 and following in _SECONDS and not following.endswith("s"):
                return self._recent(_SECONDS[following]), at + 2
            return self._duration(at + 1)
        if word in WEEKDAYS or (expected and word in _WEEKDAY_NUMBERS):
            return self._weekday(word, today_counts=True), at + 1
        return self._duration(at) or self._date(at, expected)

    def _duration(self, at: int) -> _Read:
        word, following = self._words[at : at + 2]
        if (found := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)([a-z]+)", word)) and found[2] in _SECONDS:
            count, unit, after = float(found[1]), found[2], at + 1
        elif following in _SECONDS and (re.fullmatch("[0-9]+", word) or (word in _COUNTS and len(following) > 2)):
            count, unit, after = float(_COUNTS.get(word, word)), following, at + 2
        else:
            return None
        return self._recent(count * _SECONDS[unit]), after + (self._words[after] == "ago")

    def _date(self, at: int, expected: bool) -> _Read:
        word = self._words[at]
        try:
            if found := _ISO_DATE.fullmatch(word):
                day = date(int(found[1]), int(found[2]), int(found[3] or 1))
                return (self._days(day, 1) if found[3] else self._month(day)), at + 1
            if _ISO_MOMENT.fullmatch(word):
                moment = datetime.fromisoformat(word.upper())
                seconds = int(moment.replace(tzinfo=moment.tzinfo or self._now.tzinfo).timestamp())
                return Window(seconds, seconds + 1), at + 1
            if expected and _YEAR.fullmatch(word):
                return self._between(date(int(word), 1, 1), date(int(word) + 1, 1, 1)), at + 1
        except (ValueError, OverflowError):
            raise QuestionError(f"“{word}” is not a date that exists.") from None
        if _OTHER_DATE.fullmatch(word):
            raise QuestionError(f"“{word}” is not a date that I can read for sure. Write it as YYYY-MM-DD.")
        return self._named_date(at, expected)

    def _named_date(self, at: int, expected: bool) -> _Read:
        name, number = self._words[at : at + 2]
        if name not in _MONTH_NUMBERS:
            name, number = number, name
            if name not in _MONTH_NUMBERS or not _DAY_OF_MONTH.fullmatch(number):
                return None
        day_given = _DAY_OF_MONTH.fullmatch(number)
        after = at + 1 + bool(day_given)
        year_given = _YEAR.fullmatch(self._words[after])
        if not (day_given or year_given or expected or name in MONTHS):
            return None
        month, day = _MONTH_NUMBERS[name], int(day_given[1]) if day_given else 1
        latest = self._today.year - ((month, day) > (self._today.month, self._today.day))
        after += bool(year_given)
        if self._words[after : after + 2] in (["last", "year"], ["this", "year"]):
            latest, after = self._today.year - (self._words[after] == "last"), after + 2
        try:
            start = date(int(year_given[0]) if year_given else latest, month, day)
        except ValueError:
            raise QuestionError(f"“{' '.join(self._words[at:after])}” is not a date that exists.") from None
        return (self._days(start, 1) if day_given else self._month(start)), after

    def _calendar(self, unit: str, earlier: bool) -> Window:
        today = self._today
        if unit == "week":
            return self._days(today - timedelta(today.weekday() + 7 * earlier), 7)
        if unit == "month":
            return self._month((today.replace(day=1) - timedelta(earlier)).replace(day=1))
        return self._between(date(today.year - earlier, 1, 1), date(today.year - earlier + 1, 1, 1))

    def _weekday(self, name: str, today_counts: bool) -> Window:
        days_ago = (self._today.weekday() - _WEEKDAY_NUMBERS[name]) % 7
        return self._days(self._today - timedelta(days_ago or 7 * (not today_counts)), 1)

    def _recent(self, seconds: float) -> Window:
        return Window(int(max(0, self._now.timestamp() - seconds)))

    def _month(self, first: date) -> Window:
        return self._between(first, (first + timedelta(31)).replace(day=1))

    def _days(self, first: date, count: int) -> Window:
        return self._between(first, first + timedelta(count))

    def _between(self, first: date, after: date) -> Window:
        start, end = (int(datetime.combine(day, time(), self._now.tzinfo).timestamp()) for day in (first, after))
        return Window(max(0, start), max(0, end))
