"""Commits gain blob ids. Those stored already have none until their source is read again."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("commits", sa.Column("submodules", sa.LargeBinary))
    op.add_column("commits", sa.Column("blobs", sa.LargeBinary))
