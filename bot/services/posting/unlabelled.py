"""What a message told, where its metadata has only its key, as in version 0.1.0. It is read off the message itself."""

import json
import re
from collections.abc import Iterator

from bot.slack.client import Json, Posted

_SHA = re.compile(r"(?:<[^|]*\|)?([0-9a-f]{7})>?")


def tokens_of(post: Posted) -> list[str]:
    """A digest's key is its slot. A SHA counts only where a post names its own commit, never where it cites one."""
    if post.kind == "digest":
        return post.key.split()[:1]
    labels = (label for block in json.loads(post.blocks) for label in _labels(block)) if post.kind == "commits" else ()
    return [found[1] for label in labels if (found := _SHA.fullmatch(label))]


def has_a_thread(post: Posted) -> bool:
    return post.kind == "commits" and " more in the thread" in post.blocks


def _labels(block: Json) -> Iterator[str]:
    """The parts of a line of small print, and the start of each row of a list."""
    for part in block.get("elements", ()):
        if block["type"] == "context":
            yield part.get("text", "")
        elif part["type"] == "rich_text_list":
            yield from (first.get("text", "") for row in part["elements"] for first in row["elements"][:1])
