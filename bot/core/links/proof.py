"""What two commits' files prove, with no word of their messages."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from bot.core.commits.commit import NO_FILE, Commit


def is_inverse(commit: Commit, other: Commit) -> bool:
    """A change of mode alone would be its own inverse, and proves nothing."""
    return _edits_anything(commit) and _prints(commit.each_change()) == _prints(_inverted(other))


def is_same_change(commit: Commit, other: Commit) -> bool:
    return _edits_anything(commit) and _prints(commit.each_change()) == _prints(other.each_change())


def _prints(facts: Iterable[Hashable]) -> set[int]:
    """Their hashes, of which a commit's 250,000 take a quarter of the memory."""
    return set(map(hash, facts))


def _edits_anything(commit: Commit) -> bool:
    return any(old != new for _, (old, new) in commit.each_change())


def _inverted(commit: Commit) -> Iterator[tuple[str, tuple[int, int]]]:
    return ((path, (new, old)) for path, (old, new) in commit.each_change())


def restored_files(commit: Commit, target: Commit) -> int:
    """How many files it puts back as they were before the target."""
    return len(_outcomes(commit) & _prints((path, old) for path, (old, new) in target.each_change() if old != new))


def repeated_files(commit: Commit, original: Commit) -> int:
    """How many files it leaves as the original did, or creates as that did."""
    outcomes = _outcomes(original)
    created = _prints(path for path, (old, _) in original.each_change() if old == NO_FILE)
    return sum(
        (old != new and hash((path, new)) in outcomes) or (old == NO_FILE and hash(path) in created)
        for path, (old, new) in commit.each_change()
    )


def _outcomes(commit: Commit) -> set[int]:
    return _prints((path, new) for path, (old, new) in commit.each_change() if old != new)


def continues_from(commit: Commit, earlier: Commit) -> bool:
    """Whether it changes a file just as the earlier commit left it."""
    starts = ((path, old) for path, (old, _) in commit.each_change() if old != NO_FILE)
    return not _outcomes(earlier).isdisjoint(map(hash, starts))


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
    goal = {path: new for path, (old, new) in commit.each_change() if old != new}
    state = {path: old for path, (old, new) in commit.each_change() if old != new}
    trail: dict[str, list[Commit]] = {path: [] for path in goal}
    for earlier in latest_first:
        if not state.keys().isdisjoint(earlier.paths):
            for path, (old, new) in earlier.each_change():
                if state.get(path) == new != old:
                    trail[path].append(earlier)
                    state[path] = old
                    if old == goal[path]:
                        del state[path]
    closed = [earlier for path, edits in trail.items() if path not in state for earlier in edits]
    counts = Counter(earlier.id for earlier in closed)
    return [(earlier, counts[number]) for number, earlier in {each.id: each for each in closed}.items()]
