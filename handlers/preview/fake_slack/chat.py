"""The Web API methods that write."""

import time

from handlers.preview.fake_slack.inspection import Inspection
from handlers.preview.fake_slack.model import Channel, Ephemeral, Json, Message, Refusal
from handlers.preview.fake_slack.state import State

_BURST = 4


class Chat:
    def __init__(self, state: State) -> None:
        self._state = state
        self._allowances: dict[str, tuple[float, float]] = {}

    def post_message(self, arguments: Json) -> Json:
        self._state.require_scope("chat:write")
        channel = self._destination(str(arguments.get("channel")))
        inspection = Inspection(self._state, "chat.postMessage")
        inspection.message(arguments, public=True)
        if (thread_ts := arguments.get("thread_ts")) and not channel.has_message(thread_ts):
            raise Refusal("thread_not_found")
        self._spend_allowance(channel)
        message = store_message(self._state, channel, arguments, inspection)
        answer = {"channel": channel.id, "ts": message.ts, "message": message.as_json()}
        if arguments.get("metadata") is not None and not message.metadata:
            answer["warning"] = "invalid_metadata_schema"
        return answer

    def update(self, arguments: Json) -> Json:
        self._state.require_scope("chat:write")
        channel, message = self._message(arguments.get("channel"), arguments.get("ts"))
        if channel.archived:
            raise Refusal("is_inactive")
        inspection = Inspection(self._state, "chat.update")
        inspection.message(arguments, public=True, longest_text=4000)
        if (blocks := arguments.get("blocks")) and _has_rich_text(message.blocks) and not _has_rich_text(blocks):
            inspection.refuse("block_mismatch", "rich_text cannot be replaced by other blocks")
        edit_message(message, arguments, inspection)
        return {"channel": channel.id, "ts": message.ts, "text": message.text, "message": message.as_json()}

    def delete(self, arguments: Json) -> Json:
        self._state.require_scope("chat:write")
        channel, message = self._message(arguments.get("channel"), arguments.get("ts"))
        channel.messages.remove(message)
        return {"channel": channel.id, "ts": message.ts}

    def post_ephemeral(self, arguments: Json) -> Json:
        self._state.require_scope("chat:write")
        channel, user = (
            self._destination(str(arguments.get("channel"))),
            self._state.visible_user(arguments.get("user")),
        )
        Inspection(self._state, "chat.postEphemeral").message(arguments, public=False)
        channel.ephemerals.append(Ephemeral(ts := self._state.new_ts(), user.id, arguments))
        return {"message_ts": ts}

    def validate(self, arguments: Json) -> Json:
        inspection = Inspection(self._state, "blocks.validate")
        if "view" in arguments:
            inspection.home(arguments["view"])
        else:
            inspection.message({"blocks": arguments.get("blocks")}, public=False)
        return {}

    def unfurl(self, arguments: Json) -> Json:
        self._state.require_scope("links:write")
        inspection = Inspection(self._state, "chat.unfurl")
        if not any(all(map(arguments.get, pair)) for pair in (("channel", "ts"), ("unfurl_id", "source"))):
            inspection.refuse("invalid_arguments", "needs channel and ts, or unfurl_id and source")
        if not isinstance(unfurls := arguments.get("unfurls"), dict) or not unfurls:
            inspection.refuse("missing_unfurls", "unfurls must map URLs to their blocks")
        for url, unfurl in unfurls.items():
            if url not in self._state.shared_links:
                inspection.refuse("cannot_unfurl_message", f"nobody shared {url}")
            inspection.unfurl(unfurl)
        self._state.unfurls.update(unfurls)
        return {}

    def publish_view(self, arguments: Json) -> Json:
        user = self._state.visible_user(arguments.get("user_id"))
        Inspection(self._state, "views.publish").home(arguments.get("view"))
        self._state.views[user.id] = arguments["view"]
        return {"view": arguments["view"]}

    def _destination(self, address: str) -> Channel:
        if user := self._state.users.get(address):
            return self._state.direct(user)
        named = self._state.find_channel(address)
        channel = named if named and not named.private else self._state.visible_channel(address)
        if channel.archived:
            raise Refusal("is_archived")
        if not channel.member and "chat:write.public" not in self._state.scopes:
            raise Refusal("not_in_channel")
        return channel

    def _message(self, channel_id: object, ts: object) -> tuple[Channel, Message]:
        channel = self._state.visible_channel(channel_id)
        if not (message := channel.message(ts)):
            raise Refusal("message_not_found")
        return channel, message

    def _spend_allowance(self, channel: Channel) -> None:
        if not self._state.rate_limited:
            return
        now = time.monotonic()
        left, then = self._allowances.get(channel.id, (_BURST, now))
        left = min(_BURST, left + (now - then) * self._state.posts_per_second)
        if left < 1:
            raise Refusal("ratelimited")
        self._allowances[channel.id] = left - 1, now


def store_message(state: State, channel: Channel, body: Json, inspection: Inspection) -> Message:
    message = Message(
        ts=state.new_ts(),
        text=body.get("text") or "",
        blocks=body.get("blocks") or [],
        thread_ts=body.get("thread_ts") or None,
        metadata=inspection.metadata(body.get("metadata")),
        mrkdwn=body.get("mrkdwn", True),
    )
    channel.messages.append(message)
    return message


def edit_message(message: Message, body: Json, inspection: Inspection) -> None:
    message.text = body.get("text") or ""
    message.blocks = body.get("blocks") or []
    message.metadata = inspection.metadata(body.get("metadata")) or message.metadata
    message.edited = True


def _has_rich_text(blocks: list[Json]) -> bool:
    return any(block["type"] == "rich_text" for block in blocks)
