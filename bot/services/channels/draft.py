"""A message that is ready to be sent."""

from collections.abc import Collection
from dataclasses import dataclass

from pyroaring import BitMap

from bot.render.blocks import Json
from bot.store.delivery.messages import MessageKind
from bot.store.delivery.told import Told


@dataclass(frozen=True)
class Draft:
    """A new message. The table `messages` explains the last three fields."""

    kind: MessageKind
    content: Json
    repos: Collection[str] | None  # those that it may speak of; None for any
    told: Told
    metadata: Json
    thread: str | None = None
    listing: Json | None = None
    rest: BitMap | None = None
