"""The commits as their sources gave them, and the counters that say what has changed."""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, Table, Text

from bot.store.schema.columns import Key, key, metadata, required, where_set

# One row. Reading it tells a process whether what it holds in memory is current.
state = Table(
    "state",
    metadata,
    key("id", Integer),
    required("last_commit", Integer),
    required("refs_version", BigInteger),
    required("subscriptions_version", BigInteger),
    Column("facts_version", BigInteger, nullable=False, server_default="0"),  # raised when stored commits change
    Column("derived_version", BigInteger, nullable=False, server_default="0"),  # and when a derivation does
)

# Ids count up from 1 without a gap, so that a set of commits is a small bitmap.
commits = Table(
    "commits",
    metadata,
    key("id", Integer),
    required("repo", Key),
    required("sha", Key),
    required("parents", Text),
    required("landed", BigInteger),
    required("author_id", Integer),
    required("author_name", Text),
    required("author_email", Text),
    Column("brought_by", Key),
    Column("stamp", Integer),  # random, so that a restored database can be told from the one remembered
    required("message", Text),
    required("paths", LargeBinary),
    Column("submodules", LargeBinary),
    Column("blobs", LargeBinary),  # unset in rows of format 0001
    Index("commits_by_sha", "sha", "repo", unique=True),
    where_set("commits_by_merge", "brought_by"),
)

authors = Table("authors", metadata, key("id", Integer), required("name", Text), required("email", Text))

# A commit with no row here has one parent: the id before its own.
parent_links = Table(
    "parent_links",
    metadata,
    key("id", Integer),
    required("parents", Text),  # ids, or the SHA of one that was not stored then
    Column("ancestors", LargeBinary),
)

# The few files that are read, such as .mailmap, as the default branch has them.
repo_files = Table("repo_files", metadata, key("repo", Key), key("path", Key), required("text", Text))
