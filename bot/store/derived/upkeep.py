"""The steps that bring what is derived up to date. Each works under a read, and stores in one short write.

A step says whether it found anything to do. Its result is stored only if what it began from is unchanged, so a process
may be killed at any moment, and two may take the same step.
"""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, Table, delete, select

from bot.core.areas.rules import AreaRule, Areas
from bot.core.commits.commit import Commit
from bot.core.index.pairs import pairs_of
from bot.store.database.connections import Database
from bot.store.derived import code_steps, derivations, segments, writer
from bot.store.derived.area_members import NewRules
from bot.store.derived.derivations import WORDS, Derivation, Recipe, Versions
from bot.store.derived.index import History
from bot.store.derived.lags import DATABASE_ERRORS, Lags
from bot.store.derived.memory import IndexCache
from bot.store.derived.parts import PARTS, TABLES
from bot.store.derived.segments import Segment
from bot.store.derived.writer import CommitWriter
from bot.store.facts import commits

# What one step has learnt of the paths serves all its segments, but a kill loses the step.
_AREAS_SECONDS = 8
_CLEARED_AT_ONCE = 20_000
# More than these in one batch are no oddities, but a fault that would lose all that is derived.
_MOST_PASSED_OVER = 20


class _Worked(NamedTuple):
    """What follows from a derivation's next commits, up to `done_to`."""

    derivation: Derivation
    found: Any
    done_to: int
    is_complete: bool
    problem: str | None = None


def catch_up(database: Database, cache: IndexCache) -> None:
    """Does all that answers need, for the commits that are stored now: a running bot may go on adding more."""
    with database.read() as connection:
        derive = partial(derive_step, up_to=cache.recipe.versions(connection).last_commit)
    for step in (words_step, derive, areas_step, clear_step, join_step):
        while step(database, cache):
            pass


def any_step(database: Database, cache: IndexCache) -> bool:
    """The most urgent."""
    steps = words_step, derive_step, areas_step, clear_step, join_step, pairs_step
    return any(step(database, cache) for step in steps)


def has_chores(database: Database, cache: IndexCache) -> bool:
    """Whether there are rules to apply, words to pair, or rows to clear or join. No post waits for those."""
    with database.read() as connection:
        now = cache.recipe.versions(connection)
        return bool(
            _rules_missing(connection, cache.recipe, now)
            or segments.unpaired(connection, now.words.id)
            or derivations.first_to_clear(connection)
            or code_steps.to_join(connection)
        )


def store_small_lags(database: Database, cache: IndexCache) -> bool:
    """Stores what readers work out in memory anyway. False if more than that is behind."""
    with database.read() as connection:
        if _are_words_behind(cache.recipe.versions(connection)):
            return False
        lags = History(cache, connection).lags
        caught_up = [lags.caught_up(each) for each in lags.behind()]
        done = [
            _Worked(derivation, found, lag.max(), is_complete=True)
            for derivation, found in filter(None, caught_up)
            if (lag := lags.lag(derivation))
        ]
    if done:
        with database.write() as connection:
            for each in done:
                _store(connection, each)
    return all(caught_up)


def _are_words_behind(now: Versions) -> bool:
    return now.last_commit - now.words.done_to >= writer.SEAL_AT


def words_step(database: Database, cache: IndexCache) -> bool:
    """As intake does, and under its lock. Only a restore or a new version of the words leaves any to do."""
    with database.read() as connection:
        if not _are_words_behind(cache.recipe.versions(connection)):
            return False
    with database.write() as connection:
        CommitWriter(cache, connection).seal_some()
    return True


def derive_step(database: Database, cache: IndexCache, up_to: float = math.inf) -> bool:
    """Takes one derivation a batch further. The nearest to its end goes first, so that none waits for a rebuild."""
    with database.read() as connection:
        lags = History(cache, connection).lags
        if not (derivation := next((each for each in lags.behind() if lags.lag(each).min() <= up_to), None)):
            return False
        worked = _work(lags, derivation) if derivation.id else _Worked(derivation, None, 0, is_complete=False)
    with database.write() as connection:
        _store(connection, worked)
    return True


