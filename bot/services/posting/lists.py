"""Commits as one channel is told of them: a post, a list that goes on in its thread, or a summary."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.index.postings import repo_label
from bot.core.index.subscriptions import Subscription
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.entry import Announcement
from bot.render import posts
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.channels import metadata
from bot.services.history.entries import announcements
from bot.services.history.scope import Scope
from bot.services.subscriptions.filters import filters_of
from bot.store.delivery import heard
from bot.store.facts import commits

MAX_LISTED = 1000


class Part(NamedTuple):
    """One message of those that list `total` commits, starting at `position` among them."""

    told: Sequence[Announcement]
    total: int
    position: int

    @property
    def marks(self) -> dict[int, str]:
        return {each.entry.commit.id: each.entry.marks for each in self.told}

    @property
    def repos(self) -> set[str]:
        return {each.entry.commit.repo for each in self.told}

    @property
    def listing(self) -> Json:
        """What is kept, to draw it again."""
        listed = [(each.entry.commit.id, each.branch) for each in self.told]
        return {"commits": listed, "total": self.total, "position": self.position}

    @property
    def metadata(self) -> Json:
        tells = " ".join(metadata.of_commit(each.entry.commit) for each in self.told)
        return {"tells": tells, "total": self.total, "position": self.position}

    def content(self, wording: Wording) -> Json:
        return posts.post(wording, self.told, self.total, self.position)


class Lists:
    """Draws them for a channel with these subscriptions."""

    def __init__(self, scope: Scope, wording: Wording, subscriptions: Sequence[Subscription]) -> None:
        self._scope, self._wording, self._filters = scope, wording, filters_of(scope, subscriptions, "live")

    def part(self, ids: BitMap, own_branches: Mapping[int, str], position: int = 0) -> Part:
        """With as many of the commits as fit, in the order of their arrival. `position` others went before."""
        scope, first = self._scope, ids[: posts.LIST_LENGTH]
        branches = {
            number: own_branches.get(number) or revisions.branch_with(number)
            for repo, revisions in scope.repos.items()
            for number in first & scope.with_label(repo_label(repo))
        }
        told = announcements(scope, dict(sorted(branches.items())), self._filters, own_branches)
        return Part(posts.as_many_as_fit(self._wording, told), position + len(ids), position)

    def again(self, listing: Json, channel: str) -> Part | None:
        """None if one of its commits is out of sight, or has not been stored again since a restore."""
        scope = self._scope
        if "tells" in listing:  # it was recalled from Slack
            found = [metadata.commits_with(scope, sha) for sha in listing["tells"].split()]
            if not all(found):
                return None
            branches = {commit.id: scope.repos[commit.repo].branch_with(commit.id) for commit, *_ in found}
        else:
            branches = dict(listing["commits"])
            if any(commit.repo not in scope.repos for commit in commits.by_id(scope.connection, branches, False)):
                return None
        rows = heard.of_commits(scope.connection, branches)[channel]
        own = {row.commit_id: row.branch for row in rows if row.branch}
        return Part(announcements(scope, branches | own, self._filters, own), listing["total"], listing["position"])

    def summary(self, ids: BitMap) -> Json:
        by_author = self._scope.timeline.count_by_author(ids).most_common()
        people = list(dict.fromkeys(self._scope.people.by_author_id[number].name for number, _ in by_author))
        filters = tuple(self._filters) or None
        return posts.flood(
            len(ids), people, TypedQuestion(last_id=ids.max(), first_id=ids.min(), cadence="live", filters=filters)
        )
