"""Which words of a sentence are its time."""

import re

from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import AUXILIARIES, PLURAL_NOUNS, SINGULAR_NOUNS
from bot.core.language.phrases import word_set
from bot.core.language.sentence import Sentence
from bot.core.language.time.dates import MONTH_NUMBERS, YEAR
from bot.core.language.time.periods import WEEKDAY_NUMBERS
from bot.core.language.time.time_phrases import TimeReader
from bot.core.query.timespans import Window

_DIMENSIONS = re.compile("[1-6]d")
_QUARTERS = word_set("q1 q2 q3 q4")
_AFTER_THE_VERB_MAY = word_set("be have not need cause affect touch")
_NOUNS = PLURAL_NOUNS | SINGULAR_NOUNS | {"everything", "anything", "work", "FLAG"}
_SELDOM = 10  # commits


def read_time(sentence: Sentence, at: int) -> bool:
    """A time that can be nothing else. One that is also a word waits until its neighbours have been read."""
    found = TimeReader(sentence.keys, sentence.now).read(at, after_a_noun=follows_a_noun(sentence, at))
    if not found:
        return False
    window, end = found
    if re.fullmatch(r"\d{6,}d", sentence.keys[end - 1]):  # a short SHA
        return False
    last = sentence.keys[end - 1]
    is_bare = end == at + 1 and (last in MONTH_NUMBERS or last == "weekend")
    is_a_size = _DIMENSIONS.fullmatch(last) and sentence.keys[end - 2] not in ("last", "past", "since", "within")
    return not (is_bare or is_a_size) and _add(sentence, at, end, window)


def read_doubtful_time(sentence: Sentence, at: int) -> bool:
    """`2d`, `may` and `2025` are times, but not in `2d convolution`, `may break` and `msvc 2022`."""
    key, vocabulary = sentence.keys[at], sentence.vocabulary
    if _DIMENSIONS.fullmatch(key):
        is_a_word = sentence.is_unknown(at + 1) and vocabulary.uses(key) > 0
    elif key == "may":
        is_before_a_word = sentence.is_unknown(at + 1) and sentence.keys[at + 2] not in PLURAL_NOUNS
        is_a_word = is_before_a_word or sentence.keys[at + 1] in _AFTER_THE_VERB_MAY
        if is_a_word and sentence.keys[at - 1] in ("that", "which", "what"):
            return sentence.mark(at, at + 1, "CHAT")
    elif YEAR.fullmatch(key):
        is_a_word = int(key) > sentence.now.year or sentence.keys[at - 1] in AUXILIARIES - {"done"}
    elif key in MONTH_NUMBERS or key in WEEKDAY_NUMBERS or key in _QUARTERS or key == "weekend":
        is_short_for_a_day = key in WEEKDAY_NUMBERS and vocabulary.uses(key) > _SELDOM
        is_a_word = is_short_for_a_day or (
            len(key) < 4 and (vocabulary.names_a_part(key) or sentence.is_unknown(at + 1))
        )
    else:
        return False
    if is_a_word or sentence.is_in_a_phrase(at):
        return False
    found = TimeReader(sentence.keys, sentence.now).read(at, expected=True)
    return found is not None and _add(sentence, at, found[1], found[0])


def follows_a_noun(sentence: Sentence, at: int) -> bool:
    return sentence.keys[at] == "from" and not _NOUNS.isdisjoint(sentence.keys[:at])


def _add(sentence: Sentence, start: int, end: int, window: Window) -> bool:
    """Times narrow each other, but those of a list join."""
    known = sentence.query.window
    both = known & window
    if known != Window() and both.end is not None and (both.start or 0) >= both.end:
        if both.start != both.end:
            phrase = sentence.text(start, end).lower()
            raise QuestionError(
                f"“{phrase}” does not overlap the other time given. Ask about one period, as FROM to TO."
            )
        both = known | window
    elif sentence.keys[start - 1] in ("or", "and") and sentence.keys[start - 2] == "TIME":
        is_one_bound_each = (known.start is None) != (window.start is None)  # "after may and before july"
        both = both if is_one_bound_each else known | window
    sentence.note(window=both)
    return sentence.mark(start, end, "TIME")
