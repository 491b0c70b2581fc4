"""What to look for, from a description of a fault: a sentence, a test's name, a stack trace or a whole log."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from bot.core.commits.words import MAX_WORD_LENGTH, parts_of, tokens
from bot.core.language.phrases import word_set

# What any report of any fault may say.
_EMPTY_WORDS = word_set("""
    a an the of in on for to with and or not is are be was were it its this that when from by as at after before do does
    don t s no use if into some fix fixes fixed fixing hotfix bug bugfix issue issues regression broken broke
    i we my our you has have had got get gets now since but any anyone what why how there been started seems please
    wrong incorrect results fail fails failed failing failure failures crash crashes crashing slower
""")
_ENDINGS = ("ing", "ed", "es", "s", "e")
_SHORTEST_STEM = 3

# Up to so many words, a symptom is taken whole. A longer one is cut down to as many.
_MOST_WORDS = 30
_MOST_CHARACTERS = 1000
_MOST_TRIED = 400
_LINES_AFTER_AN_ALARM = 3
_FILE = re.compile(r"(?<![\w.+-])\w[\w.+-]{0,100}\.[A-Za-z][A-Za-z0-9+]{0,7}(?![\w(+-]|\.\w)")
# Colours of a terminal, addresses, hashes, times, and a frame's or line's number.
_NOISE = re.compile(
    r"\x1b\[[0-9;]*m|\b0x[0-9a-fA-F]+|\b[0-9a-f]{16,}\b|\b\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|:\d+|\bline \d+|#\d\d?\b"
)
_ALARM = re.compile(
    r"error|fail|fatal|assert|abort|panic|crash|exception|traceback|segmentation|sanitizer|timed? ?out|mismatch"
    r"|expected|undefined|not ok|^\s*(?:#\d+ |at \S|File \"|E  )",
    re.IGNORECASE,
)


class Symptom(NamedTuple):
    """The words to look for, in lower case, and the names of the files that are named."""

    words: tuple[str, ...]
    files: frozenset[str]


def read_symptom(text: str) -> Symptom:
    typed = tokens(_NOISE.sub(" ", text))
    words = (word for token in typed for word in (token.casefold()[:MAX_WORD_LENGTH], *parts_of(token)))
    by_stem = {stem(word): word for word in words if word not in _EMPTY_WORDS}
    return Symptom(tuple(by_stem.values()), frozenset(name.casefold() for name in _FILE.findall(text)))


def stem(word: str) -> str:
    endings = (ending for ending in _ENDINGS if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM)
    return word.removesuffix(next(endings, "")) if word.isalpha() else word


def forms_of(word: str) -> set[str]:
    """So that "tiling" finds "tile" and "tiles". Most are no words, and find nothing."""
    if len(word) < _SHORTEST_STEM or not (word.isalpha() and word.isascii()):
        return {word}
    return {word, *(stem(word) + ending for ending in ("", *_ENDINGS))}


def gist(text: str, is_known: Callable[[str], bool]) -> str:
    """The text itself if it is short. Otherwise its most telling names and words, of those that `is_known` accepts.

    Those of lines that report trouble come first, then files and identifiers, then what the text says least often.
    """
    if len(text) <= _MOST_CHARACTERS and len(set(tokens(text))) <= _MOST_WORDS:
        return text
    uses: Counter[str] = Counter()
    calm: dict[str, int] = {}
    since_alarm = _LINES_AFTER_AN_ALARM
    for line in text.splitlines():
        since_alarm = 0 if _ALARM.search(line) else min(since_alarm + 1, _LINES_AFTER_AN_ALARM)
        line = _NOISE.sub(" ", line)
        for name in (*_FILE.findall(line), *tokens(_FILE.sub(" ", line))):
            if not name.isdecimal() and 1 < len(name) <= MAX_WORD_LENGTH and name.casefold() not in _EMPTY_WORDS:
                uses[name] += 1
                calm[name] = min(since_alarm, calm.get(name, since_alarm))

    def is_worth_keeping(name: str) -> bool:
        own = tokens(name.rpartition(".")[0] or name)
        # The name of a failing test or function may be in no commit, though its parts are.
        parts = (part for token in own for part in parts_of(token) if not calm[name])
        return all(is_known(token.casefold()) for token in own) or any(map(is_known, parts))

    ranked = sorted(uses, key=lambda name: (calm[name], "." not in name, name.isalpha() and name.islower(), uses[name]))
    kept = ""
    for name in islice(filter(is_worth_keeping, ranked[:_MOST_TRIED]), _MOST_WORDS):
        if len(longer := f"{kept} {name}") <= _MOST_CHARACTERS and len(set(tokens(longer))) <= _MOST_WORDS:
            kept = longer
    return kept.strip()
