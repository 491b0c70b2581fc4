"""Finds the folders that have moved, from the files that commits add and remove.

A folder has moved when its last file leaves, and most of what left it lately is now in one other folder.
"""

from base64 import b64decode, b64encode
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Protocol
from zlib import crc32

from pyroaring import BitMap

from bot.core.areas.departures import Departures, Destination, Emptying, File, Step, by_subfolder
from bot.core.areas.tree import Folder, Line, Tree, and_above, is_under, name_of, parent_of
from bot.core.commits.commit import Commit
from bot.core.commits.paths import folded

# Raise it with any change to what is found here. Every database then works out its moves again.
VERSION = 8

# The steps of one move lie within so many seconds, and so many commits that add or remove files.
_FILES_OF_EARLIER_STEPS = 60_000  # each takes about 500 bytes
_STEPS_SECONDS = 30 * 86400
_STEPS = 400
_NO_FILE = bytes(8)


class Move(NamedTuple):
    old: str
    new: str
    # The highest folder that was left empty with `old`, and the highest that was made with `new`.
    emptied: str
    made: str
    # The commit that brought the first file to `new`.
    began: int
    # The commit that took the last file from `old`, and when that landed.
    left: int
    landed: int
    # The commit that left `emptied` empty. Where that is a later one, the move is listed again.
    commit: int
    # Whether the history was known from its start, so that no file can have stayed behind unseen.
    is_proven: bool
    # Short hashes of the files and subfolders that came along, as text. Their names would take far more room.
    cargo: str
    # The commit that put something at `old` again.
    reused: int | None = None

    def carried(self, rest: str) -> bool:
        """Whether it took what is at `old + rest`. Something that was there only before or after is no part of it."""
        return not rest or _mark(rest) in BitMap.deserialize(b64decode(self.cargo))


def in_force(moves: Iterable[Move], gone: BitMap) -> list[Move]:
    """Of those that were found, in their order: without what is `gone` from the branches, and each move only once.

    A move is found again where it is picked to another branch, or pushed again with another SHA.
    """
    kept: list[Move] = []
    latest: dict[tuple[str, str], Move] = {}
    for move in moves:
        first = latest.get((move.old, move.new))
        is_repeated = first and first.left != move.left and not (first.reused and first.reused <= move.left)
        if move.left not in gone and move.commit not in gone and not is_repeated:
            kept.append(move._replace(reused=None) if move.reused and move.reused in gone else move)
            latest[move.old, move.new] = kept[-1]
    return kept


def _mark(rest: str) -> int:
    return crc32(folded(rest).encode()) >> 10


def _cargo(folder: str, files: Iterable[str]) -> str:
    rests = {path[len(folder) :] for path in files}
    rests.update(*map(and_above, set(map(parent_of, rests))))
    return b64encode(BitMap(map(_mark, rests)).serialize()).decode()


@dataclass
class Progress:
    """What is carried from one batch of a repository's commits to the next."""

    first: int = 0  # its first commit, if that has no parents
    is_begun: bool = False
    recent: list[int] = field(default_factory=list)  # those that added or removed files, with `recent_times`
    recent_times: list[int] = field(default_factory=list)


class Past(Protocol):
    """One repository's stored commits, and what has been worked out from the earlier ones."""

    def folders(self, paths: Collection[str]) -> Mapping[str, Folder]: ...
    def commits(self, ids: Sequence[int]) -> list[Commit]: ...
    def ancestors(self, commit_id: int) -> BitMap: ...


def adds_or_removes(commit: Commit) -> bool:
    """Quick, and never wrongly false."""
    return _NO_FILE in commit.blobs


