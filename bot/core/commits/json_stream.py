"""JSON of any length, read through a window of fixed size."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any, Final, Protocol

from bot.core.errors import InputError

# Parsed JSON can take 25 times the memory of its text, so no more than twice this is ever parsed at once.
WINDOW = 1 << 20
LONGEST_STRING = 4 << 20
TOO_LARGE: Final = object()

_SPACE = re.compile(r"[ \t\r\n]*+")
_BETWEEN_DOCUMENTS = re.compile(r"(?:[\s\ufeff]+|\)\]\}')*+")
_LONGEST_TOKEN = 16  # a fault this near the window's end may only be a token cut in two
_DECODER = json.JSONDecoder()


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class JsonStream:
    """The caller steps into what may be large with `elements` and `members`, and takes the rest whole."""

    def __init__(self, stream: Readable) -> None:
        self._stream = stream
        self._text, self._at, self._has_ended = "", 0, False
        self._bytes_read = self._lines_dropped = 0
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")()

    def documents(self) -> Iterator[None]:
        """Stops before each top-level value, past Gitiles' guard lines. The caller must read it."""
        if not self.peek(_BETWEEN_DOCUMENTS):
            raise InputError("there is no record in it")
        while self.peek(_BETWEEN_DOCUMENTS):
            yield

    def elements(self, closing: str = "]") -> Iterator[None]:
        """Stops before each element of the array that comes next. The caller must read it."""
        self._take("[{")
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def members(self) -> Iterator[str]:
        """Each key of the object that comes next. The caller must read its value."""
        for _ in self.elements("}"):
            if self.peek() != '"':
                raise self._invalid("Expecting property name enclosed in double quotes", self._at)
            key = self.value()
            self._take(":")
            yield key

    def peek(self, skipped: re.Pattern[str] = _SPACE) -> str:
        """The first character of what comes next; empty at the end."""
        while True:
            if found := skipped.match(self._text, self._at):
                self._at = found.end()
            if self._has_ended or len(self._text) - self._at >= _LONGEST_TOKEN:
                return self._text[self._at : self._at + 1]
            self._fill(WINDOW)

    def value(self) -> Any:
        most = LONGEST_STRING if self.peek() == '"' else WINDOW
        for size in range(WINDOW, most + 1, WINDOW):
            if (found := self.value_within(size)) is not TOO_LARGE:
                return found
        raise InputError(f"the value on line {self._line(self._at)} is over {most >> 20} MB")

    def value_within(self, size: int = WINDOW) -> Any:
        """The next value, or `TOO_LARGE` with nothing read."""
        self.peek()
        self._fill(size)
        try:
            found, self._at = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            is_cut = error.pos > len(self._text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
            if is_cut and not self._has_ended:
                return TOO_LARGE
            raise self._invalid(error.msg, error.pos) from None
        except RecursionError:
            raise InputError("the JSON is nested too deeply") from None
        except ValueError:
            raise self._invalid("A number is too long", self._at) from None
        return found

    def _take(self, allowed: str) -> str:
        found = self.peek()
        if not found or found not in allowed:
            raise self._invalid("Expecting " + " or ".join(map(repr, allowed)), self._at)
        self._at += 1
        return found

    def _fill(self, wanted: int) -> None:
        while not self._has_ended and len(self._text) - self._at < wanted:
            self._lines_dropped += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :], 0
            self._append(self._stream.read(WINDOW // 4))

    def _append(self, data: bytes) -> None:
        self._bytes_read += len(data)
        self._has_ended = not data
        try:
            self._text += self._decoder.decode(data, self._has_ended)
        except UnicodeDecodeError as error:
            place = self._bytes_read - len(error.object) + error.start
            raise InputError(f"byte {place} is not valid UTF-8; save the records as UTF-8") from None

    def _line(self, position: int) -> int:
        return self._lines_dropped + self._text.count("\n", 0, position) + 1

    def _invalid(self, reason: str, position: int) -> InputError:
        return InputError(f"not valid JSON: {reason.removesuffix(' at')} on line {self._line(position)}")
