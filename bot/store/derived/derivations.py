"""Which version of each derived part a process wants, and how far the database has got with it."""

import hashlib
import secrets
import time
from collections.abc import Mapping, Set
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, true, update

from bot.core.areas import moves
from bot.core.areas.rules import Areas
from bot.core.errors import RebuildingError, rebuild_progress
from bot.core.index import postings
from bot.core.links import examine
from bot.core.links.examine import LinkSettings
from bot.store.database.statements import fetch
from bot.store.schema.derived import derivations
from bot.store.schema.facts import commits, state

Part = Literal["words", "moves", "findings"]
_WORDING: dict[Part, str] = {
    "words": "my index",
    "moves": "folder moves",
    "findings": "reverts, review numbers and kinds of commit",
}

# A reader works out so many of the latest commits in memory, and a writer in passing. More than that is a rebuild.
SMALL_LAG = 4000
# Working out more than these would hold an answer up.
_UNNOTICED_LAG = 250
# Long enough for a rolling deploy. A process that has lost its derivation only makes it again.
UNUSED_SECONDS = 3600

_VERSIONS = select(
    state.c.last_commit, commits.c.stamp, state.c.refs_version, state.c.subscriptions_version, state.c.facts_version,
    state.c.evidence_version, derivations.c.part, derivations.c.version, derivations.c.id, derivations.c.done_to,
).select_from(state.outerjoin(commits, commits.c.id == state.c.last_commit).outerjoin(derivations, true()))  # fmt: skip
_OF_PART = (
    select(derivations.c.part, derivations.c.version, derivations.c.id, derivations.c.done_to)
    .where(derivations.c.part == bindparam("part"))
    .order_by(derivations.c.done_to.desc(), derivations.c.used_at.desc())
)
_CHANGE = update(derivations).where(derivations.c.id == bindparam("which"))


class Derivation(NamedTuple):
    part: Part
    version: str
    id: int = 0  # 0 until it is begun
    done_to: int = 0

    def is_near(self, last_commit: int) -> bool:
        """Whether the rest can be worked out in passing."""
        return last_commit - self.done_to <= SMALL_LAG

    def check_near(self, last_commit: int) -> None:
        if not self.is_near(last_commit):
            raise RebuildingError(_WORDING[self.part], self.done_to, last_commit)

    def progress(self, last_commit: int) -> str:
        return rebuild_progress(_WORDING[self.part], self.done_to, last_commit)


class Versions(NamedTuple):
    """The database at one moment. Reading this tells a process whether what it remembers is current."""

    last_commit: int
    stamp: int | None
    refs_version: int
    subscriptions_version: int
    facts_version: int
    words: Derivation
    moves: Derivation
    findings: Derivation


class Recipe:
    """All in the configuration that decides what is derived."""

    def __init__(
        self, areas: Mapping[str, Areas], link_settings: Mapping[str, LinkSettings], on_gitlab: Set[str]
    ) -> None:
        self.areas, self.link_settings, self.on_gitlab = areas, link_settings, on_gitlab
        settings = sorted(
            (name, sorted(habits.bots), habits.bumps, slug) for name, (habits, slug) in link_settings.items()
        )
        self._settings = hashlib.sha256(repr(settings).encode()).hexdigest()[:16]

    def with_areas(self, other: "Recipe") -> "Recipe":
        """One that finds the same stored parts as this, and matches the other's rules."""
        mixed = Recipe(other.areas, {**other.link_settings, **self.link_settings}, other.on_gitlab)
        mixed._settings = self._settings
        return mixed

    def versions(self, connection: Connection) -> Versions:
        rows = list(fetch(connection, _VERSIONS))
        begun = {(part, version): (number, done_to) for *_, part, version, number, done_to in rows}

        def find(part: Part, version: str) -> Derivation:
            return Derivation(part, version, *begun.get((part, version), (0, 0)))

        last, stamp, refs, subscriptions, facts, evidence = rows[0][:6]
        words = find("words", str(postings.VERSION))
        findings = find("findings", f"{examine.VERSION} {self._settings} {evidence}")
        return Versions(
            last, stamp, refs, subscriptions, facts, words, find("moves", f"{moves.VERSION} {evidence}"), findings
        )


def readiest(connection: Connection, wanted: Derivation, last_commit: int) -> Derivation:
    """In place of one that is behind, what other settings or an earlier version made, if that can be answered from.

    So a migration that changes the form of a part's rows must drop its derivations. Newer code's are never read.
    """
    if wanted.is_near(last_commit) and last_commit - wanted.done_to <= _UNNOTICED_LAG:
        return wanted
    others = (Derivation(*row) for row in fetch(connection, _OF_PART, part=wanted.part))
    usable = (each for each in others if each.is_near(last_commit) and _of_code(each) <= _of_code(wanted))
    return next(usable, wanted)


def _of_code(derivation: Derivation) -> int:
    return int(derivation.version.partition(" ")[0])


def begun(connection: Connection, derivation: Derivation) -> Derivation:
    if not derivation.id:
        derivation = derivation._replace(id=2 + secrets.randbits(30))
        connection.execute(insert(derivations), derivation._asdict() | {"used_at": time.time()})
    return derivation


def advance(connection: Connection, derivation: Derivation, done_to: int) -> Derivation:
    connection.execute(_CHANGE, {"which": derivation.id, "done_to": done_to, "used_at": time.time()})
    return derivation._replace(done_to=done_to)


def last_used(connection: Connection) -> dict[int, float]:
    return {row.id: row.used_at for row in connection.execute(select(derivations))}


def drop(connection: Connection, ids: list[int]) -> None:
    """Their rows in other tables are then rubbish, to be cleared a little at a time."""
    connection.execute(delete(derivations).where(derivations.c.id.in_(ids)))


def drop_others(connection: Connection, kept: Derivation) -> None:
    connection.execute(delete(derivations).where(derivations.c.part == kept.part, derivations.c.id != kept.id))
