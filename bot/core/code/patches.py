"""One file's part of a patch that has no lines of context."""

import codecs
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

# Why a file was not read.
Skip = Literal["missing", "too large", "binary", "generated"]

_HUNK = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_RENAME = re.compile(rb"\nrename from (.*)\nrename to (.*)")
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_NO_NEWLINE = b"\n\\ No newline at end of file"


class Hunk(NamedTuple):
    """Lines count from 1. With a count of 0, the start is the line after which the other side's lines stand."""

    old_start: int
    old_count: int
    new_start: int
    new_count: int
    # The nearest line above that git takes for the start of a function.
    heading: bytes
    # Each line has its line break before it.
    removed: bytes
    added: bytes


@dataclass(slots=True)
class FileDiff:
    path: str
    old_path: str
    # None where git gives no lines.
    hunks: list[Hunk] | None
    # The start of each side's blob id, or None for a side that has no file. Both are None if they are the same.
    blobs: tuple[str | None, str | None] = (None, None)
    # The whole old and new text, where names cannot be counted by the hunks. A side that cannot be read is empty.
    sides: tuple[bytes, bytes] | None = None
    skipped: Skip | None = None

    @property
    def removed(self) -> bytes:
        return b"".join([hunk.removed for hunk in self.hunks or ()])

    @property
    def added(self) -> bytes:
        return b"".join([hunk.added for hunk in self.hunks or ()])


def file_diff(section: bytes) -> FileDiff:
    """From what follows `diff --git `, in a patch whose paths have no prefix."""
    head, *fields = _HUNK.split(section.replace(_NO_NEWLINE, b""))
    if renamed := _RENAME.search(head):
        old_path, path = map(_path, renamed.groups())
    else:
        twice = head.partition(b"\n")[0]
        old_path = path = _path(twice[: len(twice) // 2])
    ids = _BLOBS.search(head)
    blobs = (blob_id(ids[1].decode()), blob_id(ids[2].decode())) if ids else (None, None)
    if not fields and b"\nBinary files " in head:
        return FileDiff(path, old_path, None, blobs)
    hunks = []
    for old_start, old_count, new_start, new_count, heading, lines in zip(*[iter(fields)] * 6, strict=True):
        removed, plus, added = lines.partition(b"\n+")
        numbers = int(old_start), int(old_count or 1), int(new_start), int(new_count or 1)
        hunks.append(Hunk(*numbers, heading, removed.replace(b"\n-", b"\n"), (plus + added).replace(b"\n+", b"\n")))
    return FileDiff(path, old_path, hunks, blobs)


def blob_id(text: str) -> str | None:
    return text if text.strip("0") else None


def _path(written: bytes) -> str:
    plain = codecs.escape_decode(written[1:-1])[0] if written.startswith(b'"') else written
    return plain.decode(errors="replace")
