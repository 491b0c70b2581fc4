"""What is derived gains versions. The index of words is kept as it is; links and kinds are worked out again."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

_Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _key(name: str, kind: Any = sa.Integer) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def upgrade() -> None:
    op.create_table(
        "derivations", _key("id"), _required("part", _Key), _required("version", _Key),
        _required("done_to", sa.Integer), _required("used_at", sa.Double),
    )  # fmt: skip
    op.add_column("segments", sa.Column("derivation", sa.Integer, nullable=False, server_default="1"))
    op.add_column("segments", sa.Column("last", sa.Integer, nullable=False, server_default="0"))
    op.execute("UPDATE segments SET last = id")
    op.execute(f"INSERT INTO derivations SELECT 1, 'words', '1', coalesce(max(id), 0), {time.time()} FROM segments")
    op.execute("DELETE FROM area_postings")

    op.drop_table("links")
    op.create_table(
        "links", _key("derivation"), _key("source"), _key("target"), _key("kind", _Key),
        _required("nuance", sa.Text), _required("quote", sa.Text),
    )  # fmt: skip
    op.create_index("links_by_target", "links", ["derivation", "target"])
    op.create_index("links_by_kind", "links", ["derivation", "kind"])
    op.create_table(
        "clues", _key("derivation"), _key("clue", sa.BigInteger), _key("commit_id"), sqlite_with_rowid=False
    )
    op.create_table("kinds", _key("derivation"), _key("block"), _key("kind", _Key), _required("ids", sa.LargeBinary))
    op.create_table(
        "awaiting", _key("derivation"), _key("landed", sa.BigInteger), _key("commit_id"), sqlite_with_rowid=False
    )
    op.create_table(
        "layouts", _key("derivation"), _key("repo", _Key), _required("digest", sa.BigInteger),
        _required("progress", sa.Text), _required("moves", sa.Text),
    )  # fmt: skip
    op.create_table(
        "folders", _key("derivation"), _key("repo", _Key), _key("folder", sa.BigInteger), _required("entries", sa.Text)
    )
