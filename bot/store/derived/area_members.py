"""What new rules match in sealed segments, told from the index of paths so that few commits have to be read.

Whether a file is an area's can change only at a file or folder that one of its prefixes, globs or exclusions names.
So those places alone are looked at. Their commits are surely the area's, unless they touch a part that is taken out.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.areas.rules import AreaRule, Areas
from bot.core.areas.tree import name_of, parent_of
from bot.core.commits.conventions import title_tags
from bot.core.commits.paths import folded
from bot.core.commits.words import phrase, tokens
from bot.core.index.postings import EMPTY_MERGE, NOTHING, area_members, repo_label, union
from bot.store.derived import segments
from bot.store.derived.segments import MAX_NAME_LENGTH, Segment
from bot.store.facts import batches, commits

_Rules = frozenset[AreaRule]


class _Verdict(NamedTuple):
    """On a place: the rules that take it, and those that may leave some of it out."""

    taken: _Rules
    doubted: _Rules


class NewRules:
    """Rules of one repository. Make it after the segments were listed, so that it knows all their names."""

    def __init__(self, connection: Connection, areas: Areas) -> None:
        self._connection, self._areas = connection, areas
        self._names = folded(segments.all_names(connection)).split("/")
        if not areas.of_folder(""):  # the root has no row, so a rule that takes it needs all the others
            self._names = [name for name in self._names if areas.may_name(name) or len(name) >= MAX_NAME_LENGTH]
        self._verdicts: dict[str, _Verdict] = {}
        self._within = {"": _Rules()}

    def members(self, segment: Segment) -> dict[str, BitMap]:
        """By the key of each rule."""
        rules = self._areas.rules
        own = self._with_label(segment, repo_label(rules[0].repo))
        if not (own := own and own - self._with_label(segment, EMPTY_MERGE)):
            return {rule.key: NOTHING for rule in rules}
        places = self._places(segment)
        found, doubtful = {}, BitMap()
        for rule in rules:
            taken = own & union(ids for verdict, ids in places.items() if rule in verdict.taken)
            found[rule.key] = taken - union(ids for verdict, ids in places.items() if rule in verdict.doubted)
            doubtful |= taken - found[rule.key]
        for batch in batches.by_id(self._connection, doubtful | self._tagged(segment, own, found)):
            for key, ids in area_members(self._areas, batch).items():
                found[key] = found[key] | BitMap(ids)
        return found

    def _with_label(self, segment: Segment, label: str) -> BitMap:
        return segments.with_label(self._connection, [segment.id], label)

    def _places(self, segment: Segment) -> dict[_Verdict, BitMap]:
        """The commits that touch a place with each verdict."""
        found: dict[_Verdict, list[BitMap]] = defaultdict(list)
        for place, ids in segments.named(self._connection, segment.id, self._names):
            if any(verdict := self._verdicts.get(place) or self._judge(place)):
                found[verdict].append(BitMap.deserialize(ids))
        return {verdict: union(some) for verdict, some in found.items()}

    def _judge(self, place: str) -> _Verdict:
        """The index does not say whether it is a file or a folder, nor how a long name ends."""
        if len(name_of(place)) >= MAX_NAME_LENGTH:
            return _Verdict(frozenset(self._areas.rules), frozenset(self._areas.rules))
        as_file, as_folder = frozenset(self._areas.of_path(place)), frozenset(self._areas.of_folder(place))
        taken = as_file | as_folder
        verdict = _Verdict(taken, (taken | self._taking_some_of(parent_of(place))) - (as_file & as_folder))
        self._verdicts[place] = verdict
        return verdict

    def _taking_some_of(self, folder: str) -> _Rules:
        """Those that take it, or a folder above it."""
        if folder not in self._within:
            self._within[folder] = self._taking_some_of(parent_of(folder)).union(self._areas.of_folder(folder))
        return self._within[folder]

    def _tagged(self, segment: Segment, own: BitMap, found: dict[str, BitMap]) -> BitMap:
        """Those whose title has a tag, and that the paths have not already given to its rule."""
        tags, unread = set(), BitMap()
        for rule in self._areas.rules:
            for tag in rule.tags:
                words = phrase(tag).words if tokens(tag) else ()
                unread |= own.intersection(own, *(self._with_label(segment, word) for word in words)) - found[rule.key]
                tags.add(tag)
        mentions = re.compile("|".join(map(re.escape, tags))).search
        likely = (pair for pair in commits.titles(self._connection, unread) if mentions(folded(pair[1])))
        return BitMap([number for number, title in likely if not tags.isdisjoint(map(folded, title_tags(title)))])
