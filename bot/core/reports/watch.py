"""What there is to tell those who watch one change."""

from typing import NamedTuple

from bot.core.commits.commit import Commit
from bot.core.links.link import Link
from bot.core.reports.entry import Entry


class Landed(NamedTuple):
    """The review that was watched has landed."""


class Sequel(NamedTuple):
    """A revert, reland, fix or copy."""

    link: Link
    by: Commit


class Released(NamedTuple):
    """A release has the change."""

    release: str
    # The copy or reland that it has, where that is not the commit that was watched.
    through: Commit | None


class Rewrite(NamedTuple):
    """A force push or a deleted branch took the commit away, or it has come back."""

    is_gone: bool


class Development(NamedTuple):
    """One thing that happened to a watched change. Its topic is the same however often it is found."""

    topic: str
    change: Entry
    what: Landed | Sequel | Released | Rewrite
