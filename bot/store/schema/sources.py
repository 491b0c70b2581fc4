"""How far each source has been read."""

from sqlalchemy import BigInteger, Column, Double, LargeBinary, Table, Text

from bot.store.schema.columns import Key, key, metadata, required

repos = Table(
    "repos",
    metadata,
    key("name", Key),
    Column("default_branch", Text),
    Column("followed", Text),  # the branch patterns of the last whole read
    Column("fingerprint", Text),  # of the refs then
    Column("read_at", Double),  # when it began
    Column("tried_at", Double),
    Column("problem", Text),
    Column("seen", LargeBinary),  # commits that were ever on a followed branch
    Column("gone", LargeBinary),  # those of them that are on none now
)

refs = Table(
    "refs",
    metadata,
    key("repo", Key),
    key("kind", Key),  # branch, tag, the cursor of a read under way, or a tag's id peeled to its commit
    key("name", Key),
    required("sha", Text),
    required("bases", Text),  # its id, or for a tag off the followed branches the ids where it leaves them
    required("outside", Text),  # such a tag's own commits
    required("time", BigInteger),
)

inbox_files = Table(
    "inbox_files",
    metadata,
    key("repo", Key),
    key("name", Key),
    required("stamp", Text),
    Column("problem", Text),
)
