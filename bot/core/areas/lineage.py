"""Where the code at a path was before, and where it went afterwards."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from bot.core.areas.moves import Move
from bot.core.areas.tree import and_above, is_under
from bot.core.commits.paths import folded, has_wildcard, path_pattern

_FOREVER = 1 << 32


class OtherPlace(NamedTuple):
    """A place that a path stands for because of a move, during the commits with some ids."""

    place: str  # in lower case
    ids: range
    is_later: bool
    move: Move
    # The other end of that move: where the code was just before, or if this is an earlier place, just after.
    neighbour: str
    # It holds only a subfolder of the path.
    is_part: bool


class Whereabouts(NamedTuple):
    """The other places of a path, spelt as in the repository: earlier ones from the latest, later ones up to it."""

    path: str
    before: list[str]
    after: list[str]
    took_in: list[str]  # the earlier places of only a subfolder
    repo: str


class _Step(NamedTuple):
    move: Move
    near: str
    far: str


class Lineage:
    """One repository's moves. A path always stands for its own place too, which is no `OtherPlace`."""

    def __init__(self, moves: Iterable[Move] = ()) -> None:
        self.moves = sorted(moves, key=_when)
        self.commits = frozenset(move.commit for move in self.moves)
        self._from: dict[str, list[Move]] = defaultdict(list)
        self._to: dict[str, list[Move]] = defaultdict(list)
        self._ends: dict[str, set[str]] = defaultdict(set)
        for move in self.moves:
            for moves_by, end, top in ((self._from, move.old, move.emptied), (self._to, move.new, move.made)):
                moves_by[folded(top)].append(move)
                for folder in and_above(folded(end)):
                    self._ends[folder.rpartition("/")[2]].add(folder)
        self.of_prefix = lru_cache(1 << 12)(self._of_prefix)
        self.of_pattern = lru_cache(1 << 14)(self._of_pattern)

    def _of_prefix(self, prefix: str) -> tuple[OtherPlace, ...]:
        """From the earliest to the latest."""
        other_places = [*self._trace(prefix, is_later=False), *self._trace(prefix, is_later=True)]
        return tuple(
            sorted((s for s in other_places if not is_under(s.place, prefix)), key=lambda other: _when(other.move))
        )

    def _of_pattern(self, text: str) -> tuple[OtherPlace, ...]:
        """For a path as it is typed in a question. One with wildcards never follows."""
        pattern = path_pattern(text)
        segments = [*pattern.folders, pattern.name]
        if not self.moves or any(map(has_wildcard, segments)):
            return ()
        if pattern.is_rooted:
            return self.of_prefix("/".join(segments))
        places = {
            "/".join([folder, *segments[count:]])
            for count in range(1, len(segments) + 1)
            for folder in self._ends.get(segments[count - 1], ())
            if ("/" + folder).endswith("/" + "/".join(segments[:count]))
        }
        other_places = {other for place in places for other in self.of_prefix(place) if not pattern.covers(other.place)}
        return tuple(sorted(other_places, key=lambda other: (_when(other.move), other.place)))

    def _trace(self, prefix: str, is_later: bool) -> Iterator[OtherPlace]:
        waiting = [(prefix, False, self._steps(prefix, is_later))]
        seen: set[tuple[str, int]] = set()
        for place, is_in_a_part, steps in waiting:
            for move, here, there in steps:
                if (there, move.left) in seen:
                    continue
                seen.add((there, move.left))
                # A place is this code's between two departures from it, and for as long as it then stands empty.
                start, end = self._departures_around(there, move, is_later)
                first = (start and start.reused) or 0
                is_part = is_in_a_part or here != place
                yield OtherPlace(there, range(first, (end and end.reused) or _FOREVER), is_later, move, here, is_part)
                bounds = (move, end) if is_later else (start, move)
                onward = [s for s in self._steps(there, is_later) if s.move.left != move.left]
                waiting.append((there, is_part, [step for step in onward if _is_within(step.move, *bounds)]))

    def _steps(self, place: str, is_later: bool) -> list[_Step]:
        """The moves from the place, or else those to it. `near` is the place, or the part that moved."""
        moves_by = self._from if is_later else self._to
        whole: list[_Step] = []
        parts: list[_Step] = []
        # The innermost first: a folder that went another way than its parent has a move of its own.
        moves = [move for top in and_above(place) for move in moves_by.get(top, ())]
        for move in sorted(moves, key=lambda move: -len(move.old if is_later else move.new)):
            near, far = map(folded, (move.old, move.new) if is_later else (move.new, move.old))
            if not is_under(place, near):
                if is_under(near, place) and not is_under(far, place):
                    parts.append(_Step(move, near, far))
            elif not move.carried(place[len(near) :]):
                continue
            elif not any((_has_taken if is_later else _has_brought)(inner.move, move) for inner in whole):
                whole.append(_Step(move, place, far + place[len(near) :]))
        return sorted(whole + parts, key=lambda step: _when(step.move))

    def _departures_around(self, place: str, move: Move, is_later: bool) -> tuple[Move | None, Move | None]:
        """The moves that last left the place empty before the code was there, and that took the code from it.

        Only one after which the place was used again parts two tenants. Any other may be an abandoned branch's.
        """
        steps = self._steps(place, is_later=True)
        departures = [each for each, *_ in steps if each.reused and each.commit == each.left != move.left]
        before = [each for each in departures if _when(each) < _when(move)]
        after = [each for each in departures if _when(each) > _when(move)] if is_later else [move]
        return before[-1] if before else None, after[0] if after else None


def _when(move: Move) -> tuple[int, int]:
    """By time first, since records can arrive out of order."""
    return move.landed, move.left


def _is_within(move: Move, first: Move | None, last: Move | None) -> bool:
    return (first is None or _when(first) <= _when(move)) and (last is None or _when(move) <= _when(last))


def _has_taken(inner: Move, outer: Move) -> bool:
    """Whether a folder had gone its own way by the time that the one around it moved."""
    return inner.old != outer.old and _when(inner) <= _when(outer) and (inner.reused or _FOREVER) >= outer.left


def _has_brought(inner: Move, outer: Move) -> bool:
    return inner.new != outer.new and inner.commit == outer.commit
