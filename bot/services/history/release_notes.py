"""Gathers release notes: which of a range's commits are news at its end."""

from collections.abc import Sequence
from typing import Literal

from pyroaring import BitMap

from bot.core.commits.robots import is_ai_tool
from bot.core.index.postings import NOTHING, repo_label, union
from bot.core.links.story import Web
from bot.core.query.query import Filter, terms_of
from bot.core.query.timespans import Window
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Entry
from bot.core.reports.note_sections import Notes, arrange
from bot.core.reports.results import Restatement
from bot.services.history.digests import load_changes, people_behind
from bot.services.history.scope import Scope


def notes(scope: Scope, typed: TypedQuestion, restated: Restatement, filters: Sequence[Filter], found: BitMap) -> Notes:
    """`found` are the commits of the range that match the filters."""
    before, span = _ends(scope, filters, restated.window)
    changes = load_changes(scope, filters, found)
    linked = [change.entry for change in changes if change.entry.links]
    web, after = scope.web(entry.commit.id for entry in linked), before | span
    fates = {entry.commit.id: _fate(scope, web, entry, found, before, after) for entry in linked}
    news = [change for change in changes if fates.get(change.entry.commit.id, "news") == "news"]
    left_out = list(fates.values())
    by_people = (each.entry.commit.id for each in news if not is_ai_tool(each.entry.commit.author))
    contributors, first_timers = people_behind(scope, by_people, before)
    sections, routine = arrange(news)
    reverted, had_before = left_out.count("reverted"), left_out.count("had before")
    return Notes(typed, restated, sections, routine, contributors, first_timers, reverted, had_before)


def _ends(scope: Scope, filters: Sequence[Filter], window: Window) -> tuple[BitMap, BitMap]:
    """All the commits before the range, and all in it: a revert need not match the filter that its target does."""
    spans = [span for clauses in filters for text in terms_of(clauses, "range") for span in scope.spans(text, clauses)]
    lines = union(repo.main_line for repo in scope.repos.values())
    if branches := [name for clauses in filters for name in terms_of(clauses, "branch")]:
        lines = union(ids for r in scope.repos.values() for name in branches for ids in r.on_branches(name).values())
    reached = union(ids for _, ids in spans) if spans else lines
    earlier = [scope.within(Window(end=window.start)) & reached] if window.start else []
    for label, ids in spans:
        start = label.partition("..")[0]
        for name, repo in scope.repos.items():
            if start and ids.intersect(scope.with_label(repo_label(name))) and (found := repo.resolve(start)):
                earlier.append(repo.reach(found[1]))
    return union(earlier) if earlier else NOTHING, scope.within(window, filters) & (reached if spans else scope.commits)


def _fate(
    scope: Scope, web: Web, entry: Entry, found: BitMap, before: BitMap, after: BitMap
) -> Literal["news", "reverted", "had before"]:
    """A commit is news if it makes the difference between the range's two ends."""
    story = entry.story
    if not story.is_in(after):
        return "reverted"
    if entry.is_removal:
        targets = [web.story(link.target, scope.timeline.landed) for link in entry.whole_reverts]
        if targets and not any(each.is_in(before) and not each.is_in(after) for each in targets):
            return "reverted"
    elif story.is_in(before):
        return "had before"
    # Of a change that went in twice, the last time stands for it.
    last = next((member for member in reversed(story.members) if member in found), entry.commit.id)
    return "news" if last == entry.commit.id else "reverted"
