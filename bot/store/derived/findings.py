"""The links and kinds of commits, and what they are looked up by."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, delete, select, union_all

from bot.core.commits.commit import Commit
from bot.core.commits.kinds import Habits, kinds_of
from bot.core.index.postings import NOTHING, union
from bot.core.links.examine import examine
from bot.core.links.ledger import Found, clue
from bot.core.links.link import Link, LinkKind
from bot.store.database.statements import among, fetch, insert_rows, upsert
from bot.store.derived.derivations import Derivation, Recipe
from bot.store.facts import ancestry, batches, commits
from bot.store.schema.derived import awaiting, clues, kinds, links

_BLOCK_BITS = 14

_LINKS = select(links.c.source, links.c.kind, links.c.target, links.c.nuance, links.c.quote).where(
    among(links.c.derivation, "of")
)
_TOUCHING = union_all(_LINKS.where(among(links.c.source, "ids")), _LINKS.where(among(links.c.target, "ids")))
_OF_KIND = _LINKS.where(links.c.kind == bindparam("kind"))
_CLUES = select(clues.c.clue, clues.c.commit_id).where(among(clues.c.derivation, "of"), among(clues.c.clue, "clues"))
_KINDS = select(kinds.c.block, kinds.c.kind, kinds.c.ids).where(among(kinds.c.derivation, "of"))
_KINDS_IN = _KINDS.where(among(kinds.c.block, "blocks"))
_KIND = _KINDS.where(kinds.c.kind == bindparam("kind"))
_WAITING = select(awaiting.c.commit_id).where(
    among(awaiting.c.derivation, "of"), awaiting.c.landed >= bindparam("since")
)
_SETTLE = delete(awaiting).where(among(awaiting.c.derivation, "of"), among(awaiting.c.commit_id, "ids"))


class Findings:
    """Those of some repositories, with `unstored` for their latest commits. It is the `Past` of the finders.

    `unexamined` has the commits of each other repository. They have no links, and the kinds that they show themselves.
    `breaking` has those whose diffs show them to be so.
    """

    def __init__(
        self,
        connection: Connection,
        stored: Sequence[Derivation],
        unstored: Sequence[Found] = (),
        unexamined: Sequence[tuple[BitMap, Habits]] = (),
        breaking: BitMap = NOTHING,
    ) -> None:
        self._by_code = {"breaking": breaking}
        self._connection, self._unstored, self._unexamined = connection, unstored, unexamined
        self._ids = [each.id for each in stored if each.done_to]

    def _rows(self, statement: Any, **values: object) -> Sequence[Any]:
        return list(fetch(self._connection, statement, of=self._ids, **values)) if self._ids else ()

    def commits(self, ids: Iterable[int]) -> list[Commit]:
        return commits.by_id(self._connection, ids)

    def by_review(self, repo: str, number: int) -> list[Commit]:
        """Those that have this number as their own, the latest first."""
        key = clue("review", number)
        ids = {*self.with_clues([key]).get(key, ()), *(n for found in self._unstored for n in found.clues.get(key, ()))}
        return [commit for commit in self.commits(sorted(ids, reverse=True)[:500]) if commit.repo == repo]

    def brought_by(self, merge: Commit) -> list[Commit]:
        return commits.brought_by(self._connection, merge)

    def ancestors(self, commit: Commit) -> BitMap:
        return ancestry.ancestors(self._connection, commit.repo, [commit.id])

    def with_clues(self, keys: Collection[int]) -> dict[int, list[int]]:
        found: dict[int, list[int]] = defaultdict(list)
        for key, number in sorted(self._rows(_CLUES, clues=keys), key=lambda row: int(row[1])):
            found[key].append(number)
        return found

    def links(self, ids: Collection[int]) -> list[Link]:
        unstored = (k for found in self._unstored for k in found.links if k.source in ids or k.target in ids)
        return sorted({*(Link(*row) for row in self._rows(_TOUCHING, ids=list(ids))), *unstored})

    def links_of_kind(self, kind: LinkKind) -> list[Link]:
        unstored = (link for found in self._unstored for link in found.links if link.kind == kind)
        return [*(Link(*row) for row in self._rows(_OF_KIND, kind=kind)), *unstored]

    def kinds_of(self, ids: Collection[int]) -> dict[int, set[str]]:
        found: dict[int, set[str]] = {number: set() for number in ids}
        wanted, rows = BitMap(ids), self._rows(_KINDS_IN, blocks={number >> _BLOCK_BITS for number in ids})
        stored = [(kind, BitMap.deserialize(members)) for _, kind, members in rows]
        unstored = [(kind, BitMap(members)) for each in self._unstored for kind, members in each.kinds.items()]
        for members, habits in self._unexamined:
            for batch in batches.by_id(self._connection, members & wanted):
                found |= {commit.id: set(kinds_of(commit, habits)) for commit in batch}
        for kind, members in (*stored, *unstored, *self._by_code.items()):
            for number in members & wanted:
                found[number].add(kind)
        return found

    def of_kind(self, kind: str) -> BitMap:
        stored = (BitMap.deserialize(members) for _, _, members in self._rows(_KIND, kind=kind))
        return union(
            [*stored, self._by_code.get(kind, NOTHING), *(BitMap(found.kinds.get(kind)) for found in self._unstored)]
        )

    def waiting_since(self, moment: int) -> list[int]:
        return [number for (number,) in self._rows(_WAITING, since=moment)]


def work(connection: Connection, recipe: Recipe, derivation: Derivation, batch: Sequence[Commit]) -> Found:
    return examine(Findings(connection, [derivation]), batch, recipe.link_settings[derivation.repo])


def store(connection: Connection, of: Derivation, found: Found) -> None:
    derivation = of.id
    if keys := sorted(found.clues):
        rows = [(derivation, key, number) for key in keys for number in dict.fromkeys(found.clues[key])]
        insert_rows(connection, clues, rows)
    if found.links:
        insert_rows(
            connection, links, [(derivation, k.source, k.target, k.kind, k.nuance, k.quote) for k in found.links]
        )
    if found.settled:
        connection.execute(_SETTLE, {"of": [derivation], "ids": found.settled})
    if found.waiting:
        insert_rows(connection, awaiting, [(derivation, landed, number) for number, landed in found.waiting.items()])
    if found.kinds:
        _add_kinds(connection, derivation, found)


def _add_kinds(connection: Connection, derivation: int, found: Found) -> None:
    members: dict[tuple[int, str], BitMap] = defaultdict(BitMap)
    for kind, ids in found.kinds.items():
        for number in ids:
            members[number >> _BLOCK_BITS, kind].add(number)
    for block, kind, before in connection.execute(
        _KINDS_IN, {"of": [derivation], "blocks": {key[0] for key in members}}
    ):
        if (block, kind) in members:
            members[block, kind] |= BitMap.deserialize(before)
    rows = [
        {"derivation": derivation, "block": block, "kind": kind, "ids": ids.serialize()}
        for (block, kind), ids in members.items()
    ]
    upsert(connection, kinds, rows)
