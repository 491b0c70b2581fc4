"""The files and lines that a compiler, a test or a stack trace reports, and which of a repository's files they are."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bot.core.commits.paths import folded

_PLACE = re.compile(
    r"(?<![\w.+-])((?:[\w.+-]{1,100}[/\\]{1,2}){0,20}\w[\w.+-]{0,100}\.[A-Za-z][A-Za-z0-9+]{0,7})(?![\w+/-]|\.\w)"
    # As in a.c:12:3, a.c(12,3) and "a.py", line 12. Any other bracket is a call's.
    r"""(?:(?::|\((?=[\d, ]+\))|["']?,? line |#L)(\d{1,7})(?:[:,]\d+)?|(?!\())"""
)


class Place(NamedTuple):
    path: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


def places_in(text: str) -> list[Place]:
    return [
        Place("/".join(filter(lambda part: part.strip("."), re.split(r"[/\\]", path))), int(line or 0))
        for path, line in _PLACE.findall(text)
    ]


def without_places(text: str) -> str:
    return _PLACE.sub(" ", text)


def shared_end(reported: str, path: str) -> int:
    """How many of their last segments are the same."""
    ours, theirs = folded(reported).split("/"), folded(path).split("/")
    pairs = list(zip(reversed(ours), reversed(theirs), strict=False))
    return next((count for count, (one, other) in enumerate(pairs) if one != other), len(pairs))


def closest(reported: str, paths: Iterable[str]) -> list[str]:
    """Those that share the longest end with it. Of these, one that it has whole is likelier than any other.

    A file in a folder of another name is another file.
    """
    ends = {path: shared_end(reported, path) for path in paths}
    fits = {path: (end, end > path.count("/")) for path, end in ends.items() if end > ("/" in path and "/" in reported)}
    best = max(fits.values(), default=None)
    return sorted(path for path, fit in fits.items() if fit == best)
