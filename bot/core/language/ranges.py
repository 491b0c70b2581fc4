"""Ranges as people type them: `v1..v2`, `between 3.10 and 3.11`, `since the last release`, `3.11`, `unreleased`."""

import re
from typing import NamedTuple

from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import ALWAYS_CHAT
from bot.core.language.numbers import number_of
from bot.core.language.phrases import Phrases, word_set
from bot.core.language.sentence import Sentence
from bot.core.language.time.time_phrases import ONWARDS, OPENERS
from bot.core.language.time.times import follows_a_noun
from bot.core.query.query import LAST_RELEASE, RELEASE_BEFORE, Term

_VERSION = re.compile(r"v?[0-9]+(?:\.[0-9]+)+(?:\.x)?|v[0-9]+")
_LIKE_A_TAG = re.compile(r"[0-9][._][0-9]|@v?[0-9]|[-_/]v?[0-9]+$")
_COMMIT = re.compile(r"#[0-9]{1,9}|(?=.*[0-9])[0-9a-f]{7,64}")
_DOTS = re.compile(r"(.*?)(\.\.+)(.*)")
_DOTS_OF_A_PATH = re.compile(r"(^|[/\\])\.\.+([/\\]|$)|[\[({]\.\.")
_FORMS = {
    "since": "{}..", "after": "{}..", "from": "{}..", "before": "..{}", "until": "..{}", "in": RELEASE_BEFORE + "..{}",
}  # fmt: skip
_JOINS = word_set("to until till through vs versus -")
_LABELS = word_set("release version tag ver")
_OTHER_LABELS = word_set("commit sha commits releases versions tags nightly nightlies build builds pr prs")
_THE_PRESENT = word_set("now today present")
_LAST = Phrases(
    {True: "last|latest|previous|current|newest|prior stable|tagged|official? release|version|tag; most recent release"}
)
_WHOLE_RANGES = Phrases({
    f"{LAST_RELEASE}..": """
        unreleased; untagged; not yet? been? released|shipped|tagged yet?; not yet? in|into a|any release yet?;
        not made it in|into|to a|any release yet?; next|upcoming|coming|forthcoming release|version;
        pending|awaiting|queued for? release; pending|queued|lined|waiting up? for the next|upcoming release;
        waiting for a? release;
        waiting|yet to be released; this release cycle;
        since we last? released|shipped; since the? release
    """,
    f"..{LAST_RELEASE}": "already released",
})  # fmt: skip


class _End(NamedTuple):
    """One end of a range, and the position of the word after it."""

    name: str
    after: int
    # Whether it was called a release, or can be nothing else.
    is_certain: bool


def read_range(sentence: Sentence, at: int) -> bool:
    found = range_at(sentence, at)
    return found is not None and sentence.mark_term(at, found[1], Term("range", found[0]))


def range_at(sentence: Sentence, at: int) -> tuple[str, int] | None:
    """The `FROM..TO` that starts at this word, and the position after it."""
    return _dotted(sentence, at) or _last_releases(sentence, at) or _worded(sentence, at)


def join_series(sentence: Sentence, at: int) -> bool:
    """`tools 0.2` as the one word `tools/v0.2.0`, where that is a tag."""
    series, version = sentence.keys[at], sentence.keys[at + 1].removeprefix("v")
    if not _VERSION.fullmatch(sentence.keys[at + 1]) or not series[0].isalpha() or series in ALWAYS_CHAT:
        return False
    tags = (f"{series}{separator}{version}{end}" for separator in ("/v", "@") for end in (".0", ""))
    if not (tag := next(filter(sentence.vocabulary.is_tag, tags), None)):
        return False
    sentence.mark(at, at + 2, tag)
    sentence.tokens[at].text = tag
    return True


def read_bare_tag(sentence: Sentence, at: int) -> bool:
    """Before `tools/v1.2.0` is taken for a path."""
    key, vocabulary = sentence.keys[at], sentence.vocabulary
    if "/" not in key or not _LIKE_A_TAG.search(key) or vocabulary.is_path(key):
        return False
    if vocabulary.is_branch(key):
        return sentence.mark_term(at, at + 1, Term("branch", sentence.text(at)))
    return read_bare_version(sentence, at)


def read_bare_version(sentence: Sentence, at: int) -> bool:
    """`3.11` is what that release added, if there is one, but not in `python 3.11` or `bump zlib to 1.3`."""
    key, name = sentence.keys[at], sentence.text(at).removesuffix(".x")
    if not (_VERSION.fullmatch(key) or _LIKE_A_TAG.search(key)) or not sentence.vocabulary.is_tag(name):
        return False
    if sentence.is_in_a_phrase(at) or (sentence.keys[at - 1] == "to" and sentence.is_unknown(at - 2)):
        return False
    return sentence.mark_term(at, at + 1, Term("range", _FORMS["in"].format(name)))


