"""The links and kinds of commits, and what they are looked up by."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from pyroaring import BitMap
from sqlalchemy import Connection, Integer, bindparam, delete, func, select, union_all

from bot.core.commits.commit import Commit
from bot.core.index.postings import union
from bot.core.links.ledger import Found, clue
from bot.core.links.link import Link, LinkKind
from bot.store.database.statements import among, fetch, insert_rows, upsert
from bot.store.derived.derivations import Derivation
from bot.store.facts import ancestry, commits
from bot.store.schema.derived import awaiting, clues, kinds, links

_BLOCK_BITS = 14
_CLEARED_AT_ONCE = 50_000

_OURS = bindparam("of", type_=Integer)
_LINKS = select(links.c.source, links.c.kind, links.c.target, links.c.nuance, links.c.quote).where(
    links.c.derivation == _OURS
)
_TOUCHING = union_all(_LINKS.where(among(links.c.source, "ids")), _LINKS.where(among(links.c.target, "ids")))
_OF_KIND = _LINKS.where(links.c.kind == bindparam("kind"))
_CLUES = select(clues.c.clue, clues.c.commit_id).where(clues.c.derivation == _OURS, among(clues.c.clue, "clues"))
_KINDS = select(kinds.c.block, kinds.c.kind, kinds.c.ids).where(kinds.c.derivation == _OURS)
_KINDS_IN = _KINDS.where(among(kinds.c.block, "blocks"))
_KIND = _KINDS.where(kinds.c.kind == bindparam("kind"))
_WAITING = select(awaiting.c.commit_id).where(awaiting.c.derivation == _OURS, awaiting.c.landed >= bindparam("since"))
_SETTLE = delete(awaiting).where(awaiting.c.derivation == _OURS, among(awaiting.c.commit_id, "ids"))


class Findings:
    """One derivation's, with `unstored` for the commits after its last. It is the `Past` of the finders."""

    def __init__(self, connection: Connection, derivation: Derivation, unstored: Found | None = None) -> None:
        self._connection, self._derivation, self._unstored = connection, derivation, unstored or Found()

    def _rows(self, statement: Any, **values: object) -> Sequence[Any]:
        if not self._derivation.done_to:
            return ()
        return list(fetch(self._connection, statement, of=self._derivation.id, **values))

    def commits(self, ids: Iterable[int]) -> list[Commit]:
        return commits.by_id(self._connection, ids)

    def by_review(self, repo: str, number: int) -> list[Commit]:
        """Those that have this number as their own, the latest first."""
        key = clue("review", number)
        ids = [*self.with_clues([key]).get(key, ()), *self._unstored.clues.get(key, ())]
        return [commit for commit in self.commits(ids[::-1][:500]) if commit.repo == repo]

    def brought_by(self, merge: Commit) -> list[Commit]:
        return commits.brought_by(self._connection, merge)

    def ancestors(self, commit: Commit) -> BitMap:
        return ancestry.ancestors(self._connection, commit.repo, [commit.id])

    def with_clues(self, keys: Collection[int]) -> dict[int, list[int]]:
        found: dict[int, list[int]] = defaultdict(list)
        for key, number in sorted(self._rows(_CLUES, clues=keys), key=lambda row: int(row[1])):
            if number <= self._derivation.done_to:
                found[key].append(number)
        return found

    def links(self, ids: Collection[int]) -> list[Link]:
        unstored = (link for link in self._unstored.links if link.source in ids or link.target in ids)
        return sorted({*(Link(*row) for row in self._rows(_TOUCHING, ids=list(ids))), *unstored})

    def links_of_kind(self, kind: LinkKind) -> list[Link]:
        unstored = (link for link in self._unstored.links if link.kind == kind)
        return [*(Link(*row) for row in self._rows(_OF_KIND, kind=kind)), *unstored]

    def kinds_of(self, ids: Collection[int]) -> dict[int, set[str]]:
        found: dict[int, set[str]] = {number: set() for number in ids}
        wanted, rows = BitMap(ids), self._rows(_KINDS_IN, blocks={number >> _BLOCK_BITS for number in ids})
        stored = [(kind, BitMap.deserialize(members)) for _, kind, members in rows]
        for kind, members in [*stored, *((kind, BitMap(members)) for kind, members in self._unstored.kinds.items())]:
            for number in members & wanted:
                found[number].add(kind)
        return found

    def of_kind(self, kind: str) -> BitMap:
        stored = (BitMap.deserialize(members) for _, _, members in self._rows(_KIND, kind=kind))
        return union([*stored, BitMap(self._unstored.kinds.get(kind))])

    def waiting_since(self, moment: int) -> list[int]:
        return [number for (number,) in self._rows(_WAITING, since=moment)]


def store(connection: Connection, derivation: int, found: Found) -> None:
    if keys := sorted(found.clues):
        rows = [(derivation, key, number) for key in keys for number in dict.fromkeys(found.clues[key])]
        insert_rows(connection, clues, rows)
    if found.links:
        insert_rows(
            connection, links, [(derivation, k.source, k.target, k.kind, k.nuance, k.quote) for k in found.links]
        )
    if found.settled:
        connection.execute(_SETTLE, {"of": derivation, "ids": found.settled})
    if found.waiting:
        insert_rows(connection, awaiting, [(derivation, landed, number) for number, landed in found.waiting.items()])
    if found.kinds:
        _add_kinds(connection, derivation, found)


def _add_kinds(connection: Connection, derivation: int, found: Found) -> None:
    members: dict[tuple[int, str], BitMap] = defaultdict(BitMap)
    for kind, ids in found.kinds.items():
        for number in ids:
            members[number >> _BLOCK_BITS, kind].add(number)
    for block, kind, before in connection.execute(_KINDS_IN, {"of": derivation, "blocks": {key[0] for key in members}}):
        if (block, kind) in members:
            members[block, kind] |= BitMap.deserialize(before)
    rows = [
        {"derivation": derivation, "block": block, "kind": kind, "ids": ids.serialize()}
        for (block, kind), ids in members.items()
    ]
    upsert(connection, kinds, rows)


def stored_derivations(connection: Connection) -> set[int]:
    """By skipping through the index, since each has a great many rows."""
    found = [0]
    while following := connection.scalar(select(func.min(clues.c.derivation)).where(clues.c.derivation > found[-1])):
        found.append(following)
    return set(found[1:])


def clear_some(connection: Connection, derivation: int) -> None:
    """Its clues go last, so that `stored_derivations` finds it until all is gone."""
    for table in (links, kinds, awaiting):
        connection.execute(delete(table).filter_by(derivation=derivation))
    ours = clues.c.derivation == derivation
    end = connection.scalar(select(clues.c.clue).where(ours).order_by(clues.c.clue).offset(_CLEARED_AT_ONCE).limit(1))
    connection.execute(delete(clues).where(ours) if end is None else delete(clues).where(ours, clues.c.clue <= end))
