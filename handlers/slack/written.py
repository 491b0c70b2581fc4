"""Questions that come as messages. Slack sends none again after its ack, so each is stored until it is answered."""

import asyncio
import re
from contextlib import suppress
from functools import partial

from bot.core.errors import QuestionError, StoreError
from bot.core.query.typed_question import TypedQuestion
from bot.render import sharing
from bot.render.blocks import Json
from bot.services.asking.access import Place
from bot.services.asking.once import SavedWork
from bot.slack.failures import SlackError
from handlers.slack.conversation import Conversation, Said
from handlers.slack.replies import SETTLING_SECONDS, Origin, Replies

# The others are edits, deletions, joins and the like.
_WRITTEN_BY_HAND = (None, "file_share", "thread_broadcast")
# A question that has twice been under way as a process died may be the cause.
_MOST_TRIES = 2


def is_question(origin: Origin, event: Json) -> bool:
    match event:
        case {"type": "app_mention"} | {"type": "message", "channel_type": "im"}:
            return bool(origin.user_id and not event.get("bot_id") and event.get("subtype") in _WRITTEN_BY_HAND)
        case _:
            return False


async def take_on(conversation: Conversation, origin: Origin, event: Json) -> SavedWork | None:
    """None if it has come before. It goes by the message, since one can be both a mention and a direct message."""
    once = conversation.once("message", origin.channel_id, event["ts"])
    return await once.take_on({"origin": origin, "ts": event["ts"], "text": event.get("text") or ""})


def origin_of(saved: SavedWork) -> Origin:
    return Origin(*saved.work["origin"])


async def answer(conversation: Conversation, replies: Replies, saved: SavedWork, tries: int) -> None:
    """`tries` counts this one. A process died during each of the others."""
    origin, slack = origin_of(saved), conversation.slack
    if origin.user_id == (us := (await slack.identity()).user_id):
        return
    text = re.sub(rf"<@{re.escape(us)}(?:\|[^<>]*)?>[:,]?", " ", saved.work["text"]).strip()
    place, is_first = Place(origin.user_id, origin.channel_id), tries == 1
    is_direct = await conversation.is_own_dm(place)
    thread = origin.thread if is_direct else origin.thread or saved.work["ts"]

    async def copies() -> list[str]:
        await asyncio.sleep(SETTLING_SECONDS)
        return await slack.find_posts(place.channel_id, saved.key, thread, float(saved.work["ts"]))

    if not is_first and await copies():
        return
    if tries > _MOST_TRIES:
        raise QuestionError("I was stopped twice while answering that, and have given up. Ask again.")
    typed = TypedQuestion(text, asked_by=None if is_direct else place.user_id)
    if is_direct:
        said = Said(sharing.in_place(await conversation.answer(place, typed, may_act=is_first)))
    else:
        said = await conversation.answer_aloud(place, typed, may_act=is_first)
    if not (is_direct or said.is_for_everyone):
        await replies.privately(origin, said.message)
        return
    afresh = None if is_direct else partial(conversation.for_everyone, place, typed)
    await replies.post(place.channel_id, thread, said.message, afresh, saved.key)
    # The process that was taken for dead may only have been frozen. The answer is out, so a failure is no news.
    with suppress(SlackError, StoreError):
        if await saved.tries(conversation.context) > 1:
            for ts in sorted(await copies(), key=float)[1:]:
                await slack.delete(place.channel_id, ts)
