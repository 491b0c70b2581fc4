"""Recent commits as if their files had always been where they are now, which is how a prefix will see them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

from pyroaring import BitMap

from bot.core.areas.lineage import Lineage
from bot.core.areas.moves import MoveFinder, Progress
from bot.core.areas.tree import Folder, parent_of
from bot.core.commits.commit import Commit
from bot.core.commits.paths import folded


class _NoPast:
    """Nothing is stored, and the start of the history is not known."""

    def folders(self, paths: Collection[str]) -> Mapping[str, Folder]:
        return {}

    def commits(self, ids: Sequence[int]) -> list[Commit]:
        return []

    def ancestors(self, commit_id: int) -> BitMap:
        return BitMap()


def relocated(commits: Sequence[Commit], files: Collection[str]) -> list[Commit]:
    """`commits` are in landing order, and `files` are those that exist after them."""
    numbered = [replace(commit, id=number) for number, commit in enumerate(commits, 1)]
    finder = MoveFinder(_NoPast(), Progress(is_begun=True), ())
    finder.read(numbered)
    lineage = Lineage(finder.moves)
    present = {folded(folder): folder for folder in map(parent_of, files)}

    @cache
    def home(folder: str) -> str:
        if not folder or folded(folder) in present:
            return folder
        later = [other.place for other in lineage.of_prefix(folded(folder)) if other.is_later and not other.is_part]
        return next((present[place] for place in reversed(later) if place in present), folder)

    @cache
    def now(path: str) -> str:
        folder = parent_of(path)
        return home(folder) + path[len(folder) :]

    for commit in numbered:
        if (paths := tuple(dict.fromkeys(map(now, commit.paths)))) != commit.paths:
            commit.paths, commit.blobs = paths, b""
    return numbered
