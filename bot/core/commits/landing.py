"""The order in which commits reached a branch, decided by the graph and never by dates."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol, TypeVar

Parents = Mapping[str, Sequence[str]]

# A SHA, or a number where there are too many commits to hold their SHAs.
_Node = TypeVar("_Node", str, int)
_Member_contra = TypeVar("_Member_contra", contravariant=True)


class _Seen(Protocol[_Member_contra]):
    def __contains__(self, member: _Member_contra, /) -> bool: ...
    def add(self, member: _Member_contra, /) -> None: ...


def landing_order(
    parents: Mapping[_Node, Sequence[_Node]], tip: _Node, seen: _Seen[_Node] | None = None
) -> Iterator[tuple[_Node, _Node]]:
    """Each commit of the graph that `tip` reaches, parents first, with the first-parent commit that brought it.

    Commits outside `parents`, or in `seen`, were there before. `seen` grows as commits are given.
    """
    if seen is None:
        seen = set[_Node]()
    mainline = []
    while tip in parents and tip not in seen:
        seen.add(tip)
        mainline.append(tip)
        tip = parents[tip][0] if parents[tip] else tip
    while mainline:
        head = mainline.pop()
        stack = [head]
        while stack:
            for parent in parents[stack[-1]]:
                if parent in parents and parent not in seen:
                    seen.add(parent)
                    stack.append(parent)
                    break
            else:
                yield stack.pop(), head


def arrival_order(
    parents: Mapping[_Node, Sequence[_Node]],
    by_age: Sequence[_Node],
    with_children: _Seen[_Node],
    seen: _Seen[_Node],
) -> Iterator[tuple[_Node, _Node]]:
    """The landing order of commits that come with no branch: that of each tip in turn, from the oldest."""
    for tip in by_age:
        if tip not in with_children:
            yield from landing_order(parents, tip, seen)
    # Any commit that is left is part of a cycle, which only made-up records have.
    for tip in by_age:
        if tip not in seen:
            yield from landing_order(parents, tip, seen)
