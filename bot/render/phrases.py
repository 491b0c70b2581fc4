"""Counts, lists, days and durations in words."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.core.query.timespans import DAY, MONTHS
from bot.render.blocks import clip

MAX_NAME = 60
_MONTHS = [name[:3].title() for name in MONTHS]


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], most: int, width: int = MAX_NAME) -> str:
    shown = ", ".join(clip(name, width) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def quoted(words: Iterable[str], most: int = 6) -> str:
    return some([f"“{clip(word, 60)}”" for word in words], most, 130)


def dotted(*facts: str | None) -> str:
    """Those that are not empty, in a row."""
    return " · ".join(filter(None, facts))


def day(seconds: float, zone: ZoneInfo, now: float | None = None) -> str:
    """With its year, unless that is `now`'s or it is near enough to be plain."""
    moment = datetime.fromtimestamp(seconds, zone)
    is_plain = now is not None and (
        abs(now - seconds) < 90 * DAY or datetime.fromtimestamp(now, zone).year == moment.year
    )
    return f"{moment.day} {_MONTHS[moment.month - 1]}" + ("" if is_plain else f" {moment.year}")


def duration(seconds: float) -> str:
    for unit, length in (("day", DAY), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return count(int(seconds // length), unit)
    return count(max(0, int(seconds)), "second")
