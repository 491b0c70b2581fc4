"""Brings what is derived up to date, and clears away what no process uses. Each step is a short transaction."""

import time

from pyroaring import BitMap

from bot.core.areas.rules import Areas
from bot.store.database.connections import Database
from bot.store.derived import derivations, findings, layouts, segments, writer
from bot.store.derived.area_members import NewRules
from bot.store.derived.memory import IndexCache
from bot.store.derived.writer import CommitWriter

_TOUCH_SECONDS = derivations.UNUSED_SECONDS / 6
# What one step has learnt of the paths serves all its segments, but a process that is stopping waits for the step.
_AREAS_SECONDS = 8


def rebuild_step(database: Database, cache: IndexCache) -> bool:
    """False if there was nothing to do, which it finds out without the write lock."""
    with database.read() as connection:
        now = cache.recipe.versions(connection)
    if now.last_commit - now.words.done_to < writer.SEAL_AT and now.last_commit <= min(
        now.moves.done_to, now.findings.done_to
    ):
        return False
    with database.write() as connection:
        CommitWriter(cache, connection).rebuild_some()
    return True


def areas_step(database: Database, cache: IndexCache) -> bool:
    """Stores what new or changed rules match in some segments, the newest first. False if there is none left."""
    rules = [rule for areas in cache.recipe.areas.values() for rule in areas.rules]
    with database.read() as connection:
        then = cache.recipe.versions(connection)
        if not (missing := segments.rules_missing(connection, then.words.id, rules)):
            return False
        *_, latest = missing.values()
        areas = Areas(rule for rule in latest if rule.repo == latest[0].repo)
        new, deadline = NewRules(connection, areas), time.monotonic() + _AREAS_SECONDS
        matched: dict[int, dict[str, BitMap]] = {}
        for segment in reversed(missing):
            if areas.rules[0] in missing[segment] and (not matched or time.monotonic() < deadline):
                matched[segment.id] = new.members(segment)
    with database.write() as connection:
        now = cache.recipe.versions(connection)
        if (now.words.id, now.facts_version) == (then.words.id, then.facts_version):  # no restore or rename meanwhile
            for number, found in matched.items():
                segments.store_areas(connection, number, areas, found)
    return True


def tidy_step(database: Database, cache: IndexCache) -> bool:
    """False if there was nothing to do."""
    with database.read() as connection:
        now, used = cache.recipe.versions(connection), derivations.last_used(connection)
        old_segments, old_findings = segments.unused(connection), findings.stored_derivations(connection)
        old_layouts, in_use = layouts.stored_derivations(connection), derivations.last_used(connection).keys()
        old_findings, old_layouts = old_findings - in_use, old_layouts - in_use
    ours = {now.words.id, now.moves.id, now.findings.id}
    age = {number: abs(time.time() - moment) for number, moment in used.items()}
    unused = [number for number in used if number not in ours and age[number] > derivations.UNUSED_SECONDS]
    is_due = any(age.get(number, 0) > _TOUCH_SECONDS for number in ours)
    if not (unused or old_segments or old_findings or old_layouts or is_due):
        return False
    with database.write() as connection:
        now = cache.recipe.versions(connection)
        for derivation in (now.words, now.moves, now.findings):
            derivations.advance(connection, derivation, derivation.done_to)
        derivations.drop(connection, unused)
        if old_findings:
            findings.clear_some(connection, min(old_findings))
        elif old_layouts:
            layouts.clear_some(connection, min(old_layouts))
        elif old_segments:
            segments.clear(connection, old_segments[0])
    # What has just been dropped is left for the next round, since a reader may be in the middle of it.
    return not unused
