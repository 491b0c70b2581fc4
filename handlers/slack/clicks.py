"""What each button does."""

from contextlib import suppress

from bot.core.errors import QuestionError
from bot.core.query.typed_question import OUT_OF_DATE, TypedQuestion
from bot.render.blocks import Json, action_of
from bot.slack.failures import SlackError
from handlers.slack.apologies import apology
from handlers.slack.conversation import Conversation
from handlers.slack.events import publish_home
from handlers.slack.replies import Origin, Replies


async def click(conversation: Conversation, replies: Replies, origin: Origin, body: Json) -> None:
    (action,) = body["actions"]
    kind, value = action_of(action), action.get("value") or ""
    if not origin.response_url:
        return await _click_in_home(conversation, origin.user_id, kind, value)
    match kind:
        case "ask":
            message = await conversation.answer(origin.place, TypedQuestion.load(value))
        case "stop":
            message = await conversation.stop(origin.place, value)
        case "share":
            return await _share(conversation, replies, origin, body["container"].get("message_ts", ""), value)
        case _:
            raise QuestionError(OUT_OF_DATE)
    # A click on a message that everyone sees must leave that message alone.
    replaces = bool(body["container"].get("is_ephemeral"))
    return await replies.respond(origin, message, response_type="ephemeral", replace_original=replaces)


async def _share(conversation: Conversation, replies: Replies, origin: Origin, clicked: str, value: str) -> None:
    said = await conversation.in_force(lambda each: each.share(origin.place, TypedQuestion.load(value)))
    once = conversation.once("share", origin.channel_id, origin.user_id, clicked, value)
    if not await once.claim():
        raise QuestionError("You have shared that already. If it is not in the channel, ask again and share that.")
    how = {"replace_original": False, "unfurl_links": False, "unfurl_media": False}
    try:
        await replies.respond(origin, said.message, response_type="in_channel", **how)
    except SlackError as error:
        if error.remedy != "look":  # Slack has certainly not posted it
            await once.release()
        raise
    # Slack documents this as a response of its own. The answer is out, so a failure is no news.
    with suppress(SlackError):
        await conversation.slack.respond(origin.response_url or "", {"delete_original": True})
    await replies.aside(origin, said.aside)


async def _click_in_home(conversation: Conversation, user_id: str, kind: str, value: str) -> None:
    problem = None
    try:
        if kind != "stop":
            raise QuestionError(OUT_OF_DATE)
        await conversation.stop_watch(user_id, value)
    except Exception as error:
        problem = apology(error)
    await publish_home(conversation, user_id, problem)
