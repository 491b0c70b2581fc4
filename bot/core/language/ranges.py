"""Ranges as people type them: `v1..v2`, `between 3.10 and 3.11`, `since last release`, `in v3.11.0`."""

import re
from collections.abc import Callable, Sequence

from bot.core.errors import QuestionError
from bot.core.language.query import LAST_RELEASE, RELEASE_BEFORE

_VERSION = re.compile(r"v?[0-9]+(?:\.[0-9]+)+|v[0-9]+")
_COMMIT = re.compile(r"#[0-9]{1,9}|(?=.*[0-9])[0-9a-f]{7,64}")
_DOTS = re.compile(r"(.*?)(\.\.+)(.*)")
_FORMS = {
    "since": "{}..",
    "after": "{}..",
    "from": "{}..",
    "before": "..{}",
    "until": "..{}",
    "in": RELEASE_BEFORE + "..{}",
}

# What was read, and the position of the word after it.
_Read = tuple[str, int] | None


class RangeReader:
    def __init__(self, texts: Sequence[str], keys: Sequence[str], is_tag: Callable[[str], bool]) -> None:
        """`texts` are the words as typed, and `keys` the same in lower case."""
        self._texts, self._keys, self._is_tag = [*texts, *[""] * 8], [*keys, *[""] * 8], is_tag

    def read(self, at: int, negated: bool) -> _Read:
        """The `FROM..TO` that starts at this word, if one does."""
        key = self._keys[at]
        if (dots := _DOTS.fullmatch(self._texts[at])) and not re.search(r"(^|/)\.\.+(/|$)", key):
            if dots[2] != ".." or ".." in dots[3]:
                raise QuestionError(f"“{dots[0]}” is not a range. Write FROM..TO, with two dots.")
            return dots[0], at + 1
        opener = key if key in _FORMS or key == "between" else None
        if not (first := self._end(at + bool(opener), is_certain=opener in ("since", "between"))):
            if opener == "since":
                raise QuestionError("“since” needs a time or a release after it, as in “since friday”.")
            return None
        start, after = first
        joins = self._keys[after] == ("and" if opener == "between" else "to")
        if joins and (last := self._end(after + 1, is_certain=opener == "between")):
            return f"{start}..{last[0]}", last[1]
        if opener == "between" or not (opener or start == LAST_RELEASE):
            return None
        # What is "in" a release is what it added, but what is "not in" it is all that it lacks.
        form = opener or "in"
        return _FORMS["until" if negated and form == "in" else form].format(start), after

    def _end(self, at: int, is_certain: bool) -> _Read:
        at += self._keys[at] == "the"
        if self._keys[at] in ("last", "latest") and self._keys[at + 1] == "release":
            return LAST_RELEASE, at + 2
        at += self._keys[at] in ("release", "version") and bool(_VERSION.fullmatch(self._keys[at + 1]))
        key, text = self._keys[at], self._texts[at]
        looks_like_one = _VERSION.fullmatch(key) or _COMMIT.fullmatch(key)
        return (text, at + 1) if text and (is_certain or looks_like_one or self._names_a_tag(at)) else None

    def _names_a_tag(self, at: int) -> bool:
        """Only after "in" and the like, and only with a digit: a tag can be named as any word."""
        return self._keys[at - 1] in _FORMS and any(map(str.isdigit, self._keys[at])) and self._is_tag(self._texts[at])
