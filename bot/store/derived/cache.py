"""Results that are remembered by the function that gave them and by its arguments."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

_Result = TypeVar("_Result")

MAX_BYTES = 32 << 20
_BYTES_OF_AN_ENTRY = 400
_SAMPLE = 3
_MISSING: Any = object()


class Cache:
    """Forgets what was used longest ago once it holds `MAX_BYTES`. Threads share it."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[object, Any, int]] = OrderedDict()
        self._lock = threading.Lock()
        self.size = 0

    def get(self, key: Hashable, basis: object, default: _Result) -> _Result:
        """A value counts only on the basis on which it was put."""
        with self._lock:
            if not (entry := self._entries.get(key)) or entry[0] != basis:
                return default
            self._entries.move_to_end(key)
            return cast("_Result", entry[1])

    def put(self, key: Hashable, basis: object, value: object) -> None:
        parts = vars(value).values() if hasattr(value, "__dict__") else [value]
        size = _BYTES_OF_AN_ENTRY + sum(map(_size_of, parts))
        with self._lock:
            self.size += size - self._entries.pop(key, (None, None, 0))[2]
            self._entries[key] = basis, value, size
            while self.size > MAX_BYTES and len(self._entries) > 1:
                self.size -= self._entries.popitem(last=False)[1][2]


def _size_of(value: object, depth: int = 2) -> int:
    """With what its lists, tuples and dicts hold, by a sample. Other objects in those are mostly shared."""
    if not (depth and isinstance(value, list | tuple | dict) and value):
        return sys.getsizeof(value)
    sample = list(islice(reversed(value.values() if isinstance(value, dict) else value), _SAMPLE))
    return sys.getsizeof(value) + len(value) * sum(_size_of(each, depth - 1) for each in sample) // len(sample)


@dataclass
class Caches:
    """Those that one reader uses."""

    # A new one takes its place whenever the database changes.
    current: Cache
    lasting: Cache
    # Set where this reader makes do with less than others get, so that they share no result.
    mode: Hashable = None


class Owner(Protocol):
    """The first argument of a cached function. It lives for one job, so `cache_key` says what it stands for."""

    caches: Caches

    @property
    def cache_key(self) -> Hashable: ...


_Owner = TypeVar("_Owner", bound=Owner)
_Arguments = ParamSpec("_Arguments")
_Function = Callable[Concatenate[_Owner, _Arguments], _Result]


def cached(function: _Function[_Owner, _Arguments, _Result]) -> _Function[_Owner, _Arguments, _Result]:
    """Remembers its results until the database changes. Arguments are given by position."""

    @wraps(function)
    def remembering(owner: Any, *arguments: Any) -> Any:
        cache, key = owner.caches.current, (function, owner.cache_key, owner.caches.mode, arguments)
        if (found := cache.get(key, None, _MISSING)) is _MISSING:
            cache.put(key, None, found := cast("Any", function)(owner, *arguments))
        return found

    return cast("_Function[_Owner, _Arguments, _Result]", remembering)


def cached_while(
    basis_of: Callable[..., object],
) -> Callable[[_Function[_Owner, _Arguments, _Result]], _Function[_Owner, _Arguments, _Result]]:
    """Remembers a result for as long as `basis_of` gives the same for its arguments. The next one replaces it."""

    def decorate(function: Any) -> Any:
        @wraps(function)
        def remembering(owner: Any, *arguments: Any) -> Any:
            cache, key = owner.caches.lasting, (function, owner.cache_key, arguments)
            if (found := cache.get(key, basis := basis_of(owner, *arguments), _MISSING)) is _MISSING:
                cache.put(key, basis, found := function(owner, *arguments))
            return found

        return cached(remembering)

    return decorate
