"""What Slack makes of the text typed after a command whose manifest says `should_escape`."""

import html
import re

from handlers.preview.fake_slack.state import State

# Slack takes `setup.py` for a host name, since `.py` is a country's domain.
_LINKABLE = re.compile(
    r"(?<![^\s(\"“])(?:(?P<url>https?://\S*[^\s.,?!)\"”])"
    r"|(?P<email>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<host>(?:[a-zA-Z\d-]+\.)+(?:com|org|net|io|dev|py|md|sh|rs|cc))(?![\w./*])"
    r"|@(?P<user>[\w.-]*\w)"
    r"|#(?P<channel>[\w-]+))"
)


def as_delivered(typed: str, state: State, *, names_channels: bool = True) -> str:
    def link(found: re.Match[str]) -> str:
        word = found[0]
        if found["url"]:
            return f"<{word}>"
        if found["email"]:
            return f"<mailto:{word}|{word}>"
        if found["host"]:
            return f"<http://{word}|{word}>"
        if found["channel"] and (channel := state.find_channel(word)):
            return f"<#{channel.id}|{channel.name if names_channels and not channel.private else ''}>"
        named = (user for user in state.users.values() if f"@{user.handle}" == word.lower())
        return next((f"<@{user.id}|{user.handle}>" for user in named), word)

    return _LINKABLE.sub(link, html.escape(typed.strip(), quote=False))
