"""What a revert or a reland says about the commit that it undoes or redoes."""

import re
import zlib
from dataclasses import dataclass
from difflib import SequenceMatcher

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import is_bump, paragraphs, without_review

_RELAND = r"re-?appl(?:y|ies|ying)|re-?land(?:s|ing)?|roll(?:ing)?[ -]?forward|re-?commit|un-?revert"
_REVERT = r"(?:partial(?:ly)? |temporarily |automated )?(?:revert(?:s|ing|ed)?|roll(?:ing)?[ -]?back|back(?:ed)? ?out)"
# Far cheaper than `_VERB`, and every title is tried.
_HINT = re.compile(r"re(?:vert|-?land|-?appl|-?commit)|roll|back")
_VERB = re.compile(
    rf"(?:\[[^\[\]]{{1,80}}\]:?\s*|[\w./-]{{1,40}}(?:\([^()]{{1,40}}\))?!?: ){{0,4}}?"
    rf"\[?(?P<verb>(?P<reland>{_RELAND})|{_REVERT})"
    r"(?:\^(?P<times>\d))?(?:\([^()]{1,40}\))?(?:[\]:]+\s*|\s+|(?=[\"“])|$)(?:of )?",
    re.IGNORECASE,
)
# These verbs have everyday meanings too: "Roll back the transaction on failure" undoes no commit.
_EVERYDAY_VERB = re.compile("roll|back|commit|appl", re.IGNORECASE)
_NAMES_A_COMMIT = re.compile(r"[\"“]|#\d|\b[0-9a-f]{7,}\b")
_QUOTED = re.compile(r"[\"“](.*)[\"”]|[\"“](.*)")
_GIT_SENTENCE = re.compile(r"This (?:reverts|reapplies|relands) commit\s+([0-9a-f]{7,64})\b")
_OWN_SENTENCE = re.compile(r"^This reverts commit\s+[0-9a-f]{7}", re.MULTILINE)
_GITHUB_SENTENCE = re.compile(r"^Reverts [\w.-]+/[\w.-]+#\d+", re.MULTILINE)
_MENTION = re.compile(
    r"(?:https?://\S+/(?P<url_repo>[\w.-]+?)(?:/-)?/(?:pulls?|merge_requests|\+)/|[\w.-]+/(?P<repo>[\w.-]+)#|(?<!\w)[#!]"
    r"|\bPR ?)(?P<number>\d{1,9})\b|\b(?P<sha>[0-9a-f]{7,64})\b"
)
# "Reverts the change in #12 and #13" says what; "the revert button from #14" does not.
_LINKING_WORDS = r"the|this|these|of|in|from|by|and|a|part|parts|commits?|changes?|made|landed|PRs?|pull|requests?"
_SAYS_WHAT = re.compile(
    rf"\b(?:{_RELAND}|{_REVERT})\b((?:[\s:,*(-]+(?:(?:{_LINKING_WORDS})\b|\S*[#/]\S*\d\S*|[0-9a-f]{{7,64}}\b)){{1,40}})",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(
    r"This (?:partially )?(?:reverts|reapplies|relands) commit\s+[0-9a-f]+(?: \([^()]{1,40}\))?"
    r"(?:, reversing\s+changes made to [0-9a-f]+)?[.,]?"
    r"|^Reverts \S*#\d+\.?|^Reason(?: for revert)?:|Original change's description:.*",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Mention:
    sha: str | None = None
    number: int | None = None
    repo: str | None = None  # the last segment of the repository that it names, if it names one


@dataclass(frozen=True)
class Undoing:
    says_revert: bool
    is_reland: bool  # also a revert of a revert
    subject: str  # what follows the verbs: the other commit's title, or a description
    is_quoted: bool


def undoing(commit: Commit) -> Undoing | None:
    """None for all but reverts and relands. The word in a body is not enough: dependency bumps often have it."""
    says_so = "This reverts commit" in commit.message and bool(_OWN_SENTENCE.search(commit.body))
    if undo := _undoing_title(commit.title, is_sure=says_so):
        return undo
    # A squashed branch lists its own commits, each after a star, and may have reverted one of them.
    if says_so and not is_bump(commit.title) and not re.search(r"(?m)^\* ", commit.body):
        return Undoing(True, False, commit.title, False)
    return None


def _undoing_title(title: str, is_sure: bool = False) -> Undoing | None:
    verb = _HINT.search(title.lower()) and _VERB.match(title)
    if not verb:
        return None
    rest = without_review(title[verb.end() : verb.end() + 500])
    if not is_sure and _EVERYDAY_VERB.search(verb["verb"]) and not _NAMES_A_COMMIT.search(rest):
        return None
    quoted = _QUOTED.match(rest)
    subject = (quoted[1] or quoted[2] or "") if quoted else rest
    inner = _undoing_title(subject)
    says_revert = not verb["reland"]
    undoes = says_revert and int(verb["times"] or 1) % 2 == 1
    is_reland = not undoes if inner is None or inner.is_reland else undoes
    return Undoing(says_revert, is_reland, inner.subject if inner else subject, bool(quoted))


def stated_shas(commit: Commit) -> list[str]:
    """From git's own sentence, outside any quoted message."""
    lines = [line for line in commit.body[:20_000].splitlines() if not line.startswith(">")]
    return _GIT_SENTENCE.findall("\n".join(lines))[:100]


def mentions(commit: Commit, undo: Undoing) -> list[list[Mention]]:
    """Other ways in which it names its target, the most reliable group first."""
    body = commit.body[:5000]
    places = [" ".join(_GITHUB_SENTENCE.findall(body)), without_review(commit.title[:500])]
    places.append(" ".join(_SAYS_WHAT.findall(body)))
    return [
        [
            Mention(found["sha"], int(found["number"]) if found["number"] else None, found["repo"] or found["url_repo"])
            for found in _MENTION.finditer(place)
        ][:30]
        for place in places
    ]


def bare_title(commit: Commit) -> str:
    """The title that a commit shares with its reverts and relands."""
    undo = _undoing_title(commit.title)
    return bare(undo.subject if undo else commit.title)


def bare(title: str) -> str:
    return " ".join(without_review(without_review(title)).casefold().split()).strip("\"'. ")


def title_key(bare_title: str) -> int:
    return zlib.crc32(bare_title.encode()) >> 1


def resembles(subject: str, target: Commit) -> bool:
    """Whether a quoted title is the target's, though it may be cut short or reworded a little."""
    ours, theirs = bare(subject).partition("…")[0].rstrip(". ")[:200], bare_title(target)[:200]
    return theirs.startswith(ours) or SequenceMatcher(None, ours, theirs).ratio() > 0.6


def is_partial(revert: Commit, target: Commit) -> bool:
    """Whether it leaves most of the target's files as they are."""
    return 2 * len(set(target.paths).intersection(revert.paths)) < len(target.paths)


def reason(commit: Commit) -> str | None:
    """Why it was reverted, in its author's words."""
    return next(iter(paragraphs(_BOILERPLATE.sub("", commit.body[:20_000]))), None)
