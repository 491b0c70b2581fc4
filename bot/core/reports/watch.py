"""What there is to tell those who watch one change."""

from typing import NamedTuple

from bot.core.commits.commit import Commit
from bot.core.links.link import Link
from bot.core.reports.entry import Entry


class Landed(NamedTuple):
    """The watched commit is in the history."""


class Sequel(NamedTuple):
    """A revert, reland, fix or copy."""

    link: Link
    by: Commit


class Released(NamedTuple):
    """A release has the change."""

    release: str
    # The copy or reland that it has, where that is not the commit that was watched.
    through: Commit | None = None


class Development(NamedTuple):
    """One fact about a watched change. A force push can make it false, and a later push true again."""

    change: Entry
    what: Landed | Sequel | Released
    # For sorting: its time, and within one second the id of the latest commit that it rests on.
    when: tuple[int, int]
    # How many notices about it the channel has had before this one.
    turn: int = 0

    @property
    def is_taken_back(self) -> bool:
        """Notices about one fact alternate: the first says that it is so, the second that it no longer is."""
        return self.turn % 2 == 1

    @property
    def place(self) -> tuple[int, ...]:
        """What is taken back comes first, from the latest, as a force push removes before it adds."""
        return (0, -self.when[0], -self.when[1]) if self.is_taken_back else (1, *self.when)
