"""What Slack sends an app when somebody acts."""

import secrets
import time

from handlers.preview.fake_slack.answers import Exchange
from handlers.preview.fake_slack.model import APP_ID, BOT_USER_ID, TEAM_ID, Channel, Json, Message, User


def command(text: str, exchange: Exchange) -> Json:
    return {
        "command": "/commits",
        "text": text,
        "user_id": exchange.user.id,
        "user_name": exchange.user.handle,
        "channel_id": exchange.channel.id,
        "channel_name": _name(exchange.channel),
        "team_id": TEAM_ID,
        "team_domain": "local",
        "api_app_id": APP_ID,
        "response_url": exchange.url,
        "trigger_id": secrets.token_hex(8),
    }


def click_in_message(button: Json, exchange: Exchange, ts: str) -> Json:
    channel, clicked = exchange.channel, exchange.clicked
    container = {"type": "message", "message_ts": ts, "channel_id": channel.id}
    if thread := clicked.thread_ts if isinstance(clicked, Message) else clicked and clicked.body.get("thread_ts"):
        container["thread_ts"] = thread
    payload = _click(button, exchange.user) | {
        "container": container | {"is_ephemeral": not isinstance(clicked, Message)},
        "channel": {"id": channel.id, "name": _name(channel)},
        "response_url": exchange.url,
    }
    return payload | {"message": clicked.as_json()} if isinstance(clicked, Message) else payload


def click_in_home(button: Json, user: User, view: Json) -> Json:
    view_id = f"V{user.id[1:]}"
    place = {"container": {"type": "view", "view_id": view_id}, "view": view | {"id": view_id, "team_id": TEAM_ID}}
    return _click(button, user) | place


def shortcut(callback_id: str, about: Json, exchange: Exchange) -> Json:
    user, channel = exchange.user, exchange.channel
    return {
        "type": "message_action",
        "callback_id": callback_id,
        "team": {"id": TEAM_ID, "domain": "local"},
        "user": {"id": user.id, "name": user.handle},
        "channel": {"id": channel.id, "name": _name(channel)},
        "message": {"type": "message", "ts": f"{time.time():.6f}"} | about,
        "response_url": exchange.url,
        "trigger_id": secrets.token_hex(8),
    }


def message(text: str, channel: Channel, user: User, ts: str, thread: str | None) -> Json:
    """An app hears of all that is written in its DMs, and elsewhere only of what mentions it."""
    kind = {"type": "message", "channel_type": "im"} if channel.direct_with else {"type": "app_mention"}
    where = {"channel": channel.id, "ts": ts, "event_ts": ts} | ({"thread_ts": thread} if thread else {})
    return kind | where | {"user": user.id, "text": text}


def event(content: Json, event_id: str | None, channel: Channel | None) -> Json:
    return {
        "type": "event_callback",
        "team_id": TEAM_ID,
        "api_app_id": APP_ID,
        "event": content,
        "event_id": event_id or f"Ev{secrets.token_hex(6).upper()}",
        "event_time": int(time.time()),
        "is_ext_shared_channel": bool(channel and channel.shared),
        "authorizations": [{"team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True}],
    }


def _click(button: Json, user: User) -> Json:
    made_up_ids = {"action_id": secrets.token_hex(3), "block_id": secrets.token_hex(3)}
    return {
        "type": "block_actions",
        "team": {"id": TEAM_ID, "domain": "local"},
        "user": {"id": user.id, "username": user.handle, "name": user.handle, "team_id": user.team_id},
        "api_app_id": APP_ID,
        "trigger_id": secrets.token_hex(8),
        "actions": [made_up_ids | button | {"action_ts": f"{time.time():.6f}"}],
    }


def _name(channel: Channel) -> str:
    return "directmessage" if channel.direct_with else "privategroup" if channel.private else channel.name
