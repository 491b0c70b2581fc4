"""Which messages have two words in a row, for words that so many have that reading them all would be slow."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping
from itertools import combinations, pairwise
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.commits.words import MAX_PARTS, MAX_WORD_LENGTH, parts_of, tokens, words_of

# Raise it with any change to the pairs that a message gets. It is part of every label, so they are then found again.
VERSION = 1

# The commits whose pairs are known. No label but these has a space.
PAIRED = f"{VERSION} "
# For a pair of words, a search then reads at most one message in this many.
_ONE_IN = 256

_Pair = tuple[str, str]


class _Token(NamedTuple):
    """The common words that a token starts and ends with, and the pairs of them within its CamelCase."""

    starts: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    pairs: tuple[_Pair, ...] = ()


_RARE = _Token()


def pair_label(first: str, second: str) -> str:
    return f"{PAIRED}{first} {second}"


def is_common(having: int, commits: int) -> bool:
    """Among some commits, a pair is indexed only if so many of them have both its words, in a row or not."""
    return having * _ONE_IN >= commits


def pairs_of(messages: Mapping[int, str], with_word: Callable[[str], BitMap]) -> dict[str, list[int]]:
    """The ids for `PAIRED` and for each common pair that occurs. `with_word` is the index of these same commits."""
    by_token: Counter[str] = Counter()
    for message in messages.values():
        by_token.update(set(tokens(message)))
    by_word: Counter[str] = Counter()
    for token, count in by_token.items():
        for word in words_of(token):
            by_word[word] += count
    common = {word: with_word(word) for word, count in by_word.items() if is_common(count, len(messages))}
    taken_apart = {token: _taken_apart(token, common) for token in by_token}

    paired, found = [], defaultdict[_Pair, list[int]](list)
    for number, message in messages.items():
        in_order = list(map(taken_apart.__getitem__, tokens(message)))
        # What is left out here is read instead. A search sees no CamelCase where folding changes the length.
        if None not in in_order and len(message) == len(message.casefold()):
            paired.append(number)
            for pair in _pairs_in(list(filter(None, in_order))):
                found[pair].append(number)
    return {PAIRED: paired} | {
        pair_label(first, second): ids
        for (first, second), ids in found.items()
        if is_common(common[first].intersection_cardinality(common[second]), len(messages))
    }


def _taken_apart(token: str, common: Container[str]) -> _Token | None:
    """None for one that is no name, such as base64."""
    if len(token) > MAX_WORD_LENGTH or len(parts := parts_of(token)) > MAX_PARTS:
        return None
    cuts = range(len(parts) + 1)
    runs = {(start, end): word for start, end in combinations(cuts, 2) if (word := "".join(parts[start:end])) in common}
    if not runs:
        return _RARE
    return _Token(
        tuple(word for (start, _), word in runs.items() if start == 0),
        tuple(word for (_, end), word in runs.items() if end == len(parts)),
        tuple((first, second) for (_, end), first in runs.items() for (at, _), second in runs.items() if at == end),
    )


def _pairs_in(in_order: list[_Token]) -> set[_Pair]:
    between = {(first, second) for one, other in pairwise(in_order) for first in one.ends for second in other.starts}
    return between.union(*(token.pairs for token in in_order))
