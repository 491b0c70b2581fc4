"""Tables of set phrases, and the finding of them among words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

Meaning = TypeVar("Meaning")


class _Slot(NamedTuple):
    words: frozenset[str]
    is_optional: bool


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def skip(words: Sequence[str], at: int, *optional: str) -> int:
    """The position after the word at `at` if that is one of the optional ones, and otherwise `at`."""
    return at + 1 if words[at] in optional else at


class Phrases(Generic[Meaning]):
    """Each meaning has phrases with `;` between them. In a phrase, `a|b` is either word and `a?` may be left out."""

    def __init__(self, table: Mapping[Meaning, str]) -> None:
        self._by_first_word: dict[str, list[tuple[list[_Slot], Meaning]]] = defaultdict(list)
        for meaning, phrases in table.items():
            for phrase in phrases.split(";"):
                slots = [_Slot(frozenset(slot.rstrip("?").split("|")), slot.endswith("?")) for slot in phrase.split()]
                for slot in slots:
                    for word in slot.words:
                        self._by_first_word[word].append((slots, meaning))
                    if not slot.is_optional:
                        break

    def at(self, words: Sequence[str], start: int) -> tuple[Meaning, int] | None:
        """The meaning of the longest phrase that starts at this word, and the position after it."""
        longest = None
        for slots, meaning in self._by_first_word.get(words[start], ()):
            end = start
            for slot in slots:
                if end < len(words) and words[end] in slot.words:
                    end += 1
                elif not slot.is_optional:
                    break
            else:
                if longest is None or end > longest[1]:
                    longest = meaning, end
        return longest
