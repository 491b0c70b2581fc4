"""A git repository: a local one is read in place, a remote one through a blobless mirror."""

from collections import deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any

from bot.core.commits.commit import Commit, Identity, pack_blobs
from bot.core.commits.landing import Parents, landing_order
from bot.core.errors import SourceError
from bot.sources.git_command import Git, GitFailedError, GitRun
from bot.sources.git_mirror import Mirror, remote_settings
from bot.sources.source import BATCH_SIZE, LARGEST_FILE, USUAL_DEFAULTS, ReadAgainError, Refs, Tag

# A longer history is walked in stretches, so that memory stays flat.
_GRAPH_LIMIT = 50_000
_STRETCH = 20_000
_FIRST_BATCH, _BATCH_GROWTH = 4500, 2500

# Every option that a user's git configuration could otherwise change, or that could fetch a blob, is spelt out.
_LOG = (
    "log --no-walk=unsorted --stdin -z --raw --no-abbrev --root --no-renames --diff-merges=off --ignore-submodules=none"
    " --no-mailmap --no-show-signature --no-notes --no-color --no-ext-diff --no-relative --no-decorate --encoding=UTF-8"
    " -O/dev/null --format=%x00%H%x00%an%x00%ae%x00%B"
)
_SUBMODULE, _PLAIN_FILE = "160000", "100"
_REF_FORMAT = "%(HEAD)%00%(refname)%00%(objectname)%00%(creatordate:unix)"


class GitSource:
    def __init__(self, location: str | Path, mirror: Path, token: str | None = None, timeout: float = 120) -> None:
        """`location` is a `Path` for a local repository. `timeout` is how long git may stay silent."""
        self._folder = (location if isinstance(location, Path) else mirror).absolute()
        remote = None if isinstance(location, Path) else location
        self._git = Git(self._folder, remote_settings(remote, token) if remote else {}, timeout)
        self._mirror = Mirror(self._git, self._folder, remote, token) if remote else None
        self._listing, self._refs = "", Refs(None, {}, {})
        self._is_version_checked = False

    def _check_version(self) -> None:
        if not self._is_version_checked:
            self._git.check_version()
            self._is_version_checked = True

    @contextmanager
    def _healing(self) -> Iterator[None]:
        """Reading a mirror needs no network, so a git that fails at it has met damage."""
        try:
            yield
        except GitFailedError as error:
            if self._mirror and self._mirror.discard():
                raise ReadAgainError(f"the mirror was damaged, and will be fetched again: {error}") from None
            raise

    def probe(self) -> None:
        self._check_version()
        if self._mirror:
            self._mirror.list_remote("HEAD")
        else:
            self.refs()

    def close(self) -> None:
        self._git.stop()

    def refs(self) -> Refs:
        self._check_version()
        if self._mirror:
            return self._mirrored_refs(self._mirror)
        if not self._folder.is_dir():
            raise SourceError(f"{self._folder} is not a folder")
        return self._local_refs()

    def _mirrored_refs(self, mirror: Mirror) -> Refs:
        listing = mirror.list_remote("HEAD", "refs/heads/*", "refs/tags/*")
        if not listing:  # an empty remote does not show which hash its mirror will need
            return Refs(None, {}, {})
        if listing != self._listing or not (self._folder / "HEAD").exists():
            self._listing = ""
            mirror.fetch(listing)
            with self._healing():
                self._refs = self._local_refs()
            # A push between the listing and the fetch could be undone, and the listing would look unchanged.
            fetched = {f"{sha}\trefs/heads/{name}" for name, sha in self._refs.branches.items()}
            if fetched == {line for line in listing.split("\n") if "\trefs/heads/" in line and line[:4] != "ref:"}:
                self._listing = listing
        return self._refs

    def _local_refs(self) -> Refs:
        listing = self._git.run("for-each-ref", f"--format={_REF_FORMAT}", "refs/heads", "refs/tags")
        rows = [line.split("\0") for line in listing.split("\n") if line]
        heads = [(mark, name[11:], sha) for mark, name, sha, _ in rows if name.startswith("refs/heads/")]
        branches = {name: sha for _, name, sha in heads}
        tags = [(name[10:], sha, time) for _, name, sha, time in rows if name.startswith("refs/tags/")]
        peeled = self._peeled([sha for _, sha, _ in tags])
        return Refs(
            self._default_branch(branches, next((name for mark, name, _ in heads if mark == "*"), None)),
            branches,
            {
                name: Tag(commit, _seconds(time) if time else None)
                for (name, _, time), commit in zip(tags, peeled, strict=True)
                if commit
            },
        )

    def peel(self, sha: str) -> str | None:
        return self._peeled([sha])[0]

    def _peeled(self, shas: list[str]) -> list[str | None]:
        """None for a tag of a tree or a blob."""
        feed = "".join(f"{sha}^{{commit}}\n" for sha in shas)
        lines = self._git.run("cat-file", "--batch-check=%(objectname)", feed=feed).splitlines() if shas else []
        return [None if line.endswith("missing") else line for line in lines]

    def file(self, commit_sha: str, path: str) -> str | None:
        with self._healing():
            entries = self._git.start("ls-tree", "-z", "--full-tree", commit_sha, "--", f":(literal){path}").tokens()
        if not entries or not entries[0].startswith(_PLAIN_FILE) or entries[0].partition("\t")[2] != path:
            return None
        blob = entries[0].split()[2]
        if not self._has(blob) and not (self._mirror and self._mirror.fetch_blob(blob)):
            return None
        with self._healing():
            if int(self._git.run("cat-file", "-s", blob)) > LARGEST_FILE:
                return None
            return self._git.start("cat-file", "blob", blob).text().removeprefix("\ufeff")

    def _has(self, blob: str) -> bool:
        """Asked any other way, a partial clone would try to fetch it."""
        return bool(self._git.run("rev-list", "--objects", "--missing=allow-any", "--ignore-missing", blob))

    def _default_branch(self, branches: dict[str, str], head: str | None) -> str | None:
        """In a checkout, HEAD is only what its owner is working on."""
        if head and not (self._folder / ".git").exists():
            return head
        upstream = self._git.run("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD").strip()
        return next((name for name in (upstream, *USUAL_DEFAULTS, head) if name in branches), None)

    def graph(self, tips: Collection[str], known: Collection[str]) -> Parents:
        with self._healing():
            return self._walk(tips, known)[0]

    def _walk(self, tips: Collection[str], known: Collection[str], *options: str) -> tuple[Parents, dict[str, int]]:
        parents, times = {}, {}
        with self._revisions(tips, known, "--parents", "--timestamp", *options) as run:
            for line in run.lines():
                time, sha, *rest = line.split()
                parents[sha], times[sha] = tuple(rest), _seconds(time)
        return parents, times

    def _revisions(self, tips: Collection[str], known: Collection[str], *options: str) -> GitRun:
        feed = "".join([*(f"{sha}\n" for sha in tips), *(f"^{sha}\n" for sha in known)])
        return self._git.start("rev-list", "--ignore-missing", *options, "--stdin", feed=feed)

    def _stretches(self, tip: str, known: Collection[str]) -> Iterator[tuple[str, Parents, dict[str, int]]]:
        parents, times = self._walk([tip], known, f"--max-count={_GRAPH_LIMIT}")
        if not parents:  # rev-list passes over a missing tip as it does over a vanished known one
            self._git.run("cat-file", "-e", f"{tip}^{{commit}}")
        if len(parents) < _GRAPH_LIMIT:
            yield tip, parents, times
            return
        del parents, times
        self._git.configure({"core.deltaBaseCacheLimit": "64m"})  # a long history has large trees
        with self._revisions([tip], known, "--first-parent") as run:
            waypoints = [line.strip() for line in islice(run.lines(), 0, None, _STRETCH)]
        behind = list(known)
        for waypoint in reversed(waypoints):
            yield waypoint, *self._walk([waypoint], behind)
            behind = [*known, waypoint]

    def commits(self, tip: str, known: Collection[str]) -> Iterator[list[Commit]]:
        # Small batches get the caller started soon and keep a short read lean; large ones make a long read quick.
        sizes = count(_FIRST_BATCH, _BATCH_GROWTH)
        with self._healing(), ExitStack() as cleanup:
            cut_off = self._shallow_boundary()
            # Git works on the next batches while the caller stores this one.
            ahead: deque[Iterator[list[Commit]]] = deque()
            for waypoint, parents, times in self._stretches(tip, known):
                order = landing_order(parents, waypoint)
                while heads := dict(islice(order, min(next(sizes), BATCH_SIZE))):
                    run = cleanup.enter_context(self._git.start(*_LOG.split(), feed="\n".join(heads) + "\n"))
                    ahead.append(_read_log(run, heads, parents, times, cut_off))
                    if len(ahead) > 1:
                        yield from ahead.popleft()
            for batch in ahead:
                yield from batch

    def _shallow_boundary(self) -> set[str]:
        """Commits whose parents a shallow clone lacks: git says that they add every file."""
        file = self._folder / self._git.run("rev-parse", "--git-path", "shallow").strip()
        listed = file.read_text().split() if file.exists() else []
        headers = {sha: self._git.start("cat-file", "commit", sha).text().partition("\n\n")[0] for sha in listed}
        return {sha for sha, header in headers.items() if "\nparent " in header}


