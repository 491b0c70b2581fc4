"""Subscriptions note whether their channel was shared when they were made, and clicks and events get a table."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column(
        "subscriptions", sa.Column("made_while_shared", sa.Boolean, nullable=False, server_default=sa.false())
    )
    key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "claims",
        sa.Column("key", key, primary_key=True),
        sa.Column("claimed_at", sa.Double, nullable=False),
        sa.Column("work", sa.Text),
        sa.Column("tries", sa.Integer, nullable=False),
    )
    is_set = sa.text("work IS NOT NULL")
    op.create_index("claims_unfinished", "claims", ["key"], sqlite_where=is_set, postgresql_where=is_set)
