"""Folders that have moved: who follows them, and what those missed while the move was under way."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.areas.lineage import OtherPlace
from bot.core.commits.commit import Commit
from bot.core.index.postings import union
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import terms_of
from bot.core.query.timespans import Window
from bot.render import moves
from bot.render.blocks import Json
from bot.services.subscriptions.arrivals import Arrivals
from bot.services.subscriptions.filters import known_to, own_branches, repos_followed
from bot.store.delivery import news
from bot.store.delivery.news import News
from bot.store.facts import commits


class FollowedMove(NamedTuple):
    """The moves of one commit, as one address follows them."""

    address: str
    commit: Commit
    paths: list[tuple[str, str]]  # the old and the new, as the repository spells them
    places: dict[Subscription, list[OtherPlace]]


def followed(
    scope: Arrivals, subscriptions: Sequence[Subscription], news_to: Callable[[Subscription], BitMap]
) -> Iterator[FollowedMove]:
    """Only a commit that is itself news tells of its moves, so a first read or a rebuild tells of none."""
    steps = BitMap(scope.areas(scope.repo).lineage.commits) & scope.news.commits
    for commit in commits.by_id(scope.connection, steps, with_paths=False):
        tree = scope.history.tree(scope.repo)
        by_address: dict[str, dict[Subscription, list[OtherPlace]]] = defaultdict(dict)
        for subscription in subscriptions:
            if (places := _new_places(scope, subscription, commit.id)) and commit.id in news_to(subscription):
                by_address[subscription.address][subscription] = places
        for address, following in by_address.items():
            spelt = ((tree.spelling(p.neighbour), tree.spelling(p.place)) for some in following.values() for p in some)
            if paths := list(dict.fromkeys((old, new) for old, new in spelt if old and new)):
                yield FollowedMove(address, commit, paths, following)


def notice(scope: Arrivals, move: FollowedMove, has_missed: bool) -> Json:
    reached = [name for name, ids in scope.news.by_branch.items() if move.commit.id in ids]
    own = (name for each in move.places for name in own_branches(scope.context, each, scope.repo, reached))
    branch = next(own, None) or scope.repos[scope.repo].branch_with(move.commit.id)
    wording = known_to(scope.context, move.places, scope.repo).wording
    return moves.notice(wording, move.commit, move.paths, branch, has_missed)


def _new_places(scope: Arrivals, subscription: Subscription, commit_id: int) -> list[OtherPlace]:
    """Where this commit has taken the folders that the subscription follows."""
    atlas, clauses = scope.areas(scope.repo), subscription.filter
    places: list[Iterable[OtherPlace]] = [atlas.lineage.of_pattern(path) for path in terms_of(clauses, "path")]
    places += [atlas.other_places(rule) for name in terms_of(clauses, "area") for rule in scope.rules(name)]
    found = [each for some in places for each in some if each.is_later and each.move.commit == commit_id]
    is_ruled_out = any(("repo", scope.repo) in terms for terms, negated in clauses if negated)
    is_followed = found and any(repo.name == scope.repo for repo in repos_followed(scope.context.config, subscription))
    return found if is_followed and not is_ruled_out else []


def missed(scope: Arrivals, subscription: Subscription, places: Sequence[OtherPlace], since: int) -> BitMap:
    """What arrived in the new places alone after the move's first step. No other late match reaches back."""
    began = min(scope.timeline.landed[each.move.began] for each in places)
    there = scope.area_commits(scope.repo).at(places) - union(scope.history.at(each.neighbour) for each in places)
    if not (there := scope.timeline.within(there, Window(start=began))):
        return there
    earlier = News.of(news.from_commit(scope.connection, scope.repo, there.min()), since).only(there)
    return Arrivals(scope.context, scope.history, scope.repo, earlier).owed_to(subscription) - scope.ids
