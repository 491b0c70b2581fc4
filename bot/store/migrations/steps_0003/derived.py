"""Derivations are each of one repository. Links and moves are kept, and stand in until they are worked out again."""

import time
from itertools import count
from typing import Any

import sqlalchemy as sa
from alembic import op
from pyroaring import BitMap

_Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_BY_COMMIT = {"links": "source", "clues": "commit_id", "awaiting": "commit_id"}
# Those of format 0002 are lower.
_FIRST_NEW_ID = (1 << 30) + 2


def _key(name: str, kind: Any = sa.Integer) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _run(statement: str, **values: object) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def upgrade() -> None:
    op.rename_table("joints", "parent_links")
    op.alter_column("state", "evidence_version", new_column_name="derived_version")
    # The keys of rules have changed, so that a repository can be renamed. They are applied again.
    op.execute("DELETE FROM area_postings")

    old = _run("SELECT id, part, version, done_to FROM derivations ORDER BY done_to, used_at").all()
    op.drop_table("derivations")
    op.create_table(
        "derivations", _key("id"), _required("part", _Key), _required("repo", _Key), _required("version", _Key),
        _required("done_to", sa.Integer), sa.Column("problem", sa.Text), _required("begun_at", sa.Double),
        sa.Column("retired_at", sa.Double),
    )  # fmt: skip
    furthest = {row.part: row for row in old}
    for row in old:
        if row.part == "words":
            _add(row.id, "words", "", row.version, row.done_to)
    for (number,) in _run("SELECT DISTINCT derivation FROM segments EXCEPT SELECT id FROM derivations").all():
        _add(number, "words", "", "0", 0, retired_at=0)
    new_ids = count(_FIRST_NEW_ID)
    _split_links(furthest.get("findings"), new_ids)
    _split_moves(furthest.get("moves"), new_ids)


def _add(number: int, part: str, repo: str, version: str, done_to: int, retired_at: float | None = None) -> None:
    _run(
        "INSERT INTO derivations VALUES (:id, :part, :repo, :version, :done_to, NULL, :now, :retired_at)",
        id=number, part=part, repo=repo, version=version, done_to=done_to, now=time.time(), retired_at=retired_at,
    )  # fmt: skip


def _split_links(old: Any, new_ids: "count[int]") -> None:
    """The largest repository keeps the id, so that most rows stay as they are."""
    for table in (*_BY_COMMIT, "kinds"):
        _run(f"DELETE FROM {table} WHERE derivation <> :kept", kept=old.id if old else 0)
    if not old:
        return
    members: dict[str, BitMap] = {}
    for number, place in _run("SELECT id, repo FROM commits"):
        members.setdefault(place.removesuffix("/tags"), BitMap()).add(number)
    kinds = _run("SELECT block, kind, ids FROM kinds").all()
    _run("DELETE FROM kinds")
    for rank, repo in enumerate(sorted(members, key=lambda repo: -len(members[repo]))):
        number = next(new_ids) if rank else old.id
        _add(number, "links", repo, old.version, old.done_to)
        for table, column in _BY_COMMIT.items() if rank else ():
            own = f"{column} IN (SELECT id FROM commits WHERE repo IN (:repo, :tags))"
            _run(f"UPDATE {table} SET derivation = :new WHERE {own}", new=number, repo=repo, tags=f"{repo}/tags")
        for block, kind, packed in kinds:
            if ids := BitMap.deserialize(packed) & members[repo]:
                values = {"new": number, "block": block, "kind": kind, "ids": ids.serialize()}
                _run("INSERT INTO kinds VALUES (:new, :block, :kind, :ids)", **values)


def _split_moves(old: Any, new_ids: "count[int]") -> None:
    op.create_table(
        "moves", _key("derivation"), _required("digest", sa.BigInteger), _required("progress", sa.Text),
        _required("moves", sa.Text),
    )  # fmt: skip
    op.execute("CREATE TABLE old_folders AS SELECT * FROM folders")
    op.drop_table("folders")
    op.create_table("folders", _key("derivation"), _key("folder", sa.BigInteger), _required("entries", sa.Text))
    for (repo,) in _run("SELECT repo FROM layouts WHERE derivation = :old", old=old.id).all() if old else ():
        which = {"new": (number := next(new_ids)), "old": old.id, "repo": repo}
        _add(number, "moves", repo, old.version, old.done_to)
        own = "WHERE derivation = :old AND repo = :repo"
        _run(f"INSERT INTO moves SELECT :new, digest, progress, moves FROM layouts {own}", **which)
        _run(f"INSERT INTO folders SELECT :new, folder, entries FROM old_folders {own}", **which)
    op.drop_table("layouts")
    op.drop_table("old_folders")