def _read_log(
    run: GitRun, heads: dict[str, str], parents: Parents, times: dict[str, int], cut_off: set[str]
) -> Iterator[list[Commit]]:
    """Each commit is an empty token, four fields, and an entry and a path for each file, all ended by NUL."""
    tokens = run.tokens()
    tokens.append("")  # ends the last commit as the next would
    commits, start = [], 1
    # Most paths and authors come up many times, and one copy of each saves memory and hashing.
    shared: dict[Any, Any] = {}
    for sha, head in heads.items():
        if tokens[start : start + 1] != [sha] or len(tokens) < start + 5:
            raise run.cut_short()
        end = tokens.index("", start + 4)
        author, diff = Identity(tokens[start + 1], tokens[start + 2]), tokens[start + 4 : end]
        if len(diff) % 2:
            raise run.cut_short()
        author, merge = shared.setdefault(author, author), None if head == sha else head
        commit = Commit(sha, tuple(parents[sha]), author, tokens[start + 3], (), times[head], merge)
        if diff and sha not in cut_off:
            _set_files(commit, diff[::2], [shared.setdefault(path, path) for path in diff[1::2]])
        commits.append(commit)
        start = end + 1
    del tokens, shared
    yield commits


def _set_files(commit: Commit, entries: list[str], paths: list[str]) -> None:
    """An entry is `:OLDMODE NEWMODE OLDID NEWID STATUS`, and a newline precedes the first."""
    fields = " ".join(entries).split()
    ids = [""] * (2 * len(paths))
    ids[::2], ids[1::2] = fields[2::5], fields[3::5]
    commit.paths, commit.blobs = tuple(paths), pack_blobs(ids)
    if _SUBMODULE in fields or ":" + _SUBMODULE in fields:
        commit.submodules = tuple(path for path, entry in zip(paths, entries, strict=True) if _SUBMODULE in entry[:15])


def _seconds(text: str) -> int:
    """Git gives a date that is negative or absurd as a number too large to store."""
    return int(text) if len(text) < 12 else 0
