"""What messages that Slack has, and that the database had forgotten, say that they told."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, delete, select

from bot.store.database.statements import among, fetch, upsert
from bot.store.schema.delivery import recalled

# Among the tokens of a channel whose posts have not been read since a restore.
UNREAD = "?"

_ALL = select(recalled)


def token_of(*parts: str) -> str:
    """It gives nothing away, since anyone in the workspace can read metadata."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def load(connection: Connection) -> dict[str, dict[str, str]]:
    """By channel and token, the key of the message that has it."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for channel, token, key in fetch(connection, _ALL):
        found[channel][token] = key
    return dict(found)


def add(connection: Connection, channel: str, key: str, tokens: Iterable[str]) -> None:
    upsert(connection, recalled, [{"channel": channel, "token": token, "message": key} for token in tokens])


def mark_unread(connection: Connection, channels: Iterable[str]) -> None:
    for channel in channels:
        add(connection, channel, "", [UNREAD])


def remove(connection: Connection, channel: str, tokens: Collection[str]) -> None:
    if tokens:
        spent = delete(recalled).where(recalled.c.channel == channel, among(recalled.c.token, "tokens"))
        connection.execute(spent, {"tokens": tokens})
