"""The titles that git and its hosts give a merge, which say nothing of the work. The pick of a merge keeps them."""

import re

from bot.core.commits.commit import Commit
from bot.core.commits.prose import paragraphs

_STOCK_TITLE = re.compile(
    r"Merge pull request #|Merge (?:remote-tracking )?branch|Merged in |(?:Auto|Rollup) merge of "
)


def has_stock_title(commit: Commit) -> bool:
    return bool(_STOCK_TITLE.match(commit.title))


def request_title(commit: Commit) -> str | None:
    """What follows a stock title is the title of the pull request."""
    return next(iter(paragraphs(commit.body)), None) if has_stock_title(commit) else None
