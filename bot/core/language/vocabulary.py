"""The verbs and fixed words of `/commits`. The parser and the help both read these tables."""

from typing import NamedTuple

from bot.core.language.query import Verb
from bot.core.language.schedule import WEEKDAYS
from bot.core.language.timespans import MONTHS


class Usage(NamedTuple):
    """`{area}` and `{folder}` in an example stand for ones of this workspace."""

    examples: tuple[str, ...]
    meaning: str
    verb: Verb = "list"
    spellings: tuple[str, ...] = ()


USAGES = (
    Usage(("{area} last 7d", "{area} yesterday", "since friday", "in may"), "what landed, and when"),
    Usage(("{folder}", "/docs", "*.md"), "a file or folder anywhere, from the root, or by pattern"),
    Usage(("crash", '"out of memory"'), "a word or phrase of the message or of a path"),
    Usage(("{area} since last release", "v1.0.0..v1.1.0"), "a range, by ancestry"),
    Usage(("mine", "by ada", "by @someone"), "an author"),
    Usage(("reverts", "no bots", "no nfc", "no bumps", "not test/"), "kinds of commit, and what to leave out"),
    Usage(("repo:NAME", "branch:NAME"), "one repository or branch"),
    Usage(("a1b2c3d", "#1234"), "one commit: its files, areas, reverts and first release", "card"),
    Usage(("who {area}", "who {folder}"), "who knows this code", "who", ("who",)),
    Usage(("digest {area}",), "a summary of the last seven days, or of the time given", "digest", ("digest",)),
    Usage(
        ("subscribe {area}", "subscribe {folder} weekly"),
        "follow anything here: live, daily or weekly. In a DM it is your own watch",
        "subscribe",
        ("subscribe",),
    ),
    Usage(("unsubscribe {area}",), "stop following it", "unsubscribe", ("unsubscribe",)),
    Usage(("subscriptions",), "what this channel follows", "subscriptions", ("subscriptions",)),
    Usage(("areas",), "the areas and how busy they are", "areas", ("areas",)),
    Usage(("status",), "sources and waiting messages", "status", ("status",)),
    Usage(("help",), "this list", "help", ("help", "--help", "-h")),
)
VERBS = {spelling: usage.verb for usage in USAGES for spelling in usage.spellings}

FLAGS = {
    spelling: flag
    for flag, spellings in {
        "revert": "reverts revert",
        "reland": "relands reland relanded reapplies",
        "reverted": "reverted",
        "bot": "bots",
        "nfc": "nfc nfcs",
        "bump": "bumps integrates",
    }.items()
    for spelling in spellings.split()
}
# After "no", these can only mean the kind of commit.
NEGATED_FLAGS = FLAGS | {"bot": "bot", "bump": "bump", "integrate": "bump", "merges": "merge"}
NEGATIONS = {"no", "not", "without", "except", "excluding", "exclude"}


# What a typo may have been meant as.
KEYWORDS = (
    *VERBS, *FLAGS, *WEEKDAYS, *MONTHS, "last", "past", "since", "today", "yesterday", "this", "week", "weeks", "month",
    "months", "days", "hours", "release", "mine", "between", "before", "after", "live", "weekly", "daily",
)  # fmt: skip

_FILLER = """
    a about all an and any anything are at been change changed changes commit commits contains did do does during
    everything find first for from get give happened has have how in into is it knows landed last latest list many me
    merged most new newest of on or over owns please recent recently show shipped tell that the there to touch touched
    touches touching under us was went were what what's whats when where which why with within works worked
    wrote maintains , & + - -- |
"""
FILLER = frozenset(_FILLER.split())
