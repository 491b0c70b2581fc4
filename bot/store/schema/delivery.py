"""What channels have heard, and have yet to."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from bot.store.schema.columns import Key, Serial, key, metadata, required, where_set

# An address is a channel as it was named: `#name` or an id.
addresses = Table("addresses", metadata, key("address", Key), required("channel", Key))

# When each channel was first found to be archived.
archived = Table("archived", metadata, key("channel", Key), required("since", Double))

# The commits that arrived aloud, and not as history that was read silently. A push has a row for each branch that it
# brought commits to, and one with an empty branch for those that had never been announced.
news = Table(
    "news",
    metadata,
    Column("id", Serial, primary_key=True),
    required("repo", Key),
    required("branch", Text),
    required("commits", LargeBinary),
    required("last_commit", Integer),
    required("at", Double),
    Column("waits_for", Text),  # unset once every subscription has been tried on it
    where_set("news_waiting", "waits_for"),
    sqlite_autoincrement=True,
)

# What one subscription owes its channel of one repository.
feeds = Table(
    "feeds",
    metadata,
    key("repo", Key),
    key("name", Key),
    key("address", Key),
    key("cadence", Key),
    required("since", BigInteger),  # the last news from before it began
    required("is_in_force", Boolean),  # the configuration that posts, or last posted, has it
    required("owed", LargeBinary),
    Column("waiting_since", Double),  # set while a post or a digest is owed
    # The rest is for digests.
    required("read_to", BigInteger),  # the last news that one has accounted for
    required("schedule", Text),  # under which the next is due
    required("due_after", Double),
    Column("covered_to", BigInteger),  # the end of the last one's period
    Column("slot", BigInteger),  # the end of the period of the one that is owed
    where_set("feeds_waiting", "waiting_since"),
)

# The notices that wait to be sent.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    required("address", Key),
    required("content", Text),
    Column("repos", Text),  # those that it may speak of; unset for any, even one that is no longer configured
    Column("discreet", Text),  # says nothing private, for a channel that is not cleared for them
    Column("topic", Text),
    Column("feed", Text),  # the name of the one that it is owed for, and with which it passes to another channel
    required("queued_at", Double),
    sqlite_autoincrement=True,
)

# What has been sent, or may have been. A row is written just before each attempt.
messages = Table(
    "messages",
    metadata,
    Column("id", Serial, primary_key=True),
    required("channel", Key),
    required("key", Key),
    required("kind", Text),
    required("content", Text),
    Column("listing", Text),  # what is needed to draw a list of commits again
    Column("attempted_at", Double),  # by Slack's clock; set while Slack may have a copy that we do not know of
    Column("ts", Text),
    Column("thread", Text),
    Column("told", Text),  # what to note if the attempt turns out to have worked
    Column("looks", Integer),  # set once the attempt is given up: how often it has been looked for since
    Column("rest", LargeBinary),  # the commits that are to follow in its thread
    Index("messages_by_key", "channel", "key", unique=True),
    where_set("messages_attempted", "attempted_at"),
    where_set("messages_unfinished", "rest"),
)

heard = Table(
    "heard",
    metadata,
    key("commit_id", Integer),
    key("channel", Key),
    required("message", Text),
    Column("is_removed", Boolean),  # the channel has been told that a force push took it
    Column("marks", Text),  # those that the message shows
    Column("branch", Text),  # set if the channel heard of it only for being on this branch
    Column("stale_since", Double),  # set while something that was said of it is untrue
    where_set("heard_stale", "stale_since"),
    sqlite_with_rowid=False,
)

# What each channel's digests have had.
digested = Table("digested", metadata, key("channel", Key), key("cadence", Key), required("commits", LargeBinary))

# What messages that Slack has, and that the database had forgotten, say that they told.
recalled = Table("recalled", metadata, key("channel", Key), key("token", Key), required("message", Text))

# The private repositories that a channel is waiting to be cleared for. One that is inside is no reader of them.
withheld = Table("withheld", metadata, key("channel", Key), key("repo", Key), required("is_inside", Boolean))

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
