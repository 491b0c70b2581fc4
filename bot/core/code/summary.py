"""What is kept of one commit's diff: names and numbers, and no line of it."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from pydantic_core import from_json, to_json

from bot.core.commits.paths import folded


class Break(NamedTuple):
    """What a commit does that those who upgrade must know of."""

    kind: Literal["removed", "deprecated", "feature", "signature", "minimum"]
    # As users write it, so a flag has its dashes.
    name: str
    # What has taken a removed name's place, or the new minimum.
    now: str | None = None
    # Where a name such as `new` was declared, since it says little alone.
    file: str | None = None


class FileSummary(NamedTuple):
    path: str
    old_path: str | None  # if it was renamed
    blob: str  # the start of the new one's id, if its contents changed
    added: int
    removed: int
    # Each with about how many of its lines changed.
    functions: dict[str, int]
    # The four numbers of each hunk in turn. None if the file was not read.
    numbers: list[int] | None

    def hunks(self) -> Iterator[tuple[int, ...]]:
        """The old start and count, and the new start and count."""
        return zip(*[iter(self.numbers or ())] * 4, strict=True)

    def line_before(self, line: int) -> int | None:
        """Where one of the new lines was in the old file. None if it has been written here."""
        shift = 0
        for _, old_count, start, count in self.hunks():
            if start <= line < start + count:
                return None
            if start < line:
                shift += old_count - count
        return line + shift


@dataclass(slots=True)
class Summary:
    """A merge's is of all that it brings to its first parent, but for what its commits are known to have done."""

    added: int = 0
    removed: int = 0
    files: list[FileSummary] = field(default_factory=list)
    # It has too many files to keep, or more has changed since its base than it shows.
    is_abridged: bool = False
    # For names that it took out of the code, what replaced each.
    renames: dict[str, str] = field(default_factory=dict)
    breaks: list[Break] = field(default_factory=list)

    def pack(self) -> bytes:
        parts = self.added, self.removed, list(map(tuple, self.files)), self.is_abridged, self.renames, self.breaks
        return zlib.compress(to_json(parts), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        added, removed, files, is_abridged, renames, breaks = from_json(zlib.decompress(packed))
        files, breaks = list(map(FileSummary._make, files)), [Break(*each) for each in breaks]
        return cls(added, removed, files, is_abridged, renames, breaks)

    def of(self, path: str) -> FileSummary | None:
        """In any case, if no file is written just so. One that became a link is there twice, the new one last."""
        alike = [file for file in reversed(self.files) if folded(file.path) == folded(path)]
        return next((file for file in alike if file.path == path), alike[0] if alike else None)
