"""Loads commits with what is known about them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from pyroaring import BitMap

from bot.core.commits.commit import NO_FILE, Commit
from bot.core.errors import RebuildingError
from bot.core.index.postings import union
from bot.core.links.story import Web
from bot.core.query.query import Filter, terms_of
from bot.core.reports.entry import Announcement, Entry, NameEvent, Upstream
from bot.core.reports.relevance import Relevance, relevance
from bot.services.history.scope import Scope
from bot.store.facts import commits, repo_files

_EVENTS: tuple[Literal["added", "removed"], ...] = ("removed", "added")
_SUBMODULE_KEY = re.compile(r"^\s*(path|url)\s*=\s*(.*?)\s*$", re.MULTILINE)
_OF_ANOTHER_REPO = re.compile(r"(?<![\w./-])(\w[\w-]*/\w[\w.-]*)@([0-9a-f]{7,64})\b")


def load_entries(
    scope: Scope, ids: Iterable[int], with_paths: bool = True, own_branches: Mapping[int, str | None] | None = None
) -> list[Entry]:
    """A list shows no files, and one commit can have thousands. Nor does a list wait for a rebuild of the links.

    A commit in `own_branches` has the fate that it met on that branch.
    """
    found = commits.by_id(scope.connection, dict.fromkeys(ids), with_paths)
    brought = {c.id: {part.id for part in commits.brought_by(scope.connection, c)} for c in found if c.is_merge}
    try:
        web, is_provisional = scope.web({commit.id for commit in found}.union(*brought.values())), False
    except RebuildingError:
        if with_paths:
            raise
        web, is_provisional = Web((), lambda _: ()), True
    named = {end for link in web.links for end in (link.source, link.target)}
    related = {commit.id: commit for commit in found}
    related |= {commit.id: commit for commit in commits.by_id(scope.connection, named - related.keys(), False)}
    people = {repo: scope.people_of(repo) for repo in {commit.repo for commit in found}}
    merges, entries = _merges(scope, found, with_paths), []
    landed, undone_fixes = scope.timeline.landed, _undone_fixes(scope, web)
    for commit in scope.history.in_time(found):
        parts = brought.get(commit.id)
        story = web.story_of_merge(commit.id, parts, landed) if parts else web.story(commit.id, landed)
        entry = Entry(commit, people[commit.repo], story, merges.get(commit.id), related=related)
        entry.is_provisional, entry.undone_fixes = is_provisional, undone_fixes
        if commit.id in named or story.steps[1:]:
            _add_links(scope, web, entry, (own_branches or {}).get(commit.id))
        entries.append(entry)
    for repo in people:
        unread, breaking = scope.history.lags.unread_code(repo), scope.history.code_progress(repo).breaking
        for entry in entries:
            entry.is_code_unread |= entry.commit.id in unread
        add_code(scope, [entry for entry in entries if entry.commit.id in breaking])
    return entries


def add_code(scope: Scope, entries: Sequence[Entry], filters: Iterable[Filter] = ()) -> None:
    """Gives them their diffs, and the names that the filters ask for."""
    asked = {(event, text): None for clauses in filters for event in _EVENTS for text in terms_of(clauses, event)}
    for code in scope.codes if entries else ():
        own = {entry.commit.id: entry for entry in entries if entry.commit.repo == code.repo}
        for number, loaded in code.stored.summaries([n for n in own if not own[n].code]).items():
            own[number].code = loaded
        found: dict[int, dict[NameEvent, None]] = defaultdict(dict)
        for event, text in asked if own else ():
            for name, ids in code.named(event, text, min(own)):
                for number in own.keys() & ids:
                    found[number][NameEvent(name.decode(), event, None)] = None
        for number, names in found.items():
            renames = summary.renames if (summary := own[number].code) else {}
            others = {"removed": renames, "added": {new: old for old, new in renames.items()}}
            own[number].names = [each._replace(other=others[each.event].get(each.name)) for each in names]


def keep_felt_breaks(scope: Scope, entries: Sequence[Entry], filters: Iterable[Filter]) -> None:
    """In a range, they show only what matters between its ends."""
    for repo, upgrade in scope.upgrades(filters).items():
        for entry in entries:
            if entry.commit.repo == repo and entry.code and entry.code.breaks:
                entry.code.breaks = list(upgrade.felt(entry.commit.id))


def _undone_fixes(scope: Scope, web: Web) -> set[int]:
    if not (fixes := {link.source for link in web.links if link.kind == "fixes"}):
        return fixes
    theirs = scope.web(fixes)
    return {fix for fix in fixes if not scope.is_standing(theirs.story(fix, scope.timeline.landed), fix)}


def _merges(scope: Scope, found: Sequence[Commit], with_paths: bool) -> dict[int, Commit]:
    """The merge that brought each, by its id."""
    brought = [commit for commit in found if commit.brought_by]
    merges = {
        (repo, off_branch, merge.sha): merge
        for repo, off_branch in {(commit.repo, commit.off_branch) for commit in brought}
        for merge in commits.by_shas(
            scope.connection, repo, {commit.brought_by or "" for commit in brought}, off_branch, with_paths
        )
    }
    return {c.id: merge for c in brought if (merge := merges.get((c.repo, c.off_branch, c.brought_by or "")))}


def _add_links(scope: Scope, web: Web, entry: Entry, branch: str | None) -> None:
    number, landed = entry.commit.id, scope.timeline.landed
    links = [*web.outgoing.get(number, ()), *web.incoming.get(number, ())]
    entry.links = sorted(links, key=lambda link: (landed[link.source], link.source, landed[link.target], link.target))
    entry.is_standing = scope.is_standing(entry.story, number, branch)
    steps = entry.story.after(number)
    if entry.is_removal and (undone := entry.whole_reverts):
        later = web.story(undone[0].target, landed).after(number)
        steps = tuple(step for step in later if step.puts_in or step.takes_out)
    if steps:
        line = scope.line_of(number, branch)
        entry.sequel = [step for step in steps if step.commit_id in line]


def announcements(
    scope: Scope, branches: Mapping[int, str | None], filters: Sequence[Filter],
    own_branches: Mapping[int, str | None] | None = None,
) -> list[Announcement]:  # fmt: skip
    """Commits, given by id with their branches, as a channel that follows the filters is told of them."""
    entries = load_entries(scope, branches, own_branches=own_branches)
    add_code(scope, entries, filters)
    return [
        Announcement(entry, found, branches[entry.commit.id], upstreams(scope, entry.commit))
        for entry, found in zip(entries, relevances(scope, [entry.commit for entry in entries], filters), strict=True)
    ]


def relevances(scope: Scope, listed: Sequence[Commit], filters: Sequence[Filter]) -> list[Relevance]:
    ids = BitMap([commit.id for commit in listed])
    matches = [(clauses, scope.select(clauses, ids)) for clauses in filters]
    kinds, found = scope.history.findings(ids).kinds_of(list(ids)), []
    for number in union([each.harmless(ids) for each in scope.upgrades(filters).values()]):
        kinds[number].discard("breaking")
    for commit in listed:
        scope.check_time()
        matched = [clauses for clauses, members in matches if commit.id in members]
        found.append(relevance(commit, kinds[commit.id], scope.areas(commit.repo), matched, scope.history.in_time))
    return found


def upstreams(scope: Scope, commit: Commit) -> list[Upstream]:
    """For each submodule that it moves, the comparison on the submodule's own host."""
    if not commit.submodules:
        return []
    host, locations, found = scope.hosts[commit.repo], _submodule_locations(scope, commit.repo), []
    for path, (old, new) in commit.each_change():
        if path in commit.submodules and NO_FILE not in (old, new):
            start, end = f"{old:016x}", f"{new:016x}"
            location = locations.get(path) or _location_in_title(commit.title, end)
            if location and (url := host.of_submodule(location).compare(start, end)):
                found.append(Upstream(path, url))
    return found


def _submodule_locations(scope: Scope, repo: str) -> dict[str, str]:
    """By path, as `.gitmodules` has them."""
    text = repo_files.load(scope.connection, repo_files.SUBMODULES, [repo]).get(repo, "")
    sections = [dict(_SUBMODULE_KEY.findall(section)) for section in re.split(r"(?m)^\s*\[", text)]
    return {keys["path"].strip('"'): keys["url"].strip('"') for keys in sections if len(keys) == 2}


def _location_in_title(title: str, moved_to: str) -> str | None:
    """A title's `owner/repo@sha` tells where a submodule is, if it moves to that very commit."""
    named = _OF_ANOTHER_REPO.search(title[:300])
    return f"../../{named[1]}" if named and moved_to.startswith(named[2][: len(moved_to)]) else None
