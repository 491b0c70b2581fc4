"""How far each source has been read."""

from sqlalchemy import BigInteger, Boolean, Column, Double, LargeBinary, Table, Text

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
    Column("source", Text),  # where it is read from, by which it is known under a new name
    Column("renamed_to", Text),  # set in all that is left of an old name
    Column("warning", Text),  # what the last read could not tell
    Column("unheard", LargeBinary),  # commits that were read silently and are still to be announced
    Column("lacks_evidence", Boolean),  # it has commits of format 0001, to be read again
)

refs = Table(
    "refs",
    metadata,
    key("repo", Key),
    key("kind", Key),  # a RefKind
    key("name", Key),
    required("sha", Text),
    required("bases", Text),  # its id, or for a tag off the followed branches the ids where it leaves them
    required("outside", Text),  # such a tag's own commits
    required("time", BigInteger),
)

# What force pushes have taken off each branch, and it has not got back.
dropped = Table("dropped", metadata, key("repo", Key), key("branch", Key), required("commits", LargeBinary))

# Commits of inbox files that are partly stored. They are announced together when the rest is.
unannounced = Table("unannounced", metadata, key("repo", Key), key("lane", Key), required("ids", LargeBinary))

inbox_files = Table(
    "inbox_files",
    metadata,
    key("repo", Key),
    key("name", Key),
    required("stamp", Text),
    Column("problem", Text),
)
