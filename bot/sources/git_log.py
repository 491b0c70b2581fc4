"""Commits, with their files, from git's raw log."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, suppress
from itertools import chain, count, islice
from typing import Any, NamedTuple

from bot.core.commits import merges
from bot.core.commits.commit import Commit, Identity, pack_blobs
from bot.core.commits.landing import Parents, landing_order
from bot.core.commits.size import abridge, in_batches, weight_of
from bot.sources.git_command import Git, GitFailedError, GitRun
from bot.sources.source import BATCH_SIZE

# A longer history is walked in stretches, so that memory stays flat.
_GRAPH_LIMIT = 50_000
_STRETCH = 20_000
_FIRST_BATCH, _BATCH_GROWTH = 4500, 2500
_HEAVIEST_BATCH = 24 << 20  # characters
_MOST_SHARED = 200_000
_FILES_AT_ONCE = 10_000

# Every option that a user's git configuration could otherwise change, or that could fetch a blob, is spelt out.
_RAW = "-z --raw --no-abbrev --no-renames --ignore-submodules=none --no-color --no-ext-diff --no-relative -O/dev/null"
_LOG = (
    f"log --no-walk=unsorted --stdin --root {_RAW} --no-mailmap --no-show-signature --no-notes --no-decorate"
    " --encoding=UTF-8 --format=%x00%H%x00%an%x00%ae%x00%B"
)
_SUBMODULE = "160000"


class Cut(NamedTuple):
    """A commit at which a shallow clone ends. Git says that it has no parents, and that it adds every file."""

    parents: tuple[str, ...]
    time: int


class Graph(NamedTuple):
    parents: Parents
    times: dict[str, int]


def walk(git: Git, tips: Collection[str], known: Collection[str], *options: str) -> Graph:
    parents, times = {}, {}
    with _revisions(git, tips, known, "--parents", "--timestamp", *options) as run:
        for line in run.lines():
            time, sha, *rest = line.split()
            parents[sha], times[sha] = tuple(rest), seconds(time)
    return Graph(parents, times)


def _revisions(git: Git, tips: Collection[str], known: Collection[str], *options: str) -> GitRun:
    feed = "".join([*(f"{sha}\n" for sha in tips), *(f"^{sha}\n" for sha in known)])
    return git.start("rev-list", "--ignore-missing", *options, "--stdin", feed=feed)


class _Batch(NamedTuple):
    graph: Graph
    heads: dict[str, str]  # the first-parent commit that brought each
    run: GitRun
    merge_heads: dict[str, str]
    merge_run: GitRun | None


class Log:
    """One read of what a tip reaches and the known tips do not."""

    def __init__(self, git: Git, cuts: Mapping[str, Cut], known: Collection[str]) -> None:
        self._git, self._cuts, self._known = git, cuts, known
        # A merge whose commits go on in the next batch, and the folders that it put them under.
        self._unfinished: dict[str, tuple[Commit, dict[str, str]]] = {}

    def batches(self, tip: str) -> Iterator[list[Commit]]:
        # Small batches get the caller started soon and keep a short read lean; large ones make a long read quick.
        sizes = count(_FIRST_BATCH, _BATCH_GROWTH)
        with ExitStack() as cleanup:
            # Git works on the next batches while the caller stores this one.
            ahead: deque[_Batch] = deque()
            for waypoint, graph in self._stretches(tip):
                order = landing_order(graph.parents, waypoint)
                while heads := dict(islice(order, min(next(sizes), BATCH_SIZE))):
                    merged = {head: head for head in heads.values() if len(graph.parents[head]) > 1}
                    run = cleanup.enter_context(self._start(heads, "off"))
                    merge_run = cleanup.enter_context(self._start(merged, "first-parent")) if merged else None
                    ahead.append(_Batch(graph, heads, run, merged, merge_run))
                    if len(ahead) > 1:
                        yield from self._finish(ahead.popleft())
            while ahead:
                yield from self._finish(ahead.popleft())

    def _stretches(self, tip: str) -> Iterator[tuple[str, Graph]]:
        graph = walk(self._git, [tip], self._known, f"--max-count={_GRAPH_LIMIT}")
        if not graph.parents:  # rev-list passes over a missing tip as it does over a vanished known one
            self._git.run("cat-file", "-e", f"{tip}^{{commit}}")
        if len(graph.parents) < _GRAPH_LIMIT:
            yield tip, graph
            return
        del graph
        self._git.configure({"core.deltaBaseCacheLimit": "48m"})  # a long history has large trees
        with _revisions(self._git, [tip], self._known, "--first-parent") as run:
            waypoints = [line.strip() for line in islice(run.lines(), 0, None, _STRETCH)]
        behind = list(self._known)
        for waypoint in reversed(waypoints):
            yield waypoint, walk(self._git, [waypoint], behind)
            behind = [*self._known, waypoint]

    def _start(self, shas: Collection[str], merge_diffs: str) -> GitRun:
        return self._git.start(*_LOG.split(), f"--diff-merges={merge_diffs}", feed="\n".join(shas) + "\n")

    def _finish(self, batch: _Batch) -> Iterator[list[Commit]]:
        """In pieces, if its commits turn out to be large."""
        unread = self._read(batch.merge_run, batch.merge_heads, batch.graph) if batch.merge_run else iter(())
        merge = None
        for commits in in_batches(self._read(batch.run, batch.heads, batch.graph), weight_of, _HEAVIEST_BATCH):
            by_sha = {commit.sha: commit for commit in commits}
            brought: dict[str, list[Commit]] = {}
            for commit in commits:
                if (head := batch.heads[commit.sha]) in batch.merge_heads:
                    brought.setdefault(head, []).append(commit)
            for head, some in brought.items():
                merge = merge if merge and merge.sha == head else next(unread)
                explained = self._explain(merge, [each for each in some if each.sha != head], head in by_sha)
                if head in by_sha:
                    by_sha[head] = explained
            yield list(by_sha.values())

    def _explain(self, merge: Commit, brought: list[Commit], is_whole: bool) -> Commit:
        folders: dict[str, str] = {}
        if merge.sha in self._unfinished:
            merge, folders = self._unfinished.pop(merge.sha)
        elif is_whole and not set(merge.paths).difference(*(commit.paths for commit in brought)):
            merges.keep_only(merge, set())
        else:
            # Some of its commits may be known already, or in the next batch.
            folders = merges.explain(merge, brought if is_whole and not self._known else self._all_brought(merge))
        if not is_whole:
            self._unfinished[merge.sha] = merge, folders
        merges.move(brought, folders)
        return merge

    def _all_brought(self, merge: Commit) -> Iterator[Commit]:
        """Without those from before a shallow clone's start: nobody hears of them, so the merge speaks for them."""
        since = [f"--max-age={min(cut.time for cut in self._cuts.values())}"] if self._cuts else []
        graph = walk(self._git, [merge.sha], merge.parents[:1], *since)
        order = landing_order(graph.parents, merge.sha)
        while heads := dict(islice(order, _FIRST_BATCH)):
            yield from self._read(self._start(heads, "off"), heads, graph)

    def _read(self, run: GitRun, heads: dict[str, str], graph: Graph) -> Iterator[Commit]:
        # Most paths and authors come up many times, and one copy of each saves memory and hashing.
        shared: dict[Any, Any] = {}
        entries = _entries(run)
        for sha, head in heads.items():
            entry = next(entries, [])
            if entry[:1] != [sha] or len(entry) % 2:
                raise run.cut_short()
            author, diff = Identity(entry[1], entry[2]), entry[4:]
            author, merge = shared.setdefault(author, author), None if head == sha else head
            commit = Commit(sha, tuple(graph.parents[sha]), author, entry[3], (), graph.times[head], merge)
            if sha in self._cuts:
                commit.parents = self._cuts[sha].parents
                diff = self._diff_across_the_cut(commit)
            if diff:
                _set_files(commit, diff[::2], [shared.setdefault(path, path) for path in diff[1::2]])
            if len(shared) > _MOST_SHARED:
                shared.clear()
            del entry[:], diff
            abridge(commit)
            yield commit

    def _diff_across_the_cut(self, commit: Commit) -> list[str]:
        """A clone that is refreshed at a fixed depth still has the parent that it has just cut off."""
        try:
            return self._git.start("diff-tree", "-r", *_RAW.split(), commit.parents[0], commit.sha).tokens()
        except GitFailedError:
            return []


