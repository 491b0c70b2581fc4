"""Commit rows: written once, found by id, SHA, review or title."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, null, select

from bot.core.commits.commit import Commit, Identity
from bot.core.commits.conventions import review_of
from bot.core.commits.words import Phrase
from bot.core.links.reverts import bare_title, title_key
from bot.store.database import among, insert_rows
from bot.store.schema.facts import authors, commits

_ROWS = select(*(column for column in commits.c if column.name not in ("review", "title_key")))
_IN_REPO = commits.c.repo == bindparam("repo")
_BY_ID = _ROWS.where(among(commits.c.id, "ids"))
_BRIEF = _BY_ID.with_only_columns(*list(_ROWS.selected_columns)[:-3], null(), null(), null())
_MESSAGES = select(commits.c.id, commits.c.message).where(among(commits.c.id, "ids"))
_BETWEEN = _ROWS.where(commits.c.id.between(bindparam("first"), bindparam("last"))).order_by(commits.c.id)
_BY_PREFIX = _ROWS.where(commits.c.sha >= bindparam("low"), commits.c.sha < bindparam("high"), _IN_REPO).limit(20)
_BY_REVIEW = _ROWS.where(commits.c.review == bindparam("number"), _IN_REPO).order_by(commits.c.id.desc()).limit(100)
_BY_TITLE = _ROWS.where(commits.c.title_key == bindparam("key"), _IN_REPO).order_by(commits.c.id.desc()).limit(50)
_BY_MERGE = _ROWS.where(commits.c.brought_by == bindparam("sha"), _IN_REPO).order_by(commits.c.id)
_IDS = select(commits.c.sha, commits.c.id).where(among(commits.c.sha, "shas"), _IN_REPO)
_AUTHORS = select(authors.c.name, authors.c.email).where(authors.c.id > bindparam("after")).order_by(authors.c.id)


def insert(connection: Connection, new: Sequence[Commit]) -> None:
    insert_rows(connection, commits, map(_row, new))


def _row(commit: Commit) -> tuple[object, ...]:
    review = review_of(commit)
    return (
        commit.id, commit.repo, commit.sha, " ".join(commit.parents), commit.landed, commit.author_id, *commit.author,
        commit.brought_by, review and review.number, title_key(bare_title(commit)), commit.message,
        "\0".join(commit.paths).encode(), "\0".join(commit.submodules).encode() or None, commit.blobs,
    )  # fmt: skip


def _load(connection: Connection, statement: Executable, **values: Any) -> list[Commit]:
    rows: Sequence[Any] = connection.execute(statement, values).all()
    return [
        Commit(
            sha, tuple(parents.split()), Identity(name, email), message,
            _unpacked(paths), landed, merge, repo, number, author_id, blobs or b"", _unpacked(submodules),
        )
        for number, repo, sha, parents, landed, author_id, name, email, merge, message, paths, submodules, blobs in rows
    ]  # fmt: skip


def _unpacked(paths: bytes | None) -> tuple[str, ...]:
    return tuple(paths.decode().split("\0")) if paths else ()


def by_id(connection: Connection, ids: Iterable[int], with_paths: bool = True) -> list[Commit]:
    """In the order asked for."""
    ids = list(ids)
    found = (
        {commit.id: commit for commit in _load(connection, _BY_ID if with_paths else _BRIEF, ids=ids)} if ids else {}
    )
    return [found[number] for number in ids]


def having(connection: Connection, phrase: Phrase, ids: Iterable[int]) -> list[int]:
    """Reads no more of each row than it must: a phrase of common words has many to read."""
    if phrase.may_be_in_a_path:
        return [
            commit.id for commit in _load(connection, _BY_ID, ids=ids) if phrase.is_in(commit.message, commit.paths)
        ]
    rows: Sequence[Any] = connection.execute(_MESSAGES, {"ids": ids}).all()
    return [number for number, message in rows if phrase.is_in(message, ())]


def between(connection: Connection, first: int, last: int) -> list[Commit]:
    return _load(connection, _BETWEEN, first=first, last=last)


def by_sha(connection: Connection, repo: str, prefix: str) -> list[Commit]:
    return _load(connection, _BY_PREFIX, repo=repo, low=prefix, high=prefix + "g")


def by_review(connection: Connection, repo: str, number: int) -> list[Commit]:
    """The latest first."""
    return _load(connection, _BY_REVIEW, repo=repo, number=number)


def by_title(connection: Connection, repo: str, title: str) -> list[Commit]:
    """The latest few that have this bare title."""
    found = _load(connection, _BY_TITLE, repo=repo, key=title_key(title))
    return [commit for commit in found if bare_title(commit) == title]


def brought_by(connection: Connection, merge: Commit) -> list[Commit]:
    return [commit for commit in _load(connection, _BY_MERGE, repo=merge.repo, sha=merge.sha) if not commit.is_merge]


def ids_of(connection: Connection, repo: str, shas: Iterable[str]) -> dict[str, int]:
    rows: Sequence[Any] = connection.execute(_IDS, {"repo": repo, "shas": shas}).all()
    return dict(rows)


def authors_after(connection: Connection, count: int) -> list[Identity]:
    return [Identity(*row) for row in connection.execute(_AUTHORS, {"after": count}).all()]
