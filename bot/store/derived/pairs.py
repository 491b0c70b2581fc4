"""The stored pairs of common words. They are added to a segment later, and a search is only slower without them."""

from collections.abc import Sequence

from pyroaring import BitMap
from sqlalchemy import Connection, select

from bot.core.index.pairs import PAIRED, is_common, pair_label, pairs_of
from bot.core.index.postings import NOTHING
from bot.store.database.connections import Database
from bot.store.database.statements import among, insert_rows
from bot.store.derived import segments
from bot.store.derived.memory import IndexCache
from bot.store.derived.segments import Segment
from bot.store.facts import batches
from bot.store.schema.derived import term_postings

_PAIRED = select(term_postings.c.segment).where(
    among(term_postings.c.segment, "segments"), term_postings.c.term == PAIRED
)


def pairs_step(database: Database, cache: IndexCache) -> bool:
    """Adds them to one segment, the newest first. False if there is none left."""
    with database.read() as connection:
        if not (missing := _unpaired(connection, cache)):
            return False
        _, segment = wanted = missing[-1]
        loaded = batches.by_id(connection, range(segment.first, segment.last + 1))
        messages = {commit.id: commit.message for batch in loaded for commit in batch}
        found = pairs_of(messages, lambda word: segments.with_label(connection, [segment.id], word))
    with database.write() as connection:
        if wanted in _unpaired(connection, cache):  # another process may have done it, or restored the database
            rows = [(segment.id, label, BitMap(found[label]).serialize()) for label in sorted(found)]
            insert_rows(connection, term_postings, rows)
    return True


def _unpaired(connection: Connection, cache: IndexCache) -> list[tuple[int, Segment]]:
    """Each with the id of its derivation."""
    derivation = cache.recipe.versions(connection).words.id
    stored = segments.listed(connection, derivation)
    done = set(connection.scalars(_PAIRED, {"segments": [segment.id for segment in stored]}))
    return [(derivation, segment) for segment in stored if segment.id not in done]


def in_a_row(
    connection: Connection, among: Sequence[Segment], first: str, second: str, both: BitMap
) -> tuple[BitMap, BitMap]:
    """The commits of which it is known whether their message has the words in a row, and those of them that do.

    `both` is all the commits whose message has the two words.
    """
    indexed = [s.id for s in among if is_common(both.range_cardinality(s.first, s.last + 1), s.last + 1 - s.first)]
    if not (known := segments.with_label(connection, indexed, PAIRED) if indexed else NOTHING):
        return NOTHING, NOTHING
    return known, segments.with_label(connection, indexed, pair_label(first, second))
