"""A message as a person meets it: its words and its buttons."""

import re

from handlers.preview.fake_slack.model import Json, Message

_BRACKETED = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_CODE = re.compile(r"```(.+?)```|`([^`\n]+)`", re.DOTALL)
_STYLED = re.compile(r"(?<![^\W_])([*_~])(?=\S)(.+?)(?<=\S)\1(?![^\W_])")


def reading(message: Message | Json) -> str:
    """The words shown for a message, an answer, an unfurl or a Home view. Blocks hide the top-level text."""
    body = message.as_json() if isinstance(message, Message) else message
    if body.get("blocks"):
        return "\n".join(filter(None, map(_words, body["blocks"])))
    styled = message.mrkdwn if isinstance(message, Message) else message.get("mrkdwn", True)
    return _without_markup(body.get("text") or "", styled=styled)


def buttons(message: Message | Json) -> list[str]:
    """Their labels, in the order shown."""
    return [button["text"]["text"] for button in buttons_in(message)]


def buttons_in(message: Message | Json) -> list[Json]:
    blocks = message.blocks if isinstance(message, Message) else message.get("blocks") or []
    return [button for block in blocks if block["type"] == "actions" for button in block["elements"]]


def _words(node: Json) -> str:
    match node["type"]:
        case "text" | "link" | "plain_text":
            return str(node["text"])
        case "mrkdwn":
            return _without_markup(node["text"])
        case "header" | "button" | "section":
            return _words(node["text"])
        case "context" | "actions":
            return " ".join(map(_words, node["elements"]))
        case "rich_text_list" if node["style"] == "ordered":
            places = enumerate(node["elements"], node.get("offset", 0) + 1)
            return "\n".join(f"{place}. {_words(item)}" for place, item in places)
        case "rich_text" | "rich_text_list":
            return "\n".join(_words(part).removesuffix("\n") for part in node["elements"])
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return "".join(map(_words, node["elements"]))
        case "data_visualization":
            points = (point for series in node["chart"]["series"] for point in series["data"])
            return "\n".join([node["title"], *(f"{point['label']}: {point['value']}" for point in points)])
        case _:
            return ""


def _without_markup(text: str, *, styled: bool = True) -> str:
    text = _BRACKETED.sub(_label, text)
    if styled:
        # Splitting leaves prose at every third place, and code, which takes no styles, between.
        parts = enumerate(_CODE.split(text))
        text = "".join(part if index % 3 else _unstyled(part) for index, part in parts if part)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _unstyled(text: str) -> str:
    return _STYLED.sub(lambda styled: _unstyled(styled[2]), text)


def _label(bracketed: re.Match[str]) -> str:
    target, label = bracketed[1], bracketed[2]
    if label:
        return target[0] + label if target.startswith(("#", "@")) else label
    return "@" + target[1:] if target.startswith("!") else target
