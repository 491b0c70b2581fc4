"""What has replaced the names that a diff takes out of the code."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher

from bot.core.code.names import looks_like_code, names_of, tokens
from bot.core.code.patches import FileDiff, Hunk

_MOST_LINES = 400
# How alike two names must be if the new one was in the code already, or stands on no line like the old one's.
_ALIKE, _VERY_ALIKE = 0.5, 0.8
_MOST_COMPARED = 400


def renames(files: Sequence[FileDiff], gone: Set[bytes], new: Set[bytes]) -> dict[bytes, bytes]:
    """The evidence is a line that is the same but for the name, or else a new name that is nearly the old one."""
    votes: dict[bytes, Counter[bytes]] = defaultdict(Counter)
    nearby: dict[bytes, Set[bytes]] = {}
    for hunk in (hunk for file in files for hunk in file.hunks or ()):
        if min(hunk.old_count, hunk.new_count) > 0 and (here := gone & _names(hunk.removed)):
            for old, now in _swaps(hunk, gone, new) if hunk.old_count + hunk.new_count <= _MOST_LINES else ():
                votes[old][now] += 1
            if len(here) * len(born := new & _names(hunk.added)) <= _MOST_COMPARED:
                nearby |= {old: born for old in here if born}
    found = {}
    for old, counts in votes.items():
        ((now, count),) = counts.most_common(1)
        is_of_code = looks_like_code(old) or looks_like_code(now)
        if (
            2 * count > counts.total()
            and names_of(now)
            and ((now in new and is_of_code) or _likeness(old, now) >= _ALIKE)
        ):
            found[old] = now
    taken = set(found.values())
    for old in filter(looks_like_code, sorted(nearby.keys() - votes.keys())):
        likeness, now = max(((_likeness(old, each), each) for each in nearby[old] - taken), default=(0, b""))
        if likeness >= _VERY_ALIKE:
            taken.add(found.setdefault(old, now))
    return found


def _words(line: bytes) -> list[bytes]:
    return [token.strip(b"-") for token in tokens(line)]


def _names(lines: bytes) -> set[bytes]:
    return {token.strip(b"-") for token in set(tokens(lines))}


def _swaps(hunk: Hunk, gone: Set[bytes], new: Set[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Lines are paired by their place if there are as many of each, and otherwise by all that they keep."""
    removed, added = ([_words(line) for line in lines.split(b"\n")[1:]] for lines in (hunk.removed, hunk.added))
    if len(removed) != len(added):
        by_rest: dict[tuple[bytes, ...], list[list[bytes]]] = defaultdict(list)
        for words in added:
            by_rest[tuple([b"" if word in new else word for word in words])].append(words)
        rests = [tuple([b"" if word in gone else word for word in words]) for words in removed]
        uses = Counter(rests)
        added = [by_rest[rest].pop(0) if uses[rest] == len(by_rest[rest]) == 1 else [] for rest in rests]
    for before, after in zip(removed, added, strict=True):
        if len(before) == len(after) and not gone.isdisjoint(before):
            changed = [(old, now) for old, now in zip(before, after, strict=True) if old != now]
            if len(changed) <= max(1, len(before) // 2):
                yield from ((old, now) for old, now in changed if old in gone)


def _likeness(one: bytes, other: bytes) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()
