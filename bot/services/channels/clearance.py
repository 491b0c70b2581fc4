"""Which repositories a channel may hear of."""

import asyncio
import json
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from bot.config import Config, Repo
from bot.services.context import Context
from bot.slack.ids import is_direct

if TYPE_CHECKING:  # the command line would wait for the SDK, and has no use for it
    from bot.slack.client import Slack


class Clearance(NamedTuple):
    """What one channel may be told at one moment."""

    repos: frozenset[str]
    is_inside: bool  # Slack has just said that nobody of another organisation is there

    def allows(self, repos: Iterable[str] | None) -> bool:
        """None stands for any repository, even one that is no longer configured."""
        return self.is_inside if repos is None else self.repos.issuperset(repos)


def repos_open_to(context: Context, addresses: Collection[str]) -> frozenset[str]:
    """Those that a channel may see even if it is shared: public ones, and those whose `share_with` has its id."""
    consenting = (name for name, repo in context.repos.items() if not set(repo.share_with).isdisjoint(addresses))
    return context.public_repos.union(consenting)


async def clearance_of(context: Context, slack: "Slack", channel: str, must_ask: bool) -> Clearance:
    """Slack is asked afresh each time, unless the channel may see every repository anyway."""
    open_anyway = repos_open_to(context, [channel])
    if len(open_anyway) == len(context.repos) and not must_ask:
        return Clearance(open_anyway, is_inside=False)
    user_id = await asyncio.to_thread(_watcher, context, channel) if is_direct(channel) else ""
    is_inside = await slack.is_inside(channel, user_id)
    return Clearance(frozenset(context.repos) if is_inside else open_anyway, is_inside)


def _watcher(context: Context, channel: str) -> str:
    with context.reading() as history:
        return next((each.user_id for each in context.subscriptions(history).of([channel]) if each.user_id), "")


def consent_wanted(repo: Repo, channel_id: str | None) -> str:
    """Why a shared channel's messages wait, and the line that ends the wait. Without the id, where to find it."""
    is_dm = is_direct(channel_id or "")
    who = "the bot cannot tell who reads it" if is_dm else "the channel is shared with another organisation"
    why = f"{who}, and {repo.name} is private"
    if channel_id is None:
        return f"{why}; `commitcast status` prints the share_with line that lets it hear"
    return f"{why}; to let it hear, give that repository share_with = {json.dumps([*repo.share_with, channel_id])}"


def missing_consent(config: Config, address: str, channel_id: str) -> list[str]:
    """For a shared channel: a sentence about each private repository that names it without `share_with`."""
    return [
        consent_wanted(repo, channel_id)
        for repo in config.repos
        if address in repo.channels() and not repo.public and channel_id not in repo.share_with
    ]
