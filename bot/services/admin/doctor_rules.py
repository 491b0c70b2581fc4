"""What `doctor` says of rules that match nothing, and of folders that rules may have missed."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain

from bot.config import Config, Repo
from bot.core.areas.rules import AreaRule, Areas
from bot.core.areas.tree import and_above, name_of, parent_of
from bot.core.commits.paths import PathPattern, folded, has_wildcard
from bot.core.errors import RebuildingError
from bot.core.index.postings import repo_label
from bot.core.query.timespans import DAY, Window
from bot.services.admin.findings import Finding
from bot.services.history.scope import Scope
from bot.services.history.stale_rules import stale_rules
from bot.store.facts import commits

_DAYS, _FEWEST_COMMITS, _MOST_READ = 90, 3, 200


def by_history(scope: Scope) -> Iterator[Finding]:
    """An old rule may be kept for the history's sake, so it is a problem only when the area has no live one."""
    for name, repo in scope.context.repos.items():
        for rule in stale_rules(scope, name):
            if rule.serves_others and not rule.has_matched:
                continue
            # Records show only the files that they touch.
            is_certain = repo.is_polled or rule.key in ("owners", "branches")
            is_problem = is_certain and (rule.is_area_dead or rule.key == "branches")
            if rule.key == "owners" and not rule.has_matched:
                fix = scope.history.codeowners(name).advice(rule.text)
            elif not rule.has_matched:
                fix = "check its spelling"
            elif rule.branch:
                fix = "if the code lives on there, add where"
            else:
                fix = "add where the code is now" if rule.is_area_dead else "it only applies to the history"
            yield Finding("problem" if is_problem else "note", f"area {rule.area} of {name}", f"{rule}; {fix}")
        with suppress(RebuildingError):
            yield from (finding for rule in scope.context.areas[name].rules for finding in _namesake(scope, rule))


def _namesake(scope: Scope, rule: AreaRule) -> Iterator[Finding]:
    """A prefix follows a folder that moves, and not one that begins elsewhere, such as a rewrite or a new driver."""
    if not rule.prefixes or rule.branches or has_wildcard(rule.name):
        return
    recent = scope.within(Window(int(time.time()) - _DAYS * DAY)) & scope.with_label(repo_label(rule.repo))
    unheard = (scope.history.path(PathPattern(rule.name), recent) & recent) - scope.in_area(rule, recent)
    places: Counter[str] = Counter()
    for commit in commits.by_id(scope.connection, unheard[-_MOST_READ:]):
        folders = (and_above(parent_of(path)) for path in commit.paths if not rule.excludes(path))
        places.update({place for place in chain(*folders) if folded(name_of(place)) == folded(rule.name)})
    for place, uses in places.most_common(1):
        if uses >= _FEWEST_COMMITS:
            words = f"{place} has its name, and recent commits that it lacks; add that to prefixes, or else to exclude"
            yield Finding("note", f"area {rule.name} of {rule.repo}", words)


def by_files(config: Config, repo: Repo, files: Collection[str]) -> Iterator[Finding]:
    """Before the first read, when no move is known yet. A common area need not be in every repository."""
    folders = {name for path in files for name in folded(path).split("/")[:-1]}
    for area in (area for area in repo.areas if not config.is_common(area)):
        alone = {prefix: {"prefixes": [prefix], "globs": []} for prefix in area.prefixes}
        alone |= {glob: {"prefixes": [], "globs": [glob]} for glob in area.globs if not glob.startswith("!")}
        matchers = {text: Areas([area.model_copy(update=keys).rule("")]) for text, keys in alone.items()}
        stale = [text for text, rules in matchers.items() if not any(map(rules.of_path, files))]
        for text in stale:
            may_have_moved = text in area.prefixes and name_of(folded(text)) in folders
            is_problem = len(stale) == len(alone) and not (area.owners or may_have_moved)
            fix = ", or run `commitcast sync`, which finds moved folders" if text in area.prefixes else ""
            words = f"{text} matches no file; check its spelling{fix}"
            yield Finding("problem" if is_problem else "note", f"area {area.name} of {repo.name}", words)
