"""How far each derivation is behind the stored commits, and what follows from a few such commits."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.core.code import reader
from bot.core.commits.commit import Commit
from bot.core.commits.size import in_portions
from bot.core.errors import RebuildingError, StoreError
from bot.core.index.postings import NOTHING
from bot.store.derived import derivations
from bot.store.derived.cache import Caches, cached
from bot.store.derived.derivations import CODE, Derivation, Recipe
from bot.store.derived.parts import PARTS
from bot.store.facts import batches

# No commit is to blame for these.
DATABASE_ERRORS = (SQLAlchemyError, StoreError)

log = logging.getLogger(__name__)


class CaughtUp(NamedTuple):
    """A derivation, and what its part makes of the commits after its last, if there are any."""

    derivation: Derivation
    unstored: Any = None


class Lags:
    """At the moment of one `History`. `commits_of` gives the ids of a repository's commits."""

    cache_key = None

    def __init__(
        self, connection: Connection, recipe: Recipe, caches: Caches, commits_of: Callable[[str], BitMap]
    ) -> None:
        self._connection, self._recipe, self.caches, self._commits_of = connection, recipe, caches, commits_of

    @cached
    def _stored(self) -> dict[tuple[str, str], list[Derivation]]:
        found = defaultdict(list)
        for each in derivations.live(self._connection):
            found[each.part, each.repo].append(each)
        return dict(found)

    @cached
    def wanted(self, part: str, repo: str) -> Derivation:
        """The one of this process's code and settings."""
        new = Derivation(part, repo, str(reader.VERSION) if part == CODE else PARTS[part].version(self._recipe, repo))
        return next((each for each in self._stored().get((part, repo), ()) if each.version == new.version), new)

    @cached
    def behind(self) -> list[Derivation]:
        """Those of the wanted ones that have commits to do, the nearest to its end first."""
        wanted = (self.wanted(part, repo) for repo in self._recipe.areas for part in PARTS)
        return sorted(filter(self.lag, wanted), key=lambda each: len(self.lag(each)))

    @cached
    def of_code(self, repo: str) -> Derivation | None:
        """None if its diffs are not to be read, or it has turned out to have no contents."""
        wanted = self.wanted(CODE, repo) if repo in self._recipe.with_code else None
        return None if wanted and wanted.problem else wanted

    @cached
    def unread_code(self, repo: str) -> BitMap:
        """The commits whose diffs are yet to be read."""
        return self.lag(wanted) if (wanted := self.of_code(repo)) else NOTHING

    def lag(self, derivation: Derivation) -> BitMap:
        own = self._commits_of(derivation.repo)
        return own[own.rank(derivation.done_to) :] if own and own.max() > derivation.done_to else BitMap()

    def next_batch(self, derivation: Derivation) -> Sequence[Commit]:
        """As much of its lag as fits in memory."""
        loaded = next(batches.by_id(self._connection, self.lag(derivation)))
        return next(in_portions(loaded, with_messages=False))

    def work(self, derivation: Derivation, batch: Sequence[Commit]) -> Any:
        return PARTS[derivation.part].work(self._connection, self._recipe, derivation, batch)

    @cached
    def caught_up(self, derivation: Derivation) -> CaughtUp | None:
        """None if its lag is too large for a reader, or has a commit that cannot be handled."""
        if not (lag := self.lag(derivation)):
            return CaughtUp(derivation)
        if len(lag) > derivations.SMALL_LAG or len(batch := self.next_batch(derivation)) < len(lag):
            return None
        try:
            found = CaughtUp(derivation, self.work(derivation, batch))
        except DATABASE_ERRORS:
            raise
        except Exception as error:
            log.warning("cannot work out %s of %s: %r", derivation.part, derivation.repo, error)
            found = None
        # If it was stored meanwhile, the work has read rows that already had these commits.
        now = derivations.by_id(self._connection, derivation.id) or derivation
        return found if now.done_to == derivation.done_to else self.caught_up(derivation._replace(done_to=now.done_to))

    def stand_in(self, wanted: Derivation) -> CaughtUp | None:
        """What other settings or earlier code made. So a migration that changes a part's rows must drop it."""
        others = self._stored().get((wanted.part, wanted.repo), ())
        usable = (self.caught_up(each) for each in others if each.code_version <= wanted.code_version)
        return next(filter(None, usable), None)

    def unfinished(self, wanted: Derivation) -> RebuildingError:
        """Says how far it has got."""
        own = self._commits_of(wanted.repo)
        return RebuildingError(PARTS[wanted.part].wording, own.rank(wanted.done_to), len(own))
