"""Whether a path that is followed still has a file."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pyroaring import BitMap

from bot.core.areas.moves import Move
from bot.core.areas.tree import and_above
from bot.core.commits.paths import PathPattern, folded, path_pattern
from bot.core.index.postings import NOTHING, repo_label
from bot.services.history.scope import Scope
from bot.store.facts import commits, repos

_COMMITS_AT_ONCE = 200

# "elsewhere": it is gone from the default branch, and another followed branch still has it.
Fate = Literal["there", "gone", "elsewhere", "never there", "unknown"]


class _Found(NamedTuple):
    fate: Fate
    # The fate stands until a commit touches a path that has one of these in it.
    depends_on: tuple[str, ...]


class PathFates:
    """The fates of paths in one repository. It looks again only at those that the latest commits bear on."""

    def __init__(self, repo: str) -> None:
        self._repo, self._line, self._moves = repo, NOTHING, list[Move]()
        self._found: dict[str, _Found] = {}

    def of(self, scope: Scope, typed_paths: set[str]) -> dict[str, Fate]:
        """Raises `RebuildingError` while the repository's moves are being worked out again."""
        if not typed_paths or not (line := self._default_line(scope)):
            return dict.fromkeys(typed_paths, "unknown")
        moves, changed = scope.areas(self._repo).lineage.moves, line - self._line
        known = {}
        if moves == self._moves and self._line <= line and len(changed) <= _COMMITS_AT_ONCE:
            touched = folded(
                "\n".join(path for each in commits.by_id(scope.connection, changed) for path in each.paths)
            )
            known = {
                typed: found
                for typed, found in self._found.items()
                if not any(map(touched.__contains__, found.depends_on))
            }
        self._found = {typed: known.get(typed) or self._find(scope, typed, line) for typed in typed_paths}
        self._line, self._moves = line, moves
        return {typed: found.fate for typed, found in self._found.items()}

    def _default_line(self, scope: Scope) -> BitMap:
        """The default branch's commits. Empty if they cannot show every file, as when the first is missing."""
        revisions, own = scope.repos[self._repo], scope.with_label(repo_label(self._repo))
        if not own or revisions.state.lacks_evidence:
            return NOTHING
        if not scope.context.repos[self._repo].is_polled:
            (oldest,) = commits.by_id(scope.connection, [own.min()], with_paths=False)
            return NOTHING if oldest.parents else revisions.main_line
        tip = revisions.branches.get(revisions.state.default_branch or "")
        return revisions.reach(tip) if tip and not repos.load_refs(scope.connection, self._repo, "cut") else NOTHING

    def _find(self, scope: Scope, typed: str, line: BitMap) -> _Found:
        moves = scope.areas(self._repo).lineage.of_pattern(typed)
        patterns = [path_pattern(typed), *(path_pattern("/" + other.place) for other in moves if other.is_later)]
        tree, places = scope.history.tree(self._repo), []
        for place in (place for pattern in patterns for place in self._places(scope, pattern, line)):
            if file := tree.any_file(place, line):
                return _Found("there", (folded(file),))
            places.append(place)
        lines = scope.repos[self._repo].on_branches("*").values()
        is_elsewhere = any(tree.any_file(place, other) for place in places for other in lines)
        fate: Fate = "elsewhere" if is_elsewhere else "gone" if places else "never there"
        return _Found(fate, tuple(pattern.literal for pattern in patterns))

    def _places(self, scope: Scope, pattern: PathPattern, line: BitMap) -> Iterator[str]:
        """The files and folders that it has matched on the line, as they are spelt, the latest first."""
        ids, seen = (scope.history.path(pattern, line) & line).to_array()[::-1], set()
        start, size = 0, 1  # the latest commit nearly always has one that is still there
        while some := ids[start : start + size]:
            for commit in commits.by_id(scope.connection, some):
                for file in filter(pattern.covers, commit.paths):
                    place = [each for each in and_above(file) if pattern.matches(folded(each))][-1]
                    if place not in seen:
                        seen.add(place)
                        yield place
            start, size = start + size, _COMMITS_AT_ONCE
