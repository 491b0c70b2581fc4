"""Where the files of an emptied folder went."""

import re
import struct
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple, Self, TypeVar

from bot.core.areas.tree import Line, Tree, is_under, name_of, parent_of
from bot.core.commits.commit import NO_FILE, Commit

# More files than this with one name or content say nothing of where one of them went.
_MOST_ALIKE = 30
# Where other files take their place at once, or may have stayed behind unseen, fewer than this are no folder's worth.
_FEWEST_UNPROVEN = 3
_FILES_ASKED, _PLACES_TRIED = 200, 4
_Key = TypeVar("_Key")
_WORD = re.compile(r"[^\W_]+")
# The ids of no content in particular: that which a source left out, and that of an empty file under either hash.
_SAYS_NOTHING = frozenset({2**64 - 1, 0xE69DE29BB2D1D643, 0x473A0F4C3BE8A936})
# Any folder may have files with these names, whatever their extension.
_COMMON_STEMS = frozenset(
    ("", "__init__", "build", "cargo", "cmakelists", "dockerfile", "index", "main", "makefile", "meson", "mod",
     "package", "readme")
)  # fmt: skip


class Step(NamedTuple):
    """The files that one commit added and removed, with their blob ids."""

    commit: int
    added: dict[str, int]
    removed: dict[str, int]
    # To look through many steps quickly: the added paths by name and by blob id, the removed ones by id and sorted.
    by_name: dict[str, list[str]]
    by_blob: dict[int, list[str]]
    sources: dict[int, list[str]]
    in_order: list[str]
    size: int  # all the commit's files

    @classmethod
    def of(cls, commit: Commit) -> Self:
        added, removed = {}, {}
        by_name: dict[str, list[str]] = {}
        by_blob: dict[int, list[str]] = {}
        sources: dict[int, list[str]] = {}
        for path, (old, new) in zip(commit.paths, struct.iter_unpack(">QQ", commit.blobs), strict=False):
            if old == NO_FILE != new:
                added[path] = new
                by_name.setdefault(path.rpartition("/")[2], []).append(path)
                by_blob.setdefault(new, []).append(path)
            elif new == NO_FILE != old:
                removed[path] = old
                if old not in _SAYS_NOTHING:
                    sources.setdefault(old, []).append(path)
        return cls(commit.id, added, removed, by_name, by_blob, sources, sorted(removed), len(commit.paths))

    def removed_from(self, folder: str) -> list[str]:
        # "0" is the character after "/".
        return self.in_order[bisect_left(self.in_order, folder + "/") : bisect_left(self.in_order, folder + "0")]


class Emptying(NamedTuple):
    """A commit that empties folders, and what led up to it."""

    tree: Tree
    steps: list[Step]  # the last is the commit's own
    line: Line
    is_whole: bool  # the line is known back to the start
    # Whether a folder has a file from before a commit. Thousands of siblings may move at once, and each would ask.
    is_old: dict[tuple[str, int], bool]


class File(NamedTuple):
    commit: int
    blob: int


class Destination(NamedTuple):
    place: str
    made: str  # the highest folder that is new with it
    began: int  # the commit that brought the first file
    files: Iterable[str]  # as they were named in the old place
    arrivals: set[str]
    copies: int  # how many of those have the very content that left

    def yields_to(self, rival: "Destination") -> bool:
        """Folders of one template all fit the same new files by name, and only one of them can have become those."""
        half = len(self.arrivals) / 2
        return self.copies < half and len(self.arrivals & rival.arrivals) > half


