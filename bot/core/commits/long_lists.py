"""Lists of paths that are too long to hold. One commit can have 32 MB of them, and one answer many such commits."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from pyroaring import BitMap

_LONGEST_HELD = 1000


class LongList(Sequence[str]):
    """Each pass over it makes its items afresh. A subclass gives `__iter__` and `__len__`."""

    def __getitem__(self, which: Any) -> Any:
        wanted = range(len(self))[which]
        if isinstance(wanted, int):
            return next(islice(self, wanted, None))
        return tuple(islice(self, wanted.start, wanted.stop, wanted.step))


class _Chosen(LongList):
    def __init__(self, paths: Sequence[str], places: BitMap) -> None:
        self._paths, self._places = paths, places

    def __iter__(self) -> Iterator[str]:
        return (path for place, path in enumerate(self._paths) if place in self._places) if self else iter(())

    def __len__(self) -> int:
        return len(self._places)


def chosen(paths: Sequence[str], is_wanted: Callable[[str], object]) -> Sequence[str]:
    """Those that are wanted. Of a long list, only their places are kept."""
    if len(paths) <= _LONGEST_HELD and not isinstance(paths, LongList):
        return list(filter(is_wanted, paths))
    places = BitMap(place for place, path in enumerate(paths) if is_wanted(path))
    return paths if len(places) == len(paths) else _Chosen(paths, places)
