"""Commits gain blob ids, which those stored already lack until their source is read again, and lose what is derived."""

import sqlalchemy as sa
from alembic import op

_Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.drop_index("commits_by_title", "commits")
    op.drop_index("commits_by_review", "commits")
    op.drop_column("commits", "review")
    op.drop_column("commits", "title_key")
    op.add_column("commits", sa.Column("stamp", sa.Integer))
    op.add_column("commits", sa.Column("submodules", sa.LargeBinary))
    op.add_column("commits", sa.Column("blobs", sa.LargeBinary))
    op.drop_column("state", "last_sealed")
    for counter in ("facts_version", "evidence_version"):
        op.add_column("state", sa.Column(counter, sa.BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "repo_files",
        sa.Column("repo", _Key, primary_key=True),
        sa.Column("path", _Key, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "unrouted",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("commit_id", sa.Integer, nullable=False),
        sa.Column("branches", sa.Text, nullable=False),
        sa.Column("wanted", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    # So that the next read looks at the tags and files again.
    op.execute("UPDATE repos SET fingerprint = 'format 0001' WHERE fingerprint IS NOT NULL")
