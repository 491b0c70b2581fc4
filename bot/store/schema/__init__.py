"""The tables. A change to a released one needs a migration, and a new `REVISION`."""

from bot.store.schema import delivery, derived, facts, requests, sources
from bot.store.schema.columns import metadata

__all__ = ["REVISION", "delivery", "derived", "facts", "metadata", "requests", "sources"]

REVISION = "0003"
