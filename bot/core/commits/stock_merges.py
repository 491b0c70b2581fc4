"""The titles that git and its hosts give a merge, which say nothing of the work. The pick of a merge keeps them."""

import re

from bot.core.commits.commit import Commit
from bot.core.commits.prose import paragraphs

_STOCK_TITLE = re.compile(
    r"Merge pull request #|Merge (?:remote-tracking )?branch|Merged in |(?:Auto|Rollup) merge of "
)
_GITEA_TITLE = re.compile(r"Merge pull request '(.+)'( \([#!]\d+\)) from .*")


def has_stock_title(commit: Commit) -> bool:
    return bool(_STOCK_TITLE.match(commit.title))


def own_title(commit: Commit) -> str:
    """Gitea's stock title quotes the request's, so that one stands for it, with its number."""
    return "".join(quoted.groups()) if (quoted := _GITEA_TITLE.match(commit.title)) else commit.title


def request_title(commit: Commit) -> str | None:
    """Gitea quotes the title of the pull request. Elsewhere it follows the stock title."""
    if quoted := _GITEA_TITLE.match(commit.title):
        return quoted[1]
    return next(iter(paragraphs(commit.body)), None) if has_stock_title(commit) else None
