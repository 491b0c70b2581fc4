"""All that is said of one commit."""

from dataclasses import dataclass
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.core.commits.commit import Commit
from bot.core.language.typed_question import TypedQuestion
from bot.core.reports.entry import Entry


class Reason(NamedTuple):
    """Why a commit is in an area."""

    area: str
    tag: str | None
    files: list[str]
    channels: list[str]


@dataclass
class Card:
    typed: TypedQuestion
    entry: Entry
    zone: ZoneInfo
    reasons: list[Reason]
    fallback_channel: str | None
    # Every revert and reland that followed from it, oldest first.
    story: list[Entry]
    release: str | None
    has_releases: bool
    branches: list[str]
    merge: Commit | None
    brought: list[Commit]
    # For "is it in 3.10?".
    in_release: tuple[str, bool] | None
