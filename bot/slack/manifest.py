"""The Slack app that the bot needs, as a manifest."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from bot.core.errors import InputError

SCOPES = {
    "commands": "answer /commits",
    "app_mentions:read": "answer @commitcast in channels and threads",
    "chat:write": "post commits and digests, and edit a post when its commit is reverted",
    "channels:read": "find public channels by name, and tell which are shared with other organisations",
    "groups:read": "find and check the private channels that it is invited to",
    "channels:join": "join the public channels that it posts to",
    "channels:history": "look for its own post in a public channel before sending it again",
    "groups:history": "look for its own post in a private channel before sending it again",
    "im:history": "answer questions in its DM, and look for its own message there before sending it again",
    "mpim:read": "take subscriptions in group DMs, and tell who is in them",
    "mpim:history": "look for its own post in a group DM before sending it again",
    "im:write": "send personal watches as direct messages",
    "users:read": "use the asker's time zone, and tell guests from members",
    "users:read.email": "find the asker's commits for `mine`",
    "links:read": "hear of links to commits",
    "links:write": "unfurl links to commits",
}
EVENTS = ("app_home_opened", "app_mention", "channel_id_changed", "channel_unshared", "link_shared", "message.im")
# An app that was made without one of these loses only that feature. Each has its remedy.
OPTIONAL_SCOPES = {
    "app_mentions:read": "add it under OAuth & Permissions, add the bot events app_mention, message.im and"
    " channel_id_changed under Event Subscriptions, then reinstall the app",
    **dict.fromkeys(("mpim:read", "mpim:history"), "add it under OAuth & Permissions, then reinstall the app"),
}

FIND_SUSPECTS = "find_suspects"

_EVENTS_PATH = "/slack/events"
_MAX_UNFURL_DOMAINS = 5
_DOMAIN = re.compile(r"(?:[a-z0-9-]+\.)+[a-z][a-z0-9-]+")


def manifest(public_url: str | None = None, unfurl_domains: Iterable[str] = ()) -> dict[str, Any]:
    """For Socket Mode, unless Slack can reach the bot at `public_url`. Hosts that Slack refuses are left out."""
    command: dict[str, Any] = {
        "command": "/commits",
        "description": "Ask what changed",
        "usage_hint": "AREA last 7d | SHA | who PATH | help",
        "should_escape": True,
    }
    events: dict[str, Any] = {"bot_events": list(EVENTS)}
    interactivity: dict[str, Any] = {"is_enabled": True}
    if public_url:
        command["url"] = events["request_url"] = interactivity["request_url"] = _request_url(public_url)
    domains = [domain for domain in dict.fromkeys(map(str.lower, unfurl_domains)) if _DOMAIN.fullmatch(domain)]
    return {
        "display_information": {"name": "commitcast", "description": "Tells each team about its own commits."},
        "features": {
            "bot_user": {"display_name": "commitcast", "always_online": True},
            # A read-only Messages tab would refuse /commits too, and with it personal watches.
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "slash_commands": [command],
            "shortcuts": [
                {
                    "name": "Find suspects",
                    "type": "message",
                    "callback_id": FIND_SUSPECTS,
                    "description": "Rank the last week's commits against this message",
                }
            ],
            **({"unfurl_domains": domains[:_MAX_UNFURL_DOMAINS]} if domains else {}),
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": events,
            "interactivity": interactivity,
            "socket_mode_enabled": not public_url,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }


def creation_link(manifest: dict[str, Any]) -> str:
    """Opens Slack's dialog for a new app with the manifest filled in."""
    compact = json.dumps(manifest, separators=(",", ":"))
    return "https://api.slack.com/apps?new_app=1&manifest_json=" + quote(compact, safe="")


def _request_url(public_url: str) -> str:
    if not re.fullmatch(r"https://[^\s/?#@]+(?:/[^\s?#]*)?", public_url):
        raise InputError("the public URL must look like https://commitcast.example.org, with no credentials or query")
    return public_url.rstrip("/").removesuffix(_EVENTS_PATH) + _EVENTS_PATH
