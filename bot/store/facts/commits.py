"""Commit rows, found by id or SHA.

An answer holds many commits at once, so a large one comes with its paths packed and without the middle of its message.
Only `whole` leaves it as it is, and `batches` sees to it that those fit in memory.
"""

import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Select, bindparam, case, func, null, select, update

from bot.core.commits.commit import Commit, Identity, title_of
from bot.core.commits.packed import packed
from bot.core.commits.words import Phrase
from bot.store.database.statements import among, fetch, insert_rows
from bot.store.schema.facts import authors, commits

# A commit that only a tag has is stored apart, so that it can still land on a branch later, as news.
# No repository's name has a slash.
_OFF_BRANCH = "/tags"
# In characters, of a message or of a list of paths.
LONGEST_HELD = 64 << 10

_SMALL = [column for column in commits.c if column.name not in ("stamp", "message", "paths", "submodules", "blobs")]
_WHOLE = select(*_SMALL, commits.c.message, commits.c.paths, commits.c.submodules, commits.c.blobs)
# A longer message is cut just past that length, and longer files are unset, so that a statement's rows fit in memory.
_MESSAGE = func.substr(commits.c.message, 1, LONGEST_HELD + 1)
_IS_LIGHT = func.length(commits.c.paths) + func.coalesce(func.length(commits.c.blobs), 0) <= LONGEST_HELD
_PATHS, _BLOBS = (case((_IS_LIGHT, column)) for column in (commits.c.paths, commits.c.blobs))
_ROWS = select(*_SMALL, _MESSAGE, _PATHS, commits.c.submodules, _BLOBS)
_IN_REPO = among(commits.c.repo, "repos")
_BY_ID = _ROWS.where(among(commits.c.id, "ids"))
_WHOLE_BY_ID = _WHOLE.where(among(commits.c.id, "ids")).order_by(commits.c.id)
_MESSAGES = select(commits.c.id, _MESSAGE).where(among(commits.c.id, "ids"))
_WHOLE_MESSAGES = select(commits.c.id, commits.c.message).where(among(commits.c.id, "ids"))
_BY_PREFIX = _ROWS.where(commits.c.sha >= bindparam("low"), commits.c.sha < bindparam("high"), _IN_REPO).limit(20)
_BY_SHAS = _ROWS.where(among(commits.c.sha, "shas"), _IN_REPO)
_WITHOUT_FILES = {
    each: each.with_only_columns(*_SMALL, _MESSAGE, null(), null(), null()) for each in (_BY_ID, _BY_SHAS)
}
_BY_MERGE = _ROWS.where(commits.c.brought_by == bindparam("sha"), _IN_REPO).order_by(commits.c.id)
_IDS = select(commits.c.sha, commits.c.id).where(among(commits.c.sha, "shas"), commits.c.repo == bindparam("repo"))
_STAMP = select(commits.c.stamp).where(commits.c.id == bindparam("id"))
_AUTHORS_BY_ID = select(authors).where(among(authors.c.id, "ids"))
_AUTHORS = select(authors.c.name, authors.c.email).where(authors.c.id > bindparam("after")).order_by(authors.c.id)


def _place(repo: str, off_branch: bool) -> str:
    return repo + _OFF_BRANCH if off_branch else repo


def insert(connection: Connection, new: Sequence[Commit]) -> None:
    stamp = secrets.randbits(31)
    rows = (
        (c.id, _place(c.repo, c.off_branch), c.sha, " ".join(c.parents), c.landed, c.author_id, *c.author,
         c.brought_by, stamp, c.message, *_files(c))
        for c in new
    )  # fmt: skip
    insert_rows(connection, commits, rows)


def _files(commit: Commit) -> tuple[bytes, bytes | None, bytes]:
    return "\0".join(commit.paths).encode(), "\0".join(commit.submodules).encode() or None, commit.blobs


def amend(connection: Connection, changed: Sequence[Commit]) -> None:
    """Replaces their times, parents and files."""
    columns = "which", "landed", "parents", "paths", "submodules", "blobs"
    rows = [dict(zip(columns, (c.id, c.landed, " ".join(c.parents), *_files(c)), strict=True)) for c in changed]
    connection.execute(update(commits).where(commits.c.id == bindparam("which")), rows)


def rename(connection: Connection, old: str, new: str) -> None:
    for off_branch in (False, True):
        connection.execute(update(commits).filter_by(repo=_place(old, off_branch)).values(repo=_place(new, off_branch)))


def _commit(row: Any) -> Commit:
    number, place, sha, parents, landed, author_id, name, email, merge, message, paths, submodules, blobs = row
    return Commit(
        sha, tuple(parents.split()), Identity(name, email), message, _split(paths), landed, merge,
        place.removesuffix(_OFF_BRANCH), number, author_id, blobs or b"", _split(submodules), "/" in place,
    )  # fmt: skip


