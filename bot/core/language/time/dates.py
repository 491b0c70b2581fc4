"""Times that have a name or a number: `2026-05-01`, `3rd of may`, `may 1-15`, `q2 2025`, `week 12`."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from bot.core.errors import QuestionError
from bot.core.language.phrases import Phrases, skip
from bot.core.query.timespans import MONTHS, Calendar, Window

# What was read, and the position of the word after it.
Read = tuple[Window, int] | None

MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}
UNTIL = ("to", "until", "till", "til", "through", "thru", "-", "–", "--")
YEAR = re.compile(r"(?:19[7-9]|20[0-9])[0-9]")

_ISO_DATE = re.compile(r"(\d{4})(?:[-/]|\.(?=\d\d\.\d\d$))(\d\d?)(?:[-/.](\d\d?))?")
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\dt\d\d:\d\d\S*")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_OTHER_DATE = re.compile(r"\d\d?[-/]\d\d?[-/]\d{2,4}|\d{4}-\d+-[\w-]*")
_UNSPACED = re.compile(r"(20\d\d)([01]\d)([0-3]\d)")
_MONTH_AND_YEAR = re.compile(r"(0?[1-9]|1[0-2])/(20\d\d)")
_MONTH_AND_DAY = re.compile(r"(\d\d?)/(\d\d?)")
_DAYS = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th)?(?:[-–]([0-9]{1,2})(?:st|nd|rd|th)?)?")
# The first month and the count of months. Seasons are those of the northern hemisphere.
_PARTS_OF_A_YEAR = Phrases({
    (1, 3): "q1; first|1st quarter", (4, 3): "q2; second|2nd quarter", (7, 3): "q3; third|3rd quarter",
    (10, 3): "q4; fourth|4th quarter", (1, 6): "h1", (7, 6): "h2",
    (3, 3): "spring", (6, 3): "summer", (9, 3): "autumn; fall", (12, 3): "winter",
})  # fmt: skip


class DateReader:
    """What has no year is the latest that has begun. Abbreviations, seasons and bare years are everyday words too,
    so they count only where a time is `expected`."""

    def __init__(self, words: Sequence[str], calendar: Calendar) -> None:
        self._words, self._calendar = words, calendar

    def read(self, at: int, expected: bool) -> Read:
        return (
            self._in_digits(at, expected)
            or self._with_a_month(at, expected)
            or self._part_of_a_year(at, expected)
            or self._numbered_week(at)
        )

    def _in_digits(self, at: int, expected: bool) -> Read:
        word, calendar = self._words[at], self._calendar
        if not word[:1].isdecimal():
            return None
        if found := _ISO_DATE.fullmatch(word):
            day = date(int(found[1]), int(found[2]), int(found[3] or 1))
            return (calendar.days(day) if found[3] else calendar.months(day.year, day.month)), at + 1
        if _ISO_MOMENT.fullmatch(word):
            moment = datetime.fromisoformat(word.upper())
            seconds = int(moment.replace(tzinfo=moment.tzinfo or calendar.now.tzinfo).timestamp())
            return Window(seconds, seconds + 1), at + 1
        if expected and (found := _UNSPACED.fullmatch(word)):
            return calendar.days(date(*map(int, found.groups()))), at + 1
        if found := _MONTH_AND_YEAR.fullmatch(word):
            return calendar.months(int(found[2]), int(found[1])), at + 1
        if expected and YEAR.fullmatch(word):
            return calendar.months(int(word), 1, 12), at + 1
        if found := _YEAR_LAST.fullmatch(word) or (_MONTH_AND_DAY.fullmatch(word) if expected else None):
            month, number = sorted((int(found[1]), int(found[2])))
            if number > 12 or number == month:  # else the day may be either
                year = int(found[3]) if found.lastindex == 3 else self._latest_year(month, number)
                return calendar.days(date(year, month, number)), at + 1
        if found or _OTHER_DATE.fullmatch(word):
            raise QuestionError(f"“{word}” is not a date that I can read for sure. Write it as YYYY-MM-DD.")
        return None

    def _with_a_month(self, at: int, expected: bool) -> Read:
        words = self._words
        days, name_at = self._days(at)
        name_at = skip(words, name_at, "of") if days else name_at
        if not (month := MONTH_NUMBERS.get(words[name_at])):
            return self._day_alone(at) if days and expected else None
        after = name_at + 1
        if not days:
            days, after = self._days(after)
        year, end = self._year(after)
        if not (days or year or expected or words[name_at] in MONTHS):
            return None
        year = year or self._latest_year(month, days[0] if days else 1)
        if not days:
            return self._calendar.months(year, month), end
        try:
            first, last = date(year, month, days[0]), date(year, month, days[-1])
        except ValueError:
            raise QuestionError(f"“{' '.join(words[at:end])}” is not a date that exists.") from None
        if last < first:
            raise QuestionError(f"“{' '.join(words[at:end])}” ends before it starts.")
        return self._calendar.days(first, (last - first).days + 1), end

    def _days(self, at: int) -> tuple[list[int], int]:
        """One day of a month, or the first and last of several."""
        words = self._words
        if not (found := _DAYS.fullmatch(words[at])):
            return [], at
        to = skip(words, at + 2, "the")
        is_joined = words[at + 1] in UNTIL or (words[at + 1] == "and" and "between" in words[max(0, at - 2) : at])
        has_own_month = words[at - 1] in MONTH_NUMBERS and words[to + 1] in MONTH_NUMBERS
        if is_joined and not has_own_month and (last := _DAYS.fullmatch(words[to])):
            return [int(found[1]), int(last[1])], to + 1
        return [int(number) for number in found.groups() if number], at + 1

    def _day_alone(self, at: int) -> Read:
        """As in `since the 15th`."""
        word, today = self._words[at], self._calendar.today
        if not (word[-1].isalpha() and word[:-2].isdecimal() and self._words[at - 1] == "the"):
            return None
        number = int(word[:-2])
        month = self._calendar.day_of(self._calendar.back(1 if number > today.day else 0, "month").start or 0)
        return self._calendar.days(month.replace(day=number)), at + 1

    def _part_of_a_year(self, at: int, expected: bool) -> Read:
        if not (found := _PARTS_OF_A_YEAR.at(self._words, at)):
            return None
        (month, count), after = found
        year, end = self._year(after)
        if not (year or expected or after > at + 1):
            return None
        return self._calendar.months(year or self._latest_year(month, 1), month, count), end

    def _numbered_week(self, at: int) -> Read:
        if self._words[at] not in ("week", "cw") or not re.fullmatch("[0-9]{1,2}", self._words[at + 1]):
            return None
        number, (year, end) = int(self._words[at + 1]), self._year(at + 2)
        this_year, this_week, _ = self._calendar.today.isocalendar()
        latest_year = this_year - 1 if number > this_week else this_year
        return self._calendar.days(date.fromisocalendar(year or latest_year, number, 1), 7), end

    def _year(self, at: int) -> tuple[int | None, int]:
        start = skip(self._words, at, "of", ",")
        word, following = self._words[start : start + 2]
        if YEAR.fullmatch(word):
            return int(word), start + 1
        if re.fullmatch("'[0-9]{2}", word):
            return 2000 + int(word[1:]), start + 1
        if word in ("last", "this") and following == "year":
            return self._calendar.today.year - (1 if word == "last" else 0), start + 2
        return None, at

    def _latest_year(self, month: int, day: int) -> int:
        today = self._calendar.today
        return today.year - 1 if (month, day) > (today.month, today.day) else today.year
