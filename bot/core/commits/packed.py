"""Long lists of paths, held compressed. One commit can have 32 MB of them, and one answer many such commits."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

_IN_A_PART = 500


def packed(paths: Iterable[str]) -> Sequence[str]:
    """A short list is left as it is."""
    rest = iter(paths)
    first = tuple(islice(rest, _IN_A_PART))
    return first if len(first) < _IN_A_PART else _Packed(chain(first, rest))


class _Packed(Sequence[str]):
    def __init__(self, paths: Iterator[str]) -> None:
        self._parts: list[bytes] = []
        self._count = 0
        while part := list(islice(paths, _IN_A_PART)):
            self._parts.append(zlib.compress("\0".join(part).encode(), 1))
            self._count += len(part)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(zlib.decompress(part).decode().split("\0") for part in self._parts)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, which: Any) -> Any:
        wanted = range(self._count)[which]
        if isinstance(wanted, int):
            return next(islice(self, wanted, None))
        return tuple(islice(self, wanted.start, wanted.stop, wanted.step))
