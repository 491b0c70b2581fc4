"""The tables. A change to a released one needs a migration, and a new `REVISION`."""

from bot.store.schema import delivery, derived, facts, sources, wishes
from bot.store.schema.columns import metadata

__all__ = ["REVISION", "delivery", "derived", "facts", "metadata", "sources", "wishes"]

REVISION = "0002"
