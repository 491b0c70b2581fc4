"""The rules of areas that can no longer bring a commit."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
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
from bot.store import commits


class StaleRule(NamedTuple):
    repo: str
    area: str
    key: Literal["prefixes", "globs", "owners", "branches"]
    text: str
    has_matched: bool
    # None of the area's paths or owners matches anything now.
    is_area_dead: bool = False
    # It is written at the top of the file, and another repository has a use for it.
    serves_others: bool = False

    @property
    def is_worrying(self) -> bool:
        """A path that has never matched may be waiting for its first file. An owner or a branch should be there."""
        return self.has_matched or (self.key in ("owners", "branches") and not self.serves_others)

    def __str__(self) -> str:
        match self.key:
            case "owners":
                return f"CODEOWNERS gives {self.text} no file"
            case "branches":
                return f"no followed branch matches {self.text}"
            case "prefixes" | "globs":
                return f"{self.text} matches no file" + (" any more" if self.has_matched else " that a commit touched")


class _Files(NamedTuple):
    """Sorted, and in lower case."""

    present: list[str]
    gone: list[str]


def stale_rules(scope: Scope, repo: str) -> list[StaleRule]:
    """None is known before the first commit, while moves are worked out again, or while files are unknown."""
    config = scope.context.config
    common = {area.name for area in scope.context.repos[repo].areas if config.is_common(area)}

    def serves_others(rule: StaleRule) -> bool:
        others = (_known(scope, name) for name in scope.repos if name != repo)
        return any(found is not None and all(each[1:4] != rule[1:4] for each in found) for found in others)

    found = _known(scope, repo) or []
    return [rule._replace(serves_others=rule.area in common and serves_others(rule)) for rule in found]


def _known(scope: Scope, repo: str) -> list[StaleRule] | None:
    if not scope.with_label(repo_label(repo)) or _lacks_files(scope, repo):
        return None
    try:
        return scope.history.memo(("stale rules", repo), lambda: _find(scope, repo))
    except RebuildingError:
        return None


def _lacks_files(scope: Scope, repo: str) -> bool:
    """Format 0001 did not keep which files there are. A source is read again for them, and records never are."""
    if scope.context.repos[repo].is_polled:
        return bool(scope.repos[repo].state.lacks_evidence)
    (oldest,) = commits.by_id(scope.connection, [scope.with_label(repo_label(repo)).min()])
    return bool(oldest.paths) and not oldest.blobs


def _find(scope: Scope, repo: str) -> list[StaleRule]:
    atlas, revisions = scope.areas(repo), scope.repos[repo]
    if not atlas.rules:
        return []
    branches, default = revisions.on_branches("*"), revisions.state.default_branch or ""
    files = _files(scope, repo, [revisions.main_line - revisions.state.gone, *branches.values()])
    found = []
    for rule in atlas.rules:
        stale = list(_stale_in(atlas, rule, files))
        is_dead = len(stale) == len({*rule.prefixes, *rule.owners, *(g for g in rule.globs if not g.startswith("!"))})
        found += [each._replace(is_area_dead=is_dead) for each in stale]
        if rule.branches and not any(takes_branch(rule.branches, name) for name in (*branches, default)):
            found.append(StaleRule(repo, rule.name, "branches", ", ".join(rule.branches), has_matched=False))
    written = {
        (area.name, folded(text)): text
        for area in scope.context.repos[repo].areas
        for text in area.prefixes + area.globs
    }
    return [each._replace(text=written.get((each.area, each.text), each.text)) for each in found]


def _files(scope: Scope, repo: str, lines: Sequence[BitMap]) -> _Files:
    """A file is present if one of the lines has it."""
    layout, unstored = scope.history.layout(repo)
    files = _Files([], [])
    for path, folder in (dict(layout.all_folders()) | (unstored.tree.changed if unstored else {})).items():
        for name, events in folder.files.items():
            is_present = any(added_by(events, line) for line in lines)
            (files.present if is_present else files.gone).append(folded(f"{path}/{name}".lstrip("/")))
    return _Files(*map(sorted, files))


def _stale_in(atlas: Atlas, rule: AreaRule, files: _Files) -> Iterator[StaleRule]:
    for prefix in dict.fromkeys(rule.prefixes):
        places = [prefix, *(stay.place for stay in atlas.lineage.of_prefix(prefix) if stay.is_later)]
        if not any(_has_under(files.present, place) for place in places):
            yield StaleRule(rule.repo, rule.name, "prefixes", prefix, _has_under(files.gone, prefix))
    for glob in dict.fromkeys(rule.globs):
        if not glob.startswith("!") and not _has_match(files.present, glob):
            yield StaleRule(rule.repo, rule.name, "globs", glob, _has_match(files.gone, glob))
    for owner in dict.fromkeys(rule.owners):
        if owner not in atlas.codeowners.owners:
            yield StaleRule(rule.repo, rule.name, "owners", owner, has_matched=False)
        elif not any(owner in atlas.codeowners.of(path) for path in files.present):
            has_matched = any(owner in atlas.codeowners.of(path) for path in files.gone)
            yield StaleRule(rule.repo, rule.name, "owners", owner, has_matched)


def _has_under(paths: list[str], place: str) -> bool:
    def first_from(text: str) -> str:
        at = bisect_left(paths, text)
        return paths[at] if at < len(paths) else ""

    return bool(paths) and (not place or first_from(place) == place or first_from(place + "/").startswith(place + "/"))


def _has_match(paths: list[str], glob: str) -> bool:
    clue, spec = longest_literal(glob), GitIgnoreSpec.from_lines([glob])
    return any(clue in path and spec.match_file(path) for path in paths)
