"""Repositories gain what renames, shallow clones and reads in several transactions need."""

import sqlalchemy as sa
from alembic import op

_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    for name in ("source", "renamed_to", "warning"):
        op.add_column("repos", sa.Column(name, sa.Text))
    op.add_column("repos", sa.Column("unheard", sa.LargeBinary))
    op.add_column("repos", sa.Column("lacks_evidence", sa.Boolean))
    op.execute("UPDATE repos SET lacks_evidence = TRUE")
    op.create_table(
        "unannounced",
        sa.Column("repo", _KEY, primary_key=True),
        sa.Column("lane", _KEY, primary_key=True),
        sa.Column("ids", sa.LargeBinary, nullable=False),
    )
