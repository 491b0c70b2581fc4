"""Tries the real workspace with made-up messages, and leaves none behind."""

import asyncio
import json
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.core.query.timespans import DAY
from bot.render import blocks as b
from bot.render.blocks import Json
from bot.render.phrases import count
from bot.services.admin.findings import Finding
from bot.slack.client import Slack
from bot.slack.failures import SlackError

_Result = TypeVar("_Result")

_LABEL = "A test by commitcast doctor, with made-up data. It will be deleted in a moment."
_TRIES = 5
# A post can take a moment to show in the channel's history.
LOOK_AGAIN_SECONDS = 1.0
_NO_CHARTS = "Slack refuses charts here, so digests will have text bars in their place"


class Specimen(NamedTuple):
    """A message or a view, as the bot made it from made-up data."""

    name: str
    body: Json


class _Attempt(NamedTuple):
    """A post that Slack may have, even if it gave no `ts`."""

    key: str
    thread: str | None


class _StepError(Exception):
    """Slack did as it was asked, but the result is wrong."""


async def _patiently(call: Callable[[], Awaitable[_Result]]) -> _Result:
    """Being asked to slow down is no fault of the set-up."""
    for _ in range(_TRIES - 1):
        try:
            return await call()
        except SlackError as error:
            if error.retry_after is None:
                raise
            await asyncio.sleep(min(error.retry_after, 60))
    return await call()


async def validate(slack: Slack, specimens: Sequence[Specimen]) -> list[Finding]:
    findings, refused_charts = [], 0
    try:
        for name, body in specimens:
            objection = await _objection(slack, body)
            if objection and b.has_chart(body):
                objection = await _objection(slack, b.plainer(body) or body)
                refused_charts += not objection
            if objection:
                findings.append(Finding("problem", "live: validate", f"{name}: {objection}; please report this"))
    except SlackError as error:
        return [*findings, Finding("problem", "live: validate", f"blocks.validate failed: {error}")]
    if refused_charts:
        findings.append(Finding("note", "live: validate", _NO_CHARTS))
    return findings or [Finding("ok", "live: validate", f"Slack accepts all {len(specimens)} kinds of message")]


async def _objection(slack: Slack, body: Json) -> str | None:
    fields = {"view": json.dumps(body)} if "type" in body else {"blocks": json.dumps(body["blocks"])}
    details: list[object] = []

    async def request() -> AsyncSlackResponse:
        try:
            # The SDK's own method would put the whole message in the URL.
            return await slack.web.api_call("blocks.validate", data=fields)
        except SlackApiError as error:
            said = getattr(error.response, "data", None)
            details[:] = said.get("errors") or [] if isinstance(said, dict) else []
            raise

    try:
        await _patiently(lambda: slack.call(request()))
    except SlackError as error:
        if error.remedy != "simplify" and not details:
            raise
        return b.clip("; ".join([error.code, *map(str, details[:3])]), 500)
    return None


class Trial:
    """Does in one channel, given by its name or its id, all that delivery does there."""

    def __init__(self, slack: Slack, address: str, specimens: Sequence[Specimen]) -> None:
        self._slack, self._address, self._channel = slack, address, address
        messages = [_labelled(body) for _, body in specimens if "type" not in body]
        self._chart = next(filter(b.has_chart, messages))
        self._first, self._reply, self._edited = [each for each in messages if not b.has_chart(each)][:3]
        self._posts: dict[_Attempt, str | None] = {}
        self._findings: list[Finding] = []

    async def run(self) -> list[Finding]:
        """A failure ends only the steps that need what it would have made."""
        try:
            if await self._step("channel", self._join) and await self._step("post", self._post):
                await self._step("thread", self._reply_in_thread)
                await self._step("edit", self._edit)
                await self._step("chart", self._post_chart)
                await self._step("metadata", self._read_back)
        finally:
            await self._delete_all()
        return self._findings

    async def _step(self, name: str, work: Callable[[], Awaitable[str]]) -> bool:
        try:
            self._findings.append(Finding("ok", f"live: {name}", await work()))
        except (SlackError, _StepError) as error:
            self._findings.append(Finding("problem", f"live: {name}", str(error)))
            return False
        return True

    async def _join(self) -> str:
        name = "#" + self._address.removeprefix("#").lower()
        if found := (await _patiently(self._slack.channels)).get(name):
            self._channel = found.id
        elif not (self._address.isalnum() and self._address.isupper()):
            raise _StepError(f"{name}: {SlackError('channel_not_found')}")
        await _patiently(partial(self._slack.join, self._channel))
        return f"the bot is in {self._address}"

    async def _send(self, message: Json, thread: str | None = None) -> None:
        attempt = _Attempt(uuid.uuid4().hex, thread)
        self._posts[attempt] = None
        try:
            post = partial(self._slack.post, self._channel, message, "doctor", attempt.key, thread)
            self._posts[attempt] = await _patiently(post)
        except SlackError as error:
            if error.remedy != "look":
                del self._posts[attempt]
            raise

    @property
    def _first_ts(self) -> str:
        return next(filter(None, self._posts.values()))

    async def _post(self) -> str:
        await self._send(self._first)
        return "posted a message"

    async def _reply_in_thread(self) -> str:
        await self._send(self._reply, self._first_ts)
        return "replied in its thread"

    async def _edit(self) -> str:
        await _patiently(partial(self._slack.edit, self._channel, self._first_ts, self._edited))
        return "edited it"

    async def _post_chart(self) -> str:
        try:
            await self._send(self._chart)
        except SlackError as error:
            if error.remedy != "simplify":
                raise
            self._findings.append(Finding("note", "live: chart", f"{_NO_CHARTS} ({error.code})"))
            await self._send(b.plainer(self._chart) or self._chart)
            return "posted a digest with text bars"
        return "posted a digest with a chart"

    async def _find(self, attempt: _Attempt) -> str | None:
        # Until Slack has given a `ts`, its clock is unknown.
        since = float(next(filter(None, self._posts.values()), time.time() - DAY))
        look = partial(self._slack.find_posts, self._channel, attempt.key, attempt.thread, since)
        for _ in range(_TRIES):
            if found := await _patiently(look):
                return found[0]
            await asyncio.sleep(LOOK_AGAIN_SECONDS)
        return None

    async def _read_back(self) -> str:
        for attempt, ts in self._posts.items():
            if ts and await self._find(attempt) != ts:
                raise _StepError("a post cannot be found again by its metadata, so one cut short would be repeated")
        return "found each post again by its metadata"

    async def _delete_all(self) -> None:
        """Replies first, or their parent would stay as a tombstone."""
        reasons, deleted = [], 0
        for attempt, ts in reversed(self._posts.items()):
            try:
                if found := ts or await self._find(attempt):
                    await _patiently(partial(self._slack.delete, self._channel, found))
                    deleted += 1
            except SlackError as error:
                reasons.append(str(error))
        if reasons:
            left = f"{count(len(reasons), 'test message')} may be left in {self._address}"
            self._findings.append(Finding("problem", "live: delete", f"{left}: {reasons[0]}"))
        elif deleted:
            self._findings.append(Finding("ok", "live: delete", f"deleted {count(deleted, 'message')}"))


def _labelled(message: Json) -> Json:
    return {"text": _LABEL, "blocks": b.context(_LABEL) + message["blocks"]}
