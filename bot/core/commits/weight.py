"""Batches of commits that fit in memory, however large their messages and diffs are."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from bot.core.commits.commit import Commit

# In characters. What indexing makes of them is bounded apart, by their bulk.
HEAVIEST_BATCH = 3 << 20
_EACH_COMMIT = 300

_Item = TypeVar("_Item")


def weight_of(commit: Commit) -> int:
    return len(commit.message) + sum(map(len, (*commit.paths, *commit.parents, *commit.author)))


def in_batches(
    items: Iterable[_Item], weigh: Callable[[_Item], int], heaviest: int = HEAVIEST_BATCH
) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    total = 0
    for item in items:
        weight = weigh(item) + _EACH_COMMIT
        if batch and total + weight > heaviest:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += weight
    if batch:
        yield batch
