"""What ties a commit's diff to a symptom: a file that it names, and a hunk near a line that it reports."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.code.summary import FileSummary

# A hunk so many lines away counts half. Code may be newer or older than the log, and a fault shows beside its cause.
_NEAR = 30


class SymptomFile(NamedTuple):
    """A file of the repository that the symptom names."""

    path: str  # in lower case
    lines: Sequence[int]
    changed_by: BitMap
    # Where lines are reported and the code has been read, what each of those commits did to it.
    diffs: Mapping[int, FileSummary]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class NearLine(NamedTuple):
    """A reported line, and how far from it a commit's nearest hunk was."""

    distance: int
    line: int
    path: str

    @property
    def nearness(self) -> float:
        return _NEAR / (_NEAR + self.distance)

    @property
    def is_near(self) -> bool:
        return self.distance <= _NEAR


def singled_out(files: Sequence[SymptomFile]) -> dict[int, float]:
    """A file that many commits change, such as a build file, singles out none. Nor does a name that many files have."""
    changes: Counter[str] = Counter()
    for file in files:
        changes[file.name] += len(file.changed_by)
    commonest_first = sorted(files, key=lambda file: -changes[file.name])
    return {number: 1 / math.sqrt(changes[file.name]) for file in commonest_first for number in file.changed_by}


def nearest_lines(files: Iterable[SymptomFile]) -> dict[int, NearLine]:
    found: dict[int, NearLine] = {}
    for file in files:
        for line in file.lines:
            for number, near in _traced(file.diffs, line):
                found[number] = min(near, found.get(number, near))
    return found


def _traced(diffs: Mapping[int, FileSummary], reported: int) -> Iterator[tuple[int, NearLine]]:
    """The number is taken to be that of the range's end, and is followed back through each commit's hunks."""
    line = reported
    for number, diff in sorted(diffs.items(), reverse=True):
        if hunks := [
            (max(start - line, line - start - max(count, 1) + 1, 0), old) for old, _, start, count in diff.hunks()
        ]:
            distance, old_start = min(hunks)
            yield number, NearLine(distance, reported, diff.path)
            line = diff.line_before(line) or old_start
