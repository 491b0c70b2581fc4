"""The one shape of a commit, whatever its source."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Identity(NamedTuple):
    name: str
    email: str


# So many hex digits of each blob id are kept: enough to tell the states of one file apart.
_BLOB_DIGITS = 16
NO_FILE = 0
# A file that is there, by a source that gave no id for it.
UNKNOWN_BLOB = "f" * _BLOB_DIGITS
_UNKNOWN = bytes.fromhex(UNKNOWN_BLOB)


def pack_blobs(ids: Iterable[str]) -> bytes:
    """From the old and the new blob id of each path in turn, in hex."""
    return bytes.fromhex("".join([blob[:_BLOB_DIGITS] for blob in ids]))


def title_of(message: str) -> str:
    return message.lstrip().partition("\n")[0].rstrip()


@dataclass(slots=True)
class Commit:
    """The facts of a commit: what its source says, and nothing that is worked out from it."""

    sha: str
    parents: tuple[str, ...]
    author: Identity
    message: str
    # Both names of a renamed file. A merge has only those that the commits it brings do not explain.
    paths: Sequence[str]
    # Seconds since the epoch. Sources give the committer time; intake settles it.
    landed: int
    # The SHA of the merge that brought it to the branch.
    brought_by: str | None = None
    # Set by the store.
    repo: str = ""
    id: int = 0
    author_id: int = 0
    # The start of the old and the new blob id of each path in turn. Empty where the source gave none.
    blobs: bytes = b""
    # Those of the paths that are submodules; their blob ids are commits of another repository.
    submodules: tuple[str, ...] = ()
    # Stored only because a release's tag has it: it is on no followed branch.
    off_branch: bool = False
    title: str = field(init=False)

    def __post_init__(self) -> None:
        self.title = title_of(self.message)

    @property
    def body(self) -> str:
        return self.message.lstrip().partition("\n")[2]

    @property
    def has_blob_ids(self) -> bool:
        return bool(self.blobs) and _UNKNOWN not in self.blobs

    def each_change(self) -> Iterator[tuple[str, tuple[int, int]]]:
        """Each path with its old and new blob id, as numbers. There are none without blob ids."""
        return zip(self.paths, struct.iter_unpack(">QQ", self.blobs if self.has_blob_ids else b""), strict=False)

    @property
    def short_sha(self) -> str:
        return self.sha[:7]

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def is_empty_merge(self) -> bool:
        """Whether it only brings other commits, and so is neither listed nor routed."""
        return len(self.parents) > 1 and not self.paths
