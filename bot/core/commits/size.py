"""How large a commit may be, and how many fit in memory at once.

Commits are handled in batches, by their length. Indexing cuts a batch further, since length does not tell what it
unfolds into: a path names a folder for each segment, and one CamelCase token can be found by a hundred words.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from bot.core.commits.commit import Commit
from bot.core.commits.words import tokens, words_of

MAX_PATH_LENGTH = 4096
MAX_PATH_DEPTH = 128
MAX_MESSAGE_LENGTH = 4 << 20
# In characters.
HEAVIEST_BATCH, _EACH_COMMIT = 3 << 20, 300
# In entries, each of which takes about 250 bytes while it is indexed.
BULKIEST_COMMIT = 800_000
BULKIEST_PORTION = 400_000
_ENTRIES_OF_A_FILE, _ENTRIES_OF_A_FOLDER = 2, 6
_LONG_PATH, _ENTRIES_OF_A_LONG_PATH = 256, 10
# No commit of so few characters comes near its limit.
_SHORT = 40_000
_READ_AT_ONCE = 1 << 18

ABRIDGED = "\n\n[Too large to keep whole: its deeper paths, or the end of this message, are left out.]\n"


_Item = TypeVar("_Item")


def weight_of(commit: Commit) -> int:
    return len(commit.message) + sum(map(len, chain(commit.paths, commit.parents, commit.author)))


def in_batches(
    items: Iterable[_Item], weigh: Callable[[_Item], int], heaviest: int = HEAVIEST_BATCH
) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    total = 0
    for item in items:
        weight = weigh(item) + _EACH_COMMIT
        if batch and total + weight > heaviest:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += weight
    if batch:
        yield batch


def fit_in(commits: Sequence[Commit], most: int, with_messages: bool = True) -> bool:
    """Takes no more time or memory than `most` entries would."""
    paths = chain.from_iterable(commit.paths for commit in commits)
    return _entries((commit.message for commit in commits if with_messages), paths, most) <= most


def _entries(messages: Iterable[str], paths: Iterable[str], most: int) -> int:
    """Their different words, files and folders, counted until there are over `most`."""
    places, names, count = {""}, set(), 0
    for path in paths:
        entries = _ENTRIES_OF_A_FILE
        while path not in places:
            places.add(path)
            count += entries + len(path) // _LONG_PATH * _ENTRIES_OF_A_LONG_PATH
            entries = _ENTRIES_OF_A_FOLDER
            path, _, name = path.rpartition("/")
            names.add(name)
            if count > most:
                return count
    del places
    for texts in (["/".join(names)], messages):
        count += _words(texts, most - count)
    return count


def _words(texts: Iterable[str], most: int) -> int:
    spellings: set[str] = set()
    for text in texts:
        for start in range(0, len(text), _READ_AT_ONCE):
            spellings.update(tokens(text[start : start + _READ_AT_ONCE]))
            if len(spellings) > most:
                return len(spellings)
    count, words = len(spellings), set[str]()
    while spellings and len(words) <= most:
        words.update(words_of(spellings.pop()))
    return max(count, len(words))


def in_portions(commits: Sequence[Commit], with_messages: bool = True) -> Iterator[Sequence[Commit]]:
    """Stretches that can each be indexed in memory. A commit that is bulkier than that has one of its own."""
    if len(commits) > 1 and not fit_in(commits, BULKIEST_PORTION, with_messages):
        yield from in_portions(commits[: len(commits) // 2], with_messages)
        yield from in_portions(commits[len(commits) // 2 :], with_messages)
    elif commits:
        yield commits


def is_too_bulky(commit: Commit) -> bool:
    return len(commit.message) + sum(map(len, commit.paths)) > _SHORT and not fit_in([commit], BULKIEST_COMMIT)


def is_too_long(path: str) -> bool:
    return len(path) > MAX_PATH_LENGTH or path.count("/") >= MAX_PATH_DEPTH


def abridge(commit: Commit) -> None:
    """Brings a commit that cannot be refused within the limits, and says so in its message.

    A folder stands for what is in it, so the commit stays in the areas and the answers of its upper folders.
    """
    message, paths = commit.message, commit.paths
    if len(message) > MAX_MESSAGE_LENGTH:
        commit.message = message[:MAX_MESSAGE_LENGTH]
    if max(map(len, paths), default=0) >= MAX_PATH_DEPTH and any(map(is_too_long, paths)):
        commit.paths = _upper((path[:MAX_PATH_LENGTH] for path in paths), MAX_PATH_DEPTH)
    while is_too_bulky(commit):
        if _words([commit.message], BULKIEST_COMMIT // 2) > BULKIEST_COMMIT // 2:
            commit.message = commit.message[: len(commit.message) // 2]
        else:
            commit.paths = _shallower(commit.paths)
    if commit.paths is not paths:
        commit.blobs, commit.submodules = b"", ()  # a part of a change proves nothing
    if commit.paths is not paths or commit.message is not message:
        commit.message += ABRIDGED


def _shallower(paths: Sequence[str]) -> tuple[str, ...]:
    depth = 1 + max(path.count("/") for path in paths)
    return _upper(paths, depth * 2 // 3) if depth > 1 else tuple(paths[: len(paths) // 2])


def _upper(paths: Iterable[str], depth: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys("/".join(path.split("/", depth)[:depth]).rstrip("/") for path in paths))
