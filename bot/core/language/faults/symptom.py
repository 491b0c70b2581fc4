"""What to look for, from a description of a fault: a sentence, a test's name, a stack trace or a whole log."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from bot.core.code.names import names_of
from bot.core.commits.words import MAX_WORD_LENGTH, parts_of, tokens
from bot.core.language.faults.places import Place, places_in, without_places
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
_MOST_WORDS = 50
_MOST_CHARACTERS = 1000
_MOST_TRIED = 400
_MOST_PLACES = 12
_MOST_LINES = 4  # of one file
_LINES_AFTER_AN_ALARM = 3
_NAME = re.compile(r"[\w-]+", re.ASCII)
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
# Addresses, hashes, times, and a frame's or line's number.
_NOISE = re.compile(r"\b0x[0-9a-fA-F]+|\b[0-9a-f]{16,}\b|\b\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|:\d+|\bline \d+|#\d\d?\b")
_ALARM = re.compile(
    r"error|fail|fatal|assert|abort|panic|crash|exception|traceback|segmentation|sanitizer|timed? ?out|mismatch"
    r"|expected|undefined|not ok|warning|#\d+ +0x|File \"|^\s*(?:#\d+ |at \S|E  )",
    re.IGNORECASE,
)


class Symptom(NamedTuple):
    """The words to look for, in lower case; what may be names in the code, as typed; and the files that are named."""

    words: tuple[str, ...]
    names: tuple[str, ...]
    places: tuple[Place, ...]


class Known(Protocol):
    """What the commits in question have."""

    def has_word(self, word: str) -> bool: ...

    def has_name(self, name: str) -> bool: ...

    def end_of(self, path: str) -> str | None:
        """As much of a reported path as a file of the repository has."""


def read_symptom(text: str) -> Symptom:
    text = _COLOURS.sub("", text)
    typed = tokens(_NOISE.sub(" ", text))
    words = (word for token in typed for word in (token.casefold()[:MAX_WORD_LENGTH], *parts_of(token)))
    by_stem = {stem(word): word for word in words if word not in _EMPTY_WORDS}
    names = _names_in(_NOISE.sub(" ", text))
    return Symptom(tuple(by_stem.values()), tuple(names), tuple(dict.fromkeys(places_in(text))))


def stem(word: str) -> str:
    endings = (ending for ending in _ENDINGS if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM)
    return word.removesuffix(next(endings, "")) if word.isalpha() else word


def forms_of(word: str) -> set[str]:
    """So that "tiling" finds "tile" and "tiles". Most are no words, and find nothing."""
    if len(word) < _SHORTEST_STEM or not (word.isalpha() and word.isascii()):
        return {word}
    return {word, *(stem(word) + ending for ending in ("", *_ENDINGS))}


def gist(text: str, known: Known) -> str:
    """The text itself if it is short. Otherwise its most telling places, names and words, of those that are known.

    Those of lines that report trouble come first, then files and identifiers, then what the text says least often.
    """
    if _is_short(text):
        return text
    uses: Counter[Place | str] = Counter()
    calm: dict[Place | str, int] = {}
    since_alarm = _LINES_AFTER_AN_ALARM
    for line in _COLOURS.sub("", text).splitlines():
        since_alarm = 0 if _ALARM.search(line) else min(since_alarm + 1, _LINES_AFTER_AN_ALARM)
        found: list[Place | str] = [*places_in(line), *_words_in(_NOISE.sub(" ", without_places(line)))]
        for each in found:
            uses[each] += 1
            calm[each] = min(since_alarm, calm.get(each, since_alarm))

    def is_known(word: str, is_alarming: bool) -> bool:
        # The name of a failing test or function may be in no commit, though its parts are.
        forms = [word.casefold(), *(parts_of(word) if is_alarming else ())] if word.isalnum() else []
        return any(map(known.has_word, forms)) or (word in _names_in(word) and known.has_name(word))

    def worth_keeping() -> Iterator[str]:
        lines: Counter[str] = Counter()
        for each in ranked[:_MOST_TRIED]:
            if isinstance(each, str):
                if is_known(each, not calm[each]):
                    yield each
            elif end := known.end_of(each.path):
                if lines[end] < _MOST_LINES and lines.total() < _MOST_PLACES:
                    lines[end] += 1
                    yield str(Place(end, each.line))
            else:  # another project's file, or no file at all, such as `table.rows`
                words = _words_in(each.path.rpartition("/")[2])
                yield from (word for word in words if is_known(word, not calm[each]))

    def order(each: Place | str) -> tuple[int, ...]:
        kind = 0 if isinstance(each, Place) else 2 if each.isalpha() and each.islower() else 1
        return calm[each], kind, uses[each]

    ranked, kept = sorted(uses, key=order), dict[str, None]()
    for item in worth_keeping():
        if _is_short(" ".join([*kept, item])):
            kept[item] = None
        if len(kept) >= _MOST_WORDS:
            break
    return " ".join(kept)


def _is_short(text: str) -> bool:
    """A place or a name counts as one word."""
    if len(text) > _MOST_CHARACTERS:
        return False
    rest = without_places(text)
    return len({*places_in(text), *_NAME.findall(rest), *tokens(_NAME.sub(" ", rest))}) <= _MOST_WORDS


def _names_in(text: str) -> list[str]:
    """As the code's are stored, so none that may be a secret."""
    found = (name.decode() for token in _NAME.findall(text) for name in names_of(token.encode()))
    return list(dict.fromkeys(filter(_may_tell, found)))


def _words_in(text: str) -> list[str]:
    """Names whole, and the words that they are made of."""
    return list(dict.fromkeys([*_names_in(text), *filter(_may_tell, tokens(text))]))


def _may_tell(word: str) -> bool:
    return not word.isdecimal() and 1 < len(word) <= MAX_WORD_LENGTH and word.casefold() not in _EMPTY_WORDS
