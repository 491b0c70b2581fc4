"""What every step of reading a source works with."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bot.config import Repo
from bot.core.commits.commit import Commit
from bot.services.context import Context
from bot.sources.source import Source
from bot.store.database.leases import LeaseLostError
from bot.store.derived.writer import CommitWriter
from bot.store.facts import repos
from bot.store.facts.repos import Ref, RefKind


@dataclass(frozen=True)
class Reading:
    """A repository, its source, and the lease under which this process reads it."""

    context: Context
    repo: Repo
    source: Source
    lease: str

    @contextmanager
    def writing(self) -> Iterator[CommitWriter]:
        with self.context.writing() as writer:
            if repos.was_renamed(writer.connection, self.repo.name):
                raise LeaseLostError(f"another process has renamed {self.repo.name}")
            yield writer
            # Last, so that a write longer than the lease renews it before anyone else can take it.
            self.context.leases.confirm(writer.connection, self.lease)

    def stored_refs(self, kind: RefKind) -> dict[str, Ref]:
        with self.context.database.read() as connection:
            return repos.load_refs(connection, self.repo.name, kind)


def last_on_mainline(batch: list[Commit]) -> str | None:
    """All its ancestors are in this batch or an earlier one, so a read can resume from it."""
    return next((commit.sha for commit in reversed(batch) if commit.brought_by is None), None)
