"""A git repository: a local one is read in place, a remote one through a mirror."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.core.commits.commit import Commit
from bot.core.commits.landing import Parents, landing_order
from bot.core.errors import SourceError
from bot.sources import git_diffs
from bot.sources.git_command import Git, GitFailedError
from bot.sources.git_diffs import Diffs
from bot.sources.git_log import Cut, Log, seconds, walk
from bot.sources.git_mirror import Mirror, remote_settings
from bot.sources.source import LARGEST_FILE, USUAL_DEFAULTS, FileTooLargeError, ReadAgainError, Refs, Tag

_PLAIN_FILE = "100"
_REF_FORMAT = "%(HEAD)%00%(refname)%00%(objectname)%00%(creatordate:unix)"


class GitSource:
    """Reads through the git command, so any repository that git can read will do."""

    def __init__(self, location: str | Path, mirror: Path, token: str | None = None, timeout: float = 120) -> None:
        """`location` is a `Path` for a local repository. `timeout` is how long git may stay silent."""
        self._folder = (location if isinstance(location, Path) else mirror).absolute()
        remote = None if isinstance(location, Path) else location
        self._git = Git(self._folder, remote_settings(remote, token) if remote else {}, timeout)
        self._mirror = Mirror(self._git, self._folder, remote, token) if remote else None
        self._listing, self._refs = "", Refs(None, {}, {})
        self._is_version_checked = False
        self._shallow_file: Path | None = None
        self._git_folder: Path | None = None
        self._described: dict[str, Cut] = {}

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
        # A shallow remote can gain older history while its refs stay as they are.
        if listing != self._listing or self._refs.cuts or not (self._folder / "HEAD").exists():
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
                name: Tag(commit, seconds(time) if time else None)
                for (name, _, time), commit in zip(tags, peeled, strict=True)
                if commit
            },
            frozenset(self._cuts()),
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
        if self._mirror and not self._git.present([blob]):
            self._mirror.fetch_blobs([blob])
        if not self._git.present([blob]):
            return None
        with self._healing():
            if int(self._git.run("cat-file", "-s", blob)) > LARGEST_FILE:
                raise FileTooLargeError(path)
            return self._git.start("cat-file", "blob", blob).text().removeprefix("\ufeff")

    @contextmanager
    def diffs(self, seconds: float = math.inf) -> Iterator[Diffs]:
        if self._mirror and not self._listing:  # that makes it, and signs in
            self.refs()
        self._git_folder = self._git_folder or Path(self._git.run("rev-parse", "--absolute-git-dir").rstrip("\n"))
        with self._git.hurried(seconds):
            git = self._git.within(self._git_folder, git_diffs.SETTINGS, **git_diffs.VARIABLES)
            yield Diffs(git, self.refs, self._mirror.fetch_blobs) if self._mirror else Diffs(git, None, None)

    def tidy(self) -> None:
        if self._mirror and (self._folder / "HEAD").exists():
            self._mirror.tidy()

    def _default_branch(self, branches: dict[str, str], head: str | None) -> str | None:
        """In a checkout, HEAD is only what its owner is working on."""
        if head and not (self._folder / ".git").exists():
            return head
        upstream = self._git.run("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD").strip()
        return next((name for name in (upstream, *USUAL_DEFAULTS, head) if name in branches), None)

    def graph(self, tips: Collection[str], known: Collection[str]) -> Parents:
        with self._healing():
            return walk(self._git, tips, known).parents

    def commits(self, tip: str, known: Collection[str], is_news: bool = False) -> Iterator[list[Commit]]:
        with self._healing():
            yield from Log(self._git, self._cuts(), known).batches(tip)

    def before_the_cut(self, tip: str, known: Collection[str]) -> list[str]:
        with self._healing():
            if not (cuts := self._cuts()):
                return []
            parents, times = walk(self._git, [tip], known)
        start, older = min(cut.time for cut in cuts.values()), set()
        for sha, head in landing_order(parents, tip):
            if sha != head and times[sha] < start and all(each in older for each in parents[sha] if each in parents):
                older.add(sha)
        return sorted(older.difference(*(parents[sha] for sha in older)))

    def _cuts(self) -> dict[str, Cut]:
        if not self._shallow_file:
            self._shallow_file = self._folder / self._git.run("rev-parse", "--git-path", "shallow").strip()
        try:
            listed = self._shallow_file.read_text(errors="replace").split()
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise SourceError(f"cannot read {self._shallow_file}: {error.strerror}") from None
        for sha in filter(None, self._peeled([sha for sha in listed if sha not in self._described])):
            header = self._git.start("cat-file", "commit", sha).text().partition("\n\n")[0]
            time = re.search(r"^committer .*> (\d+)", header, re.MULTILINE)
            parents = tuple(re.findall(r"^parent (\w+)$", header, re.MULTILINE))
            self._described[sha] = Cut(parents, seconds(time[1]) if time else 0)
        return {sha: self._described[sha] for sha in listed if sha in self._described and self._described[sha].parents}
