"""The names that Slack leaves out of `<#C1|>`. Anyone can type an id, so no name is told that they might not see."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from bot.core.language.names import area_named
from bot.core.language.vocabulary import Vocabulary
from bot.slack.failures import SlackError

if TYPE_CHECKING:  # the command line would wait for the SDK, and has no use for it
    from bot.slack.client import Slack

_NAMELESS = re.compile(r"<#([A-Z0-9]+)\|?>")
_MOST_LOOKED_UP = 5


async def channel_names(slack: "Slack", text: str, asked_in: str, is_outsider: bool) -> dict[str, str]:
    """By id: that of the channel they ask in, and for a full member those of public channels."""
    names = {}
    for channel_id in list(dict.fromkeys(_NAMELESS.findall(text)))[:_MOST_LOOKED_UP]:
        try:
            channel = await slack.channel(channel_id)
        except SlackError as error:
            if error.remedy != "fix channel":
                raise
            continue
        if channel_id == asked_in or not (channel.is_private or is_outsider):
            names[channel_id] = channel.name
    return names


def with_channel_names(text: str, names: Mapping[str, str], vocabulary: Vocabulary) -> str:
    """Only those that name an area. Any other would be shown as a word, perhaps to the channel's guests."""

    def named(found: re.Match[str]) -> str:
        name = names.get(found[1])
        return f"<#{found[1]}|{name}>" if name and area_named(name, vocabulary) else found[0]

    return _NAMELESS.sub(named, text)
