"""What each shortcut in a message's menu does."""

import time
from collections.abc import Iterator

from bot.core.errors import QuestionError
from bot.core.language.faults.free_text import MAX_FREE_TEXT_LENGTH
from bot.core.query.timespans import WEEK, Window
from bot.core.query.typed_question import TypedQuestion
from bot.render.blocks import Json
from bot.render.sharing import with_note
from handlers.slack.conversation import Conversation
from handlers.slack.replies import Origin, Replies

# A CI bot's `text` is often a mere notification, and its report is in blocks, attachments or a file's preview.
_WORDS = ("text", "title", "pretext", "value", "preview")
_PARTS = ("blocks", "attachments", "files", "elements", "fields", "rows", "text")


async def find_suspects(conversation: Conversation, replies: Replies, origin: Origin, body: Json) -> None:
    """All of the message is the symptom: its "today" says when the fault was seen, not when it came in."""
    about = body.get("message") or {}
    if about.get("thread_ts") == about.get("ts"):
        # A thread's first message is mostly seen in the channel, which gives no sign of a private answer under it.
        origin = origin._replace(thread=None)
    if not (symptom := "\n".join(dict.fromkeys(_words_in(about))).strip()):
        raise QuestionError("That message has no text that I can read. Paste the log after /commits suspects.")
    remarks = []
    if len(symptom) > MAX_FREE_TEXT_LENGTH - 10:
        half = MAX_FREE_TEXT_LENGTH // 2 - 10
        symptom = f"{symptom[:half]}\n{symptom[-half:]}"
        remarks.append("That message is long, so I read its start and its end.")
    if about.get("files"):
        remarks.append(
            "Of a file I see only its title and preview. To use all of it, paste it after /commits suspects."
        )
    if (window := _week_before(about)) is None:
        remarks.append("That message is not from the last seven days, which I searched. /commits suspects takes dates.")
    answer = await conversation.answer(origin.place, TypedQuestion(f"suspects ```{symptom}```", window=window))
    await replies.privately(origin, with_note(answer, " ".join(remarks)) if remarks else answer)


def _week_before(message: Json) -> Window | None:
    """What landed after a report did not cause it, and its fix would match its words best of all."""
    now = time.time()
    end = int(float((message.get("edited") or message).get("ts") or now)) + 1
    return Window(end - WEEK, end) if end > now - WEEK else None


def _words_in(part: object) -> Iterator[str]:
    if isinstance(part, list):
        for each in part:
            yield from _words_in(each)
    elif isinstance(part, dict) and part.get("type") not in ("actions", "button"):
        yield from (part[key] for key in _WORDS if isinstance(part.get(key), str))
        for key in _PARTS:
            yield from _words_in(part.get(key))