def _each(connection: Connection, statement: Select[Any], with_paths: bool = True, **values: Any) -> Iterator[Commit]:
    """A large commit is read by itself, when its turn comes."""
    for row in list(fetch(connection, statement if with_paths else _WITHOUT_FILES[statement], **values)):
        if len(row[-4]) > LONGEST_HELD or (with_paths and row[-3] is None):
            yield _large(connection, row[0])
        else:
            yield _commit(row)


def _large(connection: Connection, number: int) -> Commit:
    """Its paths are packed as they are read, since as strings they take several times their length."""
    ((*start, paths, submodules, blobs),) = fetch(connection, _WHOLE_BY_ID, ids=[number])
    commit = _commit((*start, None, submodules, blobs))
    commit.paths = packed(path[0].decode() for path in re.finditer(b"[^\0]+", paths))
    return commit


def _load(connection: Connection, statement: Select[Any], with_paths: bool = True, **values: Any) -> list[Commit]:
    return [_shortened(commit) for commit in _each(connection, statement, with_paths, **values)]


def _shortened(commit: Commit) -> Commit:
    if len(commit.message) > LONGEST_HELD:
        commit.message = f"{commit.message[: LONGEST_HELD // 2]}\n…\n{commit.message[-LONGEST_HELD // 2 :]}"
        commit.title = title_of(commit.message)
    return commit


def _split(paths: bytes | None) -> tuple[str, ...]:
    return tuple(paths.decode().split("\0")) if paths else ()


def by_id(connection: Connection, ids: Iterable[int], with_paths: bool = True) -> list[Commit]:
    """In the order asked for."""
    ids = list(ids)
    found = {commit.id: commit for commit in _load(connection, _BY_ID, with_paths, ids=ids)} if ids else {}
    return [found[number] for number in ids]


def having(connection: Connection, phrase: Phrase, ids: Iterable[int], check_time: Callable[[], None]) -> list[int]:
    """Reads no more of each row than it must: a phrase of common words has many to read."""
    found = []
    if not phrase.may_be_in_a_path:
        rows = list(fetch(connection, _MESSAGES, ids=ids))
        found = [
            number for number, message in rows if len(message) <= LONGEST_HELD and phrase.is_in(message, (), check_time)
        ]
        ids = [number for number, message in rows if len(message) > LONGEST_HELD]
    rest = _each(connection, _BY_ID, ids=ids) if ids else ()
    return found + [commit.id for commit in rest if phrase.is_in(commit.message, commit.paths, check_time)]


def messages(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    """By id, and uncut: the caller sees to it that they fit in memory."""
    return dict(fetch(connection, _WHOLE_MESSAGES, ids=ids))


def titles(connection: Connection, ids: Iterable[int]) -> Iterator[tuple[int, str]]:
    """Each with its id."""
    return ((number, title_of(message)) for number, message in fetch(connection, _MESSAGES, ids=ids))


def whole(connection: Connection, ids: Iterable[int]) -> list[Commit]:
    """By rising id."""
    return [_commit(row) for row in fetch(connection, _WHOLE_BY_ID, ids=ids)]


def by_sha(connection: Connection, repo: str, prefix: str) -> list[Commit]:
    """One that is stored both on and off the branches comes twice."""
    return _load(connection, _BY_PREFIX, repos=[repo, repo + _OFF_BRANCH], low=prefix, high=prefix + "g")


def by_shas(
    connection: Connection, repo: str, shas: Iterable[str], off_branch: bool = False, with_paths: bool = True
) -> list[Commit]:
    return _load(connection, _BY_SHAS, with_paths, repos=[_place(repo, off_branch)], shas=shas)


def brought_by(connection: Connection, merge: Commit) -> list[Commit]:
    found = _load(connection, _BY_MERGE, repos=[_place(merge.repo, merge.off_branch)], sha=merge.sha)
    return [commit for commit in found if not commit.is_merge]


def ids_of(connection: Connection, repo: str, shas: Iterable[str], off_branch: bool = False) -> dict[str, int]:
    return dict(fetch(connection, _IDS, repo=_place(repo, off_branch), shas=shas))


def stamp_of(connection: Connection, number: int) -> int | None:
    stamp: int | None = connection.scalar(_STAMP, {"id": number})
    return stamp


def authors_after(connection: Connection, count: int) -> list[Identity]:
    return [Identity(*row) for row in fetch(connection, _AUTHORS, after=count)]


def authors_by_id(connection: Connection, ids: Iterable[int]) -> dict[int, Identity]:
    return {number: Identity(name, email) for number, name, email in fetch(connection, _AUTHORS_BY_ID, ids=ids)}
