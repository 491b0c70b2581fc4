"""What a commit's message says of itself by convention: its tags, its type and its review."""

import re
from functools import lru_cache
from typing import NamedTuple

from bot.core.commits.commit import Commit

# The types of Conventional Commits, by their spellings.
TYPES = {
    **{name: name for name in ("feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore")},
    "feature": "feat",
    "bugfix": "fix",
    "doc": "docs",
    "tests": "test",
    "revert": "revert",
}

# What a host or an emoji puts before the author's own words.
_PREAMBLE = re.compile(
    r"(?:(?:Merged PR |Pull request #|PR #)\d{1,9}: *|:[a-z0-9_+-]{2,40}: *"
    r"|[\u200d\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]+ *){1,4}"
)
_BRACKETS = re.compile(r"(?:\[[^\[\]]{1,80}\]:?\s*)+")
_SCOPE = re.compile(r"([\w./+-]{1,60}(?:, ?[\w./+-]{1,60}){0,5})(?:\(([^()]{1,80})\))?(!?):(?![:/])")
_TAGS_AND_SCOPES = re.compile(r"(?:\[[^\[\]]{1,80}\]:?\s*|(?![Dd]eprecate:)\S{1,60}(?:, \S{1,60}){0,5}: )*+")
_TAG_SEPARATOR = re.compile(r"\s*[\[\]/,]\s*")

_OWN_NUMBER = re.compile(r"\((#|!|GH-|gh-|pull request #)(\d{1,9})\)\.?(?: \[(?:skip ci|ci skip)\])?$")
_LEADING_NUMBER = re.compile(
    r"(Merge pull request |Merge (?:PR )?(?=#)|(?:Auto|Rollup) merge of |PR (?=#\d+:)|Merged PR "
    r"|Pull request (?=#\d+:))"
    r"(?:'.{1,300}' \()?#?(\d{1,9})\b"
)
_REVIEW_TRAILER = re.compile(
    r"^(?:(?:(?:Reviewed-on|Pull[- ]Request(?: resolved)?|PR-URL|Part-of): *<?|COPYBARA_INTEGRATE_REVIEW=)"
    r"(https?://[^\s<>|]{1,300}/(\d{1,9}))/?>?(?: from \S+ \w+)?|See merge request \S*!(\d{1,9})"
    r"|Closes #(\d{1,9}) from \S+)\s*$",
    re.MULTILINE,
)
_TRAILER_HINTS = ("Reviewed-on", "Pull", "PR-URL", "Part-of", "_REVIEW=", "See merge", "Closes #")


class Review(NamedTuple):
    """A pull request, merge request or Gerrit change."""

    number: int
    sign: str = "#"
    url: str | None = None
    # Whether issues and reviews are numbered together, so that a bare `#12` in a message can mean this review.
    shares_numbers: bool = True

    def __str__(self) -> str:
        return f"{self.sign}{self.number}"


class Heading(NamedTuple):
    """What starts a title: `[A][B/C]`, `scope:`, `scope: [A]` or `type(scope)!:`."""

    tags: tuple[str, ...]
    type: str | None
    is_breaking: bool


def plain_title(title: str) -> str:
    return title[found.end() :] if (found := _PREAMBLE.match(title)) else title


@lru_cache(256)  # several recognisers ask about one title in turn
def heading(title: str) -> Heading:
    tags, rest = _bracketed(plain_title(title))
    if not (scope := _SCOPE.match(rest)):
        return Heading(tags, None, False)
    more, _ = _bracketed(rest[scope.end() :].lstrip())
    return Heading((*tags, scope[2] or scope[1], *more), TYPES.get(scope[1].lower()), bool(scope[3]))


def _bracketed(words: str) -> tuple[tuple[str, ...], str]:
    """The tags in brackets that start them, and the rest."""
    if not (brackets := _BRACKETS.match(words)):
        return (), words
    return tuple(re.findall(r"\[([^\]]*)\]", brackets[0])), words[brackets.end() :]


def title_tags(title: str) -> list[str]:
    """As typed. `B/C` is one too, besides `B` and `C`."""
    tags = heading(title).tags
    return [part for tag in tags for part in dict.fromkeys([*_TAG_SEPARATOR.split(tag.strip()), tag.strip()]) if part]


def review_of(commit: Commit) -> Review | None:
    """Its own review. Of several numbers in a title, only a last one in brackets is that."""
    title = commit.title
    if found := _LEADING_NUMBER.match(title):
        is_on_its_own = found[1] in ("Merged PR ", "Pull request ")
        # An import keeps the upstream title, and a pick of a merge gets a number of its own.
        if is_on_its_own or not _OWN_NUMBER.search(title):
            return Review(int(found[2]), shares_numbers=not is_on_its_own)
    if found := _OWN_NUMBER.search(title, max(0, len(title) - 40)):
        return Review(int(found[2]), "!" if found[1] == "!" else "#", None, found[1] not in ("!", "pull request #"))
    end = commit.message[-1500:]
    if any(map(end.__contains__, _TRAILER_HINTS)) and (trailers := _REVIEW_TRAILER.findall(end)):
        url, number, merge_request, closed = trailers[-1]
        if url:
            return Review(int(number), "!" if "/merge_requests/" in url else "#", url, "/pull" in url)
        return Review(int(closed)) if closed else Review(int(merge_request), "!", shares_numbers=False)
    return None


def without_review(title: str) -> str:
    return (_OWN_NUMBER.sub("", title) if "(" in title else title).rstrip()


def own_words(title: str) -> str:
    """Without its tags, type and review."""
    return _TAGS_AND_SCOPES.sub("", without_review(plain_title(title[:300])), count=1)
