"""Slack's marks for bold, italic and struck text, told from wildcards and from underscores in names."""

import re

from bot.core.language.chat.chat_words import COULD_BE_CHAT
from bot.core.language.names import area_named
from bot.core.language.typed_text import without_punctuation
from bot.core.language.vocabulary import Vocabulary

# Code has no marks. Nor do `__init__`, `snake_case`, `*.md` and `**/test`.
_MARKED = re.compile(
    r"`[^`]*`|(?<![^\s(,])(?!\*[./])([*_~])(?!\s|\1)((?:(?!\s\1).)+?)(?<!\s)\1(?=(?:['’]s)?[.,:;!?)]*(?:\s|$)|,)"
)
# A review's number, a quotation, or what Slack has made a link of.
_NO_PATH = re.compile(r'[#<"“]|!\d')
_SIGN_OF_PATHS = re.compile(r"[./_,:-]| (?:or|not) ")
_SHORTEST_SHA = 6


def without_marks(text: str, vocabulary: Vocabulary) -> str:
    def bare(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        inner = without_marks(found[2], vocabulary)
        is_literal = _are_wildcards(inner, vocabulary) if found[1] == "*" else vocabulary.is_path(found[0])
        return found[0] if is_literal and inner == found[2] else inner

    return _MARKED.sub(bare, text)


def _are_wildcards(inner: str, vocabulary: Vocabulary) -> bool:
    """Whether the stars around this text are those of `*tiling*` or `*_test.py or gpu/*`."""
    first, *others = [without_punctuation(word) for word in inner.replace(",", " ").split()] or [""]
    if not others:
        return not _is_known(first, vocabulary)
    last = others[-1]
    if not _SIGN_OF_PATHS.search(inner) or any(
        word.casefold() in COULD_BE_CHAT or _is_known(word, vocabulary) for word in (first, last)
    ):
        return False
    return vocabulary.is_path(f"*{first}") and (":" in last or vocabulary.is_path(f"{last}*"))


def _is_known(word: str, vocabulary: Vocabulary) -> bool:
    is_a_verb = any(word.casefold() in verb.spellings for verb in vocabulary.verbs)
    is_a_sha = len(word) >= _SHORTEST_SHA and vocabulary.is_commit(word.lower())
    is_a_version = re.search(r"\d\.\d", word) and vocabulary.is_tag(word)
    return bool(is_a_verb or is_a_sha or is_a_version or _NO_PATH.search(word) or area_named(word, vocabulary))