class Departures:
    """The files that have lately left one folder, and those with their names or content that have arrived anywhere."""

    def __init__(self, emptying: Emptying, top: str) -> None:
        self._tree, steps, self._line, self._is_whole, self._is_old = emptying
        self._start = top + "/"
        self.gone = {
            path: File(step.commit, step.removed[path])
            for step in steps
            if step.removed
            for path in _leaving(step, top, step is steps[-1])
        }
        self._names_gone = Counter((file.commit, name_of(path)) for path, file in self.gone.items())
        names, blobs = {name for _, name in self._names_gone}, {blob for _, blob in self.gone.values()} - _SAYS_NOTHING
        removing = {number for number, _ in self._names_gone}
        # A step that neither removed one of the files nor added a copy of one has only chance namesakes.
        steps = [step for step in steps if step.commit in removing or not step.by_blob.keys().isdisjoint(blobs)]
        self._steps, self._arrived = steps[::-1], dict[str, File | None]()
        self._by_name = self._alike(names, [step.by_name for step in steps])
        self._by_blob = self._alike(blobs, [step.by_blob for step in steps])
        # What was simply deleted before the last step is no part of the move, and does not count against it.
        for path, file in list(self.gone.items()):
            if file.commit != steps[-1].commit and not (file.blob in self._by_blob or name_of(path) in self._by_name):
                del self.gone[path]

    def _alike(self, keys: set[_Key], indexes: list[dict[_Key, list[str]]]) -> dict[_Key, list[str]]:
        """The arrivals under each key that has some. A key with too many has an empty list."""
        found: dict[_Key, list[list[str]]] = defaultdict(list)
        for index in indexes:
            for key in index.keys() & keys:
                found[key].append(index[key])
        alike: dict[_Key, list[str]] = {}
        for key, lists in found.items():
            if sum(map(len, lists)) > _MOST_ALIKE:
                alike[key] = []
            elif paths := sorted(filter(self._arrival, set(chain(*lists)))):
                alike[key] = paths
        return alike

    def _arrival(self, path: str) -> File | None:
        """A file that is known to have come from another folder is no trace of this one."""
        if path not in self._arrived:
            self._arrived[path] = None
            if path not in self.gone and (step := next((each for each in self._steps if path in each.added), None)):
                sources = step.sources.get(blob := step.added[path], ())
                if not 0 < len(sources) <= _MOST_ALIKE or any(source.startswith(self._start) for source in sources):
                    self._arrived[path] = File(step.commit, blob)
        return self._arrived[path]

    def went_to(self, folder: str, files: Mapping[str, File], place: str) -> bool:
        """Whether most of these files of the folder did."""
        return 2 * len(self._matches(folder, files, place)) >= len(files)

    def destination_of(self, folder: str, files: Mapping[str, File], chief: Mapping[str, File]) -> Destination | None:
        """That of all the files, unless the chief ones among them went elsewhere."""
        went = self._destination(folder, files)
        if chief is files or (went and self.went_to(folder, chief, went.place)):
            return went
        return self._destination(folder, chief) or went

    def _destination(self, folder: str, files: Mapping[str, File]) -> Destination | None:
        for place in self._likely_places(folder, files):
            matches = self._matches(folder, files, place)
            if 2 * len(matches) < len(files) or not self._is_telling(files, matches, name_of(folder) == name_of(place)):
                continue
            moved, began = {path for path, _ in matches.values()}, min(new.commit for _, new in matches.values())
            if len(matches) < _FEWEST_UNPROVEN and not is_under(place, folder) and self.has_files(folder):
                continue
            if self.has_files(place) and not self._only_joins(place, began, moved):
                made = place
                while (above := parent_of(made)) and not self._has_older(above, began):
                    made = above
                copies = sum(_is_copy(files[path], new) for path, (_, new) in matches.items())
                return Destination(place, made, began, files, moved, copies)
        return None

    def has_files(self, folder: str) -> bool:
        return any(self._tree.files(folder, self._line))

    def _only_joins(self, place: str, began: int, moved: set[str]) -> bool:
        """Whether the files have come to live among others, and have not brought their folder with them."""
        if any(islice(self._older(place, began, moved), len(moved) - 1, None)):
            return True
        if any(parent_of(path) == place for path in moved):
            return False
        # Whole subfolders can be followed one by one, so it takes fewer neighbours to tell them from their parent.
        ours = tuple({path[: path.index("/", len(place) + 1) + 1] for path in moved})
        neighbours = (number for path, number in self._tree.files(place, self._line) if not path.startswith(ours))
        return any(number < began or count > len(moved) // 5 for count, number in enumerate(neighbours, 1))

    def _likely_places(self, folder: str, files: Mapping[str, File]) -> list[str]:
        votes: Counter[str] = Counter()
        # A few files are enough to name the places, which are then tried on them all.
        for path, file in islice(files.items(), 0, None, 1 + len(files) // _FILES_ASKED):
            within, depth = path[len(folder) :], path.count("/", len(folder))
            for other in self._by_name.get(name_of(path), ()):
                if other.endswith(within) and (new := self._arrival(other)):
                    votes[other.removesuffix(within)] += 2 if new.commit == file.commit else 1
            copies = self._by_blob.get(file.blob, ())
            for place in {other.rsplit("/", depth)[0] for other in copies if other.count("/") >= depth}:
                votes[place] += 2
        del votes[folder]
        words = set(_WORD.findall(folder))
        unlikeness = {place: len(words.symmetric_difference(_WORD.findall(place))) for place in votes}
        return sorted(votes, key=lambda place: (-votes[place], unlikeness[place], place))[:_PLACES_TRIED]

    def _matches(self, folder: str, files: Mapping[str, File], place: str) -> dict[str, tuple[str, File]]:
        """For each file that is now in the place, under its own name or with its own content, what it is there."""
        found = {}
        for path, file in files.items():
            for other in (place + path[len(folder) :], *self._by_blob.get(file.blob, ())):
                if is_under(other, place) and (new := self._arrival(other)):
                    found[path] = other, new
                    break
        return found

    def _is_telling(
        self, files: Mapping[str, File], matches: Mapping[str, tuple[str, File]], keeps_its_name: bool
    ) -> bool:
        """Unrelated folders often hold the same names, so a name counts only within one commit, and if it is rare."""
        at_once, copied = 0, []
        for path, (_, new) in matches.items():
            old, name = files[path], name_of(path)
            if old.commit == new.commit:
                is_common = _is_common(name) or self._names_gone[old.commit, name] > 1
                is_whole_set = len(matches) == len(files) > _FEWEST_UNPROVEN
                at_once += _is_copy(old, new) or keeps_its_name or is_whole_set or not is_common
            elif _is_copy(old, new):
                copied.append(name)
        # A new folder often starts with copies of its sibling's build files, and of an icon or a licence.
        if not at_once and len(copied) - sum(map(_is_common, copied)) < 2:
            return False
        telling = at_once + len(copied)
        return 3 * telling >= len(matches) and (self._is_whole or len(matches) >= _FEWEST_UNPROVEN)

    def _has_older(self, folder: str, began: int) -> bool:
        if (folder, began) not in self._is_old:
            self._is_old[folder, began] = any(self._older(folder, began, ()))
        return self._is_old[folder, began]

    def _older(self, folder: str, began: int, moved: Container[str]) -> Iterable[int]:
        """The commits that added those of its files that it had before the move began."""
        return (n for path, n in self._tree.files(folder, self._line) if n < began and path not in moved)


def _is_copy(old: File, new: File) -> bool:
    return old.blob == new.blob and old.blob not in _SAYS_NOTHING


def _is_common(name: str) -> bool:
    return name.partition(".")[0].lower() in _COMMON_STEMS


def _leaving(step: Step, top: str, is_last: bool) -> list[str]:
    """The files that a step removed from a folder, without those that an earlier one only moved within it."""
    removed = step.removed_from(top)
    if is_last or not removed:
        return removed

    def stayed(path: str) -> bool:
        blob = step.removed[path]
        copies = () if blob in _SAYS_NOTHING else step.by_blob.get(blob, ())
        alike = (*step.by_name.get(name_of(path), ())[:_MOST_ALIKE], *copies[:_MOST_ALIKE])
        return any(is_under(other, top) for other in alike)

    return [path for path in removed if not stayed(path)]


def by_subfolder(folder: str, files: Mapping[str, File]) -> Iterator[tuple[str, dict[str, File]]]:
    inside: dict[str, dict[str, File]] = defaultdict(dict)
    for path, file in files.items():
        if (end := path.find("/", len(folder) + 1)) > 0:
            inside[path[:end]][path] = file
    return iter(inside.items())
