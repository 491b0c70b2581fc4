"""What people have asked for in Slack."""

from sqlalchemy import Boolean, Column, Table, Text

from bot.store.schema.columns import Key, Serial, metadata, required

subscriptions = Table(
    "subscriptions",
    metadata,
    Column("id", Serial, primary_key=True),
    required("channel", Key),
    required("filter", Text),
    required("cadence", Text),
    required("user_id", Text),
    required("public_only", Boolean),
    sqlite_autoincrement=True,
)
