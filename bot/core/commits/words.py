"""What counts as a word, for the index and for questions alike."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain

MAX_WORD_LENGTH = 64
MAX_PARTS = 14  # more than any name has, and fewer than base64 does

# Chinese and Japanese have no spaces, so each character is a word and a longer one is a phrase.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ASCII_SEPARATORS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
# A plural such as APIs has none, in a token alone or within a text.
_HUMP = re.compile(rf"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![^\W_{_UNSPACED}]))[a-z])")
_GAP = r"[\W_]*"


def tokens(text: str) -> list[str]:
    if text.isascii():
        return text.encode().translate(_ASCII_SEPARATORS).decode().split()
    return _TOKEN.findall(unicodedata.normalize("NFC", text))


def parts_of(token: str) -> list[str]:
    """The parts of a CamelCase token, in lower case."""
    return _HUMP.sub(" ", token).casefold().split()


def words_of(token: str) -> tuple[str, ...]:
    """The words that find a token: itself, and for CamelCase each run of its parts."""
    whole = token.casefold()[:MAX_WORD_LENGTH]
    if token[1:] == whole[1:] or len(token) > MAX_WORD_LENGTH:
        return (whole,)
    parts = parts_of(token)
    if not 1 < len(parts) <= MAX_PARTS:
        return (whole,)
    count = len(parts)
    runs = ["".join(parts[i:j]) for i in range(count) for j in range(i + 1, count + 1)]
    return tuple({whole, *runs})


def has_part(name: str, word: str) -> bool:
    """A quick way to be sure that a name is indexed under a word. False proves nothing."""
    parts = parts_of(" ".join(tokens(name))) if len(name) <= MAX_WORD_LENGTH else []
    return word in parts and len(parts) <= MAX_PARTS


class Phrase:
    """One word, or several in a row with any spacing or punctuation, or a hump of CamelCase, between them."""

    def __init__(self, text: str) -> None:
        typed = [token.casefold() for token in tokens(text)]
        self.words = [word[:MAX_WORD_LENGTH] for word in typed]
        suffix = text[len(text.rstrip("+#")) :]  # c++ and c# are not c
        # Whether the index has just what was typed.
        self.is_only_words = typed == self.words and not suffix
        self.is_one_word = len(typed) == 1 and self.is_only_words
        groups = [f"({re.escape(word)})" for word in typed]
        self._pattern = re.compile(_GAP.join(groups) + re.escape(suffix))
        # A search for all of a long phrase could take many seconds, and cannot be stopped.
        self._opening = re.compile(_GAP.join(groups[:2]))
        self._open_ended = bool(suffix)
        # `async_dma` can be part of a file's name, as a word can; words with spaces between them are prose.
        self.may_be_in_a_path = " " not in text

    def is_in(self, message: str, paths: Iterable[str], check_time: Callable[[], None] = lambda: None) -> bool:
        """`check_time` is called between steps, none of which reads the text more than a few times."""
        texts = chain([message], paths if self.may_be_in_a_path else ())
        return any(self._is_in(text, check_time) for text in texts)

    def _is_in(self, text: str, check_time: Callable[[], None]) -> bool:
        check_time()
        text = unicodedata.normalize("NFC", text)
        folded, position = text.casefold(), 0
        cased = text if len(text) == len(folded) else folded
        while opening := self._opening.search(folded, position):
            check_time()
            if found := self._pattern.match(folded, opening.start()):
                starts = (found.start(number) for number in range(1, len(self.words) + 1))
                if all(_is_edge(cased, at) for at in starts) and (self._open_ended or _is_edge(cased, found.end())):
                    return True
            position = opening.start() + 1
        return False


def _is_edge(text: str, position: int) -> bool:
    pair = text[max(0, position - 1) : position + 1]
    return len(pair) < 2 or not pair.isalnum() or tokens(pair) != [pair] or _HUMP.match(text, position) is not None


phrase = lru_cache(4096)(Phrase)
