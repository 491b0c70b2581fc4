"""A question as it was typed, in the form that a button carries."""

from dataclasses import dataclass
from functools import cache

from pydantic import TypeAdapter, ValidationError

from bot.core.errors import QuestionError
from bot.core.language.schedule import Cadence
from bot.core.language.timespans import Window

PAGE_SIZE = 10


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

    def dump(self) -> str:
        return _codec().dump_json(self, exclude_defaults=True).decode()

    @staticmethod
    def load(value: str) -> "TypedQuestion":
        try:
            return _codec().validate_json(value)
        except ValidationError:
            raise QuestionError("That button is out of date. Ask again with /commits.") from None


@cache
def _codec() -> TypeAdapter[TypedQuestion]:
    return TypeAdapter(TypedQuestion)
