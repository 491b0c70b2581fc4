"""Block Kit, in the forms that show text as typed and notify nobody: rich text and plain text."""

import html
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import to_json

from bot.core.query.typed_question import MAX_BUTTON_VALUE, TypedQuestion

Json = dict[str, Any]
Inline = list[Json]

# Slack states no limit for a whole message; it has been seen to refuse them from about 13,000 characters.
MAX_MESSAGE_SIZE = 12_000
_MAX_BLOCKS = 50
_MAX_NOTIFICATION = 300
# The most that `chat.update` takes.
_MAX_TEXT = 4000
# Control characters, and those that reorder the text around them.
_UNSHOWABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_MAX_CODE_SPANS = 8


def clip(words: str, most: int) -> str:
    if len(words) <= most:
        return words
    cut = words[: most - 1]
    return (cut.rpartition(" ")[0] if " " in cut[-most // 4 :] else cut).rstrip() + "…"


def _showable(words: str) -> str:
    return words if words.isprintable() else _UNSHOWABLE.sub(" ", words)


def escape(words: str) -> str:
    return words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def text(words: str, url: str | None = None, **style: bool) -> Inline:
    if not words:
        return []
    element: Json = (
        {"type": "link", "url": url, "text": _showable(words)} if url else {"type": "text", "text": _showable(words)}
    )
    if chosen := style and {name: True for name, is_on in style.items() if is_on}:
        element["style"] = chosen
    return [element]


def prose(words: str, url: str | None = None, **style: bool) -> Inline:
    """With its `code` spans as code."""
    pieces = _CODE_SPAN.split(words, _MAX_CODE_SPANS) if "`" in words else [words]
    return [part for n, piece in enumerate(pieces) for part in text(piece, url, code=n % 2 == 1, **style)]


def joined(parts: Iterable[Inline], separator: str = " · ") -> Inline:
    found: Inline = []
    for part in filter(None, parts):
        found += (text(separator) if found else []) + part
    return found


def line(elements: Inline) -> Json:
    return {"type": "rich_text_section", "elements": elements}


def quote(elements: Inline) -> Json:
    return {"type": "rich_text_quote", "elements": elements}


def bullets(items: Iterable[Inline]) -> Json:
    return {"type": "rich_text_list", "style": "bullet", "elements": [line(item) for item in items]}


def preformatted(words: str) -> Json:
    return {"type": "rich_text_preformatted", "elements": text(words)}


def numbered(items: Iterable[Inline], skipped: int = 0) -> Json:
    return bullets(items) | {"style": "ordered", "offset": skipped}


def rich(*parts: Json) -> list[Json]:
    """A block of those parts that are not empty, or no block."""
    kept = [part for part in parts if part["elements"]]
    return [{"type": "rich_text", "elements": kept}] if kept else []


def plain(words: str, most: int = 2000) -> Json:
    return {"type": "plain_text", "text": _showable(clip(words, most)) or " ", "emoji": False}


def small_link(label: str, url: str | None) -> Json:
    """For a context block, where only mrkdwn can link. The label is ours: a SHA or a number."""
    return {"type": "mrkdwn", "text": f"<{escape(url)}|{label}>", "verbatim": True} if url else plain(label)


def context(*elements: str | Json | None) -> list[Json]:
    kept = [plain(element) if isinstance(element, str) else element for element in elements if element]
    return [{"type": "context", "elements": kept}] if kept else []


def header(words: str) -> list[Json]:
    return [{"type": "header", "text": plain(words, 150)}]


def button(label: str, action: str, value: TypedQuestion | str) -> Json:
    value = value.dump() if isinstance(value, TypedQuestion) else value
    return {"type": "button", "text": plain(label, 75), "action_id": action, "value": value}


def action_of(button: Json) -> str:
    """Without the place that `actions` adds, since Slack wants the ids in one block to differ."""
    return str(button["action_id"]).partition(":")[0]


def actions(*buttons: Json | None) -> list[Json]:
    kept = [each for each in buttons if each and len(each["value"]) <= MAX_BUTTON_VALUE]
    # Paging never takes the first place, so one click too many cannot post in public.
    kept.sort(key=lambda each: action_of(each) != "share")
    elements = [each | {"action_id": f"{action_of(each)}:{place}"} for place, each in enumerate(kept)]
    return [{"type": "actions", "elements": elements}] if elements else []


def chart(title: str, points: list[tuple[str, int]]) -> list[Json]:
    series = [{"name": "Commits", "data": [{"label": label, "value": value} for label, value in points]}]
    bars = {"type": "bar", "series": series, "axis_config": {"categories": [label for label, _ in points]}}
    return [{"type": "data_visualization", "title": title, "chart": bars}]


def dumps(value: object) -> str:
    return to_json(value).decode()


def size(value: object) -> int:
    return len(dumps(value))


def message(notification: str, blocks: list[Json]) -> Json:
    return {"text": escape(_showable(clip(notification, _MAX_NOTIFICATION))), "blocks": blocks, "mrkdwn": False}


def fitted(made: Json) -> Json:
    """Within Slack's limits, at the cost first of links and then of all formatting."""
    blocks = made["blocks"]
    if size(blocks) > MAX_MESSAGE_SIZE:
        for node in [node for node in _nodes(blocks) if node.get("type") == "link"]:
            node["type"] = "text"
            del node["url"]
        if size(blocks) > MAX_MESSAGE_SIZE:
            return _text_only(made)
    return made if len(blocks) <= _MAX_BLOCKS else _text_only(made)


def _nodes(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        yield from _nodes(value.get("elements"))
    elif isinstance(value, list):
        for item in value:
            yield from _nodes(item)


def has_chart(made: Json) -> bool:
    return any(block["type"] == "data_visualization" for block in made.get("blocks", ()))


def plainer(made: Json) -> Json | None:
    """What to try when Slack refuses a message: text bars for its chart, then text alone, then nothing."""
    if has_chart(made):
        bars = [
            rich(preformatted(_bars(block)))[0] if block["type"] == "data_visualization" else block
            for block in made["blocks"]
        ]
        return made | {"blocks": bars}
    return _text_only(made) if made.get("blocks") else None


def _text_only(made: Json) -> Json:
    words = escape(as_text(made))
    if len(words) > _MAX_TEXT:
        words = re.sub(r"&\w*…$", "…", clip(words, _MAX_TEXT))  # not in the middle of an escape
    return {key: value for key, value in made.items() if key != "blocks"} | {"text": words}


def _bars(block: Json) -> str:
    points = block["chart"]["series"][0]["data"]
    most, width = max(point["value"] for point in points) or 1, max(len(point["label"]) for point in points)
    rows = [f"{p['label']:>{width}} {'█' * math.ceil(p['value'] * 20 / most)} {p['value']:,}" for p in points]
    return "\n".join([block["title"], *rows])


def as_text(made: Json) -> str:
    """How it reads without Block Kit, as in a terminal."""
    if "blocks" not in made:
        return html.unescape(made["text"])
    return "\n".join(filter(None, map(_read, made["blocks"])))


def words_of(elements: Inline) -> str:
    """Without styles or links."""
    return "".join(element["text"] for element in elements)


def _read(node: Json) -> str:
    parts = list(map(_read, node.get("elements", ())))
    match node["type"]:
        case "text" | "link" | "plain_text":
            return str(node["text"])
        case "mrkdwn":
            return html.unescape(re.sub(r"<[^<>|]*\|([^<>]*)>", r"\1", node["text"]))
        case "header" | "section":
            return _read(node["text"])
        case "rich_text":
            return "\n".join(parts)
        case "rich_text_list" if node["style"] == "ordered":
            places = enumerate(parts, node["offset"] + 1)
            return "\n".join(f"{place}. " + part.replace("\n", "\n    ") for place, part in places)
        case "rich_text_list":
            return "\n".join("• " + part.replace("\n", "\n  ") for part in parts)
        case "rich_text_quote":
            return "│ " + "".join(parts).replace("\n", "\n│ ")
        case "context":
            return "  ".join(parts)
        case "data_visualization":
            return _bars(node)
        case _:
            return "".join(parts)
