"""The commit graph. Most commits have one parent, the id before their own, and need no row.

The others have one: a first commit, a merge, or the start of a branch. From one row to the next, the ids run in a
straight line.
"""

import heapq
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, select

from bot.core.commits.commit import Commit
from bot.store.database.bitmaps import packed
from bot.store.database.statements import fetch, insert_rows, upsert
from bot.store.facts import commits
from bot.store.schema.facts import commits as commit_rows
from bot.store.schema.facts import parent_links

# One row in so many keeps its ancestors, so that no walk is long.
_SHORTCUT_EVERY = 16
_SHA_LENGTH = 40

_BELOW = (
    select(parent_links)
    .where(parent_links.c.id <= bindparam("id"))
    .order_by(parent_links.c.id.desc())
    .limit(bindparam("count"))
)
_SHA_OF = select(commit_rows.c.repo, commit_rows.c.sha).where(commit_rows.c.id == bindparam("id"))


def add(connection: Connection, new: Sequence[Commit], is_whole: bool) -> None:
    """Links stored commits of one repository. `is_whole` says that all their ancestors are stored."""
    repo = new[0].repo
    before = connection.execute(_SHA_OF, {"id": new[0].id - 1}).first()
    previous = [before.sha if before and before.repo == repo else None, *(commit.sha for commit in new)]
    found = [commit for commit, last in zip(new, previous, strict=False) if commit.parents != (last,)]
    if not found:
        return
    ids = {commit.sha: commit.id for commit in new}
    for off_branch in (False, True) if new[0].off_branch else (False,):
        missing = {sha for commit in found for sha in commit.parents if sha not in ids}
        ids |= commits.ids_of(connection, repo, missing, off_branch)
    rows = [(commit.id, _linked(commit.parents, ids), None) for commit in found]
    insert_rows(connection, parent_links, rows)
    if is_whole:
        remember(connection, repo, [commit.id for commit in found if commit.id % _SHORTCUT_EVERY == 0])


def relink(connection: Connection, repo: str, is_whole: bool) -> None:
    """After commits have gained parents, or ancestors have been stored later than their descendants."""
    columns = commit_rows.c.id, commit_rows.c.parents
    of_repo = (
        select(*columns).join(parent_links, parent_links.c.id == commit_rows.c.id).where(commit_rows.c.repo == repo)
    )
    found: Sequence[Any] = connection.execute(of_repo.order_by(commit_rows.c.landed, commit_rows.c.id)).all()
    ids = commits.ids_of(connection, repo, {sha for _, parents in found for sha in parents.split()})
    rows = [{"id": number, "parents": _linked(parents.split(), ids), "ancestors": None} for number, parents in found]
    upsert(connection, parent_links, rows)
    for number, _ in found[::_SHORTCUT_EVERY] if is_whole else ():
        remember(connection, repo, [number])


def _linked(parents: Iterable[str], ids: dict[str, int]) -> str:
    return " ".join(str(ids.get(sha, sha)) for sha in parents)


def remember(connection: Connection, repo: str, ids: Iterable[int]) -> None:
    """Stores the ancestors of these commits, all of which must be stored."""
    for number in sorted(ids):
        found = ancestors(connection, repo, [number])
        upsert(connection, parent_links, [{"id": number, "parents": "", "ancestors": packed(found)}])


def ancestors(connection: Connection, repo: str, ids: Iterable[int]) -> BitMap:
    """These commits and every stored one that they descend from."""
    found = BitMap()
    waiting = [-number for number in ids]
    heapq.heapify(waiting)  # negated, so that the highest comes first
    # The rows up to the id `top`, read a page at a time.
    page: Sequence[Any] = ()
    top = 0
    while waiting:
        number = -heapq.heappop(waiting)
        if number in found:
            continue
        if not page or not page[0][0] <= number <= top:
            count = min(4 * len(page) or _SHORTCUT_EVERY, 4096)
            top, page = number, list(fetch(connection, _BELOW, id=number, count=count))[::-1]
        start, parents, shortcut = page[bisect_right(page, number, key=lambda row: int(row[0])) - 1]
        found.add_range(start, number + 1)
        if shortcut:
            found |= BitMap.deserialize(shortcut)
            continue
        for parent in _parent_ids(connection, repo, parents):
            heapq.heappush(waiting, -parent)
    return found


def _parent_ids(connection: Connection, repo: str, linked: str) -> list[int]:
    """A parent that was not stored when the row was written is there by its SHA, and may have arrived since.

    The released format gives such a one no mark, and a SHA can be all digits, so only its length tells.
    """
    ids = [int(parent) for parent in linked.split() if len(parent) < _SHA_LENGTH]
    if shas := [parent for parent in linked.split() if len(parent) >= _SHA_LENGTH]:
        ids += commits.ids_of(connection, repo, shas).values()
    return ids
