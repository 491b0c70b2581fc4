"""The answer to "which commit broke it?"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Entry, Upstream
from bot.core.reports.results import Restatement
from bot.core.reports.suspicion import Suspicion

SHORT_LIST = 5


class Suspect(NamedTuple):
    entry: Entry
    suspicion: Suspicion
    upstreams: Sequence[Upstream]


class Bump(NamedTuple):
    """A move of a dependency, which may hide the cause."""

    entry: Entry
    upstreams: Sequence[Upstream]


@dataclass
class Suspects:
    """Some of a range's commits, the likeliest first."""

    typed: TypedQuestion
    restated: Restatement
    total: int
    suspects: list[Suspect]
    stands_out: bool
    # What the ranking went by: the symptom, or the words that were picked from a long one.
    gist: str
    is_cut_down: bool
    # The symptom's words that no commit of the range has.
    unmatched: list[str]
    has_code: bool
    # What a dependency's own commits did is in no message or path here, so these are named whatever their rank.
    bumps: list[Bump]
    bumps_total: int
    all_bumps: TypedQuestion
