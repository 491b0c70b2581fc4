"""Where to look for a fault's cause, from the words of its report. All that is in doubt stays part of the symptom."""

import re
from contextlib import suppress

from bot.core.errors import QuestionError
from bot.core.language import names, ranges
from bot.core.language.phrases import word_set
from bot.core.language.sentence import Sentence
from bot.core.language.time import times
from bot.core.query.query import RELEASE_BEFORE, Term
from bot.core.query.timespans import DAY, WEEK, Window

_PREFIXES = ("repo:", "branch:", "area:", "owner:", "path:")
_LEAD_INS = word_set("for in the of over from ,")
_BOUNDS = word_set("since between after before until")
# Past the start of the text, a time must announce itself: a log is full of dates and versions.
_ANNOUNCEMENTS = word_set("since between last past this yesterday today")
_TIME_OF_A_LOG = re.compile(r"\d:\d\d:\d\d")
_COMMIT = re.compile(r"#\d+|(?=.*\d)[0-9a-f]{7,64}")
_REVISION = re.compile(rf"{_COMMIT.pattern}|v\d[\w.-]*")

_PREPOSITIONS = word_set("in on at with")
_LABELS = word_set("commit version release tag nightly build last first known")
_BEFORE_AN_END = _PREPOSITIONS | _LABELS | word_set("from to since until till vs but -> → - good bad")
_WELL = word_set("work works worked working pass passes passed passing fine ok okay good green")
_NEGATIONS = word_set("not longer never stopped stops doesn't don't didn't isn't doesn’t don’t didn’t isn’t")


def read_fault_scope(sentence: Sentence) -> None:
    for reader in (_read_good_and_bad, _read_ends_in_words, _read_term):
        sentence.read_with(reader)


def _leads(sentence: Sentence, at: int) -> bool:
    return all(key.isupper() or key in _LEAD_INS for key in sentence.keys[:at])


def _read_term(sentence: Sentence, at: int) -> bool:
    key, leads = sentence.keys[at], _leads(sentence, at)
    if key.startswith(_PREFIXES):
        return (leads or key not in _PREFIXES) and names.read_prefixed(sentence, at)  # not "no such path: a/b"
    if not sentence.has("TIME", "RANGE"):
        if leads:
            return _read_leading(sentence, at)
        with suppress(QuestionError):  # "since the upgrade" is part of the text
            return _read_announced_time(sentence, at) or _read_announced_range(sentence, at)
    elif leads and key in _BOUNDS | {"last", "past"}:  # "since v1.0 until friday"
        with suppress(QuestionError):
            return times.read_time(sentence, at)
    return False


def _read_leading(sentence: Sentence, at: int) -> bool:
    key = sentence.keys[at]
    if key.startswith("http") and (term := sentence.vocabulary.link(sentence.text(at))) and term.kind == "range":
        return sentence.mark_term(at, at + 1, term)
    if key.endswith("...") or _starts_a_log(sentence, at):
        return False
    readers = (times.read_time, ranges.read_range, times.read_doubtful_time, ranges.read_bare_version)
    return any(read(sentence, at) for read in readers)


def _starts_a_log(sentence: Sentence, at: int) -> bool:
    """A time to the second, with no word to make it a bound."""
    words = sentence.keys[at : at + 5]
    clock = next((place for place, word in enumerate(words) if _TIME_OF_A_LOG.search(word)), None)
    if clock is None or ".." in words[0] or words[0] in _BOUNDS | _ANNOUNCEMENTS | {"from"}:
        return False
    return "to" not in sentence.keys[at : at + clock + 2] and not sentence.vocabulary.is_tag(sentence.text(at))


def _read_announced_time(sentence: Sentence, at: int) -> bool:
    key = sentence.keys[at]
    is_ago = sentence.keys[at + 2] == "ago"
    if not ((key in _ANNOUNCEMENTS or is_ago) and times.read_time(sentence, at)):
        return False
    window = sentence.query.window
    if key not in _BOUNDS and not (key in ("last", "past") and window.end is None):
        # "Fails today" and "worked yesterday" say when somebody looked. The cause may be on either side of that day.
        sentence.note(window=Window(min((window.start or DAY) - DAY, int(sentence.now.timestamp()) - WEEK)))
    return True


