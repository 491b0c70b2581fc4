"""What is to become of each item in one channel's queue."""

import hashlib
import json
import time
import uuid
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection

from bot.render.blocks import Json, fitted
from bot.store import outbox, sent
from bot.store.outbox import Item, MessageKind, Outgoing

Items = Mapping[int, Item]


def token_of(*parts: str) -> str:
    """Stands for them in a message's metadata, which anyone in the workspace can read."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


class Plan:
    """It is drawn up under a read, and saved in one short write. An item that it does not mention needs no message."""

    def __init__(self, channel: str, items: Items, recalled: dict[str, str]) -> None:
        self.channel, self.items = channel, items
        # What the channel has heard although the database had forgotten it: by token, the message's key.
        self.recalled = recalled
        self.made: list[Outgoing] = []
        self.withheld: dict[int, str] = {}
        self.missed: list[int] = []
        self._carriers: dict[int, str] = {}
        self._settled: list[tuple[Outgoing, Items]] = []
        self._spent: list[str] = []

    def send(
        self, kind: MessageKind, content: Json, repos: Iterable[str] | None, told: Iterable[int], *,
        key: str | None = None, parent: str | None = None, layout: str | None = None, facts: Json | None = None,
    ) -> str:  # fmt: skip
        """Adds a message that tells these items, and gives its key."""
        message = Outgoing(self.channel, key or uuid.uuid4().hex, kind, json.dumps(fitted(content)), parent, layout)
        message.repos = None if repos is None else " ".join(sorted(repos))
        message.facts, message.waiting_since = json.dumps(facts or {}), time.time()
        self.made.append(message)
        self._carriers |= dict.fromkeys(told, message.key)
        return message.key

    def settle(self, kind: MessageKind, told: Iterable[int], key: str = "", layout: str | None = None) -> None:
        """These items take effect as if such a message had been sent."""
        self._settled.append((Outgoing(self.channel, key, kind, "", layout=layout), {n: self.items[n] for n in told}))

    def spend(self, token: str) -> str | None:
        """The key of a forgotten message that told this. The same thing may be told again later."""
        if key := self.recalled.pop(token, None):
            self._spent.append(token)
        return key

    def save(self, connection: Connection) -> None:
        outbox.add_messages(connection, self.made, self._carriers)
        outbox.withhold(connection, self.withheld)
        sent.note_heard(connection, self.channel, dict.fromkeys(self.missed, sent.MISSED))
        sent.spend_recalled(connection, self.channel, self._spent)
        for message, items in self._settled:
            sent.apply(connection, message, items)
        outbox.dequeue(connection, self.items.keys() - self._carriers.keys() - self.withheld.keys())
