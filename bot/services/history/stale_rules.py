"""The rules of areas that can no longer bring a commit."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from pathspec import GitIgnoreSpec
from pyroaring import BitMap

from bot.core.areas.atlas import Atlas
from bot.core.areas.branches import takes_branch
from bot.core.areas.rules import AreaRule
from bot.core.areas.tree import added_by
from bot.core.commits.paths import folded, longest_literal
from bot.core.errors import RebuildingError
from bot.core.index.postings import repo_label
from bot.services.history.scope import Scope
from bot.store.derived.cache import cached
from bot.store.facts import ancestry, commits

_Key = Literal["prefixes", "globs", "owners", "branches"]
_Part = tuple[_Key, str]
_FILES_AT_ONCE = 20_000


class StaleRule(NamedTuple):
    """A prefix, glob, owner or list of branches that matches nothing now."""

    repo: str
    area: str
    key: _Key
    text: str
    has_matched: bool
    # None of the area's paths or owners matches anything now.
    is_area_dead: bool = False
    # It is written at the top of the file, and another repository has a use for it.
    serves_others: bool = False
    # The default branch, if its files are gone only from there.
    branch: str = ""

    @property
    def as_written(self) -> tuple[str, str, str]:
        """The same in every repository that has the area."""
        return self.area, self.key, self.text

    @property
    def is_worrying(self) -> bool:
        """A path that has never matched may be waiting for its first file. An owner or a branch should be there."""
        return self.has_matched or (self.key in ("owners", "branches") and not self.serves_others)

    def __str__(self) -> str:
        where = f" on {self.branch}" if self.branch else ""
        match self.key:
            case "owners":
                return f"CODEOWNERS gives {self.text} no file{where}"
            case "branches":
                return f"no followed branch matches {self.text}"
            case "prefixes" | "globs":
                when = " any more" if self.has_matched else " that a commit touched"
                return f"{self.text} matches no file{where}{when}"


class _Paths(NamedTuple):
    written: list[str]
    folded: list[str]  # sorted


def stale_rules(scope: Scope, repo: str) -> list[StaleRule]:
    """None is known before the first commit, while moves are worked out again, or while files are unknown."""
    config = scope.context.config
    common = {area.name for area in scope.context.repos[repo].areas if config.is_common(area)}

    def serves_others(rule: StaleRule) -> bool:
        others = (_known(scope, name) for name in scope.repos if name != repo)
        return any(found is not None and all(each.as_written != rule.as_written for each in found) for found in others)

    found = _known(scope, repo) or []
    if scope.repos[repo].state.warning:  # CODEOWNERS may not have been read
        found = [rule for rule in found if rule.key != "owners"]
    return [rule._replace(serves_others=rule.area in common and serves_others(rule)) for rule in found]


def _known(scope: Scope, repo: str) -> list[StaleRule] | None:
    if not scope.with_label(repo_label(repo)) or _lacks_files(scope, repo):
        return None
    try:
        return _find(scope, repo)
    except RebuildingError:
        return None


def _lacks_files(scope: Scope, repo: str) -> bool:
    """Format 0001 did not keep which files there are. A source is read again for them, and records never are."""
    if scope.context.repos[repo].is_polled:
        return bool(scope.repos[repo].state.lacks_evidence)
    (oldest,) = commits.by_id(scope.connection, [scope.with_label(repo_label(repo)).min()])
    return bool(oldest.paths) and not oldest.blobs


@cached
def _find(scope: Scope, repo: str) -> list[StaleRule]:
    atlas, revisions = scope.areas(repo), scope.repos[repo]
    if not atlas.rules:
        return []
    branches, default = revisions.on_branches("*"), revisions.state.default_branch or ""
    main_line = revisions.main_line
    unmatched, found = _unmatched(atlas, _files(scope, repo, [main_line, *branches.values()])), []
    # A release branch keeps the old files for ever, and must not hide that the work has gone elsewhere.
    has_others = default in branches and len(branches) > 1
    on_default = _unmatched(atlas, _files(scope, repo, [main_line], main_line)) if has_others else {}
    for rule in atlas.rules:
        stale = [part for part in _parts(rule) if part in unmatched]
        found += [StaleRule(repo, rule.name, *part, unmatched[part], stale == _parts(rule)) for part in stale]
        if takes_branch(rule.branches, default):
            left = [part for part in _parts(rule) if on_default.get(part) and part not in unmatched]
            found += [StaleRule(repo, rule.name, *part, has_matched=True, branch=default) for part in left]
        if rule.branches and not any(takes_branch(rule.branches, name) for name in (*branches, default)):
            found.append(StaleRule(repo, rule.name, "branches", ", ".join(rule.branches), has_matched=False))
    written = {
        (area.name, folded(text)): text
        for area in scope.context.repos[repo].areas
        for text in area.prefixes + area.globs
    }
    return [each._replace(text=written.get((each.area, each.text), each.text)) for each in found]


def _files(scope: Scope, repo: str, lines: Sequence[BitMap], only: BitMap | None = None) -> Iterator[tuple[str, bool]]:
    """Each, or those that the commits in `only` added or removed, and whether one of the lines has it."""

    @lru_cache(64)
    def ancestors(ids: tuple[int, ...]) -> BitMap:
        return ancestry.ancestors(scope.connection, repo, ids)

    def has(line: BitMap, events: list[int]) -> bool:
        if added_by(events, line):
            return True
        # A history that was merged in may have had, and removed, a file of its own at the same path.
        added = [event for event in events if event > 0 and event in line]
        removed = tuple(-event for event in events if event < 0 and -event in line)
        return len(added) > len(removed) and not all(event in ancestors(removed) for event in added)

    for path, folder in scope.history.files(repo).all_folders():
        scope.check_time()
        for name, events in folder.files.items():
            if only is None or any(abs(event) in only for event in events):
                yield f"{path}/{name}".lstrip("/"), any(has(line, events) for line in lines)


def _unmatched(atlas: Atlas, files: Iterator[tuple[str, bool]]) -> dict[_Part, bool]:
    """The parts of rules that match no present file, and whether each matches one that is gone."""
    left = {part: False for rule in atlas.rules for part in _parts(rule)}
    while left and (some := list(islice(files, _FILES_AT_ONCE))):
        written = ([path for path, is_present in some if is_present is wanted] for wanted in (True, False))
        present, gone = (_Paths(paths, sorted(map(folded, paths))) for paths in written)
        left = {
            part: has_matched or _matches(atlas, part, gone, follows_moves=False)
            for part, has_matched in left.items()
            if not _matches(atlas, part, present, follows_moves=True)
        }
    return left


def _parts(rule: AreaRule) -> list[_Part]:
    parts: list[_Part] = [("prefixes", prefix) for prefix in rule.prefixes]
    parts += [("globs", glob) for glob in rule.globs if not glob.startswith("!")]
    return list(dict.fromkeys(parts + [("owners", owner) for owner in rule.owners]))


def _matches(atlas: Atlas, part: _Part, paths: _Paths, follows_moves: bool) -> bool:
    match part:
        case "prefixes", prefix:
            later = (other.place for other in atlas.lineage.of_prefix(prefix) if other.is_later and follows_moves)
            return any(_has_under(paths.folded, place) for place in (prefix, *later))
        case "globs", glob:
            return _has_match(paths.folded, glob)
        case _, owner:
            codeowners = atlas.codeowners
            return owner in codeowners.owners and any(owner in codeowners.of(path) for path in paths.written)


def _has_under(paths: list[str], place: str) -> bool:
    def first_from(text: str) -> str:
        at = bisect_left(paths, text)
        return paths[at] if at < len(paths) else ""

    return bool(paths) and (not place or first_from(place) == place or first_from(place + "/").startswith(place + "/"))


def _has_match(paths: list[str], glob: str) -> bool:
    literal, spec = longest_literal(glob), GitIgnoreSpec.from_lines([glob])
    return any(literal in path and spec.match_file(path) for path in paths)
