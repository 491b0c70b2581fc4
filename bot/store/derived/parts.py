"""The parts that are derived for each repository. A new one is a row of `PARTS`."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, Table

from bot.core.areas import moves as move_finder
from bot.core.commits.commit import Commit
from bot.core.links import examine
from bot.store.derived import findings, moves
from bot.store.derived.derivations import CODE, Derivation, Recipe
from bot.store.schema import derived as tables

_Found = TypeVar("_Found")


@dataclass(frozen=True, eq=False)
class Part(Generic[_Found]):
    """How one part is worked out and stored."""

    name: str
    wording: str
    # For a repository: the version of the code, and after a space whatever of its settings matters. Never its name.
    version: Callable[[Recipe, str], str]
    # What follows from the repository's next commits, if anything. It only reads, and its result has no connection.
    work: Callable[[Connection, Recipe, Derivation, Sequence[Commit]], _Found | None]
    store: Callable[[Connection, Derivation, _Found], None]
    # Where that goes. The key of each begins with `derivation`.
    tables: tuple[Table, ...]


def _links_version(recipe: Recipe, repo: str) -> str:
    habits, slug = recipe.link_settings[repo]
    settings = repr((sorted(habits.bots), habits.bumps, slug))
    return f"{examine.VERSION} {hashlib.sha256(settings.encode()).hexdigest()[:16]}"


LINKS = Part(
    "links", "reverts, review numbers and kinds of commit", _links_version, findings.work, findings.store,
    (tables.links, tables.kinds, tables.awaiting, tables.clues),
)  # fmt: skip
MOVES = Part(
    "moves", "folder moves", lambda *_: str(move_finder.VERSION), moves.work, moves.store,
    (tables.moves, tables.folders),
)  # fmt: skip
PARTS: dict[str, Part[Any]] = {part.name: part for part in (MOVES, LINKS)}
TABLES = {name: part.tables for name, part in PARTS.items()} | {
    CODE: (tables.code_pages, tables.code_segments, tables.code_summaries, tables.code_sums, tables.code_progress)
}
