"""What a process remembers between questions."""

import threading
from array import array
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.core.commits.commit import Identity
from bot.core.commits.mailmap import Mailmap
from bot.core.commits.people import People
from bot.core.errors import RebuildingError
from bot.core.index.postings import NOTHING, Postings, area_members, merged
from bot.core.index.timeline import Timeline
from bot.store.derived import segments
from bot.store.derived.cache import Cache
from bot.store.derived.derivations import Recipe, Versions
from bot.store.derived.segments import Segment
from bot.store.facts import commits


@dataclass(frozen=True)
class Snapshot:
    """The index at one moment: the stored segments, and the commits after them."""

    last_commit: int = 0
    segments: tuple[Segment, ...] = ()
    tail: Postings = field(default_factory=lambda: Postings({}, {}))
    tail_areas: dict[str, list[int]] = field(default_factory=dict)
    cache: Cache = field(default_factory=Cache)


class _Census(NamedTuple):
    counted: BitMap
    people: People


class Memory:
    """It is only ever added to. Once the stored commits are no longer those that it knows, it is thrown away."""

    def __init__(self, recipe: Recipe, versions: Versions) -> None:
        self.recipe, self.versions = recipe, versions
        self.timeline, self.snapshot = Timeline(), Snapshot()
        self._authors: dict[Identity, int] = {}
        self.cache, self._joining = Cache(), threading.Lock()

    def leads_to(self, connection: Connection, now: Versions) -> bool:
        """False after stored commits have been changed, or an older copy of the database has been put back."""
        then = self.versions
        return (
            now.facts_version == then.facts_version
            and now.last_commit >= then.last_commit
            and then.words.id in (0, now.words.id)
            and now.words.done_to >= then.words.done_to
            and then.stamp
            == (now.stamp if now.last_commit == then.last_commit else commits.stamp_of(connection, then.last_commit))
        )

    def catch_up(self, connection: Connection) -> Snapshot:
        old, last, words = self.snapshot, self.versions.last_commit, self.versions.words
        if last == old.last_commit:
            return old
        if not self.versions.are_words_near:
            raise RebuildingError("my index", words.done_to, last)
        known = list(old.segments)
        landed, authors = array("I"), array("I")
        for row in segments.after(connection, words.id, known[-1].last if known else 0, words.done_to):
            known.append(Segment(row.id, known[-1].last + 1 if known else 1, row.last))
            landed.frombytes(row.landed)
            authors.frombytes(row.authors)
        if landed:
            old = Snapshot(known[-1].last, tuple(known))
        latest = commits.whole(connection, range(old.last_commit + 1, last + 1))
        landed.extend(commit.landed for commit in latest)
        authors.extend(commit.author_id for commit in latest)
        skipped = len(landed) - (last - self.timeline.last_id)
        self.timeline.extend(landed[skipped:], authors[skipped:])
        members = {key: ids for areas in self.recipe.areas.values() for key, ids in area_members(areas, latest).items()}
        self.snapshot = Snapshot(
            last, old.segments, old.tail.plus(Postings.of(latest)), merged(old.tail_areas, members)
        )
        return self.snapshot

    def authors(self, connection: Connection) -> dict[Identity, int]:
        """The id of each. In a transaction, call this before adding any: what is remembered must be committed."""
        known = self._authors
        if new := commits.authors_after(connection, len(known)):
            known = self._authors = known | {who: number for number, who in enumerate(new, len(known) + 1)}
        return known

    def people(self, connection: Connection, repos: tuple[str, ...], ids: BitMap, mailmap: str) -> People:
        """The authors of these commits, which are all those of the repositories."""
        habits = [self.recipe.link_settings[repo].habits for repo in repos]
        with self._joining:
            known = self.cache.get(key := (Memory.people, repos), mailmap, None) or _Census(
                NOTHING, People(Mailmap(mailmap), lambda who: any(h.is_bot(who) for h in habits))
            )
            new = self.timeline.count_by_author(ids - known.counted)
            strangers = [number for number in new if number not in known.people.by_author_id]
            people = known.people.plus(new, commits.authors_by_id(connection, strangers) if strangers else {})
            self.cache.put(key, mailmap, _Census(known.counted | ids, people))
            return people


class IndexCache:
    """Hands out a process's `Memory`, having checked it against the database."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._memory: Memory | None = None
        self._lock = threading.Lock()

    def for_writing(self, connection: Connection) -> tuple[Memory, Versions]:
        """Call it before the transaction changes anything."""
        now = self.recipe.versions(connection)
        with self._lock:
            return self._checked(connection, now), now

    def for_reading(self, connection: Connection) -> tuple[Memory, Versions, Snapshot]:
        now = self.recipe.versions(connection)
        with self._lock:
            if self._memory is None or self._memory.versions != now:
                now = self.recipe.versions(connection)  # another thread may have seen a later state meanwhile
            memory = self._checked(connection, now)
            return memory, now, memory.catch_up(connection)

    def _checked(self, connection: Connection, now: Versions) -> Memory:
        if self._memory is None or not self._memory.leads_to(connection, now):
            self._memory = Memory(self.recipe, now)
        elif self._memory.versions != now:
            self._memory.versions, self._memory.snapshot = now, replace(self._memory.snapshot, cache=Cache())
        return self._memory
