"""The order in which commits reached a branch, decided by the graph and never by dates."""

from collections.abc import Iterator, Mapping, Sequence

Parents = Mapping[str, Sequence[str]]


def landing_order(parents: Parents, tip: str, seen: set[str] | None = None) -> Iterator[tuple[str, str]]:
    """Each commit of the graph that `tip` reaches, parents first, with the first-parent commit that brought it.

    Commits outside `parents`, or in `seen`, were there before. `seen` grows as commits are given.
    """
    seen = set() if seen is None else seen
    mainline = []
    while tip in parents and tip not in seen:
        seen.add(tip)
        mainline.append(tip)
        tip = parents[tip][0] if parents[tip] else ""
    for head in reversed(mainline):
        stack = [(head, iter(parents[head]))]
        while stack:
            sha, rest = stack[-1]
            for parent in rest:
                if parent in parents and parent not in seen:
                    seen.add(parent)
                    stack.append((parent, iter(parents[parent])))
                    break
            else:
                stack.pop()
                yield sha, head
