"""What is worked out from the facts, and can be worked out again."""

from sqlalchemy import BigInteger, Index, Integer, LargeBinary, Table, Text

from bot.store.schema.columns import Key, key, metadata, required

links = Table(
    "links",
    metadata,
    key("commit_id", Integer),
    key("target_id", Integer),  # 0 until the target is found
    required("kind", Text),
    required("landed", BigInteger),
    Index("links_by_target", "target_id", "landed"),
)

# A segment indexes the commits after the one before it, up to `id`. It is written once, at the end of each table.
segments = Table(
    "segments",
    metadata,
    key("id", Integer),
    required("landed", LargeBinary),
    required("authors", LargeBinary),
)
term_postings = Table(
    "term_postings",
    metadata,
    key("segment", Integer),
    key("term", Key),
    required("ids", LargeBinary),
    sqlite_with_rowid=False,
)
path_postings = Table(
    "path_postings",
    metadata,
    key("segment", Integer),
    key("name", Key),
    key("number", Integer),
    required("folder", Key),
    required("ids", LargeBinary),
    sqlite_with_rowid=False,
)
area_postings = Table(
    "area_postings",
    metadata,
    key("rule", Key),
    key("segment", Integer),
    required("ids", LargeBinary),
    sqlite_with_rowid=False,
)
# The last segment of every path as written, for patterns.
names = Table("names", metadata, key("name", Key), sqlite_with_rowid=False)
