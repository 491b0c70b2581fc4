"""What channels have heard, and have yet to."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from bot.store.schema.columns import Key, Serial, key, metadata, required, where_set

# An address is a channel as it was named: `#name` or an id.
addresses = Table("addresses", metadata, key("address", Key), required("channel", Key))

digest_marks = Table(
    "digest_marks",
    metadata,
    key("address", Key),
    key("cadence", Key),
    required("schedule", Text),
    required("due_after", Double),
    Column("covered_to", BigInteger),
)

# What a channel has yet to be told. It becomes rows of `messages` when its turn comes.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    required("address", Key),
    required("kind", Text),
    Column("commit_id", Integer),
    Column("subscription_id", BigInteger),
    Column("detail", Text),
    required("queued_at", Double),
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
    Column("layout", Text),  # what is needed to draw it again
    required("is_private", Boolean),
    Column("waiting_since", Double),  # unset once it is sent
    Column("attempted_at", Double),  # set while Slack may have it without our knowing
    Column("ts", Text),
    Index("messages_by_key", "channel", "key", unique=True),
    where_set("messages_waiting", "waiting_since"),
)

heard = Table(
    "heard",
    metadata,
    key("commit_id", Integer),
    key("channel", Key),
    required("message", Text),
    sqlite_with_rowid=False,
)

# Why a channel, or an address that names none, is waiting.
holds = Table(
    "holds",
    metadata,
    key("channel", Key),
    required("problem", Text),
    required("failures", Integer),
    required("retry_at", Double),
)

leases = Table("leases", metadata, key("name", Key), required("owner", Text), required("expires_at", Double))