def _work(lags: Lags, derivation: Derivation) -> _Worked:
    """A commit that cannot be handled is passed over, or nothing would ever be known of those after it."""
    batch, problem = lags.next_batch(derivation), None
    rest, work = list(batch), partial(_attempt, partial(lags.work, derivation))
    while isinstance(found := work(rest), Exception):
        if len(batch) - len(rest) >= _MOST_PASSED_OVER:
            raise found
        place = bisect_left(range(1, len(rest)), True, key=lambda count: isinstance(work(rest[:count]), Exception))
        problem = f"{rest.pop(place).short_sha} could not be examined for {PARTS[derivation.part].wording}"
        problem += f" ({type(found).__name__}), and was passed over"
    return _Worked(derivation, found, batch[-1].id, batch[-1].id == lags.lag(derivation).max(), problem)


def _attempt(work: Callable[[Sequence[Commit]], object], batch: Sequence[Commit]) -> object:
    """Its result, or the error that a commit caused."""
    try:
        return work(batch) if batch else None
    except (*DATABASE_ERRORS, MemoryError):
        raise
    except Exception as error:
        return error


def _store(connection: Connection, worked: _Worked) -> None:
    derivation = worked.derivation
    if not derivation.id:  # the work counts only once there is a row, which tells whether the commits have changed
        derivations.begin(connection, derivation)
    elif derivations.advance(connection, derivation, worked.done_to, worked.problem):
        if worked.found:
            PARTS[derivation.part].store(connection, derivation, worked.found)
        if worked.is_complete:
            derivations.retire_others(connection, derivation)


def _rules_missing(connection: Connection, recipe: Recipe, now: Versions) -> dict[Segment, list[AreaRule]]:
    rules = [rule for areas in recipe.areas.values() for rule in areas.rules]
    return segments.rules_missing(connection, now.words.id, rules)


def areas_step(database: Database, cache: IndexCache) -> bool:
    """Stores what new or changed rules match in some segments, the newest first."""
    with database.read() as connection:
        then = cache.recipe.versions(connection)
        if not (missing := _rules_missing(connection, cache.recipe, then)):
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


def pairs_step(database: Database, cache: IndexCache) -> bool:
    """Adds the pairs of common words to one segment, the newest first. A search is only slower without them."""
    with database.read() as connection:
        words = cache.recipe.versions(connection).words
        if not (missing := segments.unpaired(connection, words.id)):
            return False
        segment = missing[-1]
        messages = commits.messages(connection, range(segment.first, segment.last + 1))
        found = pairs_of(messages, partial(segments.with_label, connection, [segment.id]))
    with database.write() as connection:
        if segment in segments.unpaired(connection, words.id):
            segments.add_labels(connection, segment.id, found)
    return True


def join_step(database: Database, _: IndexCache) -> bool:
    return code_steps.join_segments(database)


def clear_step(database: Database, _: IndexCache) -> bool:
    """Deletes some rows of a retired derivation, and its own row last."""
    with database.read() as connection:
        if not (retired := derivations.first_to_clear(connection)):
            return False
    with database.write() as connection:
        if retired.part == WORDS:
            had_any = segments.clear_one(connection, retired.id)
        else:
            had_any = any(_clear_some(connection, table, retired.id) for table in TABLES[retired.part])
        if not had_any:
            derivations.forget(connection, retired)
    return True


def _clear_some(connection: Connection, table: Table, derivation: int) -> bool:
    some = delete(table).filter_by(derivation=derivation)
    for key in list(table.primary_key)[1:2]:
        keys = select(key).filter_by(derivation=derivation).order_by(key)
        if (end := connection.scalar(keys.offset(_CLEARED_AT_ONCE).limit(1))) is not None:
            some = some.where(key <= end)
    return bool(connection.execute(some).rowcount)
