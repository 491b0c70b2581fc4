"""What a message says: in its text and blocks, in what it forwards, and in the previews of its files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.core.errors import QuestionError
from bot.core.language.faults.free_text import MAX_FREE_TEXT_LENGTH, free_text_verbs
from bot.core.language.typed_text import MAX_QUESTION_LENGTH, as_typed
from bot.render.blocks import Json
from bot.services.verbs import table

# A CI bot's `text` is often a mere notification, and its report is in blocks, attachments or a file's preview.
_WORDS = ("text", "title", "pretext", "value", "preview")
_PARTS = ("blocks", "attachments", "message_blocks", "message", "files", "elements", "fields", "rows", "text")
# A thread takes no commands, and the bot may not be in the channel.
_PASTE = "In a DM, send me “suspects” and the lines that matter."
_OF_FILES = f"I may not open files, so of a text file I see only its title and preview, and of others nothing. {_PASTE}"


class Contents(NamedTuple):
    words: str = ""
    has_files: bool = False

    @classmethod
    def of(cls, message: Json) -> "Contents":
        pieces, seen = [], ""
        for piece in _words_in(message):
            if (plain := as_typed(piece).strip()) not in seen:  # a person's blocks repeat their text, in pieces
                pieces.append(piece)
                seen += plain + "\n"
        has_files = any(each.get("files") for each in (message, *(message.get("attachments") or ())))
        return cls("\n".join(pieces).strip(), has_files)

    @classmethod
    def sent_with(cls, event: Json) -> "Contents":
        """Without the writer's own text, and without previews of links."""
        forwarded = [each for each in event.get("attachments") or () if each.get("is_share")]
        return cls.of({"attachments": forwarded, "files": event.get("files")})

    def as_symptom(self, question: str = "suspects") -> tuple[str, list[str]]:
        """The question with these words as its log, and what the asker must be told of them."""
        if not (words := self.words):
            raise QuestionError(_OF_FILES if self.has_files else f"That message has no text that I can read. {_PASTE}")
        remarks = [_OF_FILES] if self.has_files else []
        if len(words) > 2 * (half := max(1, (MAX_FREE_TEXT_LENGTH - len(question)) // 2 - 10)):
            words = f"{words[:half]}\n{words[-half:]}"
            remarks.append("That message is long, so I read its start and its end.")
        return f"{question} ```{words}```", remarks

    def after(self, typed: str) -> tuple[str, list[str]]:
        """The question that these words make with what was typed, and what the asker must be told of them."""
        if typed and not self.words:
            return typed, [_OF_FILES] if self.has_files else []
        if any(free_text_verbs(re.sub("[*_~?]", "", typed), table.WORDS)):
            return self.as_symptom(typed.rstrip("?"))
        both = f"{typed} {self.words}".strip()
        if not (self.has_files or "\n" in self.words or len(both) > MAX_QUESTION_LENGTH):
            return both, []
        if not typed:
            return self.as_symptom()
        return typed, ["I left out what came with your message. Only “suspects” reads a file or a long message."]


def _words_in(part: object) -> Iterator[str]:
    if isinstance(part, list):
        for each in part:
            yield from _words_in(each)
    elif isinstance(part, dict) and part.get("type") not in ("actions", "button"):
        yield from (part[key] for key in _WORDS if isinstance(part.get(key), str))
        for key in _PARTS:
            inner = part.get(key)
            yield from _words_in([file for file in inner or () if file.get("preview")] if key == "files" else inner)
