"""What is true of a watched change, and how that differs from what a channel has been told."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.links.story import Story, Web
from bot.core.query.query import Filter, terms_of
from bot.core.reports.entry import Entry
from bot.core.reports.watch import Development, Landed, Released, Sequel
from bot.services.history.entries import load_entries
from bot.services.history.references import lookup
from bot.services.history.scope import Scope
from bot.services.history.shipping import first_release
from bot.store.facts import commits

TOPIC = "watch "
# The watched commit, the fact, and the turn if it is not the first. Later turns of "landed" leave the fact out.
_TOPIC_PARTS = re.compile(rf"{TOPIC}(\w+)(?: (.+?))??(?: rewrite ([0-9]+))?")
_LANDED, _RELEASED = "landed", "in "
_SHA_DIGITS = 12


class Told:
    """How many notices a channel has had about each fact, going by their topics."""

    def __init__(self, topics: Iterable[str] = ()) -> None:
        self._turns: dict[str, Counter[str]] = defaultdict(Counter)
        for sha, fact, turn in (parts.groups() for parts in map(_TOPIC_PARTS.fullmatch, topics) if parts):
            self._turns[sha] |= Counter({fact or _LANDED: int(turn or 0) + 1})

    def next_about(self, each: Development) -> Development:
        return each._replace(turn=self._turns[_short(each.change.commit)][_name(each)])

    def believed(self, commit: Commit) -> set[str]:
        """The names of the facts about it that have been told and not taken back."""
        return {fact for fact, turns in self._turns[_short(commit)].items() if turns % 2}


def topic_of(each: Development) -> str:
    fact = "" if each.turn and isinstance(each.what, Landed) else f" {_name(each)}"
    return TOPIC + _short(each.change.commit) + fact + (f" rewrite {each.turn}" if each.turn else "")


def _name(each: Development) -> str:
    if isinstance(what := each.what, Landed):
        return _LANDED
    return _short(what.by) if isinstance(what, Sequel) else _RELEASED + what.release


def _short(commit: Commit) -> str:
    return commit.sha[:_SHA_DIGITS]


def watched(scope: Scope, clauses: Filter) -> BitMap:
    """The commits that a watch names: none until its review has landed."""
    is_in_sight = all(repo in scope.repos for repo in terms_of(clauses, "repo"))
    return scope.select(clauses, scope.stored | scope.tagged) if is_in_sight else BitMap()


def untold(scope: Scope, clauses: Filter, told: Told) -> list[Development]:
    """The facts that are true and that the channel does not believe, and those that it believes and that are false."""
    true = developments(scope, clauses)
    found = [each for each in map(told.next_about, true) if not each.is_taken_back]
    hosts = {repo: scope.hosts[repo] for repo in terms_of(clauses, "repo") if repo in scope.hosts}
    named = [commit for text in terms_of(clauses, "commit") for commit in lookup(scope.history, hosts, text)]
    for commit in {commit.sha: commit for commit in named}.values():
        if missing := told.believed(commit) - {_name(each) for each in true if each.change.commit.sha == commit.sha}:
            found += map(told.next_about, _false(scope, commit, missing))
    return sorted(found, key=lambda each: each.place)


def developments(scope: Scope, clauses: Filter) -> list[Development]:
    """All that is true now, in the order in which it happened."""
    if not (named := watched(scope, clauses)):
        return []
    entries = _with_parts(scope, named)
    change, own = entries[0], {entry.commit.id for entry in entries}
    found = [Development(change, Landed(), _when(change.commit))]
    for entry in entries:
        when = found[0].when
        for step in entry.story.steps:
            if step.link and step.link.kind != "mentions" and step.commit_id not in own:
                when = max(when, _when(by := entry.related[step.commit_id]))  # a story's order outranks its dates
                found.append(Development(change, Sequel(step.link, by), when))
    for entry in entries:
        for member in entry.story.members:
            if (entry is change or member != entry.commit.id) and (release := _first_with(scope, entry, member)):
                revisions = scope.repos[change.commit.repo]
                tag, through = revisions.tags[release], None if member == change.commit.id else entry.related[member]
                when = max(found[0].when, _when(entry.related[member]), (tag.time, revisions.reach(tag).max()))
                found.append(Development(change, Released(release, through), when))
    first: dict[str, Development] = {}
    for each in found:
        first.setdefault(_name(each), each)
    return sorted(first.values(), key=lambda each: each.when)


def _with_parts(scope: Scope, named: BitMap) -> list[Entry]:
    """The watched commit first. What happens to a commit that a review's merge brought happens to that review."""
    (change,) = load_entries(scope, [named.min()])
    brought = commits.brought_by(scope.connection, change.commit) if change.commit.is_merge else []
    return [change, *load_entries(scope, [*named[1:], *(commit.id for commit in brought)])]


def _false(scope: Scope, commit: Commit, names: set[str]) -> Iterator[Development]:
    """Those of the named facts whose commit or tag is gone. One that is merely no longer found may still be true."""
    entries, revisions = _with_parts(scope, BitMap([commit.id])), scope.repos[commit.repo]
    change, is_gone = entries[0], _is_gone(scope, commit)
    if _LANDED in names and is_gone:
        yield Development(change, Landed(), _when(commit))
    # The scope's own web has no link from a commit that is gone.
    web = Web([entry.commit.id for entry in entries], scope.history.findings().links)
    steps = [step for entry in entries for step in web.story(entry.commit.id, scope.timeline.landed).steps]
    links = {step.commit_id: step.link for step in steps if step.link and step.kind != "mentions"}
    for by in {by.sha: by for by in commits.by_id(scope.connection, links, with_paths=False)}.values():
        if _short(by) in names and _is_gone(scope, by):
            yield Development(change, Sequel(links[by.id], by), max(_when(commit), _when(by)))
    members = BitMap([step.commit_id for step in steps if step.puts_in])
    for release in sorted(name.removeprefix(_RELEASED) for name in names if name.startswith(_RELEASED)):
        if not (tag := revisions.tags.get(release)) or not revisions.reach(tag).intersect(members):
            yield Development(change, Released(release), (commit.landed, scope.history.last_id + 1))


def _is_gone(scope: Scope, commit: Commit) -> bool:
    """One SHA can be stored twice, for a tag and for a branch."""
    return not any(scope.sees(each.id) for each in commits.by_sha(scope.connection, commit.repo, commit.sha))


def _when(commit: Commit) -> tuple[int, int]:
    return commit.landed, commit.id


def _first_with(scope: Scope, entry: Entry, member: int) -> str | None:
    """A patch release may have a copy long before the next release has the original, and both are news."""
    steps = tuple(step for step in entry.story.steps if step.commit_id == member or step.takes_out)
    return first_release(scope, replace(entry, story=Story(steps)))
