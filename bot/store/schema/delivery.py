"""What channels have heard, and have yet to."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from bot.store.schema.columns import Key, Serial, key, metadata, required, where_set

# An address is a channel as it was named: `#name` or an id.
addresses = Table("addresses", metadata, key("address", Key), required("channel", Key))

# When each channel was first found to be archived.
archived = Table("archived", metadata, key("channel", Key), required("since", Double))

digest_marks = Table(
    "digest_marks",
    metadata,
    key("address", Key),
    key("cadence", Key),
    key("repo", Key),  # empty in a mark of format 0001, which stood for every repository
    required("schedule", Text),  # empty once the address has stopped wanting such digests
    required("due_after", Double),
    Column("covered_to", BigInteger),
    Column("earlier_news", LargeBinary),  # what was news already when the mark was made
    Column("covered", LargeBinary),  # the commits that its digests have accounted for
)

# One row: the commits that arrived as news, and not as history that was read silently.
news = Table("news", metadata, key("id", Integer), required("commits", LargeBinary))

# What a channel has yet to be told. A row stays until the message that is made of it has been sent.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    required("address", Key),
    required("kind", Text),
    Column("commit_id", Integer),
    Column("subscription_id", BigInteger),
    Column("detail", Text),
    Column("repo", Key),  # where it has no commit to say so
    required("queued_at", Double),
    Column("message", Key),  # the key of the waiting message that tells it
    Column("waits_for", Key),  # the repository that the channel is not cleared for
    Index("outbox_by_address", "address"),
    sqlite_autoincrement=True,
)

messages = Table(
    "messages",
    metadata,
    Column("id", Serial, primary_key=True),
    required("channel", Key),
    required("key", Key),
    required("kind", Text),
    Column("parent", Text),  # the key of the message that it continues or edits
    required("content", Text),
    Column("layout", Text),  # what is needed to draw it again, or what a digest covers
    Column("repos", Text),  # those that it may speak of; unset if that is not known
    Column("facts", Text),  # for its metadata, by which a restored database learns what it told
    Column("waiting_since", Double),  # unset once it is sent
    Column("attempted_at", Double),  # by Slack's clock; set while Slack may have it without our knowing
    Column("ts", Text),
    Index("messages_by_key", "channel", "key", unique=True),
    where_set("messages_waiting", "waiting_since"),
)

heard = Table(
    "heard",
    metadata,
    key("commit_id", Integer),
    key("channel", Key),
    required("message", Text),  # empty if the commit left the history before the channel's turn came
    Column("is_removed", Boolean),  # the channel has been told that a force push took it
    sqlite_with_rowid=False,
)

# What messages that Slack has, and that the database had forgotten, say that they told.
recalled = Table("recalled", metadata, key("channel", Key), key("token", Key), required("message", Text))

# One row, if the database has ever been restored: when, and until digests have taken note, what was news then.
restores = Table("restores", metadata, key("id", Integer), required("at", Double), Column("news", LargeBinary))

# Messages that Slack may have twice.
doubts = Table(
    "doubts",
    metadata,
    key("channel", Key),
    key("message", Key),
    Column("thread", Text),
    required("since", Double),
    required("looks", Integer),
)

# The notices that are given only once.
topics = Table("topics", metadata, key("address", Key), key("topic", Key))

# Why a channel, or an address that names none, is waiting.
holds = Table(
    "holds",
    metadata,
    key("channel", Key),
    required("problem", Text),
    required("failures", Integer),
    required("retry_at", Double),
    required("seconds", Double),
    required("is_broken", Boolean),
    required("since", Double),
)

# What is wrong with a process, for `status` to say wherever it is asked.
troubles = Table("troubles", metadata, key("name", Key), required("problem", Text))

leases = Table("leases", metadata, key("name", Key), required("owner", Text), required("beat", BigInteger))
