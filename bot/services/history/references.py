"""Finds the commits that a SHA, a number or a link stands for."""

import re
from collections.abc import Iterable, Mapping

from bot.core.commits.commit import Commit
from bot.core.commits.hosts import Host
from bot.store import commits
from bot.store.index import History

_IN_URL = re.compile(
    r"/(?:(?:commits?|\+)/(?P<sha>[0-9a-f]{7,64})(?:[/?#^%.].*)?$"
    r"|(?:pulls?|merge_requests|pull-requests|\+)/(?P<number>[0-9]{1,9})\b(?!.*/commits/[0-9a-f]{7}))",
    re.IGNORECASE,
)


def lookup(history: History, hosts: Mapping[str, Host], reference: str) -> list[Commit]:
    """The commits that a SHA, `#number` or URL stands for, also any that a force push removed."""
    names: Iterable[str] = hosts
    if "://" in reference:
        names = [name for name in hosts if hosts[name].owns(reference)]
        names = names or [name for name in hosts if not hosts[name].url]
        if not (found := _IN_URL.search(reference)):
            return []
        is_number = found["number"] or (found["sha"].isdecimal() and len(found["sha"]) < 10 and "/+/" in reference)
        reference = f"#{found['number'] or found['sha']}" if is_number else found["sha"].lower()
    connection = history.connection
    if reference.startswith("#"):
        return [commit for name in names for commit in commits.by_review(connection, name, int(reference[1:]))]
    return [commit for name in names for commit in commits.by_sha(connection, name, reference)]
