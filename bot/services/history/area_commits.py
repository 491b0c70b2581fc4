"""The commits that an area, an owner or a followed path has in one repository."""

from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress

from pyroaring import BitMap

from bot.core.areas.atlas import Atlas
from bot.core.areas.branches import takes_branch
from bot.core.areas.lineage import OtherPlace, Whereabouts
from bot.core.areas.rules import AreaRule
from bot.core.errors import RebuildingError
from bot.core.index.postings import EMPTY_MERGE, NOTHING, union
from bot.services.history.revisions import Revisions
from bot.store.derived.cache import cached
from bot.store.derived.index import History
from bot.store.facts import commits


def on_branches(rule: AreaRule, branches: Mapping[str, BitMap], ids: BitMap, default: str | None) -> BitMap:
    """Those of `ids` that are on the area's branches. A record is on no branch, and counts as the default one's."""
    found = union(members for name, members in branches.items() if takes_branch(rule.branches, name)) & ids
    return found | (ids - union(branches.values())) if takes_branch(rule.branches, default or "") else found


class AreaCommits:
    """The index holds what rules match as they are written. This adds what follows from moves, owners and branches."""

    def __init__(self, history: History, repo: str, revisions: Revisions) -> None:
        self._history, self._repo, self._revisions = history, repo, revisions
        self.caches, self.cache_key = history.caches, repo

    @property
    @cached
    def atlas(self) -> Atlas:
        atlas = self._history.atlas(self._repo)
        return atlas.limited({rule: self._limit(rule) for rule in atlas.rules if rule.branches})

    @property
    @cached
    def _own(self) -> BitMap:
        return self._history.commits_of(self._repo) - self._history.label(EMPTY_MERGE)

    @cached
    def _limit(self, rule: AreaRule) -> BitMap:
        return on_branches(rule, self._revisions.on_branches("*"), self._own, self._revisions.state.default_branch)

    @cached
    def _by_moves(self, rule: AreaRule) -> BitMap:
        return self.at(self._history.atlas(self._repo).other_places(rule))

    def of_area(self, rule: AreaRule, among: BitMap) -> BitMap:
        """The area's commits. The result is exact within `among`, and may hold others too."""
        found = self.on_any_branch(rule, among)
        return found & self._limit(rule) if rule.branches else found

    def on_any_branch(self, rule: AreaRule, among: BitMap) -> BitMap:
        history = self._history
        found, more = history.area(rule, among), self._by_moves(rule)
        if rule.owners:
            more = union([more, *(self.of_owner(owner, among) for owner in rule.owners)])
        if more and rule.exclude:
            more = history.sifted(_with_files_of, rule, (more & among) - found, history.basis_of_atlas(self._repo))
        return found | more if more else found

    def at(self, other_places: Iterable[OtherPlace]) -> BitMap:
        found = BitMap()
        for place, ids, *_ in other_places:
            found |= self._history.at(place) & BitMap(range(ids.start, min(ids.stop, self._history.last_id + 1)))
        return found and found & self._own

    def lineage_of(self, rule: AreaRule, only: Container[OtherPlace] | None = None) -> list[Whereabouts]:
        """The earlier and later places of each of the area's prefixes that has moved."""
        atlas = self._history.atlas(self._repo)
        wanted = atlas.other_places(rule) if only is None else only
        other_places = {prefix: [s for s in atlas.lineage.of_prefix(prefix) if s in wanted] for prefix in rule.prefixes}
        tree = self._history.tree(self._repo)
        found = (
            self.whereabouts(tree.spelling(prefix) or prefix, some) for prefix, some in other_places.items() if some
        )
        return list(filter(None, found))

    def whereabouts(self, path: str, other_places: Iterable[OtherPlace]) -> Whereabouts | None:
        """A path's other places, but for those that no commit touched while the path stood for them."""
        tree = self._history.tree(self._repo)
        found = Whereabouts(path, [], [], [], self._repo)
        for other in other_places:
            places = found.after if other.is_later else found.took_in if other.is_part else found.before
            if self.at([other]) and (written := tree.spelling(other.place)) and written not in places:
                places.append(written)
        found.before.reverse()
        found.took_in.reverse()
        return found if found.before or found.took_in or found.after else None

    def of_owner(self, owner: str, among: BitMap) -> BitMap:
        # Reading a commit costs about as much as looking a line up in the index.
        are_few = len(among) <= len(self._history.codeowners(self._repo).grants(owner))
        sure, doubtful = (NOTHING, self._own) if are_few else self._by_grants(owner)
        if not (doubtful := doubtful & among):
            return sure
        basis = self._history.basis_of_codeowners(self._repo)
        return sure | self._history.sifted(_owned_by, (self._repo, owner), doubtful, basis)

    @cached
    def _by_grants(self, owner: str) -> tuple[BitMap, BitMap]:
        """The commits that are surely the owner's, and those that have to be read to find out."""
        sure, likely, taken = NOTHING, NOTHING, NOTHING
        # How the names in the latest commits are written is not indexed yet.
        sealed, names = BitMap(range(self._history.versions.words.done_to + 1)), self._history.names().having
        grants, folders = self._history.codeowners(self._repo).grants(owner), set[str]()
        with suppress(RebuildingError):
            folders = self._history.tree(self._repo).unknown(rule.top for rule, gives in grants if gives)
        for rule, gives in self._history.in_time(reversed(grants)):
            ids = self._own if rule.is_everything else self._history.path(rule.pattern, self._own) & self._own
            if gives:
                sure, likely = sure | ((ids & sealed) - taken) if rule.is_exact(names, folders) else sure, likely | ids
            else:
                taken = taken | ids
        return sure, likely - sure


def _with_files_of(history: History, rule: AreaRule, ids: Iterable[int]) -> list[int]:
    atlas = history.atlas(rule.repo)
    return _with_a_file(history, ids, lambda path, number: atlas.has_file({rule}, path, number))


def _owned_by(history: History, repo_and_owner: tuple[str, str], ids: Iterable[int]) -> list[int]:
    repo, owner = repo_and_owner
    owners_of = history.codeowners(repo).of
    return _with_a_file(history, ids, lambda path, _: owner in owners_of(path))


def _with_a_file(history: History, ids: Iterable[int], fits: Callable[[str, int], bool]) -> list[int]:
    found = commits.by_id(history.connection, ids)
    return [each.id for each in found if any(fits(path, each.id) for path in history.in_time(each.paths))]
