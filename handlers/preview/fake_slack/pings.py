"""Finds what would notify somebody. The elements of rich text that do are refused before this."""

import re
from collections.abc import Iterator

from handlers.preview.fake_slack.model import Json, objects_in

_MARKED = re.compile(r"<(?:!(?!date\^)|@)[^<>]*>")
_BARE = re.compile(r"(?<![\w/])@(?:here|channel|everyone)\b")


def pings(body: Json, *, public: bool) -> list[str]:
    """Naming a user notifies them only where they can read it. A broadcast is a mistake anywhere."""
    return [mention for mention in _mentions(body) if public or not mention.startswith("<@")]


def _mentions(body: Json) -> Iterator[str]:
    converts_names = bool(body.get("link_names")) or body.get("parse") == "full"
    yield from _mentions_in(body.get("text") or "", converts_names)
    for element in objects_in(body.get("blocks")):
        if element.get("type") == "mrkdwn":
            yield from _mentions_in(element["text"], not element.get("verbatim"))


def _mentions_in(text: str, converts_names: bool) -> list[str]:
    return _MARKED.findall(text) + (_BARE.findall(text) if converts_names else [])