def _entries(run: GitRun) -> Iterator[list[str]]:
    """Each commit is an empty token, four fields, and an entry and a path for each file, all ended by NUL."""
    tokens: list[str] = []
    for more in chain(run.some_tokens(), [[""]]):  # the last commit is ended as the next would end it
        searched, start = len(tokens), 0
        tokens += more
        with suppress(ValueError):
            while end := tokens.index("", max(start + 5, searched)):
                entry, start = tokens[start + 1 : end], end
                if len(entry) > _MOST_SHARED:  # so that a huge commit is not held twice
                    del tokens[:start]
                    searched = start = 0
                yield entry
        del tokens[:start]


def _set_files(commit: Commit, entries: list[str], paths: list[str]) -> None:
    """An entry is `:OLDMODE NEWMODE OLDID NEWID STATUS`, and a newline precedes the first."""
    blobs, has_submodules = [], False
    for start in range(0, len(entries), _FILES_AT_ONCE):
        fields = " ".join(entries[start : start + _FILES_AT_ONCE]).split()
        ids = [""] * (len(fields) // 5 * 2)
        ids[::2], ids[1::2] = fields[2::5], fields[3::5]
        blobs.append(pack_blobs(ids))
        has_submodules |= _SUBMODULE in fields or ":" + _SUBMODULE in fields
    commit.paths, commit.blobs = tuple(paths), b"".join(blobs)
    if has_submodules:
        commit.submodules = tuple(path for path, entry in zip(paths, entries, strict=True) if _SUBMODULE in entry[:15])


def seconds(text: str) -> int:
    """Git gives a date that is negative or absurd as a number too large to store."""
    return int(text) if len(text) < 12 else 0
