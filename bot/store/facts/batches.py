"""Stored commits, loaded a memory's worth at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, func, select

from bot.core.commits.commit import Commit
from bot.core.commits.size import in_batches
from bot.store.database.statements import among
from bot.store.facts import commits
from bot.store.schema.facts import commits as rows

_AT_ONCE = 10_000
_WEIGHT = func.length(rows.c.message) + func.length(rows.c.paths) + func.length(rows.c.parents)
_WEIGHTS = select(rows.c.id, _WEIGHT).where(among(rows.c.id, "ids")).order_by(rows.c.id)


def by_id(connection: Connection, ids: Iterable[int]) -> Iterator[list[Commit]]:
    """`ids` are in rising order."""
    rest = iter(ids)
    while some := list(islice(rest, _AT_ONCE)):
        found: Sequence[Any] = connection.execute(_WEIGHTS, {"ids": some}).all()
        weights: dict[int, int] = dict(found)
        for batch in in_batches(weights, weights.__getitem__):
            yield commits.whole(connection, batch)


def landed_after(connection: Connection, repo: str, moment: int) -> list[int]:
    """Looks only at the commits that were stored last."""
    latest = select(rows.c.id, rows.c.repo, rows.c.landed).order_by(rows.c.id.desc()).limit(_AT_ONCE).subquery()
    return list(connection.scalars(select(latest.c.id).where(latest.c.repo == repo, latest.c.landed > moment)))
