"""Commits on disk, for input that must be seen whole before any of it is stored."""

import pickle
import sqlite3
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.commits.landing import arrival_order, landing_order
from bot.core.errors import SourceError

_TABLES = """
    CREATE TABLE commits (number INTEGER PRIMARY KEY, sha BLOB UNIQUE, landed, page);
    CREATE TABLE contents (number INTEGER PRIMARY KEY, pickled);
    CREATE TABLE parents (child INTEGER, sha BLOB);
"""
_EDGES = """
    SELECT child, coalesce(commits.number, 0) FROM parents LEFT JOIN commits USING (sha) ORDER BY parents.rowid
"""
# A log lists the newest first, so within a page the later is the older.
_BY_AGE = "SELECT number FROM commits ORDER BY landed, page, number DESC"


class Spool:
    """Takes commits in any order and gives them back in landing order, each once. One thread uses it at a time."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("", check_same_thread=False)  # SQLite removes this file, even after a kill
        self._file.executescript(_TABLES)
        self._distinct = self._given = 0

    def __del__(self) -> None:
        """Not closed by its maker: a request can be given up while a thread still reads its spool."""
        self._file.close()

    def __len__(self) -> int:
        """Repeats count."""
        return self._given

    def extend(self, paged: Iterable[tuple[int, Commit]]) -> None:
        """All of them, or none if `paged` raises. Each comes with the number of its page."""
        distinct, given = self._distinct, self._given
        with _using_the_disk(), self._file:
            for page, commit in paged:
                given += 1
                row = distinct + 1, bytes.fromhex(commit.sha), commit.landed, self._given + page
                if self._file.execute("INSERT OR IGNORE INTO commits VALUES (?, ?, ?, ?)", row).rowcount:
                    distinct += 1
                    self._file.execute("INSERT INTO contents VALUES (?, ?)", (distinct, pickle.dumps(commit)))
                    parents = [(distinct, bytes.fromhex(sha)) for sha in commit.parents]
                    self._file.executemany("INSERT INTO parents VALUES (?, ?)", parents)
        self._distinct, self._given = distinct, given
        self._file.execute("PRAGMA shrink_memory")  # many may wait their turn

    def oldest_first(self) -> Iterator[Commit]:
        """Parents before children, and unrelated ones by time."""
        with _using_the_disk():
            graph = _Graph(self._distinct, self._file.execute(_EDGES))
            by_age = array("I", (number for (number,) in self._file.execute(_BY_AGE)))
            for number, head in arrival_order(graph, by_age, graph.with_children(), BitMap()):
                commit = self._read(number)
                commit.brought_by = None if head == number else self._identify(head)[0]
                yield commit

    def landed_on(self, tip: str) -> Iterator[Commit]:
        """What `tip` reaches, each with the time of the first-parent commit that brought it."""
        with _using_the_disk():
            graph = _Graph(self._distinct, self._file.execute(_EDGES))
            for number, head in landing_order(graph, self._number_of(tip), BitMap()):
                commit = self._read(number)
                if head != number:
                    commit.brought_by, commit.landed = self._identify(head)
                yield commit

    def last_merges(self, tip: str, most: int) -> list[Commit]:
        """Those on the first-parent line of `tip`, newest first."""
        with _using_the_disk():
            graph = _Graph(self._distinct, self._file.execute(_EDGES))
            number, found, seen = self._number_of(tip), list[Commit](), BitMap()
            while number and number not in seen and len(found) < most:
                seen.add(number)
                if len(parents := graph[number]) > 1:
                    found.append(self._read(number))
                number = parents[0] if parents else 0
            return found

    def _number_of(self, sha: str) -> int:
        found = self._file.execute("SELECT number FROM commits WHERE sha = ?", [bytes.fromhex(sha)]).fetchone()
        return int(found[0]) if found else 0

    def _read(self, number: int) -> Commit:
        (pickled,) = self._file.execute("SELECT pickled FROM contents WHERE number = ?", [number]).fetchone()
        commit: Commit = pickle.loads(pickled)
        return commit

    def _identify(self, number: int) -> tuple[str, int]:
        sha, landed = self._file.execute("SELECT sha, landed FROM commits WHERE number = ?", [number]).fetchone()
        return sha.hex(), landed


class _Graph(Mapping[int, Sequence[int]]):
    """The parents of commits 1 to `count`, in a few bytes each. A parent that is not among them is 0."""

    def __init__(self, count: int, edges: Iterable[tuple[int, int]]) -> None:
        self._parents, counts = array("I"), array("I", [0]) * (count + 1)
        for child, parent in edges:
            self._parents.append(parent)
            counts[child] += 1
        self._ends = array("I", accumulate(counts))

    def __getitem__(self, number: int) -> Sequence[int]:
        if not 0 < number < len(self._ends):
            raise KeyError(number)
        return self._parents[self._ends[number - 1] : self._ends[number]]

    def __iter__(self) -> Iterator[int]:
        return iter(range(1, len(self._ends)))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def with_children(self) -> BitMap:
        return BitMap(self._parents)


@contextmanager
def _using_the_disk() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise SourceError(f"cannot keep the commits in a temporary file: {error}") from None
