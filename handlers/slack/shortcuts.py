"""What each shortcut in a message's menu does."""

import time

from bot.core.query.timespans import WEEK, Window
from bot.core.query.typed_question import TypedQuestion
from bot.render.blocks import Json
from bot.render.sharing import with_note
from handlers.slack.contents import Contents
from handlers.slack.conversation import Conversation
from handlers.slack.replies import Origin, Replies


async def find_suspects(conversation: Conversation, replies: Replies, origin: Origin, body: Json) -> None:
    """All of the message is the symptom: its "today" says when the fault was seen, not when it came in."""
    about = body.get("message") or {}
    if about.get("thread_ts") == about.get("ts"):
        # A thread's first message is mostly seen in the channel, which gives no sign of a private answer under it.
        origin = origin._replace(thread=None)
    question, remarks = Contents.of(about).as_symptom()
    if (window := _week_before(about)) is None:
        remarks.append("That message is not from the last seven days, which I searched. In a DM, I take dates too.")
    answer = await conversation.answer(origin.place, TypedQuestion(question, window=window))
    await replies.privately(origin, with_note(answer, " ".join(remarks)))


def _week_before(message: Json) -> Window | None:
    """What landed after a report did not cause it, and its fix would match its words best of all."""
    now = time.time()
    end = int(float((message.get("edited") or message).get("ts") or now)) + 1
    return Window(end - WEEK, end) if end > now - WEEK else None
