"""The index of names, as compressed pages in the order of the alphabet. One page answers for a name or a prefix."""

import hashlib
import struct
import zlib
from array import array
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, compress
from typing import Literal, NamedTuple, TypeAlias

from bot.core.commits.paths import folded

# What a commit did with a name: had it on a changed line, brought it in, took it out, or changed its function.
# "base" has the changes between a commit's base and its first parent, and "file" its paths by their `file_key`.
Index = Literal["code", "added", "removed", "function", "base", "file"]
# For each commit in turn: its id, and by how much it changed the name's uses in source files.
Postings: TypeAlias = "array[int]"

_NAMES_ON_A_PAGE = 128
_INTEGER = array("i").itemsize
pack_posting = struct.Struct("ii").pack


def unpacked(postings: bytes | bytearray) -> Postings:
    return array("i", postings)


def file_key(path: str) -> bytes:
    return hashlib.blake2b(folded(path).encode(), digest_size=6).hexdigest().encode()


class Page(NamedTuple):
    names: bytes
    numbers: bytes

    def having(self, wanted: Callable[[bytes], object]) -> Iterator[tuple[bytes, Postings]]:
        names = zlib.decompress(self.names).split()
        if places := list(compress(range(len(names)), map(wanted, names))):
            numbers, starts = self._numbers(len(names))
            yield from ((names[at], unpacked(numbers[starts[at] : starts[at + 1]])) for at in places)

    def whole(self) -> dict[bytes, bytes]:
        """Each name, with its postings still packed."""
        names = zlib.decompress(self.names).split()
        numbers, starts = self._numbers(len(names))
        return dict(zip(names, map(numbers.__getitem__, map(slice, starts, starts[1:])), strict=True))

    def _numbers(self, count: int) -> tuple[bytes, list[int]]:
        """With where each name's postings start."""
        numbers, first = zlib.decompress(self.numbers), count * _INTEGER
        return numbers, list(accumulate(array("i", numbers[:first]), initial=first))


def pages_of(postings: Mapping[bytes, bytearray]) -> Iterator[tuple[str, Page]]:
    """From packed postings. Each has a key that no name on it sorts after, in lower case."""
    names = sorted(postings, key=bytes.lower)
    for start in range(0, len(names), _NAMES_ON_A_PAGE):
        some = names[start : start + _NAMES_ON_A_PAGE]
        packed = list(map(postings.__getitem__, some))
        numbers = b"".join([array("i", map(len, packed)), *packed])
        key = f"{some[-1].lower().decode()} {start:09}"
        yield key, Page(zlib.compress(b" ".join(some), 1), zlib.compress(numbers, 1))
