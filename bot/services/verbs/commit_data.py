"""One commit, as `query --json` gives it."""

from datetime import datetime
from zoneinfo import ZoneInfo

from bot.core.commits.commit import Commit
from bot.core.reports.entry import Entry
from bot.render.blocks import Json
from bot.services.history.scope import Scope
from bot.services.history.shipping import first_release
from bot.store.facts import commits


def commit_data(scope: Scope, entry: Entry, zone: ZoneInfo) -> Json:
    def latest(found: list[Commit]) -> str | None:
        return found[-1].sha if found else None

    if entry.is_provisional:
        scope.history.findings([entry.commit.id])  # a message can say that links are missing, but this cannot
    if not entry.commit.paths:  # a list is loaded without them
        (entry.commit,) = commits.by_id(scope.connection, [entry.commit.id])
    commit, related = entry.commit, entry.related
    names = [
        {"name": n, "event": event, "replaced_by": other if event == "removed" else None}
        for n, event, other in entry.names
    ]
    breaks = [each._asdict() for each in entry.code.breaks] if entry.code else []
    return {
        "sha": commit.sha,
        "repo": commit.repo,
        "title": commit.title,
        "author": entry.author,
        "landed": datetime.fromtimestamp(commit.landed, zone).isoformat(),
        "areas": [rule.name for rule in scope.areas(commit.repo).of(commit)],
        "pr": entry.review and entry.review.number,
        "reverts": latest(entry.targets("reverts")),
        "reverted_by": latest(entry.sources("reverts")),
        "release": first_release(scope, entry),
        "links": [{"kind": k.kind, "from": related[k.source].sha, "to": related[k.target].sha} for k in entry.links],
        "standing": entry.is_standing,
        "names": names,
        "breaks": breaks,
    } | ({"in_release": entry.shipping.has_it} if entry.shipping else {})
