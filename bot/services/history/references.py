"""Finds the commits that a SHA, a number or a link stands for."""

import re
from collections.abc import Mapping

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import review_of
from bot.core.commits.hosts import Host, parse_url
from bot.store.derived.index import History
from bot.store.facts import commits

_NUMBER = re.compile(r"((?:[\w.-]+/)?[\w.-]+)?[#!]([0-9]{1,9})")


def lookup(history: History, hosts: Mapping[str, Host], reference: str) -> list[Commit]:
    """Also any that a force push removed. One that only a tag has counts where no branch has any."""
    found = [commit for repo, host in hosts.items() for commit in _lookup_in(history, repo, host, reference)]
    return [commit for commit in found if not commit.off_branch] or found


def number_in(repo: str, host: Host, reference: str) -> int | None:
    """The number of the review or issue of this repository that a reference names."""
    if found := _NUMBER.fullmatch(reference):
        names = (None, repo.lower(), host.slug, (host.slug or "").rpartition("/")[2])
        return int(found[2]) if (found[1] and found[1].lower()) in names else None
    page, value = host.parse(reference) or ("", "")
    return int(value) if page in ("review", "issue") else None


def _lookup_in(history: History, repo: str, host: Host, reference: str) -> list[Commit]:
    page, value = host.parse(reference) or ("", "")
    if page == "commit" or re.fullmatch("[0-9a-f]+", reference):
        return commits.by_sha(history.connection, repo, value or reference)
    if (number := number_in(repo, host, reference)) is not None:
        numbered = history.findings().by_review(repo, number)
        return [c for c in numbered if page != "issue" or ((review := review_of(c)) and review.shares_numbers)]
    # Reviews may be on another server than the repository, and then each commit links to its own.
    if (place := parse_url(reference)) and place.page == "review":
        numbered = history.findings().by_review(repo, int(place.value))
        return [c for c in numbered if (review := review_of(c)) and review.url and parse_url(review.url) == place]
    return []
