"""What is worked out from the facts, and can be worked out again."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Table, Text

from bot.store.schema.columns import Key, key, metadata, required

# One part of what is derived for one repository, by one version of the code and settings.
derivations = Table(
    "derivations",
    metadata,
    key("id", Integer),  # random, so that none comes back after a restore
    required("part", Key),
    required("repo", Key),  # empty for the index of words, which is of all
    required("version", Key),
    required("done_to", Integer),  # it covers the repository's commits up to this id
    Column("problem", Text),  # with the latest commit that was passed over
    required("begun_at", Double),
    Column("retired_at", Double),  # when another took its place; its rows are then cleared away
)

links = Table(
    "links",
    metadata,
    key("derivation", Integer),
    key("source", Integer),
    key("target", Integer),
    key("kind", Key),
    required("nuance", Text),
    required("quote", Text),
    Index("links_by_target", "derivation", "target"),
    Index("links_by_kind", "derivation", "kind"),
)
# What a commit can be looked up by: its review's number, its title, its blobs.
clues = Table(
    "clues",
    metadata,
    key("derivation", Integer),
    key("clue", BigInteger),
    key("commit_id", Integer),
    sqlite_with_rowid=False,
)
# The commits of each kind, in one block of ids.
kinds = Table(
    "kinds", metadata, key("derivation", Integer), key("block", Integer), key("kind", Key), required("ids", LargeBinary)
)
# Commits that name a target that has not arrived.
awaiting = Table(
    "awaiting",
    metadata,
    key("derivation", Integer),
    key("landed", BigInteger),
    key("commit_id", Integer),
    sqlite_with_rowid=False,
)

# A repository's folder moves, and how far the search for them has got.
moves = Table(
    "moves",
    metadata,
    key("derivation", Integer),
    required("digest", BigInteger),  # of the moves
    required("progress", Text),
    required("moves", Text),
)
# When each file of a folder came and went.
folders = Table(
    "folders",
    metadata,
    key("derivation", Integer),
    key("folder", BigInteger),  # a hash of its path
    required("entries", Text),
)

# A segment indexes the commits after the one before it, up to `last`. It is written once, at the end of each table.
segments = Table(
    "segments",
    metadata,
    key("id", Integer),
    required("landed", LargeBinary),
    required("authors", LargeBinary),
    Column("derivation", Integer, nullable=False, server_default="1"),
    Column("last", Integer, nullable=False, server_default="0"),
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

# How far a repository's diffs have been read: the fields of `Progress`.
code_progress = Table(
    "code_progress",
    metadata,
    key("derivation", Integer),
    *(required(name, LargeBinary) for name in ("on_lines", "main_line", "summed", "breaking", "incomplete")),
    required("skipped", Text),
)
code_summaries = Table(
    "code_summaries",
    metadata,
    key("derivation", Integer),
    key("commit_id", Integer),
    Column("base", Integer),  # set for a commit on a first-parent line
    required("summary", LargeBinary),
)
# The uses of each name on the default branch, in buckets by its hash.
code_sums = Table(
    "code_sums", metadata, key("derivation", Integer), key("bucket", Integer), required("sums", LargeBinary)
)
# Each has the pages of the commits after the one before it, up to `last`.
code_segments = Table(
    "code_segments", metadata, key("derivation", Integer), key("last", Integer), required("size", Integer)
)
code_pages = Table(
    "code_pages",
    metadata,
    key("derivation", Integer),
    key("segment", Integer),
    key("kind", Key),
    key("last_name", Key),
    required("names", LargeBinary),
    required("numbers", LargeBinary),
)