def _dotted(sentence: Sentence, at: int) -> tuple[str, int] | None:
    key = sentence.keys[at]
    if ".." not in key or _DOTS_OF_A_PATH.search(key) or not (dots := _DOTS.fullmatch(sentence.text(at))):
        return None
    start, end = dots[1], dots[3]
    # Hosts write a comparison with three dots.
    is_a_comparison = dots[2] == "..." and all(name and sentence.vocabulary.is_tag(name) for name in (start, end))
    if (dots[2] != ".." and not is_a_comparison) or ".." in end:
        raise QuestionError(f"“{dots[0]}” is not a range. Write FROM..TO, with two dots.")
    return f"{start}..{end}", at + 1


def _last_releases(sentence: Sentence, at: int) -> tuple[str, int] | None:
    keys = sentence.keys
    if keys[at + 2] != "releases" or keys[at] not in ("last", "past", "latest", "previous"):
        return None
    if not (count := number_of(keys[at + 1])):
        return None
    start: str | None = LAST_RELEASE
    while start and count:
        start, count = sentence.vocabulary.release_before(start), count - 1
    return f"{start or ''}..{LAST_RELEASE}", at + 3


def _worded(sentence: Sentence, at: int) -> tuple[str, int] | None:
    keys = sentence.keys
    opener, start = OPENERS.at(keys, at) or (("between", at + 1) if keys[at] == "compare" else (None, at))
    whole = _WHOLE_RANGES.at(keys, at)
    first = _end(sentence, start, is_opened=opener is not None)
    if whole and not (first and first.after > whole[1]):
        return whole
    if not first and opener in ("since", "between") and keys[at] in ("since", "between"):
        if not keys[start]:
            raise QuestionError(f"“{keys[at]}” needs a time or a release after it, as in “since friday”.")
        first = _any_word(sentence, start)
    if not first:
        return None
    if keys[first.after] in _JOINS or (opener == "between" and keys[first.after] in ("and", "with")):
        if keys[first.after + 1] in _THE_PRESENT:
            return f"{first.name}..", first.after + 2
        last = _end(sentence, first.after + 1, is_opened=True)
        if not last and (opener == "between" or sentence.vocabulary.is_tag(sentence.text(first.after + 1))):
            last = _any_word(sentence, first.after + 1)
        if last and last.name:
            return f"{first.name}..{last.name}", last.after
    if opener in ("from", None) and (onwards := ONWARDS.at(keys, first.after)):
        return f"{first.name}..", onwards[1]
    if opener == "between":
        return None
    form = "in" if opener is None or (opener == "from" and follows_a_noun(sentence, at)) else opener
    if form == "in" and _COMMIT.fullmatch(first.name.lower()):
        # "What is in #123" asks for that commit, and "is #5 in #123" for what it has.
        is_meant = keys[at] == "in" and sentence.has("COMMIT")
    else:
        is_meant = form != "in" or first.is_certain or (keys[at] == "in" and keys[at - 1] != "WORD")
    return (_FORMS[form].format(first.name), first.after) if is_meant else None


def _end(sentence: Sentence, at: int, is_opened: bool) -> _End | None:
    keys, vocabulary = sentence.keys, sentence.vocabulary
    if is_opened and keys[at] == "the":
        at += 1
    if last := _LAST.at(keys, at):
        return _End(LAST_RELEASE, last[1], is_certain=True)
    is_labelled = keys[at] in _LABELS or (is_opened and keys[at + 1].isdecimal() and bool(vocabulary.repo(keys[at])))
    if is_labelled or (is_opened and (keys[at] in _OTHER_LABELS or vocabulary.repo(keys[at]))):
        at += 1
    key, name = keys[at], sentence.text(at).removesuffix(".x")
    if not sentence.is_unread(at) or not any(map(str.isdigit, key)) or ".." in key:
        return None
    is_followed = keys[at + 1] in _LABELS and not any(map(str.isdigit, keys[at + 2]))
    if is_labelled or is_followed:
        is_known = vocabulary.is_tag(name)
        if is_known or (_VERSION.fullmatch(key) and "release" in (keys[at - 1], keys[at + 1])):
            return _End(name, at + (2 if is_followed else 1), is_certain=True)
        return None
    if _VERSION.fullmatch(key) or _COMMIT.fullmatch(key):
        return _End(name, at + 1, is_certain=False)
    may_be_a_tag = (is_opened and not key.isdecimal()) or _LIKE_A_TAG.search(key)
    return _End(name, at + 1, is_certain=False) if may_be_a_tag and vocabulary.is_tag(name) else None


def _any_word(sentence: Sentence, at: int) -> _End:
    """Where only a range can stand. If it is none, the answer says that."""
    if sentence.keys[at] in ("the", "my", "our") and sentence.keys[at + 1]:
        at += 1
    if ".." in (name := sentence.text(at)) or not name:
        raise QuestionError(f"“{name}” cannot be one end of a range. Write FROM..TO, as in v1.0..v1.1.")
    return _End(name, at + 1, is_certain=True)
