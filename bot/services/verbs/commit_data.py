"""One commit, as `query --json` gives it."""

from datetime import datetime
from zoneinfo import ZoneInfo

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import review_of
from bot.core.reports.entry import Entry
from bot.render.blocks import Json
from bot.services.history.scope import Scope


def commit_data(scope: Scope, entry: Entry, zone: ZoneInfo) -> Json:
    def latest(commits: list[Commit]) -> str | None:
        return commits[-1].sha if commits else None

    commit, review = entry.commit, review_of(entry.commit)
    return {
        "sha": commit.sha,
        "repo": commit.repo,
        "title": commit.title,
        "author": commit.author.name,
        "landed": datetime.fromtimestamp(commit.landed, zone).isoformat(),
        "areas": [rule.name for rule in scope.context.areas[commit.repo].of(commit)],
        "pr": review and review.number,
        "reverts": latest(entry.reverts),
        "reverted_by": latest(entry.reverted_by),
        "release": scope.repos[commit.repo].first_release(commit.id),
    }
