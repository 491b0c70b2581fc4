"""All that is said of one commit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.core.areas.lineage import Whereabouts
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Entry, Upstream


class Reason(NamedTuple):
    """Why a commit is in an area."""

    area: str
    tag: str | None
    files: Sequence[str]
    channels: list[str]
    # Where the files are not under the area's own paths, what makes them its.
    owners: list[str]
    moves: list[Whereabouts]


@dataclass
class Card:
    typed: TypedQuestion
    entry: Entry
    zone: ZoneInfo
    reasons: list[Reason]
    fallback_channel: str | None
    release: str | None
    has_releases: bool
    # The first tag of any kind that has the change, such as a nightly, unless that is a release.
    tag: str | None
    # The branch or the tag of each commit of its story that is not on the default branch.
    places: dict[int, str]
    branches: list[str]
    is_only_tagged: bool
    brought: list[Entry]
    brought_count: int
    upstreams: list[Upstream]
