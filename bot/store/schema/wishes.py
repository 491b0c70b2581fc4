"""What people have asked for in Slack."""

from sqlalchemy import Boolean, Column, Double, Table, Text, false

from bot.store.schema.columns import Key, Serial, key, metadata, required

subscriptions = Table(
    "subscriptions",
    metadata,
    Column("id", Serial, primary_key=True),
    required("channel", Key),
    required("filter", Text),
    required("cadence", Text),
    required("user_id", Text),
    required("public_only", Boolean),
    Column("made_while_shared", Boolean, nullable=False, server_default=false()),
    sqlite_autoincrement=True,
)

# Clicks and events that some process has taken on. Slack may send one again, and to any replica.
claims = Table("claims", metadata, key("key", Key), required("claimed_at", Double))
