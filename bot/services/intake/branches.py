"""Moves the stored tips once their commits are stored, and tells channels what that means.

All news is worked out here from the graph, in one transaction. So a push is queued whole, however many batches it took
and whether or not a kill came between them.
"""

from collections.abc import Collection, Mapping
from typing import Literal

from pyroaring import BitMap

from bot.core.errors import SourceError
from bot.core.index.postings import NOTHING, union
from bot.services.intake import ingest, routing
from bot.services.intake.reading import Reading
from bot.store.delivery import outbox
from bot.store.delivery.outbox import Item
from bot.store.derived.writer import CommitWriter
from bot.store.facts import ancestry, batches, commits, repos
from bot.store.facts.repos import Ref


class Advance:
    """The step of a repository's branches from their stored tips to the source's."""

    def __init__(self, reading: Reading, writer: CommitWriter, branches: Mapping[str, str]) -> None:
        self._context, self._writer, self._repo = reading.context, writer, reading.repo.name
        self._connection = connection = writer.connection
        self._before = repos.load(connection, self._repo)
        self._old_tips = repos.load_refs(connection, self._repo, "branch")
        self._cursors = repos.load_refs(connection, self._repo, "cursor")
        ids = commits.ids_of(connection, self._repo, branches.values())
        if missing := [name for name, sha in branches.items() if sha not in ids]:
            raise SourceError(f"the tip of {missing[0]} vanished during the read")
        holes = self._holes()
        self._tips = {name: Ref(sha, self._bases(name, ids[sha], holes)) for name, sha in branches.items()}
        self._reach = {name: self._ancestors(tip.bases) for name, tip in self._tips.items()}
        # Walked now, so that what a deepened clone has added behind an old tip counts as old.
        self._old = {
            name: self._reach[name] if tip == self._tips.get(name) else self._ancestors(tip.bases)
            for name, tip in self._old_tips.items()
        }

    def _ancestors(self, ids: Collection[int]) -> BitMap:
        return ancestry.ancestors(self._connection, self._repo, ids)

    def _holes(self) -> BitMap:
        """The commits at which a shallow clone ends, and whose parents are not stored."""
        ids = commits.ids_of(self._connection, self._repo, repos.load_refs(self._connection, self._repo, "cut"))
        cuts = commits.by_id(self._connection, ids.values(), with_paths=False)
        stored = commits.ids_of(self._connection, self._repo, {sha for cut in cuts for sha in cut.parents})
        return BitMap([cut.id for cut in cuts if not all(sha in stored for sha in cut.parents)])

    def _bases(self, name: str, tip: int, holes: BitMap) -> tuple[int, ...]:
        """An old tip that a hole parts from the new one is taken to be behind it: a gap is no force push."""
        if not holes or name not in self._old_tips:
            return (tip,)
        reach = self._ancestors([tip])
        unreached = [base for base in self._old_tips[name].bases if base not in reach]
        return tip, *(base for base in unreached if (reach & holes) - self._ancestors([base]))

    def settle(self, news_branches: Collection[str], default_branch: str | None) -> None:
        """What the other branches have gained is history, until it reaches one that was followed already."""
        before, live = self._before, union(self._reach.values())
        # A read that was cut short may have stored commits that no tip has reached since.
        cursors = commits.ids_of(self._connection, self._repo, [cursor.sha for cursor in self._cursors.values()])
        passed = NOTHING if live >= BitMap(cursors.values()) else self._ancestors(cursors.values())
        seen = before.seen | live | passed
        # A deleted branch is no force push: its commits leave the answers without a word.
        rewritten = {name: members - live for name, members in self._old.items() if name in self._tips}
        returned = before.gone & live
        self._tell("gone", rewritten)
        self._tell("back", {name: members & returned for name, members in self._reach.items()})

        unheard = self._unheard() - union(rewritten.values())
        known = before.seen | union(self._old[name] - self._gap(name) for name in self._old)
        news, gained = BitMap(), BitMap()
        for name in news_branches:
            news |= self._reach[name] - known
            if name in self._old:
                gained |= self._reach[name] - self._old[name]
                if len(self._tips[name].bases) == 1:  # a commit at a gap's edge had no paths to be routed by
                    news |= self._gap(name) & self._reach[name]
        news |= gained & unheard
        ingest.announce_stored(self._context, self._writer, news, self._reach)
        if routing.is_any_by_branch(self._context, self._writer):
            for batch in batches.by_id(self._connection, gained - news - returned):
                routing.announce(self._context, self._writer, batch, self._reach, "by branch")

        # What the default branch had before the first read is the project's past, wherever it is merged.
        past = self._reach.get(default_branch or "", NOTHING) if before.followed is None else NOTHING
        self._save(seen, seen - live, (unheard | (seen - known - past)) - news)

    def _gap(self, name: str) -> BitMap:
        """What has landed on a branch since a shallow clone first skipped commits there."""
        bases = self._old_tips[name].bases
        return self._old[name] - self._ancestors(bases[-1:]) if len(bases) > 1 else NOTHING

    def _unheard(self) -> BitMap:
        """Format 0001 kept no such note, so it is all that is off the default branch and in no channel's posts."""
        if self._before.unheard is not None:
            return self._before.unheard
        elsewhere = union(self._old.values()) - self._old.get(self._before.default_branch or "", NOTHING)
        return elsewhere - BitMap([number for _, number in outbox.told_of(self._connection, list(elsewhere))])

    def _tell(self, kind: Literal["gone", "back"], by_branch: Mapping[str, BitMap]) -> None:
        if ids := union(by_branch.values()):
            items = [
                Item(address, kind, number, None, next(name for name in by_branch if number in by_branch[name]))
                for address, number in sorted(outbox.told_of(self._connection, list(ids)))
            ]
            outbox.enqueue(self._connection, items)

    def _save(self, seen: BitMap, gone: BitMap, unheard: BitMap) -> None:
        connection, repo = self._connection, self._repo
        moved = {name: tip for name, tip in self._tips.items() if tip != self._old_tips.get(name)}
        repos.save_refs(connection, repo, "branch", moved, self._old_tips.keys() - self._tips.keys())
        repos.save_refs(connection, repo, "cursor", {}, list(self._cursors))
        skipping = ", ".join(name for name, tip in self._tips.items() if len(tip.bases) > 1)
        warning = f"the shallow clone skips commits on {skipping}; fetch it deeper, and they will be announced"
        # Until the tags are read too, no state of the refs may pass for this one.
        unfinished = self._before.fingerprint and repos.TAGS_UNREAD
        repos.save(
            connection, repo, seen=seen, gone=gone, unheard=unheard, warning=warning if skipping else None,
            fingerprint=unfinished,
        )  # fmt: skip
