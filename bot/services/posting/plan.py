"""What is to become of each item in one channel's queue."""

import json
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

from pyroaring import BitMap64
from sqlalchemy import Connection

from bot.render.blocks import Json, fitted
from bot.store.delivery import outbox, sent
from bot.store.delivery.outbox import Item, MessageKind, Outgoing

Items = Mapping[int, Item]


class Plan:
    """It is drawn up under a read, and saved in one short write. An item that it does not mention needs no message."""

    def __init__(self, channel: str, items: Items, recalled: dict[str, str]) -> None:
        self.channel, self.items = channel, items
        # What the channel has heard although the database had forgotten it: by token, the message's key.
        self.recalled = recalled
        self.made: list[Outgoing] = []
        self._withheld: dict[str, list[int]] = defaultdict(list)
        self.missed: list[int] = []
        # By commit, whether the channel was last told that it is gone, where the database had forgotten that.
        self.told_gone: dict[int, bool] = {}
        self.added: list[Item] = []
        self._told: dict[str, BitMap64] = {}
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
        self._told[message.key] = BitMap64(told)
        return message.key

    def settle(self, kind: MessageKind, told: Iterable[int], key: str = "", layout: str | None = None) -> None:
        """These items take effect as if such a message had been sent."""
        self._settled.append((Outgoing(self.channel, key, kind, "", layout=layout), {n: self.items[n] for n in told}))

    def withhold(self, number: int, repo: str) -> None:
        """The item is to wait until the channel is cleared for the repository."""
        self._withheld[repo].append(number)

    def spend(self, token: str) -> str | None:
        """The key of a forgotten message that told this. The same thing may be told again later."""
        if key := self.recalled.pop(token, None):
            self._spent.append(token)
        return key

    def save(self, connection: Connection) -> None:
        outbox.add_messages(connection, self.made, self._told)
        outbox.withhold(connection, self._withheld)
        sent.note_heard(connection, self.channel, dict.fromkeys(self.missed, sent.MISSED))
        sent.spend_recalled(connection, self.channel, self._spent)
        for message, items in self._settled:
            sent.apply(connection, message, items)
        for commit_id, is_gone in self.told_gone.items():
            sent.note_removed(connection, self.channel, [commit_id], is_gone)
        outbox.enqueue(connection, self.added)
        kept = BitMap64(chain(*self._told.values(), *self._withheld.values()))
        outbox.dequeue(connection, [number for number in self.items if number not in kept])
