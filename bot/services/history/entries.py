"""Loads commits with what is known about them."""

from collections.abc import Iterable, Mapping, Sequence

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.language.query import Filter
from bot.core.reports.entry import Announcement, Entry
from bot.core.reports.relevance import Relevance, relevance
from bot.services.history.scope import Scope
from bot.store import commits, links


def load_entries(scope: Scope, ids: Iterable[int], with_paths: bool = True) -> list[Entry]:
    """A list shows no files, and one commit can have thousands. Those with links always get theirs."""
    connection, people = scope.connection, scope.people
    found = {commit.id: Entry(commit, people=people) for commit in commits.by_id(connection, ids, with_paths)}
    stored = scope.stored
    live = [link for link in links.touching(connection, found) if link[0] in stored and link[1] in stored]
    others = {commit.id: commit for commit in commits.by_id(connection, {n for link in live for n in link[:2]})}
    for number in found.keys() & others.keys():
        found[number].commit = others[number]
    for source, target, kind, _ in live:
        if entry := found.get(source):
            (entry.reverts if kind == "revert" else entry.relands).append(others[target])
        if entry := found.get(target):
            (entry.reverted_by if kind == "revert" else entry.relanded_by).append(others[source])
    return list(found.values())


def merges_of(scope: Scope, listed: Iterable[Commit]) -> dict[str | None, Commit]:
    """The merges that brought these commits, by SHA."""
    wanted = {(commit.repo, commit.brought_by) for commit in listed if commit.brought_by}
    return {sha: merge for repo, sha in wanted for merge in commits.by_sha(scope.connection, repo, sha)}


def announcements(scope: Scope, branches: Mapping[int, str | None], filters: Sequence[Filter]) -> list[Announcement]:
    """Commits, given by id with their branches, as a channel that follows the filters is told of them."""
    entries = load_entries(scope, branches)
    listed = [entry.commit for entry in entries]
    merges = merges_of(scope, listed)
    return [
        Announcement(entry, found, merges.get(entry.commit.brought_by), branches[entry.commit.id])
        for entry, found in zip(entries, relevances(scope, listed, filters), strict=True)
    ]


def relevances(scope: Scope, listed: Sequence[Commit], filters: Sequence[Filter]) -> list[Relevance]:
    ids = BitMap([commit.id for commit in listed])
    matches = [(clauses, scope.select(clauses, ids)) for clauses in filters]
    found = []
    for commit in listed:
        scope.check_time()
        matched = [clauses for clauses, members in matches if commit.id in members]
        found.append(relevance(commit, scope.context.areas[commit.repo], matched))
    return found
