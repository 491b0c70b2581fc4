"""What a followed repository can be asked, be it git or Gitiles."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from bot.core.commits.commit import Commit
from bot.core.commits.landing import Parents
from bot.core.errors import SourceError

BATCH_SIZE = 30_000
LARGEST_FILE = 4 << 20
# For a repository that does not say which branch is its default.
USUAL_DEFAULTS = ("main", "master", "trunk")


class ReadAgainError(SourceError):
    """The source has removed the cause of this failure, so a read that starts again should work."""


class FileTooLargeError(SourceError):
    """A file of the repository is over `LARGEST_FILE`."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} is too large to read: the limit is {LARGEST_FILE >> 20} MB")


class Tag(NamedTuple):
    sha: str  # of the commit, also for an annotated tag
    time: int | None  # when it was made, if the source can tell
    is_peeled: bool = True  # if not, `sha` may be an annotated tag's own, and `Source.peel` gives the commit's


@dataclass(frozen=True)
class Refs:
    default_branch: str | None
    branches: dict[str, str]
    tags: dict[str, Tag]
    cuts: frozenset[str] = frozenset()  # the commits at which a shallow clone's history ends


class Source(Protocol):
    """Every method blocks, and raises `SourceError` with no secret in it."""

    def probe(self) -> None:
        """Checks that the repository can be read, without fetching its history."""

    def refs(self) -> Refs:
        """The branches and tags as they are now, by short name."""

    def commits(self, tip: str, known: Collection[str], is_news: bool = False) -> Iterator[list[Commit]]:
        """What `tip` reaches and the `known` tips do not, in landing order, at most `BATCH_SIZE` at a time.

        `landed` is the committer time of the first-parent commit that brought each; `brought_by` is that commit where
        it is another. A known tip may have vanished, and known commits may be given again. Unless they are
        news, older merges may lack paths that are costly to find.
        """

    def graph(self, tips: Collection[str], known: Collection[str]) -> Parents:
        """The parents of what `tips` reach and the `known` tips do not."""

    def before_the_cut(self, tip: str, known: Collection[str]) -> list[str]:
        """The tips of old history that a merge has drawn into a shallow clone, around the commits at which it ends."""

    def peel(self, sha: str) -> str | None:
        """The commit that a tag's id stands for, or None if it stands for none."""

    def file(self, commit_sha: str, path: str) -> str | None:
        """The text of a file at a commit.

        None if there is no such file, or if the repository has no file contents. Raises `FileTooLargeError`.
        """

    def tidy(self) -> None:
        """Packs what it keeps on disk, if that is due. It may take minutes, and reads go on meanwhile."""

    def close(self) -> None:
        """Makes a read in another thread fail soon."""
