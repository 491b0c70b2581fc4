"""What each event does, other than a question."""

import structlog

from bot.render import overview
from bot.render.blocks import Json
from bot.slack.failures import SlackError
from handlers.slack.apologies import apology
from handlers.slack.conversation import Conversation
from handlers.slack.replies import Origin

log = structlog.get_logger()


async def on_event(conversation: Conversation, origin: Origin, event: Json) -> None:
    match event:
        case {"type": "app_home_opened", "tab": "home"}:
            await publish_home(conversation, origin.user_id)
        # In the composer there is no channel yet to check; Slack sends the link again when it is posted.
        case {"type": "link_shared"} if origin.user_id and event.get("source") != "composer":
            await _unfurl(conversation, origin, event)
        case {"type": "channel_id_changed"}:
            await conversation.move_channel(event["old_channel_id"], event["new_channel_id"])
        case {"type": "channel_unshared"}:
            await conversation.ask_again()
        case _:
            pass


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
        if unfurls := await conversation.in_force(lambda each: each.unfurls(origin.place, urls)):
            await slack.call(slack.web.chat_unfurl(channel=origin.channel_id, ts=event["message_ts"], unfurls=unfurls))
    except SlackError as error:  # as when previews are blocked: nobody asked for one, so nobody is told at each link
        log.warning("cannot unfurl", error=str(error))
