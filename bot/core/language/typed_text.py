"""A command as Slack delivers it, cut into the words that were typed."""

import re
from typing import NamedTuple

from bot.core.errors import QuestionError

MAX_QUESTION_LENGTH = 500

SLACK_USER = re.compile(r"<@([UW][A-Z0-9]+)(?:\|[^<>]*)?>")
_SLACK_LINK = re.compile(r"<((?:https?://|mailto:|tel:)[^<>|]*)(?:\|([^<>]*))?>")
# A channel or a group. Slack leaves out the name of a private one, with or without the pipe.
_SLACK_PLACE = re.compile(r"<(?:#[A-Z0-9]+|!subteam\^\w+)(?:\|@?([^<>]*))?>")
_SLACK_EVERYONE = re.compile(r"<!(here|channel|everyone)[^<>]*>")
_ENTITY = re.compile(r"&(amp|lt|gt);")
_TYPOGRAPHY = str.maketrans(dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’", "'") | {"—": "--", "…": "..."})
_INVISIBLE = re.compile("[\0-\x1f\x7f\u200b\u2060\ufeff\ud800-\udfff`]")
_WORD = re.compile(r'"([^"]*)"?|(?<!\S)\'([^\']*)\'(?!\w)|(<@\w+>|[^\s,;"]+|,(?! *[0-9]))')


class Word(NamedTuple):
    text: str
    is_quoted: bool = False

    def __str__(self) -> str:
        return f'"{self.text}"' if self.is_quoted else self.text


def split_words(text: str) -> list[Word]:
    if len(text) > MAX_QUESTION_LENGTH:
        raise QuestionError(f"That has {len(text):,} characters; a question may have {MAX_QUESTION_LENGTH}.")
    text = SLACK_USER.sub(r" <@\1> ", _SLACK_LINK.sub(_as_typed, text))
    text = _SLACK_EVERYONE.sub(r"\1", _SLACK_PLACE.sub(_name_of_place, text))
    text = _ENTITY.sub(lambda found: {"amp": "&", "lt": "<", "gt": ">"}[found[1]], text)
    text = _INVISIBLE.sub(" ", text.translate(_TYPOGRAPHY))
    words = []
    for double, single, plain in _WORD.findall(text):
        if quoted := " ".join((double or single).split()):
            words.append(Word(quoted, is_quoted=True))
        elif plain := _without_punctuation(plain):
            words.append(Word(plain))
    return words[1:] if words[:1] == [Word("/commits")] else words


def _as_typed(link: re.Match[str]) -> str:
    """Slack takes `setup.py` for a web address and makes it a link."""
    target, label = link.groups()
    if label and (target.partition(":")[2].lstrip("/").lower() == label.lower() or not target.startswith("http")):
        return str(label)
    return str(target).removeprefix("mailto:")


def _name_of_place(place: re.Match[str]) -> str:
    if not (name := (place[1] or "").strip()):
        raise QuestionError("Slack does not tell me the name of that channel or group. Type an area's name.", "areas")
    return name


def _without_punctuation(word: str) -> str:
    word = word.lstrip("(").rstrip(")?!")
    word = word if word.lower() in ("repo:", "branch:", "area:", "path:", "author:") else word.rstrip(":")
    return word if word.endswith("..") else word.removesuffix(".")
