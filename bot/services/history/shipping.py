"""Which releases have a change."""

from bisect import bisect_left, insort
from itertools import accumulate, islice
from operator import or_

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.commits.releases import series_name
from bot.core.errors import QuestionError
from bot.core.links.story import Story
from bot.core.query.timespans import DAY
from bot.core.reports.entry import Entry, Shipping
from bot.services.history.entries import load_entries
from bot.services.history.revisions import Revisions
from bot.services.history.scope import Scope
from bot.store.derived.cache import cached_while
from bot.store.facts import commits
from bot.store.facts.repos import Ref

_TAGS_TRIED = 200


class _ReleaseOrder:
    """The releases of a series in the order in which they came out, each with its commits."""

    def __init__(self, revisions: Revisions, releases: dict[str, Ref]) -> None:
        reach = {name: revisions.reach(ref) for name, ref in releases.items()}
        # Old tags are often made long afterwards, but none came out later than a version that contains it.
        times: dict[str, int] = {}
        higher: list[tuple[int, str]] = []  # the earliest first
        in_higher = BitMap()
        for name, ref in reversed(releases.items()):
            earlier = islice(higher, bisect_left(higher, (ref.time, "")) if reach[name] <= in_higher else 0)
            times[name] = next((time for time, other in earlier if reach[name] <= reach[other]), ref.time)
            if times[name] == ref.time:  # otherwise the one that contains it can stand for it
                insort(higher, (ref.time, name))
                in_higher |= reach[name]
        self._releases = [(name, reach[name]) for name in sorted(releases, key=times.__getitem__)]
        self._so_far = list(accumulate((members for _, members in self._releases), or_))
        self._times, self._ranks = times, {name: rank for rank, name in enumerate(releases)}

    def first_with(self, story: Story) -> str | None:
        """The first release with the change. Within a day the lowest wins: a plain tag is dated only by its commit."""
        start = bisect_left(self._so_far, True, key=lambda members: any(each in members for each in story.members))
        found: list[str] = []
        for name, members in islice(self._releases, start, None):
            if found and self._times[name] > self._times[found[0]] + DAY:
                break
            if story.is_in(members):
                found.append(name)
        return min(found, key=self._ranks.__getitem__, default=None)


def series_of(scope: Scope, commit: Commit) -> str:
    """The series that releases a commit: the one that its area names, or else the one that its files belong to."""
    named = {area.name: area.releases for area in scope.context.repos[commit.repo].areas if area.releases is not None}
    for rule in scope.areas(commit.repo).of(commit) if named else ():
        if rule.name in named:
            return series_name(named[rule.name])
    return scope.repos[commit.repo].releases.series_for(commit.paths)


def first_release(scope: Scope, entry: Entry) -> str | None:
    """The first release that has the change, by whichever of its commits."""
    return _release_order(scope.repos[entry.commit.repo], series_of(scope, entry.commit)).first_with(entry.story)


@cached_while(lambda revisions, series: (revisions.releases.of(series), len(revisions.off_branch)))
def _release_order(revisions: Revisions, series: str) -> _ReleaseOrder:
    return _ReleaseOrder(revisions, revisions.releases.of(series))


def first_tag(scope: Scope, entry: Entry) -> str | None:
    """The first tag of any kind that has the change, such as a nightly."""
    revisions, earliest = scope.repos[entry.commit.repo], min(entry.story.members)
    since = (
        (name, ref)
        for name, ref in revisions.releases.fixed_tags
        if max(ref.bases, default=0) >= earliest or (ref.outside and ref.time >= entry.commit.landed)
    )
    return next((name for name, ref in islice(since, _TAGS_TRIED) if entry.story.is_in(revisions.reach(ref))), None)


def shipping(scope: Scope, entry: Entry, typed: str) -> Shipping:
    """Whether the release or tag that was typed has the change."""
    commit, revisions = entry.commit, scope.repos[entry.commit.repo]
    if not (release := revisions.resolve(typed, series=series_of(scope, commit))):
        raise QuestionError(f"“{typed}” is not a release or tag that I know.", commit.short_sha)
    name, ref = release
    if name in revisions.tags and not revisions.exists(ref):  # what it holds is out of sight
        raise QuestionError(f"{name} had not been tagged at that time.", commit.short_sha)
    members = revisions.reach(ref)
    move = entry.story.last_move(members)
    has_it = _has(scope, entry, members)
    fixes = load_entries(scope, [step.commit_id for step in entry.story.steps if step.kind == "fixes"])
    lacking = [fix.commit for fix in fixes if has_it and fix.is_standing and not fix.story.is_in(members)]
    partly = [
        s.commit_id for s in entry.story.steps if s.link and s.link.nuance == "partial" and s.commit_id in members
    ]
    return Shipping(name, has_it, move if move and move.commit_id != commit.id else None, lacking, partly)


def _has(scope: Scope, entry: Entry, members: BitMap) -> bool:
    if entry.story.last_move(members) or not entry.commit.is_merge:
        return entry.story.is_in(members)
    # The commits of a merge may have been picked one by one.
    parts = load_entries(scope, [part.id for part in commits.brought_by(scope.connection, entry.commit)])
    return bool(parts) and all(part.story.is_in(members) for part in parts)
