"""The table of derivations: what has been worked out for each repository, by which version, and how far."""

import secrets
import time
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from bot.core.areas.rules import Areas
from bot.core.commits.hosts import HostKind
from bot.core.index import postings
from bot.core.links.examine import LinkSettings
from bot.store.database.statements import fetch
from bot.store.schema.derived import derivations
from bot.store.schema.facts import commits, state

# The index of words and paths is the one part that all repositories share.
WORDS = "words"
# What is read from diffs needs the source, so no reader can work it out, and it is no row of `PARTS`.
CODE = "code"
# A reader works out so many of the latest commits in memory. More than that is a rebuild.
SMALL_LAG = 4000
# A reader may be in the middle of a derivation that has just been retired.
RETIRED_SECONDS = 60


class Derivation(NamedTuple):
    """One part of what is derived for one repository. The table `derivations` explains the fields."""

    part: str
    repo: str
    version: str
    id: int = 0  # 0 until it is begun
    done_to: int = 0
    problem: str | None = None

    @property
    def code_version(self) -> int:
        return int(self.version.partition(" ")[0])


class Versions(NamedTuple):
    """The database at one moment. Reading this tells a process whether what it remembers is current."""

    last_commit: int
    stamp: int | None
    refs_version: int
    subscriptions_version: int
    facts_version: int
    derived_version: int
    words: Derivation

    @property
    def are_words_near(self) -> bool:
        return self.last_commit - self.words.done_to <= SMALL_LAG


_IS_LIVE = derivations.c.retired_at.is_(None)
_ROWS = select(*(derivations.c[name] for name in Derivation._fields))
_LIVE = _ROWS.where(_IS_LIVE).order_by(derivations.c.done_to.desc())
_BY_ID = _ROWS.where(derivations.c.id == bindparam("id"))
_OUR_WORDS = (derivations.c.part == WORDS) & (derivations.c.version == bindparam("version")) & _IS_LIVE
_NOW = state.outerjoin(commits, commits.c.id == state.c.last_commit).outerjoin(derivations, _OUR_WORDS)
_VERSIONS = select(
    state.c.last_commit, commits.c.stamp, state.c.refs_version, state.c.subscriptions_version, state.c.facts_version,
    state.c.derived_version, derivations.c.id, derivations.c.done_to,
).select_from(_NOW)  # fmt: skip
_NEW_VERSION = update(state).values(derived_version=state.c.derived_version + 1)


class Recipe(NamedTuple):
    """All in the configuration that decides what is derived."""

    areas: Mapping[str, Areas]
    link_settings: Mapping[str, LinkSettings]
    host_kinds: Mapping[str, HostKind]
    with_code: Collection[str] = ()

    def with_areas(self, other: "Recipe") -> "Recipe":
        """One that finds the same stored parts as this, and matches the other's rules."""
        return other._replace(link_settings={**other.link_settings, **self.link_settings})

    def versions(self, connection: Connection) -> Versions:
        version = str(postings.VERSION)
        ((last, stamp, refs, subscriptions, facts, derived, number, done_to),) = fetch(
            connection, _VERSIONS, version=version
        )
        words = Derivation(WORDS, "", version, number or 0, done_to or 0)
        return Versions(last, stamp, refs, subscriptions, facts, derived, words)


def live(connection: Connection) -> list[Derivation]:
    """Those that have got furthest first."""
    return [Derivation(*row) for row in fetch(connection, _LIVE)]


def by_id(connection: Connection, number: int) -> Derivation | None:
    rows = list(fetch(connection, _BY_ID, id=number))
    return Derivation(*rows[0]) if rows else None


def begin(connection: Connection, wanted: Derivation) -> Derivation:
    """Or gives the one that has been begun already."""
    if found := connection.execute(_LIVE.filter_by(part=wanted.part, repo=wanted.repo, version=wanted.version)).first():
        return Derivation(*found)
    return _insert(connection, wanted, retired_at=None)


def begin_retired(connection: Connection, like: Derivation) -> Derivation:
    """One to which rows can be given, so that they are cleared away."""
    return _insert(connection, like, retired_at=time.time())


def _insert(connection: Connection, like: Derivation, retired_at: float | None) -> Derivation:
    new = like._replace(id=2 + secrets.randbits(30))
    connection.execute(insert(derivations), new._asdict() | {"begun_at": time.time(), "retired_at": retired_at})
    connection.execute(_NEW_VERSION)
    return new


def advance(connection: Connection, old: Derivation, done_to: int, problem: str | None = None) -> bool:
    """False if it is no longer as it was read, so that what was worked out from it must not be stored."""
    unchanged = update(derivations).filter_by(id=old.id, repo=old.repo, version=old.version, done_to=old.done_to)
    connection.execute(_NEW_VERSION)
    return bool(connection.execute(unchanged.values(done_to=done_to, problem=problem or old.problem)).rowcount)


def retire_others(connection: Connection, kept: Derivation, newer_too: bool = False) -> None:
    """Those that stood in for it. A newer one is still being made, by a process with other settings."""
    others = update(derivations).filter_by(part=kept.part, repo=kept.repo).where(_IS_LIVE, derivations.c.id != kept.id)
    begun_at = connection.scalar(select(derivations.c.begun_at).filter_by(id=kept.id))
    retired = others if newer_too else others.where(derivations.c.begun_at <= begun_at)
    connection.execute(retired.values(retired_at=time.time()))


def retire(connection: Connection, unwanted: Derivation) -> None:
    connection.execute(update(derivations).filter_by(id=unwanted.id).values(retired_at=time.time()))
    connection.execute(_NEW_VERSION)


def outdate(connection: Connection, repo: str) -> None:
    """No process wants these any more, but they stand in until the new ones are made."""
    connection.execute(update(derivations).filter_by(repo=repo).values(version=derivations.c.version + " outdated"))
    connection.execute(_NEW_VERSION)


def rename(connection: Connection, old: str, new: str) -> None:
    connection.execute(update(derivations).filter_by(repo=old).values(repo=new))
    connection.execute(_NEW_VERSION)


def first_to_clear(connection: Connection) -> Derivation | None:
    row = connection.execute(_ROWS.where(derivations.c.retired_at < time.time() - RETIRED_SECONDS).limit(1)).first()
    return Derivation(*row) if row else None


def forget(connection: Connection, cleared: Derivation) -> None:
    connection.execute(delete(derivations).filter_by(id=cleared.id))
