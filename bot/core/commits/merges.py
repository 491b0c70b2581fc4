"""What a merge changes that the commits it brings do not explain."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set

from bot.core.commits.commit import Commit

# More files than this with one name and content, such as empty ones, say nothing of where a subtree went.
_MOST_ALIKE = 20


def explain(merge: Commit, brought: Iterable[Commit]) -> dict[str, str]:
    """Leaves `merge`, which has its whole difference from its first parent, with only its own paths.

    `brought` has parents first. Gives the folder of each of them that the merge put under one, as with a subtree.
    """
    alike: dict[tuple[str, int], list[str]] = defaultdict(list)
    for path, essence in _files(merge, merge.has_blob_ids):
        alike[essence].append(path)
    # Commits that descend from each other by first parents lay their files out alike, and so move together.
    line_of: dict[str, str] = {}
    touched: dict[str, set[str]] = defaultdict(set)
    found_under: dict[str, set[tuple[str, str]]] = defaultdict(set)
    joins: list[tuple[str, str]] = []
    for commit in brought:
        line = line_of[commit.sha] = line_of.get(commit.parents[0], commit.sha) if commit.parents else commit.sha
        joins += [(line_of[parent], line) for parent in commit.parents[1:] if parent in line_of]
        touched[line].update(commit.paths)
        for path, essence in _files(commit, merge.has_blob_ids):
            places = alike.get(essence, ())
            if len(places) <= _MOST_ALIKE:
                below = [place for place in places if place.endswith("/" + path)]
                found_under[line].update((place.removesuffix(path), path) for place in below)
    changed = set(merge.paths)
    folders = {}
    for line, found in found_under.items():
        for folder, files in Counter(folder for folder, _ in found).most_common(1):
            if files > len(touched.get(line, set()) & changed):
                folders[line] = folder
    # A subtree's own topic may leave no file as the merge has it, and goes with the line that merged it.
    for topic, line in reversed(joins):
        if line in folders and topic not in folders and touched[topic].isdisjoint(changed):
            folders[topic] = folders[line]
    keep_only(merge, changed.difference(*(paths for line, paths in touched.items() if line not in folders)))
    return {sha: folders[line] for sha, line in line_of.items() if line in folders}


def _files(commit: Commit, by_content: bool) -> list[tuple[str, tuple[str, int]]]:
    """Each path with what a move leaves the same: the file's name, and its new blob id if the merge has ids."""
    contents = [new for _, (_, new) in commit.each_change()] if by_content else [0] * len(commit.paths)
    return [(path, (path.rpartition("/")[2], blob)) for path, blob in zip(commit.paths, contents, strict=False)]


def keep_only(commit: Commit, paths: Set[str]) -> None:
    size = len(commit.blobs) // max(len(commit.paths), 1)
    kept = [place for place, path in enumerate(commit.paths) if path in paths]
    commit.blobs = b"".join(commit.blobs[place * size : (place + 1) * size] for place in kept)
    commit.paths = tuple(commit.paths[place] for place in kept)
    commit.submodules = tuple(path for path in commit.submodules if path in paths)


def move(commits: Iterable[Commit], folders: Mapping[str, str]) -> None:
    """Gives a subtree's commits the paths that their files have in this repository."""
    for commit in commits:
        if folder := folders.get(commit.sha):
            commit.paths = tuple(folder + path for path in commit.paths)
            commit.submodules = tuple(folder + path for path in commit.submodules)
