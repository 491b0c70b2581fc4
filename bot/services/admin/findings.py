"""What `doctor` reports."""

from typing import Literal, NamedTuple

Level = Literal["ok", "note", "problem"]


class Finding(NamedTuple):
    level: Level
    subject: str
    words: str
