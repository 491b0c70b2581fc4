"""Slips of the fingers, as opposed to other words."""

from collections.abc import Iterable

_SHORT, _LONG = 4, 8


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that this is most likely a slip for. No slip adds a prefix or changes a number."""
    allowed = 2 if len(word) >= _LONG else 1
    near = [
        (slips, candidate)
        for candidate in known
        if _may_be_meant(word, candidate, allowed) and (slips := _slips(word, candidate, allowed)) <= allowed
    ]
    return min(near)[1] if near and len(word) > 2 and min(near)[0] else None


def _may_be_meant(word: str, candidate: str, allowed: int) -> bool:
    if abs(len(word) - len(candidate)) > allowed or not (word[0] == candidate[:1] or word[:2] == candidate[1::-1]):
        return False
    # Change one letter of a short word and it is simply another word.
    if len(word) == len(candidate) <= _SHORT and sorted(word) != sorted(candidate):
        return False
    return [*filter(str.isdigit, word)] == [*filter(str.isdigit, candidate)]


def _slips(one: str, other: str, most: int) -> int:
    """Letters added, missed, changed or swapped; any more than `most` count as one more."""
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    if not (one and other and most):
        return min(max(len(one), len(other)), most + 1)
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return 1 + min(_slips(*rest, most - 1) for rest in rests)