def _read_announced_range(sentence: Sentence, at: int) -> bool:
    key, keys, is_tag = sentence.keys[at], sentence.keys, sentence.vocabulary.is_tag
    if key == "to" and keys[at - 1].startswith(("upgrad", "updat")) and is_tag(sentence.text(at + 1)):
        return sentence.mark_term(at, at + 2, Term("range", f"{RELEASE_BEFORE}..{sentence.text(at + 1)}"))
    if not (key in _ANNOUNCEMENTS or key in ("in", "after") or ".." in key):
        return False
    found = ranges.range_at(sentence, at)
    ends = [end for end in found[0].split("..") if end and end != RELEASE_BEFORE] if found else []
    # One that is not known is a mistake, or has yet to be fetched, and the answer says so.
    is_meant = all(map(is_tag, ends)) or (len(ends) == 2 and all(_REVISION.fullmatch(end) for end in ends))
    return bool(ends) and is_meant and ranges.read_range(sentence, at)


def _read_good_and_bad(sentence: Sentence, at: int) -> bool:
    """As git bisect has them, in either order. One alone leaves the other end open."""
    keys, is_tag = sentence.keys, sentence.vocabulary.is_tag
    ends: dict[str, str] = {}
    end = at
    while (side := keys[end]) in ("good", "bad") and side not in ends and keys[end + 1]:
        ends[side], end = sentence.text(end + 1), end + 2
    if len(ends) < 2 or _has_a_range(sentence):
        return False
    # "Bad results good luck" is a symptom.
    is_meant = any(map(is_tag, ends.values())) or all(
        _REVISION.fullmatch(name) or (_leads(sentence, at) and re.search(r"\d", name)) for name in ends.values()
    )
    return is_meant and sentence.mark_term(at, end, Term("range", f"{ends['good']}..{ends['bad']}"))


def _has_a_range(sentence: Sentence) -> bool:
    return sentence.has("RANGE") or any(re.search(r"\w\.\.[\w#]", key) for key in sentence.keys)


def _read_ends_in_words(sentence: Sentence, at: int) -> bool:
    """`v1 v2`, `from v1 to v2`, `fails in v2 but works in v1`, `last good v1`."""
    if not _is_an_end(sentence, at) or _has_a_range(sentence):
        return False
    keys = sentence.keys
    later = (each for each in range(at + 1, len(sentence.tokens)) if _is_an_end(sentence, each, after=at))
    other = next(later, None)
    good: int | None
    bad: int | None
    if _is_called_good(sentence, at):
        good, bad = at, None if other is None or _is_called_good(sentence, other) else other
    elif other is not None and (_is_called_good(sentence, other) or keys[other - 1] in ("from", "since")):
        good, bad = other, at
    elif other is not None and bool(_COMMIT.fullmatch(keys[at])) == bool(_COMMIT.fullmatch(keys[other])):
        good, bad = at, other
    elif keys[at - 1] == "bad":
        good, bad = None, at
    else:
        return False
    term = Term("range", "..".join("" if end is None else sentence.text(end) for end in (good, bad)))
    if other is not None and other in (good, bad):
        sentence.mark(_start_of_end(sentence, other), other + 1, "CHAT")
    return sentence.mark_term(_start_of_end(sentence, at), at + 1, term)


def _start_of_end(sentence: Sentence, at: int) -> int:
    """The words that introduce it are no part of the symptom."""
    while sentence.keys[at - 1] in _BEFORE_AN_END:
        at -= 1
    return at


def _is_an_end(sentence: Sentence, at: int, after: int | None = None) -> bool:
    """Not the version in `python 3.11`, though a release has that number too."""
    key, before = sentence.keys[at], sentence.keys[at - 1]
    is_placed = before in _BEFORE_AN_END or before.isupper() or at == 0 or at - 1 == after
    is_placed = is_placed or (before in _WELL and after is not None)
    is_a_name = re.search(r"\d", key) and not re.fullmatch(r"\d{1,6}", key) and ".." not in key
    return bool(is_placed and is_a_name) and sentence.vocabulary.is_tag(sentence.text(at))


def _is_called_good(sentence: Sentence, at: int) -> bool:
    keys = sentence.keys
    if keys[at - 1] in _LABELS:
        at -= 1
    if keys[at - 1] == "good":
        return keys[at - 2] not in ("is", "was")
    is_well = keys[at - 1] in _PREPOSITIONS and keys[at - 2] in _WELL
    return is_well and _NEGATIONS.isdisjoint(keys[max(0, at - 4) : at])
