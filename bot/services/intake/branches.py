"""Moves the stored tips once their commits are stored, and notes what each branch has gained and lost.

All news is worked out here from the graph, in one transaction. So a push is announced whole, however many batches it
took and whether or not a kill came between them.
"""

from collections.abc import Collection, Mapping
from functools import cache

from pyroaring import BitMap

from bot.core.errors import SourceError
from bot.core.index.postings import NOTHING, union
from bot.services.intake import ingest
from bot.services.intake.reading import Reading
from bot.store.delivery import heard
from bot.store.delivery.news import News
from bot.store.derived.writer import CommitWriter
from bot.store.facts import ancestry, commits, repos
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
        self._first_parent = cache(self._load_first_parent)  # many new branches may walk the same line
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
        dropped = repos.load_dropped(self._connection, self._repo)
        known, unheard = before.seen | union(self._old[name] - self._gap(name) for name in self._old), self._unheard()
        gained = {name: self._gained(name, known) - dropped.get(name, NOTHING) for name in news_branches}
        # A commit at a gap's edge had no paths to be routed by.
        news = union(gained.values()) - (known - unheard - union(map(self._gap, self._old)))
        ingest.announce(self._context, self._connection, self._repo, News(news, gained))
        self._save_dropped(dropped)

        # What the default branch had before the first read is the project's past, wherever it is merged.
        past = self._reach.get(default_branch or "", NOTHING) if before.followed is None else NOTHING
        self._save(seen, seen - live, (unheard | (seen - known - past)) - news)

    def _gained(self, name: str, known: BitMap) -> BitMap:
        """A new branch has gained only its own commits, and not those that it was cut from."""
        reach = self._reach[name]
        if name not in self._old:
            own = reach - known
            others = (other for other in self._old.keys() & self._reach.keys() if own.intersect(self._reach[other]))
            return own - union(self._cut_from(other, reach, known) for other in others)
        is_whole = len(self._tips[name].bases) == 1
        return reach - (self._old[name] - self._gap(name) if is_whole else self._old[name])

    def _cut_from(self, name: str, reach: BitMap, known: BitMap) -> BitMap:
        """What a branch had when a new one with this reach left its first-parent line. A merge may have followed."""
        number = self._tips[name].bases[0]
        while number not in reach and number not in known:
            if not (number := self._first_parent(number)):
                return self._reach[name]
        return self._ancestors([number])

    def _load_first_parent(self, number: int) -> int:
        """0 if none is stored."""
        (commit,) = commits.by_id(self._connection, [number], with_paths=False)
        return max(commits.ids_of(self._connection, self._repo, commit.parents[:1]).values(), default=0)

    def _save_dropped(self, before: Mapping[str, BitMap]) -> None:
        """A deleted branch is no force push: its commits leave the answers without a word."""
        now = {
            name: (before.get(name, NOTHING) | self._old.get(name, NOTHING)) - reach
            for name, reach in self._reach.items()
        }
        changed = {name: ids for name, ids in now.items() if ids != before.get(name, NOTHING)}
        repos.save_dropped(self._connection, self._repo, changed)

    def _gap(self, name: str) -> BitMap:
        """What has landed on a branch since a shallow clone first skipped commits there."""
        bases = self._old_tips[name].bases
        return self._old[name] - self._ancestors(bases[-1:]) if len(bases) > 1 else NOTHING

    def _unheard(self) -> BitMap:
        """Format 0001 kept no such note, so it is all that is off the default branch and in no channel's posts."""
        if self._before.unheard is not None:
            return self._before.unheard
        elsewhere = union(self._old.values()) - self._old.get(self._before.default_branch or "", NOTHING)
        told = heard.of_commits(self._connection, elsewhere).values()
        return elsewhere - BitMap([row.commit_id for rows in told for row in rows])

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
