"""Counts, lists, days and durations in words."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.core.language.timespans import DAY, MONTHS
from bot.render.blocks import clip

MAX_NAME = 60
_MONTHS = [name[:3].title() for name in MONTHS]


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], most: int, width: int = MAX_NAME) -> str:
    shown = ", ".join(clip(name, width) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def day(seconds: float, zone: ZoneInfo, now: float | None = None) -> str:
    """With its year, unless that is `now`'s or it is near enough to be plain."""
    moment = datetime.fromtimestamp(seconds, zone)
    is_plain = now is not None and (
        abs(now - seconds) < 90 * DAY or datetime.fromtimestamp(now, zone).year == moment.year
    )
    return f"{moment.day} {_MONTHS[moment.month - 1]}" + ("" if is_plain else f" {moment.year}")


def duration(seconds: float) -> str:
    unit, length = next(
        (pair for pair in (("day", 86400), ("hour", 3600), ("minute", 60)) if seconds >= 2 * pair[1]), ("second", 1)
    )
    return count(max(0, int(seconds // length)), unit)
