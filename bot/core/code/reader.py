"""Reads a repository's diffs in order, and finds when each name came into the code and when it left.

A name's uses at a commit are the sum of the changes along that commit's first-parent line. Those of the default branch
are kept added up. On any other line, or after a force push, the sum is put right by the commits that differ.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, Protocol

from pyroaring import BitMap

from bot.core.code.breaks import breaks
from bot.core.code.counting import Counted, NamesByToken
from bot.core.code.pages import Index, Postings, file_key, pack_posting, unpacked
from bot.core.code.patches import FileDiff, Skip
from bot.core.code.renames import renames
from bot.core.code.summary import Summary
from bot.core.code.surface import inherited, withdrawn

# Raise it with any change to what is found. Every database then reads its code again.
VERSION = 1
# Among the sums, before the evidence of what is public.
_PUBLIC = b"!"


@dataclass
class Progress:
    """What is known of a repository's commits, as far as they have been read."""

    # Those on any first-parent line; those on the default branch's latest; those whose changes are in the sums.
    on_lines: BitMap = field(default_factory=BitMap)
    main_line: BitMap = field(default_factory=BitMap)
    summed: BitMap = field(default_factory=BitMap)
    breaking: BitMap = field(default_factory=BitMap)
    # Those with a file that is missing or too large.
    incomplete: BitMap = field(default_factory=BitMap)
    skipped: Counter[Skip] = field(default_factory=Counter)

    def line_to(self, number: int, base_of: Callable[[int], int]) -> BitMap:
        """A commit's first-parent line, with itself."""
        own = BitMap()
        while number and number not in self.main_line:
            own.add(number)
            number = base_of(number)
        return own | (self.main_line & BitMap(range(number + 1)))


class Past(Protocol):
    """What earlier steps have stored."""

    def progress(self) -> Progress: ...

    def sum_of(self, name: bytes) -> int: ...

    def postings(self, name: bytes, since: int) -> Iterable[Postings]:
        """At least those of the commits from `since` on."""

    def base_of(self, number: int) -> int: ...


class Place(NamedTuple):
    """Where a commit stands in the graph."""

    id: int
    # The last commit of a first-parent line among its first parents, or 0. None if a merge brought this one.
    base: int | None
    is_on_the_default_branch: bool = False
    # The repository lacks it or its parent.
    is_lost: bool = False


