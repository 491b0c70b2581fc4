"""What a commit says about undoing or redoing another, in the words of any host."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from bot.core.commits.citations import Citation
from bot.core.commits.commit import Commit
from bot.core.commits.conventions import plain_title, without_review
from bot.core.commits.prose import paragraphs

RELAND = (
    r"re-?appl(?:y|ies|ying)|re-?land(?:s|ing)?|roll(?:s|ing)?[ -]?forward|re-?commit|un-?revert|re-?submit(?:s|ting)?"
)
REVERT = r"revert(?:s|ing|ed)?|roll(?:s|ing)?[ -]?back|back(?:s|ed|ing)? ?out"
# Far cheaper than `_VERB`, and every title is tried.
_HINT = re.compile(r"re(?:vert|-?land|-?appl|-?commit|-?submit)|roll|back|undo")
_VERB = re.compile(
    rf"(?:\[[^\[\]]{{1,80}}\]:?\s*|[\w./, -]{{1,60}}(?:\([^()]{{1,40}}\))?!?: |[a-z]{{2,10}}[ -]\d{{1,9}} -? ?)"
    r"{0,4}?"
    rf"\[?(?:(?:partial(?:ly)?|partly|temporar(?:il)?y|automated|manual"
    rf"(?:ly)?) )?(?P<verb>(?P<reland>{RELAND})|{REVERT}|undo)"
    r"(?:\^(?P<times>\d))?(?:\([^()]{1,40}\))?(?P<colon>!?:\s*)?(?(colon)|(?:\]\s*|,?\s+|(?=[\"“])|$))(?:of )?",
    re.IGNORECASE,
)
# These verbs have everyday meanings too: "Roll back the transaction on failure" undoes no commit.
_EVERYDAY_VERB = re.compile("roll|back|commit|appl|submit|undo", re.IGNORECASE)
# What the verb acts on. A quotation or a number further on may be anything, as in "Undo history is lost, fixes #5".
_NAMES_A_COMMIT = re.compile(
    r"(?:(?:of|the|commits?|changes?|changeset|from|in|PR|MR|pull request):? ){0,4}"
    r"(?:[\"“]|\S{0,200}(?:[#!]|/pull/)\d|[0-9a-f]{7,}\b|(?:cl|changelist)\b)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"[\"“](.*)[\"”]|[\"“](.*)")
_TAGS = re.compile(r"\A(?:\[[^\[\]]{1,80}\]:?\s*|\S{1,80}: )+")
_PICK_TAG = re.compile(
    r"(?:(?:\[[^\[\]]*(?:\d\.[\dx]|release|backport|stable|pick)[^\[\]]*\]|backport|cherry[ -]?pick):?\s*)+",
    re.IGNORECASE,
)

# "Reverts the change in #12 and #13" says what; "the revert button from #14" does not.
# Each word can be read in one way only, and is never given back: a list of numbers would take exponential time.
LINKING = (
    r"(?:[\s:,*()\[\]&=-]++(?>(?=[^\s,)#/!]*+[#/!][^\s,)\d]*+\d)[^\s,)]++"
    r"|(?:the|this|these|of|in|from|by|and|a|an|parts?|most|some|both|following|commits?|changes?|made"
    r"|landed|introduced|patch|PRs?|MRs?|CLs?|pull|merge|requests?|[0-9a-f]{7,64}|\d+)\b))*+"
    r"[\s:,*()\[\]`\"'&=-]*+$"
)
_NOT_DONE = (
    r"(?<!\bto )(?<!\bnot )(?<!\bwill )(?<!\bcan )(?<!\bshould )(?<!\bmay )(?<!\bcould )(?<!\bwould )(?<!\bthan )"
)
_REVERT_OF = re.compile(rf"{_NOT_DONE}\b(?!reverted|backed)(?:{REVERT}|undo(?:es)?){LINKING}", re.IGNORECASE)
# Only "This reverts X" and "Reverts X" speak of the commit itself; other sentences may tell of any revert.
_OWN_REVERT = re.compile(
    r"[\s*-]*+(?:(?P<subject>(?:.*(?:,|\bso) )?this|it)(?: (?:commit|change|patch|PR|CL))?(?: is an?)? )?"
    r"(?:(?:also|\w+ly|partial|automated) ){0,2}"
    r"(?:(?P<done>reverts|rolls ?back|backs out|backed out changeset|reverted commit)|revert(?:ing)?|roll ?back)"
    + LINKING,
    re.IGNORECASE,
)
# With no subject, the sentence may go on to be about a revert, as in "Reverting #12 would also help".
_ENDS_THE_STATEMENT = re.compile(r"\W|\S*\d|$|(?:and|since|because|as|due|for|to|until|which|that|from|in)\b")
_RELAND_OF = re.compile(
    rf"{_NOT_DONE}\b(?:{RELAND}|re-?(?:introduces?|adds?|do(?:es)?|try|attempt)|(?:take|attempt|try"
    rf"|round) (?:two|three|\d)"
    rf"|(?:second|third|2nd|3rd|another) (?:attempt|try)(?: at)?){LINKING}",
    re.IGNORECASE,
)
_SAYS_AGAIN = re.compile(
    rf"\b(?:{RELAND}|re-?(?:introduce|attempt)|(?:take|attempt|try) #?(?:two|three|[2-5])|(?:second"
    rf"|2nd|third) (?:attempt|try))\b",
    re.IGNORECASE,
)
_SAYS_PARTLY = re.compile(r"\b(?:partial(?:ly)?|partly|(?:a |small )*parts? of|some of|half of)\b", re.IGNORECASE)
_TROUBLE = re.compile(
    r"\b(?:(?:un)?br(?:eak|oke)|fail|regress|crash|fix|bug|error|hang|wrong|incorrect|flak|slow"
    r"|issue|problem|caus|accident"
    r"|mistake|undo|red\b|not work|n't work)",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(
    r"This (?:partially )?(?:reverts|reapplies|relands) (?:commits?"
    r"(?:(?:[,:]|\s+and)?\s++(?:- )?[0-9a-f]{7,64}\b(?:\s+\((?:[^()]|\([^()]*\)){1,200}\))?)+"
    r"|(?:merge request|pull request|CL) \S*\d)(?:, reversing\s+changes made to [0-9a-f]+)?[.,]?"
    r"|^(?:Reverts|Refs:|Reverted commit) (?:\S*[#!]\d+|`?[0-9a-f]{7,64}\b`?|changelist \d+)\.?"
    r"|^Reverts? (?:#|\S*/pull/)\d+(?:\.|$)"
    r"|^[^\w\n]{0,20}Reason(?: for (?:revert(?:ing)?|rollback))?[^\w\n]{0,20}?(?::\**|$)"
    r"|<INSERT REASONING HERE>|(?:Original change's description:|\*\*\* Original change description).*",
    re.DOTALL | re.MULTILINE,
)
# A host moves the end of a long title into the body.
_REST_OF_TITLE = re.compile(r"\A\s*….*")


class Undoing(NamedTuple):
    """What a title says that its commit undoes or redoes."""

    says_revert: bool
    is_reland: bool  # also a revert of a revert
    subject: str  # what follows the verbs: the other commit's title, or a description
    is_quoted: bool
    # Otherwise its verb may be an everyday one, or the name of a feature, and counts only once a target is found.
    is_plain: bool


@lru_cache(256)
def undoing(title: str) -> Undoing | None:
    verb = _HINT.search(title.lower()) and _VERB.match(title := plain_title(title)[:1000])
    if not verb:
        return None
    rest = without_review(title[verb.end() : verb.end() + 500])
    # `revert: revert "X"` says it twice, and means it once.
    if verb["colon"] and (again := undoing(rest)) and again.says_revert and not verb["reland"]:
        return again
    quoted = _QUOTED.match(rest)
    subject = (quoted[1] or quoted[2] or "") if quoted else rest
    inner = undoing(subject)
    inner = inner if inner and inner.is_plain else None
    says_revert = not verb["reland"]
    undoes = says_revert and int(verb["times"] or 1) % 2 == 1
    is_reland = not undoes if inner is None or inner.is_reland else undoes
    if verb["colon"] or rest.startswith("-"):  # `revert: fix a leak` and `revert --abort` are about a feature
        is_plain = bool(quoted or _NAMES_A_COMMIT.match(rest))
    else:
        is_plain = not _EVERYDAY_VERB.search(verb["verb"]) or bool(_NAMES_A_COMMIT.match(rest))
    return Undoing(says_revert, is_reland, inner.subject if inner else subject, bool(quoted), is_plain)


def states_revert(citation: Citation) -> bool:
    """Whether the commit says of itself that it reverts this."""
    line = citation.line_before[-300:]
    # A line that starts in lower case only wraps a sentence, which may be "do not revert #12".
    said = _OWN_REVERT.match(citation.before) or (None if line[:1].islower() else _OWN_REVERT.match(line))
    return bool(said and (said["subject"] or said["done"] or _ENDS_THE_STATEMENT.match(citation.after)))


def speaks_of_revert(citation: Citation) -> bool:
    return bool(_REVERT_OF.search(citation.before))


def speaks_of_reland(citation: Citation) -> bool:
    return bool(_RELAND_OF.search(citation.before))


def says_again(commit: Commit) -> bool:
    return bool(_SAYS_AGAIN.search(commit.message, 0, 1000))


def says_partly(words: str) -> bool:
    return bool(_SAYS_PARTLY.search(words.partition('"')[0]))


def tells_of_trouble(commit: Commit) -> bool:
    return undoing(commit.title) is not None or bool(_TROUBLE.search(commit.message, 0, 5000))


def bare(title: str) -> str:
    """Without what a host or a backport adds."""
    title = plain_title(title)
    if tag := _PICK_TAG.match(title):
        title = title[tag.end() :]
    return " ".join(without_review(without_review(title)).casefold().split()).strip("\"'`. ")


def bare_title(commit: Commit) -> str:
    """The title that a commit shares with its reverts, relands and copies."""
    undo = undoing(commit.title)
    return bare(undo.subject if undo else commit.title)


def resembles(subject: str, target: Commit) -> bool:
    """Whether a title is the target's, though it may be cut short or reworded a little."""
    # Tags are left out: two unrelated titles of one area share them.
    ours, theirs = (_TAGS.sub("", title)[:200] for title in (bare(subject).partition("…")[0], bare_title(target)))
    ours = ours.rstrip(". ")
    if not ours or theirs.startswith(ours):
        return bool(ours)
    shares_words = 3 * len(set(ours.split()).intersection(theirs.split())) >= len(ours.split())  # far cheaper
    return shares_words and SequenceMatcher(None, ours, theirs).ratio() > 0.7


def own_body(commit: Commit) -> str:
    """Without the stock sentences of a revert or a pick."""
    body = commit.body[:20_000].replace("\r", "")
    return _BOILERPLATE.sub("", _REST_OF_TITLE.sub("", body) if undoing(commit.title) else body)


def reasons(commit: Commit) -> list[str]:
    """The paragraphs that say why it was made."""
    return paragraphs(own_body(commit))
