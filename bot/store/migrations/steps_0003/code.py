"""The tables for what is read from diffs. They start empty."""

from typing import Any

import sqlalchemy as sa
from alembic import op

_Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_BITMAPS = ("on_lines", "main_line", "summed", "breaking", "incomplete")


def _create(table: str, keys: dict[str, Any], fields: dict[str, Any]) -> None:
    op.create_table(
        table,
        *(
            sa.Column(n, kind, primary_key=True, autoincrement=False)
            for n, kind in ({"derivation": sa.Integer} | keys).items()
        ),
        *(sa.Column(name, kind, nullable=name == "base") for name, kind in fields.items()),
    )


def upgrade() -> None:
    _create("code_progress", {}, dict.fromkeys(_BITMAPS, sa.LargeBinary) | {"skipped": sa.Text})
    _create("code_summaries", {"commit_id": sa.Integer}, {"base": sa.Integer, "summary": sa.LargeBinary})
    _create("code_sums", {"bucket": sa.Integer}, {"sums": sa.LargeBinary})
    _create("code_segments", {"last": sa.Integer}, {"size": sa.Integer})
    page = dict.fromkeys(("names", "numbers"), sa.LargeBinary)
    _create("code_pages", {"segment": sa.Integer, "kind": _Key, "last_name": _Key}, page)
