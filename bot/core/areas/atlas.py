"""A repository's areas as its folder moves, its CODEOWNERS file and its branches make them."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Self

from pyroaring import BitMap

from bot.core.areas.codeowners import Codeowners
from bot.core.areas.lineage import Lineage, OtherPlace
from bot.core.areas.rules import AreaRule, Areas
from bot.core.areas.tree import and_above, is_under
from bot.core.commits.commit import Commit
from bot.core.commits.packed import packed
from bot.core.commits.paths import folded, path_pattern

# A place that a rule reaches by moves.
_Reach = tuple[AreaRule, OtherPlace]


class Atlas:
    """`Areas` has the rules as they are written. This adds all that they owe to the repository's own state."""

    def __init__(self, areas: Areas, lineage: Lineage, codeowners: Codeowners) -> None:
        self.rules, self.as_written, self.lineage, self.codeowners = areas.rules, areas, lineage, codeowners
        self._limits: Mapping[AreaRule, BitMap] = {}
        self._owned = [rule for rule in self.rules if rule.owners]
        self._other_places = {
            rule: [
                other
                for other in dict.fromkeys(other for prefix in rule.prefixes for other in lineage.of_prefix(prefix))
                if not any(is_under(other.place, prefix) for prefix in rule.prefixes)
            ]
            for rule in self.rules
        }
        self._by_place: dict[str, list[_Reach]] = defaultdict(list)
        for rule, other_places in self._other_places.items():
            for other in other_places:
                self._by_place[other.place].append((rule, other))
        self._others_over = lru_cache(1 << 14)(partial(_others_over, self._by_place))

    def limited(self, limits: Mapping[AreaRule, BitMap]) -> Self:
        """With the commits that are on the branches of each area that names some."""
        other = copy.copy(self)
        other._limits = limits
        return other

    def other_places(self, rule: AreaRule) -> list[OtherPlace]:
        """The places beyond its prefixes that it reaches by moves."""
        return self._other_places[rule]

    def _of_files(self, paths: Sequence[str], commit_id: int) -> set[AreaRule]:
        found = set[AreaRule]().union(*map(self.as_written.of_path, paths))
        if self._by_place:
            pairs = chain.from_iterable(map(self._others_over, paths))
            found.update([rule for rule, other in pairs if commit_id in other.ids])
        for rule in self._owned:
            if any(self.owners_of(rule, path) for path in paths):
                found.add(rule)
        return found

    def owners_of(self, rule: AreaRule, path: str) -> list[str]:
        """Those of the area's owners who have this file."""
        owners = [owner for owner in rule.owners if owner in self.codeowners.of(path)]
        return [] if owners and rule.excludes(path) else owners

    def is_on_its_branches(self, rule: AreaRule, commit_id: int) -> bool:
        return rule not in self._limits or commit_id in self._limits[rule]

    def of(self, commit: Commit) -> list[AreaRule]:
        """In the configuration's order. An empty merge is in none."""
        if commit.is_empty_merge:
            return []
        found = self._of_files(commit.paths, commit.id).union(self.as_written.by_tag(commit))
        return [rule for rule in self.rules if rule in found and self.is_on_its_branches(rule, commit.id)]

    def files(self, commit: Commit, rules: Iterable[AreaRule]) -> Sequence[str]:
        wanted = set(rules)
        return packed(path for path in commit.paths if self.has_file(wanted, path, commit.id))

    def has_file(self, rules: set[AreaRule], path: str, commit_id: int) -> bool:
        """Whether one of the areas has it."""
        return not rules.isdisjoint(self._of_files([path], commit_id))

    def other_places_of(self, commit: Commit, rule: AreaRule) -> list[OtherPlace]:
        """Those by which files of the commit are the area's, where its own rules do not say so."""
        paths = (path for path in commit.paths if rule not in self.as_written.of_path(path))
        pairs = (pair for path in paths for pair in self._others_over(path))
        return list(dict.fromkeys(other for owner, other in pairs if owner is rule and commit.id in other.ids))

    def is_at(self, typed_path: str, file: str, commit_id: int) -> bool:
        """Whether a subscription to the path covers the file."""
        other_places = self.lineage.of_pattern(typed_path)
        return path_pattern(typed_path).covers(file) or any(
            commit_id in other.ids and is_under(folded(file), other.place) for other in other_places
        )


def _others_over(by_place: Mapping[str, list[_Reach]], path: str) -> list[_Reach]:
    """From the outermost place inward."""
    places = reversed([place for place in and_above(folded(path)) if place in by_place])
    return [(rule, other) for place in places for rule, other in by_place[place] if not rule.excludes(path)]
