"""Questions that come as messages. Slack sends none again after its ack, so each is stored until it is answered."""

import asyncio
import re
import time
from contextlib import suppress

import structlog

from bot.core.errors import QuestionError, StoreError
from bot.core.query.timespans import DAY
from bot.core.query.typed_question import TypedQuestion
from bot.render import sharing
from bot.render.blocks import Json
from bot.services.asking.once import SavedWork
from bot.slack.failures import SlackError
from handlers.slack.apologies import apology
from handlers.slack.contents import Contents
from handlers.slack.conversation import Conversation, Order
from handlers.slack.replies import Origin, Replies

# The others are edits, deletions, joins and the like.
_WRITTEN_BY_HAND = (None, "file_share", "thread_broadcast")
# A question that has twice been under way as a process died may be the cause.
_MOST_DEATHS = 2
# What Slack has just taken may not be in the channel's history yet.
SETTLING_SECONDS = 2.0
# Each wait for Slack is this much longer than the last.
WAIT_STEP_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 20

log = structlog.get_logger()


def is_question(origin: Origin, event: Json) -> bool:
    match event:
        # Each edit sends a mention again, and may have added it. Only a recent message is known if it came before.
        case {"edited": _, "ts": str(written)} if float(written) < time.time() - DAY:
            return False
        case {"type": "app_mention"} | {"type": "message", "channel_type": "im"}:
            return bool(origin.user_id and not event.get("bot_id") and event.get("subtype") in _WRITTEN_BY_HAND)
        case _:
            return False


async def take_on(conversation: Conversation, origin: Origin, event: Json) -> str | None:
    """Saves a question and gives its key. None for a message that has come before, as either kind of event."""
    once = conversation.once("message", origin.channel_id, event["ts"])
    work = {"origin": origin, "ts": event["ts"], "text": event.get("text") or "", "with": Contents.sent_with(event)}
    return once.key if await once.claim(work) else None


def _without_mention(text: str, user_id: str) -> str:
    """Marks around the mention alone go with it. Those around more stay beside their words."""
    mention = rf"<@{re.escape(user_id)}(?:\|[^<>]*)?>[:,]?"
    text = re.sub(rf"(?<![*_~])[*_~]+{mention}[*_~]+[:,]?", " ", text)
    return re.sub(mention, " ", re.sub(rf"(?<=[*_~]){mention} | {mention}(?=[*_~])", "", text)).strip()


async def _refuse_order(_: Order) -> Json:
    raise QuestionError("I take no order from a forwarded message, so nothing was changed. Type it by itself.")


class Attempt:
    """One try at getting Slack to take an answer or an apology. The saved work has what earlier tries noted:

    - `waits`: how many of them Slack failed.
    - `posted_to`: the channel and thread of a post that Slack may have.
    - `has_acted`, `outcome` and `speaks_of`: that an order was begun, its reply, and the repositories then in sight.
    """

    def __init__(self, conversation: Conversation, replies: Replies, saved: SavedWork) -> None:
        self._conversation, self._slack, self._replies = conversation, conversation.slack, replies
        self._saved, self._origin = saved, Origin(*saved.work["origin"])
        self._waits: int = saved.work.get("waits", 0)
        self._remark = ""  # of what came with the message

    async def run(self, seconds: float) -> float | None:
        """None if the question is done with, or else how long to wait before the next try."""
        try:
            await self._answer_or_apologise(seconds)
        except SlackError as error:
            log.warning("cannot reply", error=str(error), will_try_again=error.may_pass)
            if error.may_pass:
                await self._saved.note(waits=self._waits + 1)
                return error.retry_after or min((self._waits + 1) * WAIT_STEP_SECONDS, _LONGEST_WAIT_SECONDS)
        return None

    async def _answer_or_apologise(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                if not await self._copies():
                    await self._answer()
        except Exception as error:
            if isinstance(error, SlackError) and error.may_pass:
                raise
            await self._tell_the_asker(self._remarked(apology(error)))

    async def _answer(self) -> None:
        origin, work = self._origin, self._saved.work
        if origin.user_id == (us := (await self._slack.identity()).user_id):
            return
        if self._saved.tries - self._waits > _MOST_DEATHS:
            raise QuestionError("I was stopped twice while answering that, and have given up. Ask again.")
        own, sent_with = _without_mention(work["text"], us), Contents(*work.get("with", ()))
        text, remarks = sent_with._replace(words=_without_mention(sent_with.words, us)).after(own)
        self._remark = " ".join(remarks)
        conversation, act = self._conversation, self._act_once if text == own else _refuse_order
        if await conversation.is_own_dm(origin.place):
            message = await conversation.in_force(lambda each: each.answer(origin.place, TypedQuestion(text), act))
            await self._post(origin.channel_id, origin.thread, self._remarked(sharing.in_place(message)))
            return
        typed = TypedQuestion(text, asked_by=origin.user_id)
        said = await conversation.in_force(lambda each: each.answer_aloud(origin.place, typed, act))
        if said.is_for_everyone:
            await self._post(origin.channel_id, origin.thread or work["ts"], self._remarked(said.message))
            await self._replies.aside(origin, said.aside)
        else:
            await self._tell_the_asker(self._remarked(said.message))

    def _remarked(self, message: Json) -> Json:
        return sharing.with_note(message, self._remark)

    async def _act_once(self, order: Order) -> Json:
        """Carries an order out in one try only: repeating `unsubscribe 1` would stop a second subscription."""
        saved = self._saved
        if not saved.work.get("has_acted"):
            await saved.note(has_acted=True)
            try:
                await saved.note(outcome=await order.carry_out(), speaks_of=list(order.repos))
            except (SlackError, QuestionError):  # an order asks Slack, and refuses, only before it changes anything
                await saved.note(has_acted=False)
                raise
        if "outcome" not in saved.work:
            raise QuestionError("I was stopped in the middle of that, so it may not have been done.", "subscriptions")
        if set(saved.work.get("speaks_of", ())).difference(order.repos):
            raise QuestionError("I did that, but my reply to it is out of date.", "subscriptions")
        return dict(saved.work["outcome"])

    async def _tell_the_asker(self, message: Json) -> None:
        if not await self._replies.in_place(self._origin, message):
            await self._post(*await self._replies.dm_of(self._origin), message)

    async def _post(self, channel_id: str, thread: str | None, message: Json) -> None:
        saved = self._saved
        await saved.note(posted_to=[channel_id, thread])
        try:
            await self._replies.post(channel_id, thread, message, saved.key)
        except SlackError as error:
            if error.remedy != "look":  # Slack has certainly not posted it
                await saved.note(posted_to=None)
            raise
        # The answer is out, so a failure to delete a repeat is no news.
        with suppress(SlackError, StoreError):
            if await saved.was_taken_over():
                for ts in sorted(await self._copies(), key=float)[1:]:
                    await self._slack.delete(channel_id, ts)

    async def _copies(self) -> list[str]:
        """The `ts` of each post that Slack has in reply to this question."""
        if not (posted_to := self._saved.work.get("posted_to")):
            return []
        await asyncio.sleep(SETTLING_SECONDS)
        channel_id, thread = posted_to
        return await self._slack.find_posts(channel_id, self._saved.key, thread, float(self._saved.work["ts"]))
