"""Brings what is derived up to date, and clears away what no process uses. Each step is a short transaction."""

import time

from bot.core.areas.rules import Areas
from bot.core.index.postings import area_members
from bot.store import commits, derivations, findings, segments, writer
from bot.store.database import Database
from bot.store.memory import IndexCache
from bot.store.writer import CommitWriter

_TOUCH_SECONDS = derivations.UNUSED_SECONDS / 6


def rebuild_step(database: Database, cache: IndexCache) -> bool:
    """False if there was nothing to do, which it finds out without the write lock."""
    with database.read() as connection:
        now = cache.recipe.versions(connection)
    if now.last_commit - now.words.done_to < writer.SEAL_AT and now.last_commit <= now.findings.done_to:
        return False
    with database.write() as connection:
        CommitWriter(cache, connection).rebuild_some()
    return True


def areas_step(database: Database, cache: IndexCache) -> bool:
    """Stores what new or changed rules match in one segment, the newest first. False if there is none left."""
    rules = [rule for areas in cache.recipe.areas.values() for rule in areas.rules]
    with database.read() as connection:
        if not (missing := segments.rules_missing(connection, cache.recipe.versions(connection).words.id, rules)):
            return False
        segment, rules = missing.popitem()
        members = commits.between(connection, segment.first, segment.last)
    changed = [Areas(rule for rule in rules if rule.repo == repo) for repo in {rule.repo for rule in rules}]
    matched = [(areas, area_members(areas, members)) for areas in changed]
    with database.write() as connection:
        for areas, found in matched:
            segments.store_areas(connection, segment.id, areas, found)
    return True


def tidy_step(database: Database, cache: IndexCache) -> bool:
    """False if there was nothing to do."""
    with database.read() as connection:
        now, used = cache.recipe.versions(connection), derivations.last_used(connection)
        old_segments, old_findings = segments.unused(connection), findings.stored_derivations(connection)
        old_findings -= derivations.last_used(connection).keys()
    ours = {now.words.id, now.findings.id}
    age = {number: abs(time.time() - moment) for number, moment in used.items()}
    unused = [number for number in used if number not in ours and age[number] > derivations.UNUSED_SECONDS]
    if not (unused or old_segments or old_findings or any(age.get(number, 0) > _TOUCH_SECONDS for number in ours)):
        return False
    with database.write() as connection:
        now = cache.recipe.versions(connection)
        for derivation in (now.words, now.findings):
            derivations.advance(connection, derivation, derivation.done_to)
        derivations.drop(connection, unused)
        if old_findings:
            findings.clear_some(connection, min(old_findings))
        elif old_segments:
            segments.clear(connection, old_segments[0])
    # What has just been dropped is left for the next round, since a reader may be in the middle of it.
    return not unused