class MoveFinder:
    """Takes one repository's tree, moves and progress further by a batch of its commits."""

    def __init__(self, past: Past, progress: Progress, moves: Iterable[Move]) -> None:
        self.tree, self.progress, self.moves = Tree(past.folders), progress, list(moves)
        self._past = past
        self._recent = deque(zip(progress.recent, progress.recent_times, strict=True), _STEPS)
        self._steps: dict[int, Step] = {}
        # The latest commits that follow each other with no merge or fork, and so need only one walk of the graph.
        self._run = range(0)
        self._before_run: BitMap | None = None
        self._vacant = {move.old for move in self.moves if move.reused is None}

    def read(self, batch: Sequence[Commit]) -> None:
        if not self.progress.is_begun:
            self.progress.first, self.progress.is_begun = 0 if batch[0].parents else batch[0].id, True
        # Format 0001 did not keep which files a commit added or removed, so the start of such a history is unknown.
        if any(commit.paths and not (commit.blobs or commit.is_merge) for commit in batch):
            self.progress.first = 0
        batch = [commit for commit in batch if commit.blobs or not commit.paths]
        unknown = self.tree.unknown({path for commit in batch for path in commit.paths})
        previous = None
        for commit in batch:
            if previous and commit.id == previous.id + 1 and commit.parents == (previous.sha,):
                self._run = range(self._run.start, commit.id + 1)
            else:
                self._run, self._before_run = range(commit.id, commit.id + 1), None
            previous = commit
            if not unknown.isdisjoint(commit.paths) or adds_or_removes(commit):
                self._read(commit, [path for path in commit.paths if path in unknown])
                unknown.difference_update(commit.paths)
        self.progress.recent = [number for number, _ in self._recent]
        self.progress.recent_times = [landed for _, landed in self._recent]

    def _read(self, commit: Commit, unknown: list[str]) -> None:
        step, note = Step.of(commit), self.tree.note
        if unseen := [path for path in unknown if path not in step.added]:
            self._withdraw(commit, unseen)
            for path in unseen:
                if path not in step.removed:
                    note(path, commit.id)
        if not (step.added or step.removed):
            return
        for path in step.removed:
            note(path, -commit.id)
        for path in step.added:
            note(path, commit.id)
        self._steps[commit.id] = step
        if len(self._recent) == _STEPS:
            self._steps.pop(self._recent[0][0], None)
        self._recent.append((commit.id, commit.landed))
        if self._vacant and step.added:
            self._mark_reused(commit, step.added)
        if step.removed:
            self._find(commit, step)

    def _vacated_above(self, files: Iterable[str]) -> set[str]:
        return self._vacant.intersection(above for path in set(map(parent_of, files)) for above in and_above(path))

    def _withdraw(self, commit: Commit, unseen: list[str]) -> None:
        """A file that was there all along shows that its folder stayed."""
        if stayed := self._vacant and self._vacated_above(unseen):
            self.moves = [
                move
                for move in self.moves
                if move.is_proven or move.reused or move.old not in stayed or commit.landed < move.landed
            ]
            self._vacant = {move.old for move in self.moves if move.reused is None}

    def _mark_reused(self, commit: Commit, added: Iterable[str]) -> None:
        """A commit on a branch that has yet to get the move is still at work in the old place."""
        if places := self._vacated_above(added):
            line, is_whole = self._line(commit)
            for number, move in enumerate(self.moves):
                is_later = move.left in line if is_whole else commit.landed >= move.landed
                if move.old in places and move.reused is None and is_later:
                    self.moves[number] = move._replace(reused=commit.id)
            self._vacant = {move.old for move in self.moves if move.reused is None}

    def _line(self, commit: Commit) -> tuple[Line, bool]:
        """The commits that made its tree, and whether those are known back to the start."""
        if self.progress.first:
            self._before_run = self._before_run or self._past.ancestors(self._run.start)
            if self.progress.first in self._before_run:
                return self._before_run | BitMap(self._run), True
        return range(commit.id + 1), False

    def _find(self, commit: Commit, step: Step) -> None:
        # Ancestry is dear, so it waits until a folder is empty but for what a few commits elsewhere may have added.
        lost = Counter(map(parent_of, step.removed))
        anywhere = range(commit.id + 1)
        thinned = [
            folder
            for folder, count in lost.items()
            if folder and not any(islice(self._staying(folder, anywhere, commit), count // 2, None))
        ]
        if not thinned:
            return
        line, is_whole = self._line(commit)
        emptied: dict[str, bool] = {}
        for folder in sorted(thinned):
            for path in and_above(folder):
                if path not in emptied:
                    emptied[path] = not any(self._staying(path, line, commit))
                if not emptied[path]:
                    break
        if tops := [path for path in emptied if emptied[path] and not emptied.get(parent_of(path))]:
            emptying = Emptying(self.tree, self._recent_steps(commit, line), line, is_whole, {})
            earlier = {(move.old, move.left): move for move in reversed(self.moves)}
            found = _best_claims([pair for top in tops for pair in _moves_from(top, commit, emptying, earlier)])
            self.moves += found
            self._vacant.update(move.old for move in found if move.reused is None)

    def _staying(self, folder: str, line: Line, commit: Commit) -> Iterable[int]:
        return (number for _, number in self.tree.files(folder, line) if number != commit.id)

    def _recent_steps(self, commit: Commit, line: Line) -> list[Step]:
        ids = [n for n, landed in self._recent if abs(commit.landed - landed) <= _STEPS_SECONDS and n in line]
        missing = [number for number in ids if number not in self._steps]
        unread = {each.id: each for each in self._past.commits(missing)} if missing else {}
        steps, room = [], _FILES_OF_EARLIER_STEPS
        for number in reversed(ids):
            size = len(unread[number].paths) if number in unread else self._steps[number].size
            if number == commit.id or size <= room:
                room -= size if number != commit.id else 0
                if number in unread:
                    self._steps[number] = Step.of(unread[number])
                steps.append(self._steps[number])
        return steps[::-1]


# A move, with its evidence unless it is an earlier one that is listed again.
_Claim = tuple[Move, Destination | None]


def _moves_from(
    top: str, commit: Commit, emptying: Emptying, earlier: Mapping[tuple[str, int], Move]
) -> Iterator[_Claim]:
    """Of an emptied folder, and of those in it that went another way."""
    departures = Departures(emptying, top)
    waiting: list[tuple[str, dict[str, File], str | None]] = [(top, departures.gone, None)]
    while waiting:
        folder, files, home = waiting.pop()
        parts = list(by_subfolder(folder, files))
        rest = _without_forerunners(files, parts, earlier)
        if not (home and departures.went_to(folder, rest, home)):
            if (left := _last_left(files)) != commit.id:
                if move := earlier.get((folder, left)):
                    home = move.new
                    yield move._replace(emptied=top, commit=commit.id), None
            elif went := departures.destination_of(folder, files, rest):
                home = went.place
                when = went.began, left, commit.landed, left
                cargo, reused = _cargo(folder, went.files), commit.id if departures.has_files(folder) else None
                yield Move(folder, home, top, went.made, *when, emptying.is_whole, cargo, reused), went
        waiting += [(part, some, home and home + part[len(folder) :]) for part, some in parts]


def _without_forerunners(
    files: dict[str, File], parts: Sequence[tuple[str, dict[str, File]]], earlier: Container[tuple[str, int]]
) -> dict[str, File]:
    """Subfolders that have moved by themselves already do not decide where a folder's own files went."""
    ahead = {path for part, some in parts if (part, _last_left(some)) in earlier for path in some}
    if not ahead or sum(len(some) for _, some in parts) == len(files):
        return files
    return {path: file for path, file in files.items() if path not in ahead}


def _last_left(files: Mapping[str, File]) -> int:
    return max(file.commit for file in files.values())


def _best_claims(claims: Sequence[_Claim]) -> list[Move]:
    """Without those that rest on files which another folder has a better claim to."""

    def strength(claim: tuple[Move, Destination]) -> tuple[int, bool, int]:
        move, went = claim
        return went.copies, name_of(move.old) == name_of(move.new), len(went.arrivals)

    kept: dict[str, list[tuple[str, Destination]]] = defaultdict(list)
    weaker = set()
    for move, went in sorted([(move, went) for move, went in claims if went], key=strength, reverse=True):
        if any(went.yields_to(rival) and not is_under(move.old, old) for old, rival in kept[went.place]):
            weaker.add(move)
        else:
            kept[went.place].append((move.old, went))
    return [move for move, _ in claims if move not in weaker]
