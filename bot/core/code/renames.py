"""What has replaced the names that a diff takes out of the code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher
from functools import lru_cache

from bot.core.code.names import looks_like_code, names_of, tokens
from bot.core.code.patches import FileDiff, Hunk

_MOST_LINES = _MOST_COMPARED = 400
# How alike two names must be if several lines show the change; if one does; and if none does.
_RELATED, _ALIKE, _VERY_ALIKE = 0.3, 0.6, 0.75
_PARTS = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_IN_THE_CALL = rb'(?:(?!\);?\r?\n|--[a-z]|"[a-z][\w-]*",).){0,200}?'
_ALIAS = re.compile(rb'"(?:--)?([a-z][\w-]++)",%s[Dd]eprecated%s--([a-z][\w-]*\w)' % ((_IN_THE_CALL,) * 2), re.DOTALL)


def renames(files: Sequence[FileDiff], gone: Set[bytes], new: Set[bytes]) -> dict[bytes, bytes]:
    """The evidence is lines that are the same but for the name, or else the one new name nearby that is like it."""
    votes: dict[bytes, Counter[bytes]] = defaultdict(Counter)
    nearby: dict[bytes, set[bytes]] = defaultdict(set)
    uses: Counter[bytes] = Counter()
    spellings = {dashes + name for name in gone for dashes in (b"", b"--")}
    for hunk in (hunk for file in files if file.blobs[1] for hunk in file.hunks or ()):
        if hunk.old_count and hunk.new_count and not spellings.isdisjoint(found := tokens(hunk.removed)):
            uses.update(here := [token.strip(b"-") for token in found if token in spellings])
            for old, now in _swaps(hunk, gone, new) if hunk.old_count + hunk.new_count <= _MOST_LINES else ():
                votes[old][now] += 1
            if len(set(here)) * len(born := new & set(_words(hunk.added))) <= _MOST_COMPARED:
                for old in here:
                    nearby[old] |= born
    sure = {old: heir for old, counts in votes.items() if (heir := _by_many_lines(old, counts, uses[old], new))}
    named = (pair for file in files for pair in aliases(file.removed).items())
    sure |= {old: heir for old, heir in named if old in gone and heir not in gone}
    taken = set(sure.values())
    likely = {old: _by_likeness(old, votes.get(old), nearby[old] - taken) for old in uses.keys() - sure.keys()}
    claims = Counter(likely.values())
    return dict(sorted((sure | {old: now for old, now in likely.items() if now and claims[now] == 1}).items()))


def aliases(lines: bytes) -> dict[bytes, bytes]:
    """The flags that are defined as deprecated, each with the one to use instead."""
    found = _ALIAS.findall(lines) if b"eprecated" in lines else ()
    return {old: heir for old, heir in found if old != heir and names_of(heir)}


def _by_many_lines(old: bytes, votes: Counter[bytes], uses: int, new: Set[bytes]) -> bytes | None:
    ((now, count),) = votes.most_common(1)
    if count < 2 or 3 * count < 2 * votes.total() or not names_of(now):
        return None
    if now not in new:
        return now if _likeness(old, now) >= _ALIKE else None
    is_everywhere = count > 2 and 2 * count > uses and looks_like_code(old)
    return now if is_everywhere or _likeness(old, now) >= _RELATED else None


def _by_likeness(old: bytes, votes: Counter[bytes] | None, born: Set[bytes]) -> bytes | None:
    """A line that is the same may be a neighbour's, as in a list. So no other new name may be as like it."""
    # A flag and its variable have the same words, and each is replaced by its own kind.
    ranked = sorted(((_likeness(old, each), (b"-" in each) == (b"-" in old), each) for each in born), reverse=True)
    if not ranked or (ranked[1:] and ranked[0][:2] == ranked[1][:2]):
        return None
    likeness, _, now = ranked[0]
    if votes:
        return now if now in votes and likeness >= _ALIKE else None
    return now if looks_like_code(old) and likeness >= _VERY_ALIKE else None


def _words(line: bytes) -> list[bytes]:
    return [token.strip(b"-") for token in tokens(line)]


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
    """The share of their words that they have in common, or of their letters if each is one word."""
    ones, others = _parts(one), _parts(other)
    if len(ones) <= 1 >= len(others):
        ratio = SequenceMatcher(None, one.lower(), other.lower()).ratio()
        return ratio if ratio >= _VERY_ALIKE else 0
    return 2 * len(ones & others) / (len(ones) + len(others))


@lru_cache(1 << 10)
def _parts(name: bytes) -> frozenset[bytes]:
    return frozenset(part.lower().removesuffix(b"s") for part in _PARTS.findall(name))
