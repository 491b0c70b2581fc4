"""What people have asked for in Slack."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text, text

from bot.store.schema.columns import Key, Serial, key, metadata, required

_UNFINISHED = text("work IS NOT NULL")

subscriptions = Table(
    "subscriptions",
    metadata,
    Column("id", Serial, primary_key=True),
    required("channel", Key),
    required("filter", Text),
    required("cadence", Text),
    required("user_id", Text),
    required("public_only", Boolean),
    Column("since", BigInteger, nullable=False, server_default="0"),  # the last news from before it was made
    Column("in_sight", Text),  # unset if that is not known, and then it may be any
    sqlite_autoincrement=True,
)

# Clicks and events that some process has taken on. Slack may send one again, and to any replica.
claims = Table(
    "claims",
    metadata,
    key("key", Key),
    required("claimed_at", Double),
    Column("work", Text),  # what is still to be done, if another process could finish it
    required("tries", Integer),
    Index("claims_unfinished", "key", sqlite_where=_UNFINISHED, postgresql_where=_UNFINISHED),
)
