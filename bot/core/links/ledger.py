"""The history as the finders of links look at it: what is stored, and what has been found since."""

import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, get_args

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import review_of
from bot.core.links.link import LINKS, Link, LinkKind

# What a commit can be looked up by.
ClueKind = Literal["review", "title", "blobs", "shape", "reverted file", "slug", "sha"]
_CLUE_CODES: dict[ClueKind, int] = {kind: code for code, kind in enumerate(get_args(ClueKind))}
_FILES_NOTED = 12
_CANDIDATES_PER_FILE = 4


def clue(kind: ClueKind, value: str | int) -> int:
    """Two values may share one, so what it finds is always checked."""
    return (value if isinstance(value, int) else zlib.crc32(value.encode())) << 3 | _CLUE_CODES[kind]


def sha_clue(sha: str) -> int:
    return clue("sha", int(sha[:7], 16))


def blob_clue(commit: Commit) -> int:
    """One for a change and its inverse: this remainder is the sum of the 64-bit ids, whatever their order."""
    blobs = int.from_bytes(commit.blobs) % (2**64 - 1) >> 24
    # Without the paths, all that add an empty file would share one.
    return clue("blobs", blobs ^ zlib.crc32("\0".join(sorted(commit.paths)).encode()))


@dataclass
class Found:
    """What has been worked out for some commits, and is not stored yet."""

    clues: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    links: list[Link] = field(default_factory=list)
    kinds: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    # Commits that name a target that has not arrived, with their times; and those that no longer do.
    waiting: dict[int, int] = field(default_factory=dict)
    settled: list[int] = field(default_factory=list)


class Past(Protocol):
    """The stored commits, and what is stored about them."""

    def commits(self, ids: Iterable[int]) -> list[Commit]: ...

    def brought_by(self, merge: Commit) -> list[Commit]: ...

    def ancestors(self, commit: Commit) -> BitMap: ...

    def with_clues(self, keys: Collection[int]) -> dict[int, list[int]]: ...

    def links(self, ids: Collection[int]) -> list[Link]:
        """Those from and to these commits."""

    def kinds_of(self, ids: Collection[int]) -> dict[int, set[str]]: ...

    def waiting_since(self, moment: int) -> list[int]: ...


