"""Reverts and relands, linked to what they undo and redo: by SHA, else by review number, else by title."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection, bindparam, delete, select, union_all

from bot.core.commits.commit import Commit
from bot.core.links import reverts
from bot.core.links.reverts import Mention, Undoing, undoing
from bot.store import commits
from bot.store.database import among, upsert
from bot.store.schema.derived import links

_UNKNOWN = 0


class Link(NamedTuple):
    commit_id: int
    target_id: int
    kind: Literal["revert", "reland"]
    landed: int


_ROWS = select(links)
_TOUCHING = union_all(
    _ROWS.where(among(links.c.commit_id, "ids"), links.c.target_id != _UNKNOWN),
    _ROWS.where(among(links.c.target_id, "ids")),
)
_UNLINKED = select(links.c.commit_id).where(links.c.target_id == _UNKNOWN, links.c.landed >= bindparam("since"))
_REVERTS = _ROWS.where(links.c.kind == "revert", links.c.target_id != _UNKNOWN)
_LATELY_REVERTED = (
    _REVERTS.with_only_columns(links.c.target_id)
    .where(links.c.commit_id < bindparam("before"))
    .order_by(links.c.commit_id.desc())
    .limit(20)
)


def touching(connection: Connection, ids: Iterable[int]) -> list[Link]:
    """The links from and to these commits, oldest first."""
    rows: Sequence[Any] = connection.execute(_TOUCHING, {"ids": list(ids)}).all()
    return sorted({Link(*row) for row in rows}, key=lambda link: (link.landed, link.commit_id, link.target_id))


def reverted(connection: Connection, by: BitMap) -> BitMap:
    return BitMap([row.target_id for row in connection.execute(_REVERTS).all() if row.commit_id in by])


def add(connection: Connection, new: Sequence[Commit], repo_names: Collection[str]) -> list[Link]:
    """Links these commits, and earlier arrivals that were waiting for one of them.

    `repo_names` are what messages may call this repository, as in `org/NAME#123`.
    """
    waiting = connection.scalars(_UNLINKED, {"since": min(commit.landed for commit in new)}).all()
    again = [commit for commit in commits.by_id(connection, waiting) if commit.repo == new[0].repo]
    made = []
    for commit in [*new, *again]:
        if not commit.is_merge and (undo := undoing(commit)):
            found = _Finder(connection, commit, undo, repo_names).links()
            if found and commit.id in waiting:
                connection.execute(delete(links).where(links.c.commit_id == commit.id))
            upsert(
                connection,
                links,
                [row._asdict() for row in found or [Link(commit.id, _UNKNOWN, "revert", commit.landed)]],
            )
            made += found
    return made


class _Finder:
    def __init__(self, connection: Connection, commit: Commit, undo: Undoing, repo_names: Collection[str]) -> None:
        self._connection, self._commit, self._undo, self._repo_names = connection, commit, undo, repo_names
        self._paths = set(commit.paths)

    def links(self) -> list[Link]:
        found: dict[int, Link] = {}

        def link(target_id: int, kind: Literal["revert", "reland"]) -> None:
            found[target_id] = Link(self._commit.id, target_id, kind, self._commit.landed)

        for target in self._targets():
            undone = [
                earlier.target_id
                for earlier in touching(self._connection, [target.id])
                if earlier.commit_id == target.id and earlier.kind == "revert" and _is_revert(target)
            ]
            if _is_revert(target):  # undoing a revert lands its target again, whatever the title says
                link(target.id, "revert")
                for original in undone:
                    link(original, "reland")
            elif self._undo.is_reland:
                link(self._latest_attempt(target.id), "reland")
            else:
                link(target.id, "revert")
        return list(found.values())

    def _latest_attempt(self, original: int) -> int:
        """A third try may name the first, but it is the second that it lands again."""
        later = [
            link.commit_id
            for link in touching(self._connection, [original])
            if link.kind == "reland" and original == link.target_id < link.commit_id < self._commit.id
        ]
        return self._latest_attempt(later[-1]) if later else original

    def _targets(self) -> list[Commit]:
        stated = [target for sha in reverts.stated_shas(self._commit) for target in self._lookup(Mention(sha))]
        if stated:
            return [part for target in stated for part in self._with_parts(target)]
        *sure, loose = reverts.mentions(self._commit, self._undo)
        for group in sure if self._undo.is_quoted else [*sure, loose]:
            if named := [part for mention in group for part in self._confirmed(mention)]:
                return self._most_fitting(named) if self._undo.is_quoted else named
        titled = commits.by_title(self._connection, self._commit.repo, reverts.bare(self._undo.subject))
        titled = [target for target in titled if self._is_earlier(target) and self._overlaps(target)]
        undoes_a_revert = self._undo.says_revert and self._undo.is_reland
        if found := [target for target in titled if _is_revert(target) == undoes_a_revert][:1]:
            return found
        # The title was cut short or reworded: look among the commits that it may be about.
        nearby = [target for mention in loose for target in self._lookup(mention)]
        return list(filter(self._is_alike, [*self._lately_reverted(), *nearby]))[:1]

    def _lately_reverted(self) -> list[Commit]:
        if not self._undo.is_reland:
            return []
        ids = self._connection.scalars(_LATELY_REVERTED, {"before": self._commit.id})
        return [target for target in commits.by_id(self._connection, ids) if target.repo == self._commit.repo]

    def _is_alike(self, target: Commit) -> bool:
        if self._undo.is_quoted:
            return self._overlaps(target) and reverts.resembles(self._undo.subject, target)
        shared = self._paths.intersection(target.paths)
        return len(shared) > max(1, 0.6 * len(self._paths.union(target.paths)))

    def _most_fitting(self, named: list[Commit]) -> list[Commit]:
        """A quoted title can hold the numbers of a whole chain; the last link is the one meant."""
        last = max(named, key=lambda target: (target.landed, target.id))
        return self._with_parts(last)

    def _confirmed(self, mention: Mention) -> list[Commit]:
        """A number may be an issue's or another project's, so the title or the files must agree too."""
        for target in self._lookup(mention):
            parts = self._with_parts(target)
            is_ours = mention.repo is None or mention.repo.lower() in self._repo_names
            if self._undo.is_quoted and reverts.resembles(self._undo.subject, target):
                return parts
            if is_ours and (len(parts) > 1 or self._overlaps(target)):
                return parts
        return []

    def _lookup(self, mention: Mention) -> list[Commit]:
        if mention.sha:
            found = commits.by_sha(self._connection, self._commit.repo, mention.sha)
            return [target for target in found if len(found) == 1 and target.id != self._commit.id]
        found = commits.by_review(self._connection, self._commit.repo, mention.number or 0)
        return list(filter(self._is_earlier, found))

    def _with_parts(self, target: Commit) -> list[Commit]:
        brought = commits.brought_by(self._connection, target) if target.is_merge else []
        return [*filter(self._overlaps, brought), target]

    def _is_earlier(self, target: Commit) -> bool:
        return target.id < self._commit.id or target.landed < self._commit.landed

    def _overlaps(self, target: Commit) -> bool:
        return not self._paths.isdisjoint(target.paths)


def _is_revert(commit: Commit) -> bool:
    undo = undoing(commit)
    return undo is not None and not undo.is_reland
