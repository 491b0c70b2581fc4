"""Where a message names another commit, a review or an issue, and the sentence in which it does."""

import re
from dataclasses import dataclass
from typing import Literal

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import Review, without_review
from bot.core.commits.hosts import parse_url, slug_of

# `#` may be an issue or a review; `!` and `review` are reviews, and `change` is Gerrit's.
Form = Literal["sha", "#", "!", "review", "change", "issue"]

_MOST_TEXT = 20_000
_MOST_CITATIONS = 100
_REACH = 300

# Every citation has a digit, and looking at only the words that have one is far cheaper than a search for each form.
_DIGIT_TO_END = re.compile(r"[0-9]\S*")
_CITATION = re.compile(
    r"(?P<url>(?:https?://|\b(?:[a-z-]{1,40}\.){1,3}(?:com|org|dev)/)[^\s<>()\[\]\"'`]*[\w/])"
    r"|(?<![\w&/.$%-])(?P<slug>[\w.-]{1,100}/[\w.-]{1,100})?"
    r"(?:(?P<sign>[#!]|(?:GH|gh)-|(?:PR|MR|CL)(?:-|#)?)(?P<number>[1-9][0-9]{0,8})(?![\w%-]|\.[0-9])"
    r"|(?(slug)@)(?P<sha>[0-9a-f]{7,64})(?![\w/-]))"
)
_NAMED_NUMBER = re.compile(r"\b(?:(PR|MR|pr|[Pp]ull [Rr]equest|[Mm]erge [Rr]equest)|CL)s?:?\s$")
_NUMBER = re.compile(r"[#!]?([1-9][0-9]{0,8})(?![\w%-]|\.[0-9])")
_SIGNS: dict[str, Form] = {"#": "#", "!": "!", "GH": "#", "gh": "#", "PR": "review", "MR": "review", "CL": "change"}
# Lines that quote another message, or say where this one came from.
_NOT_OURS = re.compile(
    r">|(?:Reviewed-on|Pull[- ]Request(?: resolved)?|PR-URL|Part-of|Change-Id|[\w-]+-(?:by|RevId"
    r"|Commit-Position)|git-svn-id):"
    r"|COPYBARA_|See merge request |\s*#\d+ +(?:0x|\S+ \S+:\d|\S+\()",
    re.IGNORECASE,
)
# A line that only wraps ends no sentence.
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?]\s+(?=[A-Z*-])|\n\s*(?:\n|[-*•] +|(?=[A-Z][\w-]+: ))")
_ITEM = re.compile(r"\s*+(?:[-*•]|[0-9]{1,2}[.)])?\s*+(?:commit )?[`\[]?")
_CITING_ITEM = re.compile(rf"{_ITEM.pattern}(?:\S*[#!/][0-9]|[0-9a-f]{{7}})")
_LONGEST_LIST = 5000
_SUBJECT = re.compile(r"\A[\s,]*\((?:[^()]|\([^()]*\))*\)")


@dataclass(slots=True)
class Citation:
    form: Form
    value: str  # a SHA's start, or a number
    slug: str | None  # `owner/name`, where it names a repository
    # The title or the body, and where in it the citation stands.
    text: str
    start: int
    end: int
    is_in_title: bool = False

    @property
    def before(self) -> str:
        """From the start of its sentence, on one line. In a list of citations, the words that introduce the list."""
        return " ".join((self._introduction() or self._sentence()[0]).split()) + " "

    def _introduction(self) -> str | None:
        if not _ITEM.fullmatch(self.line_before[:20]):
            return None
        above = self.text[max(0, self.start - _LONGEST_LIST) : self.start].split("\n")[-2::-1]
        line = next((line.rstrip() for line in above if line.strip() and not _CITING_ITEM.match(line)), "")
        return _SENTENCE_END.split(line[-_REACH:])[-1] if line.endswith(":") else None

    @property
    def after(self) -> str:
        """To the end of its sentence, without the `(subject, date)` that may follow a SHA."""
        return _SUBJECT.sub("", " ".join(self._sentence()[1].split())).strip()

    @property
    def sentence(self) -> str:
        before, after = self._sentence()
        return " ".join(f"{before}{self.text[self.start : self.end]}{after}".split())

    @property
    def line_before(self) -> str:
        return self.text[self.text.rfind("\n", 0, self.start) + 1 : self.start]

    def _sentence(self) -> tuple[str, str]:
        start, end = max(0, self.start - _REACH), self.end + _REACH
        ends = [found.end() for found in _SENTENCE_END.finditer(self.text, start, self.start + 1)]
        start = max((end for end in ends if end <= self.start), default=start)
        if following := _SENTENCE_END.search(self.text, self.end, end):
            end = following.start() + 1
        return self.text[start : self.start], self.text[self.end : end]

    def can_mean(self, review: Review) -> bool:
        """Whether this is how that review's host writes its number."""
        match self.form:
            case "#":
                return review.shares_numbers
            case "!":
                return not review.shares_numbers
            case "change":
                return review.url is not None and not review.shares_numbers
            case "review":
                return True
            case "sha" | "issue":
                return False


def citations(commit: Commit) -> list[Citation]:
    """In order, and without the commit's own review."""
    found = _cited_in(without_review(commit.title[:500]))
    for citation in found:
        citation.is_in_title = True
    body = _cited_in(commit.body[:_MOST_TEXT].replace("\r", ""))
    return found + [each for each in body if not _NOT_OURS.match(each.text, each.start - len(each.line_before))]


def _cited_in(text: str) -> list[Citation]:
    found: list[Citation] = []
    for digits in _DIGIT_TO_END.finditer(text):
        first, end = digits.span()
        start = max(text.rfind(" ", 0, first), text.rfind("\n", 0, first)) + 1
        if first - start < 2 and (named := _NAMED_NUMBER.search(text, max(0, start - 16), start)):
            if number := _NUMBER.match(text, start, end):
                found.append(Citation("review" if named[1] else "change", number[1], None, text, *number.span()))
                start = number.end()
        elif (end - start < 7 and first == start) or end - start > 2000:
            continue
        found += filter(None, map(_citation, _CITATION.finditer(text, start, end)))
        if len(found) >= _MOST_CITATIONS:
            break
    return found[:_MOST_CITATIONS]


def _citation(found: re.Match[str]) -> Citation | None:
    where = found.string, *found.span()
    slug = found["slug"] and found["slug"].lower()
    if found["sha"]:
        return Citation("sha", found["sha"], slug, *where)
    if found["number"]:
        return Citation(_SIGNS[found["sign"][:2]], found["number"], slug, *where)
    place = parse_url(found["url"])
    if not place:
        return None
    is_gerrits = not place.repository or "/+/" in found["url"]
    forms: dict[str, Form] = {"commit": "sha", "issue": "issue", "review": "change" if is_gerrits else "review"}
    slug = slug_of(place.repository) or None
    return Citation(forms[place.page], place.value, slug, *where) if place.page in forms else None
