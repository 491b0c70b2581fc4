"""Which commits have most of some words, where a rare word counts for more than a common one."""

import math
from collections.abc import Iterable

from pyroaring import BitMap

from bot.core.index.postings import NOTHING, union
from bot.core.index.timeline import Timeline

# Weights are added up as whole numbers of these.
_STEP = 1 / 16


def rarity(having: int, total: int) -> float:
    """The weight of a word that so many of all the commits have."""
    return math.log((total + 1) / (having + 0.5))


def best_matches(weighted: Iterable[tuple[float, BitMap]], count: int, timeline: Timeline) -> dict[int, float]:
    """The commits whose sets weigh most together, with that weight. The best is first, and of equals the newest."""
    digits = _sums(weighted)
    certain, tied = NOTHING, union(digits)
    for digit in reversed(digits):
        higher = tied & digit
        if len(certain) + len(higher) >= count:
            tied = higher
        else:
            certain, tied = certain | higher, tied - higher
    chosen = certain | BitMap(timeline.newest(tied, count - len(certain)))
    weights = dict.fromkeys(timeline.newest(chosen, len(chosen)), 0.0)
    for place, digit in enumerate(digits):
        for number in digit & chosen:
            weights[number] += _STEP * 2**place
    return dict(sorted(weights.items(), key=lambda item: -item[1]))


def _sums(weighted: Iterable[tuple[float, BitMap]]) -> list[BitMap]:
    """Every commit's sum in binary: for each digit, the lowest first, the commits that have it set.

    Whole sets are added at once, so the work does not grow with the commits as a loop over them would.
    """
    digits: list[BitMap] = []
    for weight, members in weighted:
        steps, carry, place = max(1, round(weight / _STEP)), NOTHING, 0
        while steps >> place or carry:
            if place == len(digits):
                digits.append(NOTHING)
            old, new = digits[place], members if steps >> place & 1 else NOTHING
            digits[place], carry = old ^ new ^ carry, (old & new) | (carry & (old ^ new))
            place += 1
    return digits