class Ledger:
    """Finders read from it and write to it. It asks the past about each thing once."""

    def __init__(self, past: Past, batch: Sequence[Commit]) -> None:
        self.found, self._past = Found(), past
        self._first = batch[0].id
        self._commits = {commit.id: commit for commit in batch}
        # For each clue, the commits that have it: those that are stored, and then those that have been noted since.
        self._ids: dict[int, list[int]] = {}
        # For each file, when the latest of its commits that were reverted landed.
        self._reverted_files: dict[str, int] = {}
        self._links: dict[int, list[Link]] = {}
        self._kinds: dict[int, set[str]] = {}
        self._ancestors = 0, BitMap()

    def fetch_clues(self, keys: Iterable[int]) -> None:
        """Asking for many at once is far quicker than asking for each."""
        if self._first > 1 and (wanted := {key for key in keys if key not in self._ids}):
            stored = self._past.with_clues(wanted)
            self._ids |= {key: stored.get(key, []) for key in wanted}

    def fetch_reverted(self, paths: Iterable[str]) -> None:
        keys = {path: clue("reverted file", path) for path in paths} if self._first > 1 else {}
        self.fetch_clues(keys.values())
        latest = {path: ids[-_CANDIDATES_PER_FILE:] for path, key in keys.items() if (ids := self._ids[key])}
        landed = {each.id: each.landed for each in self.commits(set[int]().union(*latest.values()))}
        self._reverted_files |= {path: max(landed[number] for number in ids) for path, ids in latest.items()}

    def ids_with(self, key: int) -> list[int]:
        """In the order of arrival."""
        if self._first > 1 and key not in self._ids:
            self.fetch_clues([key])
        return self._ids.get(key, _NONE)

    def note_reverted(self, commit: Commit) -> None:
        for path in commit.paths[:_FILES_NOTED]:
            self._reverted_files[path] = max(commit.landed, self._reverted_files.get(path, 0))
            self.note(clue("reverted file", path), commit)

    def reverted_near(self, commit: Commit, seconds: int) -> list[Commit]:
        """The latest commits that touched its files within so many seconds before it, and were reverted."""
        since, files = commit.landed - seconds, self._reverted_files
        if not (keys := [clue("reverted file", path) for path in files.keys() & commit.paths if files[path] >= since]):
            return []
        ids = {number for key in keys for number in self.ids_with(key)[-_CANDIDATES_PER_FILE:]}
        found = self.commits(sorted(ids, reverse=True))
        return [each for each in found if each.repo == commit.repo and since <= each.landed <= commit.landed]

    def note(self, key: int, commit: Commit) -> None:
        ids = self.ids_with(key)
        if commit.id >= self._first or commit.id not in ids:
            self._ids.setdefault(key, []).append(commit.id)
            self.found.clues[key].append(commit.id)

    def commits(self, ids: Collection[int]) -> list[Commit]:
        if missing := [number for number in ids if number not in self._commits]:
            self._commits |= {commit.id: commit for commit in self._past.commits(missing)}
        return [self._commits[number] for number in ids]

    def commit(self, number: int) -> Commit:
        return self.commits([number])[0]

    def others_with(self, key: int, commit: Commit, most: int = 20) -> list[Commit]:
        """Those of its repository that arrived nearest to it, the latest first."""
        ids = self.ids_with(key)
        if not ids or ids == [commit.id]:
            return []
        before, after = bisect_left(ids, commit.id), bisect_right(ids, commit.id)
        near = ids[max(0, before - most) : before] + ids[after : after + 2]
        return [other for other in self.commits(near[::-1]) if other.repo == commit.repo and other.sha != commit.sha]

    def by_sha(self, commit: Commit, prefix: str) -> Commit | None:
        """None also where it is ambiguous."""
        found = [each for each in self.others_with(sha_clue(prefix), commit) if each.sha.startswith(prefix)]
        is_one = len({each.sha for each in found}) == 1
        return min(found, key=lambda each: each.off_branch != commit.off_branch) if is_one else None

    def by_review(self, commit: Commit, number: int) -> list[Commit]:
        """The earlier commits with this number as their own, the latest first."""
        found = self.others_with(clue("review", number), commit)
        return [each for each in found if self.precedes(each, commit) and review_of(each)]

    def recent(self, commit: Commit, count: int) -> list[Commit]:
        """Of those that precede it, the latest first."""
        found = self.commits(range(commit.id - 1, max(0, commit.id - 1 - count), -1))
        return [each for each in found if each.repo == commit.repo and self.precedes(each, commit)]

    def brought_by(self, merge: Commit) -> list[Commit]:
        return self._past.brought_by(merge) if merge.is_merge else []

    def ancestors(self, commit: Commit) -> BitMap:
        if self._ancestors[0] != commit.id:
            self._ancestors = commit.id, self._past.ancestors(commit)
        return self._ancestors[1]

    def precedes(self, other: Commit, commit: Commit) -> bool:
        """Dates can run backwards, and records can arrive in any order."""
        if other.id > commit.id:
            return other.landed < commit.landed and commit.id not in self._past.ancestors(other)
        return other.landed <= commit.landed or other.id in self.ancestors(commit)

    def is_beside(self, other: Commit, commit: Commit) -> bool:
        """Whether the graph shows that they are on two lines of history. Records may have no graph."""
        if other.id in (ours := self.ancestors(commit)):
            return False
        theirs = self._past.ancestors(other)
        return commit.id not in theirs and ours.intersect(theirs)

    def links(self, number: int) -> list[Link]:
        if number not in self._links:
            self._links[number] = self._past.links([number]) if number < self._first else []
        return self._links[number]

    def targets(self, commit: Commit, kind: LinkKind) -> list[Commit]:
        return self.commits([k.target for k in self.links(commit.id) if k.source == commit.id and k.kind == kind])

    def sources(self, commit: Commit, kind: LinkKind) -> list[Commit]:
        return self.commits([k.source for k in self.links(commit.id) if k.target == commit.id and k.kind == kind])

    def are_linked(self, source: Commit, target: Commit) -> bool:
        return any(target.id in (link.source, link.target) for link in self.links(source.id))

    def add(self, link: Link) -> None:
        if link.source != link.target and not any(known[:3] == link[:3] for known in self.links(link.source)):
            self.found.links.append(link)
            self.links(link.source).append(link)
            self.links(link.target).append(link)
            if kind := LINKS[link.kind].makes:
                self.mark(link.source, kind)

    def kinds(self, number: int) -> set[str]:
        if number not in self._kinds:
            self._kinds[number] = self._past.kinds_of([number])[number] if number < self._first else set()
        return self._kinds[number]

    def mark(self, number: int, kind: str) -> None:
        self.kinds(number).add(kind)
        self.found.kinds[kind].append(number)

    def is_removal(self, commit: Commit) -> bool:
        """Whether it takes a change out. A revert of a revert puts one in."""
        kinds = self.kinds(commit.id)
        return "revert" in kinds and "reland" not in kinds

    def original_of(self, commit: Commit) -> Commit:
        """The first commit of its change."""
        seen = {commit.id}
        while earlier := [
            link.target
            for link in self.links(commit.id)
            if link.source == commit.id and LINKS[link.kind].continues and link.target not in seen
        ]:
            if len(earlier) > 1:  # it brings several changes back, and stands for them all
                break
            commit = self.commit(earlier[0])
            seen.add(commit.id)
        return commit


_NONE: list[int] = []
