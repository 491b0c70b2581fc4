"""A question as it was typed, in the form that a button carries."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from bot.core.errors import QuestionError
from bot.core.query.query import Filter, dump_filter
from bot.core.query.schedule import Cadence
from bot.core.query.timespans import Window

PAGE_SIZE = 10
OUT_OF_DATE = "That button is out of date. Ask again."
MAX_BUTTON_VALUE = 2000


@dataclass(frozen=True)
class TypedQuestion:
    """A question, and where in its answer one is. A button carries it, so any replica can turn the page."""

    text: str = ""
    # The moment and the last commit of the first page, so that later pages do not shift.
    at: int | None = None
    last_id: int | None = None
    skip: int = 0
    # In place of the time in the text.
    window: Window | None = None
    # For browsing what a message summed up.
    as_list: bool = False
    first_id: int | None = None
    cadence: Cadence | None = None
    # The first and last id of the commits from before its window that a digest took in, because they arrived late.
    late: tuple[int, int] | None = None
    # What the channel followed, where the text names nothing. One that a button cannot hold is there as its mark.
    filters: tuple[Filter | str, ...] | None = None
    # Whose "mine" and time zone it is, on a button that others can press.
    asked_by: str | None = None
    # Those that the answer was limited to, where it was for a whole channel. Whoever presses may see fewer still.
    repos: tuple[str, ...] | None = None
    # The asker has been told of a doubt, and wants it all the same.
    is_confirmed: bool = False
    # For pasting elsewhere.
    as_markdown: bool = False

    def dump(self) -> str:
        whole = self._encoded(is_marked=_has_an_address)
        return whole if len(whole) <= MAX_BUTTON_VALUE else self._encoded(is_marked=lambda _: True)

    def _encoded(self, is_marked: Callable[[Filter], bool]) -> str:
        filters = self.filters and tuple(
            mark_of(each) if not isinstance(each, str) and is_marked(each) else each for each in self.filters
        )
        return _CODEC.dump_json(replace(self, filters=filters), exclude_defaults=True).decode()

    @staticmethod
    def load(value: str) -> "TypedQuestion":
        try:
            return _CODEC.validate_json(value)
        except ValidationError:
            raise QuestionError(OUT_OF_DATE) from None


def mark_of(clauses: Filter) -> str:
    """Enough to find a filter again among those of one channel."""
    return f"{zlib.crc32(dump_filter(clauses).encode()):08x}"


def _has_an_address(clauses: Filter) -> bool:
    """Whoever sees a button can read its value."""
    return any(term.kind == "author" and "@" in term.value for clause in clauses for term in clause.terms)


_CODEC = TypeAdapter(TypedQuestion)
