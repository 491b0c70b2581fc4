"""The one decision on who may see which repository.

Whatever shows anything asks `clearance_of`, and then works with the context that it gives, which has no other
repositories. So no verb, post or notice has a rule of its own to apply, or to forget.
"""

import json
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

from bot.config import Repo
from bot.services.context import Context
from bot.slack.failures import SlackError
from bot.slack.ids import is_direct
from bot.store.delivery.channels import Addresses

if TYPE_CHECKING:  # the command line would wait for the SDK, and has no use for it
    from bot.slack.client import Slack


class Audience(NamedTuple):
    """Who would see something: all who are in a channel, or one person, perhaps in their DM."""

    is_inside: bool  # Slack places all of them in our organisation, and a person as a full member
    channel: str = ""
    user: str = ""


class Clearance(NamedTuple):
    """What an audience may see at one moment."""

    context: Context
    is_inside: bool
    # Why Slack could not say whether they may see some repository, which is left out.
    doubt: SlackError | None = None

    def allows(self, repos: Collection[str] | None) -> bool:
        """None stands for any repository. One that is no longer configured is for insiders."""
        if repos is not None and self.context.repos.keys() >= set(repos):
            return True
        return self.is_inside and not (self.context.hidden if repos is None else self.context.hidden & set(repos))


class Readers(NamedTuple):
    """Who may read a private repository."""

    is_everyone: bool
    channels: dict[str, str]  # otherwise the private channels, each id with its address
    not_found: list[str]  # the addresses of those that the bot cannot see


async def clearance_of(context: Context, slack: "Slack", audience: Audience) -> Clearance:
    allowed, doubt = [], None
    for repo in context.config.repos:
        try:
            allowed += [repo.name] if await _may_see(context, slack, audience, repo) else []
        except SlackError as error:
            doubt = error if doubt is None or error.may_pass else doubt
    return Clearance(context.showing(allowed), audience.is_inside, doubt)


async def audience_of(slack: "Slack", channel: str, watcher: str, max_age: float | None = None) -> Audience:
    """Who would see a post. `watcher` is whose DM it is, if it is one."""
    if is_direct(channel):
        is_theirs = bool(watcher) and channel == await slack.direct_channel(watcher)
        return Audience(is_theirs and await slack.is_member(watcher, max_age), channel, watcher)
    if not (found := (await slack.joined(max_age)).get(channel)):
        raise SlackError("not_in_channel")
    return Audience(not found.is_shared, channel)


def needs_no_answer(context: Context, channel: str) -> bool:
    """Whether the channel may see every repository, whoever is in it."""
    return all(is_open(repo, channel) for repo in context.config.repos)


def is_open(repo: Repo, channel: str) -> bool:
    """Consent is for one id. A name, or an id that Slack has changed, may have come to stand for other people."""
    return repo.public or channel in repo.share_with


async def _may_see(context: Context, slack: "Slack", audience: Audience, repo: Repo) -> bool:
    if is_open(repo, audience.channel) or not audience.is_inside:
        return is_open(repo, audience.channel)
    readers = await readers_of(slack, repo, lambda: _known_ids(context))
    if readers.is_everyone or audience.channel in readers.channels:
        return True
    if not audience.user:
        own = (await _addresses(context)).of(audience.channel)
        return not own.isdisjoint(repo.channels())
    if await slack.is_in_any(audience.user, readers.channels):
        return True
    if readers.not_found:
        raise SlackError("channel_not_found")
    return False


async def readers_of(slack: "Slack", repo: Repo, earlier_ids: Callable[[], Awaitable[Mapping[str, str]]]) -> Readers:
    """Those who can read one of its `readers`, or else a channel that it is posted to. Slack's word lasts a minute."""
    wanted = list(dict.fromkeys(repo.readers or repo.channels()))
    if not wanted or repo.is_for_everyone:
        return Readers(True, {}, [])
    seen = await slack.joined()
    if any(address in seen and not seen[address].is_private for address in wanted):
        return Readers(True, {}, [])
    if not seen.keys() >= set(wanted):  # the bot has yet to join it, or it has been renamed
        seen, earlier = await slack.listed(), await earlier_ids()
        seen = {name: seen[known] for name, known in earlier.items() if known in seen} | seen
    found = {address: seen[address] for address in wanted if address in seen}
    is_everyone = any(not channel.is_private for channel in found.values())
    return Readers(
        is_everyone, {found[a].id: a for a in found}, [address for address in wanted if address not in found]
    )


async def _addresses(context: Context) -> Addresses:
    def load() -> Addresses:
        with context.database.read() as connection:
            return Addresses(connection)

    return await context.database.in_time(load)


async def _known_ids(context: Context) -> Mapping[str, str]:
    return (await _addresses(context)).known


def consent_wanted(repo: Repo, channel_id: str | None, is_inside: bool = False) -> str:
    """Why a channel's messages wait, and the line that ends the wait. Without the id, where to find it."""
    if is_inside:
        why, key, listed = (
            f"only some may read {repo.name}",
            "readers",
            repo.readers or list(dict.fromkeys(repo.channels())),
        )
    else:
        is_dm = is_direct(channel_id or "")
        who = "the bot cannot tell who reads it" if is_dm else "the channel is shared with another organisation"
        why, key, listed = f"{who}, and {repo.name} is private", "share_with", repo.share_with
    if channel_id is None:
        return f"{why}; `commitcast status` prints the {key} line that lets it hear"
    return f"{why}; to let it hear, give that repository {key} = {json.dumps([*listed, channel_id])}"
