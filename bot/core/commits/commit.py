"""The one shape of a commit, whatever its source."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Identity(NamedTuple):
    name: str
    email: str


@dataclass(slots=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    author: Identity
    message: str
    # Both names of a renamed file. A merge has none: the commits that it brings have them.
    paths: tuple[str, ...]
    # Seconds since the epoch. Sources give the committer time; intake settles it.
    landed: int
    # The SHA of the merge that brought it to the branch.
    brought_by: str | None = None
    # Set by the store.
    repo: str = ""
    id: int = 0
    author_id: int = 0
    title: str = field(init=False)

    def __post_init__(self) -> None:
        self.title = self.message.lstrip().partition("\n")[0].rstrip()

    @property
    def body(self) -> str:
        return self.message.lstrip().partition("\n")[2]

    @property
    def short_sha(self) -> str:
        return self.sha[:7]

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1
