"""All that has happened to a watched change."""

from collections.abc import Collection
from dataclasses import replace

from pyroaring import BitMap

from bot.core.links.story import Story
from bot.core.query.query import Filter, terms_of
from bot.core.reports.entry import Entry
from bot.core.reports.watch import Development, Landed, Released, Rewrite, Sequel
from bot.services.history.entries import load_entries
from bot.services.history.references import lookup
from bot.services.history.scope import Scope
from bot.services.history.shipping import first_release
from bot.store.facts import commits

TOPIC = "watch "


def watched(scope: Scope, clauses: Filter) -> BitMap:
    """The commits that a watch names: none until its review has landed."""
    is_in_sight = all(repo in scope.repos for repo in terms_of(clauses, "repo"))
    return scope.select(clauses, scope.stored | scope.tagged) if is_in_sight else BitMap()


def developments(scope: Scope, clauses: Filter) -> list[Development]:
    """In order. What happens to a commit that a review's merge brought happens to that review."""
    if not (named := watched(scope, clauses)):
        return []
    (change,) = load_entries(scope, [named.min()])
    brought = commits.brought_by(scope.connection, change.commit) if change.commit.is_merge else []
    entries = [change, *load_entries(scope, [*named[1:], *(commit.id for commit in brought)])]
    start = TOPIC + change.commit.sha[:12]
    found: dict[str, Landed | Sequel | Released] = {"landed": Landed()}
    for entry in entries:
        own = {entry.commit.id, *named, *(commit.id for commit in brought)}
        for step in entry.story.steps:
            if step.link and step.link.kind != "mentions" and step.commit_id not in own:
                by = entry.related[step.commit_id]
                found.setdefault(by.sha[:12], Sequel(step.link, by))
    for entry in entries:
        for member in entry.story.members:
            if (entry is change or member != entry.commit.id) and (release := _first_with(scope, entry, member)):
                through = None if member == change.commit.id else entry.related[member]
                found.setdefault(f"in {release}", Released(release, through))
    return [Development(f"{start} {key}", change, what) for key, what in found.items()]


def rewrites(scope: Scope, clauses: Filter, told: Collection[str]) -> list[Development]:
    """Where a commit is gone or back, and the topics that a channel was told say otherwise. That can recur."""
    hosts = {repo: scope.hosts[repo] for repo in terms_of(clauses, "repo") if repo in scope.hosts}
    named = [commit for text in terms_of(clauses, "commit") for commit in lookup(scope.history, hosts, text)]
    in_sight, found = {commit.sha for commit in named if scope.sees(commit.id)}, []
    for commit in {commit.sha: commit for commit in named}.values():
        start, is_gone = TOPIC + commit.sha[:12], commit.sha not in in_sight
        turns = sum(topic.startswith(f"{start} rewrite ") for topic in told)
        if f"{start} landed" in told and is_gone != (turns % 2 == 1):
            (change,) = load_entries(scope, [commit.id])
            found.append(Development(f"{start} rewrite {turns + 1}", change, Rewrite(is_gone)))
    return found


def _first_with(scope: Scope, entry: Entry, member: int) -> str | None:
    """A patch release may have a copy long before the next release has the original, and both are news."""
    steps = tuple(step for step in entry.story.steps if step.commit_id == member or step.takes_out)
    return first_release(scope, replace(entry, story=Story(steps)))