class Reader:
    """One step of a read. Its fields are what the step has found."""

    def __init__(self, past: Past) -> None:
        self._past, self.progress, self._names = past, past.progress(), NamesByToken()
        self.postings: dict[Index, dict[bytes, bytearray]] = defaultdict(lambda: defaultdict(bytearray))
        self.summaries: dict[int, Summary] = {}
        self.bases: dict[int, int] = {}
        self.sums: dict[bytes, int] = defaultdict(int)
        # What it holds, in postings.
        self.size = 0
        self._brought = set[int]()
        # The commit at which `_uses` is right, its line, and how that differs from what is summed.
        self._at: int | None = None
        self._line = self._unsummed = self._foreign = BitMap()
        self._uses: dict[bytes, int] = {}

    @property
    def awaits_a_merge(self) -> bool:
        return bool(self._brought)

    def read(self, place: Place, gap: Iterable[FileDiff], files: Iterable[FileDiff]) -> None:
        """`gap` leads from the base to the first parent. Its names are counted, but nobody knows who changed them."""
        unexplained, counted, number = Counted(gap, self._names), Counted(files, self._names), place.id
        counted.summary.is_abridged |= bool(unexplained.paths)
        self.summaries[number] = counted.summary
        self.progress.skipped += counted.skipped
        self.sums.update({_PUBLIC + name: 1 for name in counted.public | unexplained.public})
        if place.is_lost or not {"missing", "too large"}.isdisjoint(counted.skipped + unexplained.skipped):
            self.progress.incomplete.add(number)
        if place.base is None:
            self._brought.add(number)
        else:
            self._go_to(place.base)
            self._count(unexplained.changes, place)
            self._note_events(place, counted, *self._count(counted.changes, place))
            self._post("file", number, dict.fromkeys(map(file_key, counted.paths | unexplained.paths), 0))
            self._join_the_line(place, place.base)
        # What a side branch notes and takes back is not in its merge's diff.
        for mark in withdrawn(counted.sources) if place.is_on_the_default_branch or place.base is None else ():
            self.sums[_PUBLIC + mark] = -self._past.sum_of(_PUBLIC + mark)
        self._post("base", number, unexplained.changes)
        self._post("code", number, counted.changes)
        self._post("function", number, dict.fromkeys(counted.functions, 0))

    def _post(self, index: Index, number: int, changes: Mapping[bytes, int]) -> None:
        postings = self.postings[index]
        for name, change in changes.items():
            postings[name] += pack_posting(number, change)
        self.size += len(changes)

    def _go_to(self, base: int) -> None:
        if base != self._at:
            summed = self.progress.summed
            self._line = self.progress.line_to(
                base, lambda n: self.bases[n] if n in self.bases else self._past.base_of(n)
            )
            self._unsummed, self._foreign, self._uses = self._line - summed, summed - self._line, {}

    def _join_the_line(self, place: Place, base: int) -> None:
        self._at, self.bases[place.id] = place.id, base
        self._line.add(place.id)
        self.progress.on_lines.add(place.id)
        if place.is_on_the_default_branch:
            self.progress.summed.add(place.id)
            self.progress.main_line = self._line.copy()
        self._brought.clear()

    def _count(self, changes: Mapping[bytes, int], place: Place) -> tuple[set[bytes], set[bytes]]:
        """Gives the names that come, and those that go."""
        new, gone, uses, sums = (
            set(),
            set(),
            self._uses,
            self.sums if place.is_on_the_default_branch else defaultdict(int),
        )
        for name, change in changes.items():
            if change:
                before = uses[name] if name in uses else self._uses_of(name)
                uses[name] = before + change
                sums[name] += change
                if not before and change > 0:
                    new.add(name)
                elif before == -change > 0:
                    gone.add(name)
        return new, gone

    def _uses_of(self, name: bytes) -> int:
        found = self._past.sum_of(name) + self.sums.get(name, 0)
        if self._unsummed or self._foreign:
            since = min(some.min() for some in (self._unsummed, self._foreign) if some)
            unstored = (self._unstored(index, name) for index in ("code", "base"))
            for each in (*self._past.postings(name, since), *unstored):
                found += _sum_among(each, self._unsummed) - _sum_among(each, self._foreign)
        return found

    def _note_events(self, place: Place, counted: Counted, new: set[bytes], gone: set[bytes]) -> None:
        number, new, gone = place.id, new - counted.in_doubt, gone - counted.in_doubt
        for name in new:
            self.postings["added"][name] += pack_posting(min(self._authors(name, 1), default=number), 0)
        took_out = {name: max(self._authors(name, -1), default=number) for name in gone}
        for name, author in took_out.items():
            self.postings["removed"][name] += pack_posting(author, 0)
        self.size += len(new) + len(gone)
        replaced = renames(counted.sources + counted.manuals, gone, new) if gone else {}
        for old, now in replaced.items():
            self.summaries[took_out[old]].renames[old.decode()] = now.decode()
        for name, path, found in breaks(counted.sources, gone, replaced, self._is_public):
            there = [each for each in self._brought if self.summaries[each].of(path)]
            author = took_out.get(name) or max({*self._authors(name, 0)}.intersection(there) or there or [number])
            self.summaries[author].breaks.append(found)
            self.sums.update({_PUBLIC + mark: 1 for mark in inherited(found)})
            self.progress.breaking.add(author)

    def _authors(self, name: bytes, sign: int) -> list[int]:
        """Of the commits that a merge brings, those that have changed the name's uses that way, or at all."""
        if not self._brought:
            return []
        postings = self._unstored("code", name)[-2 * len(self._brought) :]
        changes = zip(postings[::2], postings[1::2], strict=True)
        return [number for number, change in changes if number in self._brought and (change * sign > 0 or not sign)]

    def _unstored(self, index: Index, name: bytes) -> Postings:
        return unpacked(self.postings[index].get(name, b""))

    def _is_public(self, name: bytes) -> bool:
        return self.sums.get(_PUBLIC + name, 0) + self._past.sum_of(_PUBLIC + name) > 0


def _sum_among(postings: Postings, ids: BitMap) -> int:
    return sum(compress(postings[1::2], map(ids.__contains__, postings[::2]))) if ids else 0
