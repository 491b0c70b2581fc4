"""Commits that landed during a rebuild, and have yet to be routed."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, delete, func, select

from bot.store.database.statements import among, insert_rows
from bot.store.schema.facts import commits, unrouted

_ALL = select(unrouted, commits.c.repo).join(commits, commits.c.id == unrouted.c.commit_id).order_by(unrouted.c.id)
_COUNTS = (
    select(commits.c.repo, func.count(unrouted.c.commit_id.distinct()))
    .where(commits.c.id == unrouted.c.commit_id)
    .group_by(commits.c.repo)
)


class Group(NamedTuple):
    """Commits that can be routed together."""

    repo: str
    branches: list[str]
    wanted: str
    commit_ids: list[int]
    rows: list[int]


def add(connection: Connection, ids: Sequence[int], branches: Mapping[str, BitMap], wanted: str) -> None:
    rows = [(number, json.dumps([name for name in branches if number in branches[name]]), wanted) for number in ids]
    insert_rows(connection, unrouted, rows)


def load(connection: Connection) -> list[Group]:
    """In the order in which they landed."""
    groups = []
    for (repo, branches, wanted), run in groupby(
        connection.execute(_ALL), lambda row: (row.repo, row.branches, row.wanted)
    ):
        rows = list(run)
        groups.append(
            Group(repo, json.loads(branches), wanted, [row.commit_id for row in rows], [row.id for row in rows])
        )
    return groups


def count_by_repo(connection: Connection) -> dict[str, int]:
    return {row[0]: row[1] for row in connection.execute(_COUNTS)}


def remove(connection: Connection, group: Group) -> None:
    connection.execute(delete(unrouted).where(among(unrouted.c.id, "rows")), {"rows": group.rows})
