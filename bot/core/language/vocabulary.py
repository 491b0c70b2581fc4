"""The fixed words of `/commits`. The words of each verb are in its own file."""

from bot.core.language.schedule import WEEKDAYS
from bot.core.language.timespans import MONTHS

# No area may take these names. The list never grows: an area that is named as any other verb keeps its name.
VERBS = ("who", "digest", "subscribe", "unsubscribe", "subscriptions", "areas", "status", "help", "--help", "-h")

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
