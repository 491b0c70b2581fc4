"""What the services find out and the renderer words."""

from dataclasses import dataclass, field
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.core.areas.lineage import Whereabouts
from bot.core.commits.commit import Commit
from bot.core.language.verb_words import Usage
from bot.core.query.query import Filter, Order
from bot.core.query.timespans import Window
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Entry


class Restatement(NamedTuple):
    """What was looked for: commits that match any of the filters, with names spelt out."""

    filters: list[Filter]
    window: Window
    zone: ZoneInfo
    now: int


@dataclass
class Listing:
    """One page of the commits that match."""

    typed: TypedQuestion
    restated: Restatement
    total: int
    entries: list[Entry]
    # Help for an empty answer.
    unmatched: Filter = ()
    suggestion: str | None = None
    # The last before the time asked about, if there is one, and whether others landed after that time.
    last_match: Commit | None = None
    has_later_matches: bool = False
    is_removed: bool = False  # by a force push
    of_names: list[str] = field(default_factory=list)  # what the code says of the names that were asked about
    # Where no commit has all the words: those that have some, and which.
    closest: list[tuple[Entry, list[str]]] = field(default_factory=list)
    # As in "last 5": how many of the total were asked for, and from which end.
    count: int | None = None
    order: Order = "newest"


class Alternative(NamedTuple):
    """The question without some left-over words."""

    words: tuple[str, ...]
    total: int
    question: str


class Remarks(NamedTuple):
    """What an asker must be told of how their words were taken, and of what the answer may lack."""

    loose: tuple[str, ...]
    alternatives: list[Alternative]
    counts_people: bool
    set_aside: tuple[str, ...]
    # Where its paths were before or went later, and the question that covers those places too.
    moves: list[Whereabouts]
    with_moves: str | None
    # The repositories whose first read has not ended.
    unread: list[str]
    # How far each rebuild has got whose earlier results the answer was made from.
    outdated: list[str]
    # What of the code it could not go by.
    of_code: list[str]


class Expert(NamedTuple):
    name: str
    commits: int
    latest: int | None


@dataclass
class Experts:
    """Who knows some code best, out of `total` people who wrote its `commits`."""

    typed: TypedQuestion
    restated: Restatement
    commits: int
    total: int
    people: list[Expert]


class AreaActivity(NamedTuple):
    """One area, with its commits of the last 7 and 30 days."""

    repo: str | None  # none for an area that several have in common
    name: str
    aliases: list[str]
    channels: list[str]
    week: int
    month: int
    latest: int | None
    repos: list[str]
    moves: list[Whereabouts]


@dataclass
class Activity:
    areas: list[AreaActivity]
    zone: ZoneInfo


@dataclass
class Help:
    """The lines of the help, and an area and a folder of this workspace for its examples."""

    area: str | None
    folder: str | None
    usage: list[Usage]
