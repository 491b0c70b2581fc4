"""A path as typed in a question: whole segments anywhere, or from the root after a `/`, with wildcards."""

import fnmatch
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_WILDCARD = re.compile(r"\[!?+\]?+[^\]]*\]|[*?]")


def folded(text: str) -> str:
    """As paths and tags are compared: in lower case, and with accents as one character, which macOS may not do."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.lower())


def as_like(glob: str) -> str:
    """A SQL LIKE pattern for all that the glob matches, and perhaps more."""
    escaped = re.sub(r"[\\%_]", r"\\\g<0>", glob)
    return _WILDCARD.sub(lambda found: "_" if found[0] == "?" else "%", escaped)


def has_wildcard(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def longest_literal(glob: str) -> str:
    """Text that every path matching the glob contains."""
    return max((piece.strip("/") for piece in re.split(r"\[.*\]|[*?]|\\.", glob)), key=len)


def _matcher(segment: str) -> Callable[[str], object]:
    if not has_wildcard(segment):
        return segment.__eq__
    # A bracket may be meant as typed, as in `[id].tsx`. fnmatch's expressions never backtrack without bound.
    return re.compile(f"{re.escape(segment)}\\Z|{fnmatch.translate(segment)}").match


class PathPattern:
    """Matches files and folders by their whole path, in lower case unless it minds case."""

    def __init__(self, text: str, minds_case: bool = False) -> None:
        self._spelt: Callable[[str], str] = str if minds_case else folded
        text = self._spelt(text)
        segments = [segment for segment in text.split("/") if segment not in ("", ".")]
        while segments and segments[-1] == "**":
            segments.pop()
        segments = segments or ["*"]
        *self.folders, self.name = segments
        # Text that every path which it matches contains.
        self.literal = longest_literal("/".join(segments))
        self.is_rooted = text.startswith(("/", "./"))
        # The one file or folder that it matches, if it is such a pattern.
        self.place = "/".join(segments) if self.is_rooted and not has_wildcard("".join(segments)) else None
        self._upward = [None if segment == "**" else _matcher(segment) for segment in reversed(segments)]

    def shortcut(self, form: str) -> str | None:
        """The letters and digits of a pattern that is only a name of this form, such as `*{}*`."""
        letters = self.name.strip("*.")
        is_plain = letters.isascii() and letters.isalnum() and len(letters) < 32
        return (
            letters if is_plain and not (self.folders or self.is_rooted) and self.name == form.format(letters) else None
        )

    def matches_name(self, name: str) -> bool:
        return bool(self._upward[0] and self._upward[0](name))

    def matches(self, path: str) -> bool:
        if self.literal not in path:
            return False
        segments = path.split("/")
        left = {len(segments)}  # how many segments each way of matching has still before it
        for match in self._upward:
            left = {n - 1 for n in left if n and match(segments[n - 1])} if match else set(range(max(left) + 1))
            if not left:
                return False
        return 0 in left or not self.is_rooted

    def covers(self, file: str) -> bool:
        """Whether it matches the file or a folder above it."""
        path = self._spelt(file)
        while path and not self.matches(path):
            path = path.rpartition("/")[0]
        return bool(path)


path_pattern = lru_cache(4096)(PathPattern)
