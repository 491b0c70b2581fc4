"""What two commits' files prove, with no word of their messages."""

from collections import Counter
from collections.abc import Iterable

from bot.core.commits.commit import NO_FILE, Commit


def is_inverse(commit: Commit, other: Commit) -> bool:
    """A change of mode alone would be its own inverse, and proves nothing."""
    ours, theirs = set(commit.changes), other.changes
    return bool(ours) and ours == {change.inverse() for change in theirs} and ours != set(theirs)


def is_same_change(commit: Commit, other: Commit) -> bool:
    ours = commit.changes
    return any(change.old != change.new for change in ours) and set(ours) == set(other.changes)


def restored_files(commit: Commit, target: Commit) -> int:
    """How many files it puts back as they were before the target."""
    return len(_outcomes(commit) & {(path, old) for path, old, new in target.changes if old != new})


def repeated_files(commit: Commit, original: Commit) -> int:
    """How many files it leaves as the original did, or creates as that did."""
    created = [{path for path, old, _ in each.changes if old == NO_FILE} for each in (commit, original)]
    return len({path for path, _ in _outcomes(commit) & _outcomes(original)} | (created[0] & created[1]))


def _outcomes(commit: Commit) -> set[tuple[str, int]]:
    return {(path, new) for path, old, new in commit.changes if old != new}


def continues_from(commit: Commit, earlier: Commit) -> bool:
    """Whether it changes a file just as the earlier commit left it."""
    return not _outcomes(earlier).isdisjoint((path, old) for path, old, _ in commit.changes if old != NO_FILE)


def shared_files(commit: Commit, other: Commit) -> int:
    """By name where no path is shared, since a folder may have moved in between."""
    return len(set(commit.paths).intersection(other.paths)) or len(_names(commit) & _names(other) - _EVERYWHERE)


_EVERYWHERE = {"BUILD", "BUILD.bazel", "CMakeLists.txt", "Makefile", "README.md", "__init__.py", "package.json"}


def _names(commit: Commit) -> set[str]:
    return {path.rpartition("/")[2] for path in commit.paths}


def likeness(commit: Commit, other: Commit) -> float:
    """The share of the files of both that both touch."""
    shared = len(set(commit.paths).intersection(other.paths))
    return shared / max(1, len(commit.paths) + len(other.paths) - shared)


def unwound(commit: Commit, latest_first: Iterable[Commit]) -> list[tuple[Commit, int]]:
    """The commits whose edits it takes back, each with the number of those files.

    Each file is followed back from edit to edit. If it reaches the state that the commit leaves it in, all those edits
    are undone.
    """
    goal = {path: new for path, old, new in commit.changes if old != new}
    state = {path: old for path, old, new in commit.changes if old != new}
    trail: dict[str, list[Commit]] = {path: [] for path in goal}
    for earlier in latest_first:
        if not state.keys().isdisjoint(earlier.paths):
            for path, old, new in earlier.changes:
                if state.get(path) == new != old:
                    trail[path].append(earlier)
                    state[path] = old
                    if old == goal[path]:
                        del state[path]
    closed = [earlier for path, edits in trail.items() if path not in state for earlier in edits]
    counts = Counter(earlier.id for earlier in closed)
    return [(earlier, counts[number]) for number, earlier in {each.id: each for each in closed}.items()]
