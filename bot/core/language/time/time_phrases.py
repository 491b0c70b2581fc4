"""A period with the words around it: `since friday`, `before may`, `between jan 5 and feb 1`."""

from collections.abc import Sequence
from datetime import datetime

from bot.core.errors import QuestionError
from bot.core.language.phrases import Phrases
from bot.core.language.time.dates import MONTH_NUMBERS, UNTIL, YEAR, Read
from bot.core.language.time.periods import WEEKDAY_NUMBERS, PeriodReader
from bot.core.query.timespans import DAY, Calendar, Window

# Times and ranges share these.
OPENERS = Phrases({
    "since": """
        ever? since; since we released|shipped|cut|tagged; starting|beginning from|on|in|at|with?; as of; on or after;
        no|not older|earlier|more than
    """,
    "from": "from",
    "after": "after; post; on top of; newer|later|younger than; less|fewer than",
    "before": "before; pre; prior to; older|earlier than; more than",
    "until": "up? until|till|til|through; up to; on or before; no|not later|newer than",
    "between": "in? between",
    "in": "back? in|on|during|for|over|of|throughout|within|around",
})  # fmt: skip
ONWARDS = Phrases({True: "onward|onwards; and|or later|after|newer"})
_EARLIER = Phrases({True: "and|or earlier|before|older"})
_NAMES = frozenset((*MONTH_NUMBERS, *WEEKDAY_NUMBERS))
_BOUNDS = ("since", "after", "before", "until", "between")


class TimeReader:
    """Reads a period together with the words that make it a bound or a span."""

    def __init__(self, words: Sequence[str], now: datetime) -> None:
        """`words` are in lower case; `now` is in the asker's zone."""
        self._words, self._now = [*words, *[""] * 12], now
        self._periods = PeriodReader(self._words, Calendar(now))

    def read(self, at: int, expected: bool = False, after_a_noun: bool = False) -> Read:
        """The time phrase that starts at this word, if one does."""
        opener, start = OPENERS.at(self._words, at) or (None, at)
        first, between, second = self._words[start : start + 3]
        expected = expected or bool(opener) or (first in _NAMES and between in (*UNTIL, "and") and second in _NAMES)
        if not (found := self._periods.read(start, expected, opener in _BOUNDS)):
            return None
        period, after = found
        onwards, earlier = (self._tail(tails, after, opener) for tails in (ONWARDS, _EARLIER))
        is_an_age = self._words[after - 1] in ("old", "back")
        if (onwards or is_an_age) and self._words[at : at + 2] == ["up", "to"]:  # as far back as that
            return Window(period.start), onwards or after
        if against := onwards if opener in ("before", "until") else opener in ("after", "since") and earlier:
            said = " ".join(self._words[at:against])
            raise QuestionError(f"“{said}” runs both ways. Say either “since” or “before”.")
        if opener == "after":
            return Window(start=period.start if period.end is None else period.end), after
        if opener in ("before", "until"):
            return Window(end=period.start if opener == "before" or period.end is None else period.end), after
        if span := self._span(at, start, after, opener):
            return span
        if onwards:
            return Window(period.start), onwards
        if opener == "from" and self._words[after] == "on" and self._words[after + 1] in ("", ",", "."):
            return Window(period.start), after + 1
        if earlier:
            return Window(end=period.end or period.start), earlier
        # "Commits from may 3" are that day's, and so is "from yesterday"; but "from may 3" alone is a start.
        is_a_start = opener == "from" and not after_a_noun and self._is_a_date(start, after, period)
        return (Window(period.start) if opener == "since" or is_a_start else period), after

    def _tail(self, tails: Phrases[bool], at: int, opener: str | None) -> int | None:
        """The end of an `and later` or the like, unless it opens a bound of its own, as in `and after may`."""
        if not (found := tails.at(self._words, at)):
            return None
        end = found[1]
        last, following = self._words[end - 1 : end + 1]
        is_a_second_bound = opener in _BOUNDS and last in _BOUNDS and following not in ("", ",", ".")
        return None if is_a_second_bound or following == "than" or self._periods.read(end, expected=True) else end

    def _is_a_date(self, start: int, after: int, period: Window) -> bool:
        is_one_day = (period.end or 0) - (period.start or 0) < 2 * DAY
        return is_one_day and any(word[0].isdecimal() for word in self._words[start:after])

    def _span(self, at: int, start: int, after: int, opener: str | None) -> Read:
        """From the period at `start` to another, if one follows it. Those of a list must touch."""
        to = after + (2 if self._words[after : after + 2] == ["up", "to"] else 1)
        is_a_list = self._words[after] in ("and", "or") and opener != "between"
        if self._words[to - 1] not in (*UNTIL, "and", "or") or (is_a_list and self._words[to] not in MONTH_NUMBERS):
            return None
        first, last = (self._periods.read(position, True, is_bound=True) for position in (start, to))
        if not first or not last:
            return None
        window = first[0]
        end = None if self._words[to] == "now" else last[0].start if last[0].end is None else last[0].end
        if end is not None and end <= (window.start or 0):
            window, end = self._in_order(start, to, last[1], window, end)
        if is_a_list and window.end != last[0].start:
            return None
        if end is not None and end <= (window.start or 0):
            raise QuestionError(f"“{' '.join(self._words[at : last[1]])}” ends before it starts.")
        return Window(window.start, end), last[1]

    def _in_order(self, start_at: int, end_at: int, after: int, first: Window, end: int) -> tuple[Window, int]:
        """Each end of `friday to monday` or `may 1 to may 15 2025` has picked its own week or year; one must give."""

        def as_of(moment: float, at: int) -> Window:
            found = PeriodReader(self._words, Calendar(datetime.fromtimestamp(moment, self._now.tzinfo))).read(at, True)
            return found[0] if found else Window()

        has_a_year = self._words[after - 1] == "year" or YEAR.fullmatch(self._words[after - 1])
        if not has_a_year and (self._words[end_at] in MONTH_NUMBERS or self._words[end_at + 1] in MONTH_NUMBERS):
            coming = as_of(self._now.timestamp() + 31 * DAY, end_at).end or 0
            if coming > (first.start or 0):
                return first, coming
        is_named = not _NAMES.isdisjoint(self._words[start_at:end_at])
        earlier = as_of(max(end - 1, 0), start_at) if is_named else first
        return (earlier if has_a_year or end - (earlier.start or 0) < 335 * DAY else first), end
