"""How the sources and the queues are doing."""

from dataclasses import dataclass, field
from typing import NamedTuple


class SourceStatus(NamedTuple):
    repo: str
    commits: int
    is_polled: bool
    read_at: float | None
    problems: list[str]


class CodeStatus(NamedTuple):
    """How many of a repository's diffs have been read, and how many changes to files were skipped for each reason."""

    read: int
    total: int
    skipped: dict[str, int]
    problem: str | None


class ChannelStatus(NamedTuple):
    """A channel that has messages waiting."""

    name: str
    waiting: int
    since: float
    problem: str | None
    needs_mending: bool = False  # the problem will not pass by itself


@dataclass
class Status:
    now: float
    sources: list[SourceStatus]
    channels: list[ChannelStatus]
    paused: str | None
    is_for_guests: bool = False
    refused_reload: str | None = None
    # By repository, the rules of areas that have stopped matching.
    stale_rules: dict[str, list[str]] = field(default_factory=dict)
    # By repository, what is being worked out from its commits or could not be.
    deriving: dict[str, list[str]] = field(default_factory=dict)
    code: dict[str, CodeStatus] = field(default_factory=dict)
