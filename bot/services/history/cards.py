"""All that is known of one commit."""

from zoneinfo import ZoneInfo

from bot.core.errors import QuestionError
from bot.core.language.typed_question import TypedQuestion
from bot.core.reports.card import Card, Reason
from bot.core.reports.entry import Entry
from bot.services.history.entries import load_entries, merges_of
from bot.services.history.scope import Scope
from bot.store import commits

_LONGEST_STORY = 12


def card(scope: Scope, typed: TypedQuestion, commit_id: int, zone: ZoneInfo, release_asked: str | None = None) -> Card:
    (entry,) = load_entries(scope, [commit_id])
    commit, connection = entry.commit, scope.connection
    repo, areas, revisions = (
        scope.context.repos[commit.repo],
        scope.context.areas[commit.repo],
        scope.repos[commit.repo],
    )
    channels = {area.name: area.channels for area in repo.areas if "live" in area.notify}
    in_release = None
    if release_asked:
        if not (release := revisions.resolve(release_asked)):
            raise QuestionError(f"“{release_asked}” is not a release or tag that I know.", commit.short_sha)
        in_release = release[0], commit.id in revisions.reach(release[1])
    return Card(
        typed=typed,
        entry=entry,
        zone=zone,
        reasons=[
            Reason(rule.name, rule.tag_in(commit.title), areas.files(commit, [rule]), channels.get(rule.name, []))
            for rule in areas.of(commit)
        ],
        fallback_channel=repo.fallback_channel,
        story=_story(scope, entry),
        release=revisions.first_release(commit.id),
        has_releases=bool(revisions.releases),
        branches=[name for name, members in revisions.on_branches("*").items() if commit.id in members],
        merge=merges_of(scope, [commit]).get(commit.brought_by),
        brought=commits.brought_by(connection, commit) if commit.is_merge else [],
        in_release=in_release,
    )


def _story(scope: Scope, first: Entry) -> list[Entry]:
    found: dict[int, Entry] = {}
    latest = [first]
    while len(found) < _LONGEST_STORY and (
        unread := {c.id for entry in latest for c in entry.reverted_by + entry.relanded_by} - found.keys()
    ):
        latest = load_entries(scope, unread)
        found |= {entry.commit.id: entry for entry in latest}
    return sorted(found.values(), key=lambda entry: (entry.commit.landed, entry.commit.id))[-_LONGEST_STORY:]
