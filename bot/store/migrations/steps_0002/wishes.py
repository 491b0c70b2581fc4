"""Subscriptions note whether their channel was shared when they were made."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column(
        "subscriptions", sa.Column("made_while_shared", sa.Boolean, nullable=False, server_default=sa.false())
    )
