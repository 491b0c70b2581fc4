"""Markdown in which what people wrote stays text."""

import re
from urllib.parse import quote

from bot.render.blocks import Inline, text

# An underscore within a word is no mark, and is left as it is for those who read the source.
_MARK = re.compile(r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|!$|:(?=[a-z0-9_+-]+:)|(?<!\S)#(?=#*\s*$)")
_OPENS_A_BLOCK = re.compile(r"^(\d*)([#+=-]|(?<=\d)[.)])")
# A host notifies whoever is named so, even behind a backslash, but not from within code.
# Names that touch share one span, or the second would be left at the start of plain text.
_MENTION = re.compile(r"(?<![A-Za-z0-9])(@\w[\w/@-]*)")


def line(elements: Inline) -> str:
    """One line of Markdown that says the same as this rich text of Slack's."""
    pieces: list[str] = []
    for piece in map(_element, elements):
        # Two code spans that touch would be read as one.
        pieces += [" ", piece] if pieces and pieces[-1].endswith("`") and piece.startswith("`") else [piece]
    return _OPENS_A_BLOCK.sub(r"\1\\\2", "".join(pieces).strip())


def paragraphs(words: str) -> str:
    return "\n\n".join(line(text(each)) for each in words.splitlines())


def _element(element: dict[str, str]) -> str:
    words = " ".join(element["text"].splitlines())
    if "code" in element.get("style", ()):
        words = f"`{words}`"
    else:
        parts = _MENTION.split(words)
        words = "".join(f"`{part}`" if place % 2 else _MARK.sub(r"\\\g<0>", part) for place, part in enumerate(parts))
    return f"[{words}]({quote(element['url'], safe=':/?#@%&=+,;~')})" if "url" in element else words
