"""All that is known of one commit."""

from zoneinfo import ZoneInfo

from bot.core.areas.rules import AreaRule
from bot.core.commits.commit import Commit
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.card import Card, Reason
from bot.services.history.entries import add_code, load_entries, upstreams
from bot.services.history.revisions import Revisions
from bot.services.history.scope import Scope
from bot.services.history.shipping import first_release, first_tag, series_of, shipping
from bot.store.facts import commits

_BROUGHT_SHOWN = 5


def card(scope: Scope, typed: TypedQuestion, commit_id: int, zone: ZoneInfo, release_asked: str | None = None) -> Card:
    (entry,) = load_entries(scope, [commit_id])
    add_code(scope, [entry])
    commit = entry.commit
    repo, areas, revisions = (
        scope.context.repos[commit.repo],
        scope.areas(commit.repo),
        scope.repos[commit.repo],
    )
    channels = {area.name: area.channels for area in repo.areas if "live" in area.notify}
    if release_asked:
        entry.shipping = shipping(scope, entry, release_asked)
    brought = commits.brought_by(scope.connection, commit) if commit.is_merge else []
    releases, tag = revisions.releases.of(series_of(scope, commit)), first_tag(scope, entry)
    told = [step.commit_id for step in (*entry.story.steps, *entry.sequel) if step.commit_id != commit.id]
    return Card(
        typed=typed,
        entry=entry,
        zone=zone,
        reasons=[_reason(scope, commit, rule, channels.get(rule.name, [])) for rule in areas.of(commit)],
        fallback_channel=repo.fallback_channel,
        release=first_release(scope, entry),
        has_releases=bool(releases),
        tag=None if tag in releases else tag,
        places={n: _place(revisions, n) for n in told if n not in revisions.main_line},
        branches=[name for name, members in revisions.on_branches("*").items() if commit.id in members],
        is_only_tagged=commit.id in scope.tagged,
        brought=load_entries(scope, [each.id for each in brought[:_BROUGHT_SHOWN]]),
        brought_count=len(brought),
        upstreams=upstreams(scope, commit),
    )


def _reason(scope: Scope, commit: Commit, rule: AreaRule, channels: list[str]) -> Reason:
    atlas = scope.areas(commit.repo)
    files, other_places = atlas.files(commit, [rule]), atlas.other_places_of(commit, rule)
    owners = (owner for path in files for owner in atlas.owners_of(rule, path))
    moves = scope.area_commits(commit.repo).lineage_of(rule, other_places) if other_places else []
    return Reason(rule.name, rule.tag_of(commit), files, channels, list(dict.fromkeys(owners)), moves)


def _place(revisions: Revisions, commit_id: int) -> str:
    branches = (name for name, members in revisions.on_branches("*").items() if commit_id in members)
    tags = (name for name, ref in revisions.releases.all.items() if commit_id in revisions.reach(ref))
    return next(branches, None) or next(tags, "a tag")
