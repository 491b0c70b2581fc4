"""Keeps long work from crowding out other writers."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

_Step = TypeVar("_Step")
# A post takes several short writes in a row, and would otherwise wait for a whole step before each.
_SHARE_LEFT = 0.2


def leaving_room(steps: Iterable[_Step]) -> Iterator[_Step]:
    """Pauses between steps, for a share of the time that the last one took."""
    pause = 0.0
    for step in steps:
        if pause:
            time.sleep(pause)
        began = time.monotonic()
        yield step
        pause = (time.monotonic() - began) * _SHARE_LEFT
