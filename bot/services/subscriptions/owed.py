"""Of the commits that a channel's feeds owe it, those that can be posted now."""

from collections.abc import Mapping, Sequence

from pyroaring import BitMap

from bot.core.index.postings import NOTHING, union
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import own_branches
from bot.services.subscriptions.routing import waits_for_a_rebuild
from bot.store.delivery.feeds import Feed
from bot.store.delivery.news import Arrival
from bot.store.facts import repos


def due(scope: Scope, feed: Feed) -> BitMap:
    """One that a force push took before its turn stays owed, and is posted if it returns."""
    found = feed.owed & scope.stored
    if own := _own_branches(scope, feed):
        dropped = repos.load_dropped(scope.connection, feed.repo)
        found -= union(dropped.get(name, NOTHING) for name in own) - union(own.values())
    return found


def behind_a_rebuild(scope: Scope, addresses: set[str], waiting: Mapping[str, Sequence[Arrival]]) -> BitMap:
    """The commits that wait for the sake of order: one of the channel's subscriptions may yet match an earlier one."""
    undecided = [each.commits for arrivals in waiting.values() for each in arrivals if each.waits_for == "rebuild"]
    own = scope.context.subscriptions(scope.history).of(addresses) if undecided else []
    return union(undecided) if any(each.cadence == "live" and waits_for_a_rebuild(each) for each in own) else NOTHING


def branches_heard_for(scope: Scope, owing: Sequence[Feed], ids: BitMap) -> dict[int, str]:
    """For those of the commits that are owed only for being on a certain branch, that branch."""
    found: dict[int, str] = {}
    anywhere = BitMap()
    for feed in owing:
        own = _own_branches(scope, feed)
        for name, members in own.items():
            found = dict.fromkeys(feed.owed & ids & members, name) | found
        anywhere |= feed.owed - union(own.values())
    return {number: name for number, name in found.items() if number not in anywhere}


def _own_branches(scope: Scope, feed: Feed) -> dict[str, BitMap]:
    """Those that its subscription names, each with its commits."""
    if not (subscription := scope.context.subscriptions(scope.history).behind(*feed.key)):
        return {}
    revisions = scope.repos[feed.repo]
    names = own_branches(scope.context, subscription, feed.repo, revisions.branches)
    return {name: revisions.reach(revisions.branches[name]) for name in revisions.default_first(names)}
