"""What each event does."""

import re
from functools import partial

import structlog

from bot.core.language.typed_question import TypedQuestion
from bot.render import overview, sharing
from bot.render.blocks import Json
from bot.services.asking.access import Place
from bot.slack.failures import SlackError
from handlers.slack.apologies import apology
from handlers.slack.conversation import Conversation
from handlers.slack.replies import Origin, Replies

# The others are edits, deletions, joins and the like.
_WRITTEN_BY_HAND = (None, "file_share", "thread_broadcast")

log = structlog.get_logger()


async def on_event(conversation: Conversation, replies: Replies, origin: Origin, event: Json) -> None:
    match event:
        case {"type": "app_home_opened", "tab": "home"}:
            await publish_home(conversation, origin.user_id)
        # In the composer there is no channel yet to check; Slack sends the link again when it is posted.
        case {"type": "link_shared"} if origin.user_id and event.get("source") != "composer":
            await _unfurl(conversation, origin, event)
        case {"type": "app_mention"} | {"type": "message", "channel_type": "im"}:
            if origin.user_id and not event.get("bot_id") and event.get("subtype") in _WRITTEN_BY_HAND:
                await _answer(conversation, replies, origin, event)
        case {"type": "channel_id_changed"}:
            await conversation.move_channel(event["old_channel_id"], event["new_channel_id"])
        case _:
            pass


async def _answer(conversation: Conversation, replies: Replies, origin: Origin, event: Json) -> None:
    us = (await conversation.slack.identity()).user_id
    # By the message and not the event's id, since one message can be both a mention and a direct message.
    if origin.user_id == us or not await conversation.once("message", origin.channel_id, event["ts"]).claim():
        return None
    text = re.sub(rf"<@{re.escape(us)}(?:\|[^<>]*)?>[:,]?", " ", event.get("text") or "").strip()
    place = Place(origin.user_id, origin.channel_id)
    if await conversation.is_own_dm(place):
        message = await conversation.answer(place, TypedQuestion(text))
        return await replies.post(place.channel_id, origin.thread, sharing.in_place(message))
    typed = TypedQuestion(text, asked_by=place.user_id)
    message, is_for_everyone = await conversation.answer_aloud(place, typed)
    if not is_for_everyone:
        return await replies.privately(origin, message)
    afresh = partial(conversation.for_everyone, place, typed)
    return await replies.post(place.channel_id, origin.thread or event["ts"], message, afresh)


async def publish_home(conversation: Conversation, user_id: str, problem: Json | None = None) -> None:
    """A failure is shown there too, or the tab would go on showing what is no longer so."""
    try:
        view = await conversation.home(user_id)
    except Exception as error:
        view, problem = None, problem or apology(error)
    await conversation.slack.call(
        conversation.slack.web.views_publish(user_id=user_id, view=overview.home_with(problem, view))
    )


async def _unfurl(conversation: Conversation, origin: Origin, event: Json) -> None:
    slack, urls = conversation.slack, [link["url"] for link in event["links"]]
    try:
        if unfurls := await conversation.unfurls(Place(origin.user_id, origin.channel_id), urls):
            await slack.call(slack.web.chat_unfurl(channel=origin.channel_id, ts=event["message_ts"], unfurls=unfurls))
    except SlackError as error:  # as when previews are blocked: nobody asked for one, so nobody is told at each link
        log.warning("cannot unfurl", error=str(error))
