"""What is known of each source: its refs, its last read and its inbox files."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, Row, bindparam, delete, select, update

from bot.store.database.bitmaps import packed, unpacked
from bot.store.database.statements import among, fetch, fetch_value, upsert
from bot.store.schema.facts import state
from bot.store.schema.sources import dropped, inbox_files, refs, repos, unannounced

# Besides the source's own: how far a read or a second reading has got on a branch, the commit of an annotated tag's id,
# and a commit at which a shallow clone ends.
RefKind = Literal["branch", "tag", "cursor", "reread", "peeled", "cut"]

_REPO = select(repos).where(repos.c.name == bindparam("name"))
_RENAMED_TO = _REPO.with_only_columns(repos.c.renamed_to)
_REFS = select(refs.c.name, refs.c.sha, refs.c.bases, refs.c.outside, refs.c.time).where(
    refs.c.repo == bindparam("repo"), refs.c.kind == bindparam("kind")
)
_DROP_REFS = delete(refs).where(
    refs.c.repo == bindparam("of"), refs.c.kind == bindparam("sort"), among(refs.c.name, "names")
)
_DROPPED = select(dropped.c.branch, dropped.c.commits).where(dropped.c.repo == bindparam("repo"))
_NEW_VERSION = update(state).values(refs_version=state.c.refs_version + 1)

# In place of a fingerprint, from when a read has moved the branches until it has stored the tags.
TAGS_UNREAD = "tags to be read"


class Ref(NamedTuple):
    """A branch, a tag or a cursor, and where it is in the stored history. The table `refs` explains the fields."""

    sha: str
    bases: tuple[int, ...] = ()
    outside: tuple[str, ...] = ()
    time: int = 0


class InboxFile(NamedTuple):
    stamp: str
    problem: str | None


@dataclass(frozen=True)
class RepoState:
    """How far one source has been read. The table `repos` explains the fields."""

    default_branch: str | None = None
    followed: str | None = None
    fingerprint: str | None = None
    read_at: float | None = None
    tried_at: float | None = None
    problem: str | None = None
    seen: BitMap = field(default_factory=BitMap)
    gone: BitMap = field(default_factory=BitMap)
    source: str | None = None
    renamed_to: str | None = None
    warning: str | None = None
    unheard: BitMap | None = None
    lacks_evidence: bool = False

    @property
    def is_current(self) -> bool:
        """Whether its last read worked. After a restore there has been none."""
        return bool(self.tried_at and not self.problem)


def load(connection: Connection, name: str) -> RepoState:
    return _state(connection.execute(_REPO, {"name": name}).first())


def load_all(connection: Connection) -> dict[str, RepoState]:
    return {row.name: _state(row) for row in connection.execute(select(repos))}


def was_renamed(connection: Connection, name: str) -> bool:
    return fetch_value(connection, _RENAMED_TO, name=name) is not None


def _state(row: Row[Any] | None) -> RepoState:
    values: dict[str, Any] = {
        key: BitMap.deserialize(value) if isinstance(value, bytes) else value
        for key, value in (row._asdict() if row else {}).items()
        if key != "name" and value is not None
    }
    return RepoState(**values)


def half_read(connection: Connection) -> list[str]:
    """The repositories of which a read is under way, or was cut off without failing."""
    has_cursor = select(refs).filter_by(repo=repos.c.name, kind="cursor").exists()
    is_unfinished = has_cursor | (repos.c.fingerprint == TAGS_UNREAD)
    return list(connection.scalars(select(repos.c.name).where(is_unfinished, repos.c.problem.is_(None))))


def save(connection: Connection, name: str, **values: str | float | BitMap | None) -> None:
    row = {key: packed(value) if isinstance(value, BitMap) else value for key, value in values.items()}
    upsert(connection, repos, [{"name": name, **row}])


def prove_writable(connection: Connection) -> None:
    """Writes about as much as storing a commit does, and keeps none of it."""
    save(connection, "", problem=os.urandom(1 << 16).hex())
    connection.execute(delete(repos).filter_by(name=""))


def load_refs(connection: Connection, repo: str, kind: RefKind) -> dict[str, Ref]:
    return {
        name: Ref(sha, tuple(map(int, bases.split())), tuple(outside.split()), time)
        for name, sha, bases, outside, time in fetch(connection, _REFS, repo=repo, kind=kind)
    }


def save_refs(
    connection: Connection, repo: str, kind: RefKind, changed: dict[str, Ref], deleted: Iterable[str] = ()
) -> None:
    rows = [
        {"repo": repo, "kind": kind, "name": name, "sha": ref.sha, "bases": " ".join(map(str, ref.bases)),
         "outside": " ".join(ref.outside), "time": ref.time}
        for name, ref in changed.items()
    ]  # fmt: skip
    upsert(connection, refs, rows)
    if kind in ("branch", "tag"):
        connection.execute(_NEW_VERSION)
    if deleted:
        connection.execute(_DROP_REFS, {"of": repo, "sort": kind, "names": deleted})


def load_dropped(connection: Connection, repo: str) -> dict[str, BitMap]:
    return {branch: unpacked(ids) for branch, ids in fetch(connection, _DROPPED, repo=repo)}


def save_dropped(connection: Connection, repo: str, by_branch: Mapping[str, BitMap]) -> None:
    upsert(connection, dropped, [{"repo": repo, "branch": b, "commits": packed(ids)} for b, ids in by_branch.items()])


def load_unannounced(connection: Connection, repo: str, lane: str) -> BitMap:
    return unpacked(connection.scalar(select(unannounced.c.ids).filter_by(repo=repo, lane=lane)))


def save_unannounced(connection: Connection, repo: str, lane: str, ids: BitMap) -> None:
    upsert(connection, unannounced, [{"repo": repo, "lane": lane, "ids": packed(ids)}])


def load_inbox(connection: Connection, repo: str, broken_only: bool = False) -> dict[str, InboxFile]:
    statement = select(inbox_files).where(inbox_files.c.repo == repo)
    rows = connection.execute(statement.where(inbox_files.c.problem.is_not(None)) if broken_only else statement)
    return {row.name: InboxFile(row.stamp, row.problem) for row in rows}


def save_inbox(connection: Connection, repo: str, files: dict[str, InboxFile], deleted: Iterable[str] = ()) -> None:
    upsert(connection, inbox_files, [{"repo": repo, "name": name, **file._asdict()} for name, file in files.items()])
    if deleted:
        statement = delete(inbox_files).where(inbox_files.c.repo == repo, among(inbox_files.c.name, "names"))
        connection.execute(statement, {"names": deleted})
