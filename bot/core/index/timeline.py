"""When each commit landed and who wrote it, by id."""

from array import array
from collections import Counter
from collections.abc import Iterable

from pyroaring import BitMap

from bot.core.query.timespans import Window

# Ids follow time closely but not exactly, so each block of ids keeps its earliest and latest time.
_BLOCK = 512


class Timeline:
    """It only grows, so readers need no lock. Ids start at 1."""

    def __init__(self) -> None:
        self.landed, self.authors = array("I", [0]), array("I", [0])
        self._blocks: list[tuple[int, int, range]] = []
        self._latest_first: list[tuple[int, int, range]] = []

    @property
    def last_id(self) -> int:
        return len(self.landed) - 1

    def extend(self, landed: Iterable[int], authors: Iterable[int]) -> None:
        self.landed.extend(landed)
        self.authors.extend(authors)
        blocks = self._blocks[:-1]
        for start in range(1 + len(blocks) * _BLOCK, len(self.landed), _BLOCK):
            times = self.landed[start : start + _BLOCK]
            blocks.append((max(times), min(times), range(start, start + len(times))))
        self._blocks, self._latest_first = blocks, sorted(blocks, key=lambda block: -block[0])

    def within(self, ids: BitMap, window: Window) -> BitMap:
        if window == Window():
            return ids
        start, end, landed = window.start or 0, 1 << 32 if window.end is None else window.end, self.landed
        found = BitMap()
        for latest, earliest, block in self._latest_first:
            if latest < start:
                break
            if start <= earliest and latest < end:
                found.add_range(block.start, block.stop)
            elif earliest < end:
                found.update([number for number in ids & BitMap(block) if start <= landed[number] < end])
        return ids & found

    def newest(self, ids: BitMap, count: int) -> list[int]:
        """By time, then by the order of arrival."""
        time_of = self.landed.__getitem__
        if len(ids) > max(count, _BLOCK) and count:
            candidates, threshold = BitMap(), None
            for latest, _, block in self._latest_first:
                if threshold is not None and latest < threshold:
                    break
                if ids.range_cardinality(block.start, block.stop):
                    candidates |= ids & BitMap(block)
                    if threshold is None and len(candidates) >= count:
                        threshold = sorted(map(time_of, candidates))[-count]
            ids = candidates
        return sorted(ids, key=time_of)[: -count - 1 : -1] if count else []

    def count_by_author(self, ids: BitMap) -> Counter[int]:
        return Counter(map(self.authors.__getitem__, ids))
