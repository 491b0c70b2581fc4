"""The fixed words of `/commits`, for those who must avoid or suggest them. Each reader has its own tables."""

from bot.core.language.chat import chat_words
from bot.core.language.commit_kinds import KIND_WORDS
from bot.core.query.schedule import WEEKDAYS
from bot.core.query.timespans import MONTHS

# No area may take these names. The list never grows: an area that is named as any other verb keeps its name.
RESERVED_NAMES = (
    "who",
    "digest",
    "subscribe",
    "unsubscribe",
    "subscriptions",
    "areas",
    "status",
    "help",
    "--help",
    "-h",
)

# What a typo may have been meant as.
KEYWORDS = (
    *RESERVED_NAMES, *KIND_WORDS, *WEEKDAYS, *MONTHS,
    "last", "past", "since", "today", "yesterday", "this", "week", "weeks",
    "month", "months", "days", "hours", "release", "unreleased", "mine", "between", "before", "after", "live", "weekly",
    "daily", "commits", "changes", "changed", "latest", "recent", "please", "landed",
)  # fmt: skip

# An area with one of these names would change what everyday questions mean.
QUERY_WORDS = frozenset((
    *KEYWORDS, *chat_words.ALWAYS_CHAT, *chat_words.NEGATIONS,
    "area", "repo", "branch", "my", "notes", "relnotes", "suspects",
))  # fmt: skip
