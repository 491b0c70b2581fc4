"""Which files a repository has, on any line of its history, as far as its commits tell."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.commits.paths import folded

# The commits that made one state of the tree.
Line = BitMap | range


class Folder(NamedTuple):
    # For each file that was ever here, the ids of the commits that added it and, negated, of those that removed it.
    files: dict[str, list[int]]
    folders: list[str]


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def and_above(path: str) -> Iterator[str]:
    """The path and the folders above it, without the root."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def is_under(path: str, folder: str) -> bool:
    """Whether the path is in the folder, or is the folder itself. The root is the empty path."""
    return path == folder or not folder or path.startswith(folder + "/")


def added_by(events: list[int], line: Line) -> int:
    """The commit by which the file is there after the commits of `line`, or 0 if it is not."""
    for event in reversed(events):
        if abs(event) in line:
            return max(event, 0)
    return 0


class Tree:
    """Folders are loaded as they are needed, and changed in memory."""

    def __init__(self, load: Callable[[Collection[str]], Mapping[str, Folder]]) -> None:
        self._load = load
        self._folders: dict[str, Folder] = {}
        self.changed: dict[str, Folder] = {}

    def _fetch(self, folders: Iterable[str]) -> None:
        """Loads these and those above them at once."""
        wanted: set[str] = set()
        for path in folders:
            while path not in wanted and path not in self._folders:
                wanted.add(path)
                path = parent_of(path)
        found = self._load(wanted) if wanted else {}
        self._folders.update((path, found.get(path) or Folder({}, [])) for path in wanted)

    def _folder(self, path: str) -> Folder:
        if path not in self._folders:
            self._fetch([path])
        return self._folders[path]

    def unknown(self, files: Iterable[str]) -> set[str]:
        """Which of these files no commit has touched yet."""
        parts = {file: file.rpartition("/") for file in files}
        self._fetch({folder for folder, _, _ in parts.values()})
        return {file for file, (folder, _, name) in parts.items() if name not in self._folders[folder].files}

    def spelling(self, place: str) -> str | None:
        """How a path in lower case is written, if there has ever been such a file or folder."""
        found = [""]
        for wanted in place.split("/"):
            entries = [(path, name) for path in found for names in self._folder(path) for name in names]
            found = [f"{path}/{name}".lstrip("/") for path, name in entries if folded(name) == wanted]
        return found[-1] if found else None

    def note(self, file: str, event: int) -> None:
        path, _, name = file.rpartition("/")
        (self.changed.get(path) or self._changing(path)).files.setdefault(name, []).append(event)

    def _changing(self, path: str) -> Folder:
        folder = self.changed[path] = self._folder(path)
        if path and not (folder.files or folder.folders):
            above, _, name = path.rpartition("/")
            self._changing(above).folders.append(name)
        return folder

    def files(self, top: str, line: Line) -> Iterator[tuple[str, int]]:
        """The files under a folder after the commits of `line`, each with the commit that added it."""
        waiting = [top]
        while waiting:
            path = waiting.pop()
            folder, start = self._folder(path), path + "/" if path else ""
            for name, events in folder.files.items():
                if (number := events[-1] if abs(events[-1]) in line else added_by(events, line)) > 0:
                    yield start + name, number
            waiting += [start + name for name in folder.folders]

    def any_file(self, place: str, line: Line) -> str | None:
        """The place if it is a file after the commits of `line`, or else a file under it."""
        if added_by(self._folder(parent_of(place)).files.get(name_of(place), []), line):
            return place
        return next((file for file, _ in self.files(place, line)), None)
