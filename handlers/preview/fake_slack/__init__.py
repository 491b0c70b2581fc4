"""A strict Slack on loopback, for the preview and for the tests."""

from handlers.preview.fake_slack.bot_link import NoAnswer
from handlers.preview.fake_slack.model import Channel, Ephemeral, Message, User
from handlers.preview.fake_slack.reading import buttons, reading
from handlers.preview.fake_slack.workspace import Workspace

__all__ = ["Channel", "Ephemeral", "Message", "NoAnswer", "User", "Workspace", "buttons", "reading"]
