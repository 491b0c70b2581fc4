"""A command as Slack delivers it, cut into the words that were typed."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from bot.core.errors import QuestionError

MAX_QUESTION_LENGTH = 500

SLACK_USER = re.compile(r"<@([UW][A-Z0-9]+)(?:\|[^<>]*)?>")
_SLACK_LINK = re.compile(r"<((?:https?://|mailto:|tel:)[^<>|]*)(?:\|([^<>]*))?>")
# A channel or a group. Slack may leave out the name of any, with or without the pipe.
_SLACK_PLACE = re.compile(r"<(?:#[A-Z0-9]+|!subteam\^\w+)(?:\|@?([^<>]*))?>")
_SLACK_EVERYONE = re.compile(r"<!(here|channel|everyone)[^<>]*>")
_ENTITY = re.compile(r"&(amp|lt|gt);")
_TYPOGRAPHY = str.maketrans(dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’", "'") | {"—": "--", "…": "..."})
_INVISIBLE = re.compile("[\0-\x1f\x7f\u200b\u2060\ufeff\ud800-\udfff`]")
_EMOJI = re.compile(r"(?<!\S)(?:(?::[a-z0-9_+-]+:)+|:-?[()DP])(?!\S)|[•◦\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
# A comma inside braces, as in `src/{a,b}.c`, is part of the word.
_WORD = re.compile(r'"([^"]*)"?|(?<!\S)\'([^\']*)\'(?!\w)|(<@\w+>|(?:\{[^\s{}"]*\}|[^\s,;"])+|[,;])')
_PARTNERS = {"(": ")", ")": "(", "[": "]", "]": "["}
_PREFIXES = ("repo:", "branch:", "area:", "path:", "author:", "owner:", "line:")


class Word(NamedTuple):
    text: str
    is_quoted: bool = False

    def __str__(self) -> str:
        return f'"{self.text}"' if self.is_quoted else self.text


# Between two sentences.
FULL_STOP = Word(".")


def split_words(text: str) -> list[Word]:
    if len(text) > MAX_QUESTION_LENGTH:
        raise QuestionError(f"That has {len(text):,} characters; a question may have {MAX_QUESTION_LENGTH}.")
    if any(not (place[1] or "").strip() for place in _SLACK_PLACE.finditer(text)):
        raise QuestionError("I cannot tell which area that channel or group means. Type an area's name.", "areas")
    text = _EMOJI.sub(" ", _INVISIBLE.sub(" ", as_typed(SLACK_USER.sub(r" <@\1> ", text)).translate(_TYPOGRAPHY)))
    text = re.sub(r"(?i)\btl;dr\b", "tldr", text)
    words = []
    for double, single, plain in _WORD.findall(text):
        if quoted := " ".join((double or single).split()):
            words.append(Word(quoted, is_quoted=True))
        elif plain:
            bare = without_punctuation(plain.replace(";", ","))
            words += [Word(bare)] if bare else []
            words += [FULL_STOP] if bare != plain and plain[-1] in ".?!" else []
    while words[-1:] == [FULL_STOP]:
        words.pop()
    return words[1:] if words[:1] == [Word("/commits")] else words


def joined(words: Iterable[Word]) -> str:
    """Text that splits into these words."""
    return "".join(word.text if word in (FULL_STOP, Word(",")) else f" {word}" for word in words).strip()


def as_typed(text: str) -> str:
    """Without what Slack adds to links, channels and the characters `&<>`."""
    text = _SLACK_PLACE.sub(_place_as_typed, _SLACK_LINK.sub(_link_as_typed, text))
    text = _SLACK_EVERYONE.sub(r"\1", text)
    return _ENTITY.sub(lambda found: {"amp": "&", "lt": "<", "gt": ">"}[found[1]], text)


def _place_as_typed(place: re.Match[str]) -> str:
    return ("#" if place[0].startswith("<#") else "") + (place[1] or "")


def _link_as_typed(link: re.Match[str]) -> str:
    """Slack takes `setup.py` for a web address and makes it a link."""
    target, label = link.groups()
    if label and (target.partition(":")[2].lstrip("/").lower() == label.lower() or not target.startswith("http")):
        return str(label)
    return str(target).removeprefix("mailto:")


def without_punctuation(word: str) -> str:
    """A bracket stays where its partner is inside the word, as in `app/(store)`."""
    if word.lower().lstrip("(") in _PREFIXES:
        return word.lstrip("(")
    while True:
        bare = word.rstrip("?!:").removesuffix("()")
        if bare.endswith("...") or not bare.endswith(".."):  # two dots are an open range
            bare = bare.rstrip(".")
        if bare[:1] in ("(", "[") and bare.count(bare[0]) > bare.count(_PARTNERS[bare[0]]):
            bare = bare[1:]
        elif bare[-1:] in (")", "]") and bare.count(bare[-1]) > bare.count(_PARTNERS[bare[-1]]):
            bare = bare[:-1]
        elif bare.startswith("(") and _is_one_bracket(bare):
            bare = bare[1:-1]
        if bare == word:
            return word
        word = bare


def _is_one_bracket(word: str) -> bool:
    """Whether the one that opens the word closes only at its end, unlike in `(store)/(cart)`."""
    depths = list(accumulate({"(": 1, ")": -1}.get(character, 0) for character in word))
    return depths[-1] == 0 and 0 not in depths[:-1]
