"""A verb followed by any text, such as a pasted log, of which only a time, a range or a prefixed name is read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from bot.core.errors import QuestionError
from bot.core.language import names, ranges, times
from bot.core.language.clauses import filter_of
from bot.core.language.query import RELEASE_BEFORE, Query, Term
from bot.core.language.sentence import Sentence, Vocabulary
from bot.core.language.typed_text import MAX_QUESTION_LENGTH, Word, as_typed, split_words, without_punctuation

MAX_FREE_TEXT_LENGTH = 40_000

_FENCE = "```"
# Past the start of the text, a time or range must announce itself: a log is full of dates and versions.
_ANNOUNCEMENTS = ("since", "between", "last", "past", "this", "yesterday", "today", "good", "bad")
_LEAD_INS = ("for", "in", "the", "of", "over", "from", ",", "")


def split_question(text: str, vocabulary: Vocabulary) -> list[Word]:
    """After a verb that takes free text, all the rest is one word. An area's name wins, unless a log is fenced in."""
    for spelling in (spelling for verb in vocabulary.verbs if verb.takes_free_text for spelling in verb.spellings):
        found = re.match(rf"\s*(?:/commits\s+)?(?:please\s+)?{re.escape(spelling)}(?![^\s:`]):?", text, re.I)
        if found and (_FENCE in text or not vocabulary.area(spelling)):
            if len(rest := as_typed(text[found.end() :]).strip()) > MAX_FREE_TEXT_LENGTH:
                raise QuestionError(f"That has {len(rest):,} characters; “{spelling}” takes {MAX_FREE_TEXT_LENGTH:,}.")
            return [Word(spelling), Word(rest, is_quoted=True)]
    return split_words(text)


def parse_free_text(words: Sequence[Word], vocabulary: Vocabulary, now: datetime) -> Query | None:
    """None unless these are the words that `split_question` gives for such a verb."""
    if len(words) != 2 or not words[1].is_quoted:
        return None
    verb = next((verb for verb in vocabulary.verbs if verb.takes_free_text and words[0].text in verb.spellings), None)
    if not verb:
        return None
    text = words[1].text
    head = re.split(f"\n|{_FENCE}", text[:MAX_QUESTION_LENGTH])[0]
    head = head.rpartition(" ")[0] if len(head) == MAX_QUESTION_LENGTH else head
    typed = head.split()
    sentence = Sentence.of([Word(without_punctuation(word.strip("`,;")) or word) for word in typed], vocabulary, now)
    sentence.read_with(_read_scope)
    unread, position = [], 0
    for token, key in zip(sentence.tokens, sentence.keys, strict=False):
        unread += [] if key.isupper() else [typed[position]]
        position += len(token.text.split())
    free_text = (" ".join(unread) + text[len(head) :]).replace(_FENCE, "\n").strip()
    return replace(sentence.query, verb=verb.name, filter=filter_of(sentence), free_text=free_text)


def _read_scope(sentence: Sentence, at: int) -> bool:
    key = sentence.keys[at]
    if key.startswith(("repo:", "branch:", "area:", "owner:", "path:")):
        return names.read_prefixed(sentence, at)
    if _read_good_and_bad(sentence, at):
        return True
    if all(before.isupper() or before in _LEAD_INS for before in sentence.keys[:at]) and not sentence.has(
        "TIME", "RANGE"
    ):
        if key.startswith("http") and (term := sentence.vocabulary.link(sentence.text(at))) and term.kind == "range":
            return sentence.mark_term(at, at + 1, term)
        if not key.endswith("..."):
            return any(read(sentence, at) for read in (times.read_time, ranges.read_range, times.read_doubtful_time))
    elif key == "in" and not sentence.has("TIME", "RANGE"):  # "crash in v1.2", but not "crash in march"
        with suppress(QuestionError):
            return _read_known_range(sentence, at)
    elif key in _ANNOUNCEMENTS or ".." in key:
        with suppress(QuestionError):  # "since the upgrade" is part of the text
            return not sentence.has("TIME", "RANGE") and (
                times.read_time(sentence, at) or _read_known_range(sentence, at)
            )
    return False


def _read_known_range(sentence: Sentence, at: int) -> bool:
    found = ranges.range_at(sentence, at)
    ends = [end for end in found[0].split("..") if end and end != RELEASE_BEFORE] if found else []
    return bool(ends) and all(map(sentence.vocabulary.is_tag, ends)) and ranges.read_range(sentence, at)


def _read_good_and_bad(sentence: Sentence, at: int) -> bool:
    """As git bisect has them, in either order. One alone leaves the other end open."""
    ends: dict[str, str] = {}
    end = at
    while (side := sentence.keys[end]) in ("good", "bad") and side not in ends and sentence.keys[end + 1]:
        ends[side], end = sentence.text(end + 1), end + 2
    if not ends or sentence.has("RANGE"):
        return False
    # "Bad results" is a symptom. In a leading pair, a name that is not known is a mistake, which the answer names.
    is_meant = (len(ends) == 2 and at == 0) or all(map(sentence.vocabulary.is_tag, ends.values()))
    return is_meant and sentence.mark_term(at, end, Term("range", f"{ends.get('good', '')}..{ends.get('bad', '')}"))
