"""A commit with what is known about it, as every message shows it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bot.core.commits.commit import Commit
from bot.core.commits.people import People
from bot.core.links.reverts import is_partial
from bot.core.reports.relevance import Relevance


@dataclass
class Entry:
    """A commit, and what it has to do with others. Each list is oldest first."""

    commit: Commit
    reverts: list[Commit] = field(default_factory=list)
    reverted_by: list[Commit] = field(default_factory=list)
    relands: list[Commit] = field(default_factory=list)
    relanded_by: list[Commit] = field(default_factory=list)
    # For telling a co-author from another name of the author.
    people: People = field(default_factory=People)

    @property
    def is_revert(self) -> bool:
        return bool(self.reverts and not self.relands)

    @property
    def is_undone(self) -> bool:
        is_wholly_reverted = any(not is_partial(revert, self.commit) for revert in self.reverted_by)
        return is_wholly_reverted and not (self.relanded_by or self.is_revert)

    @property
    def has_links(self) -> bool:
        return bool(self.reverts or self.reverted_by or self.relands or self.relanded_by)


class Announcement(NamedTuple):
    entry: Entry
    relevance: Relevance
    merge: Commit | None
    branch: str | None
