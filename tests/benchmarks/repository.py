"""The repository under measurement, prepared once in the work folder, and a seeded sample of its commits."""

import hashlib
import shutil
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.benchmarks import git
from tests.benchmarks.generator.history import generate

_SAMPLE_SIZE = 3000


class Sampled(NamedTuple):
    sha: str
    time: int
    name: str
    email: str
    message: str
    paths: list[str]


class Repository:
    def __init__(self, folder, name, seed, make):
        self.folder, self.name, self.path, self._seed = folder, name, folder / "repo.git", seed
        if not self.path.exists():
            # Under another name until it is whole, so that an interrupted run leaves nothing to trust.
            unfinished = folder / "unfinished.git"
            shutil.rmtree(unfinished, ignore_errors=True)
            make(unfinished)
            git.write_commit_graph(unfinished)
            unfinished.rename(self.path)

    @classmethod
    def generated(cls, work, commits, seed):
        folder = work / f"generated-{commits}-seed-{seed}"
        return cls(folder, "a generated history", seed, lambda path: generate(path, commits, seed))

    @classmethod
    def borrowed(cls, work, original, seed):
        original = Path(original).resolve()
        state = hashlib.sha256(f"{original} {git.git(original, 'rev-parse', 'HEAD', '--tags')}".encode()).hexdigest()
        return cls(work / f"{original.stem}-{state[:8]}", original.stem, seed, lambda path: git.borrow(original, path))

    def git(self, *arguments, feed=""):
        return git.git(self.path, *arguments, feed=feed)

    @cached_property
    def commits(self):
        return int(self.git("rev-list", "--count", "main"))

    @cached_property
    def tags(self):
        """Those on the branch, oldest first."""
        return self.git("tag", "--merged=main", "--sort=creatordate").split()

    @cached_property
    def merges_and_subtrees(self):
        """The bot gives a merge the paths that it changes itself, and a subtree's commits the present paths."""
        root = self.git("rev-list", "--first-parent", "--max-parents=0", "main").strip()
        ordinary = {root, *self.git("rev-list", "--no-merges", "--ancestry-path", f"{root}..main").split()}
        return set(self.git("rev-list", "main").split()) - ordinary

    @cached_property
    def has_contents(self):
        """Whether the first commit's files are here, which in a blobless clone they are not."""
        root = self.git("rev-list", "--max-parents=0", "main").split()[-1]
        return "\n?" not in self.git("rev-list", "--objects", "--missing=print", root)

    @cached_property
    def sample(self):
        """Without merges, in random order."""
        shas = self.git("rev-list", "--no-merges", "main").split()
        chosen = Random(self._seed).sample(shas, min(len(shas), _SAMPLE_SIZE))
        log = self.git(
            "log", "--no-walk=unsorted", "--stdin", "-z", "--name-only", "--no-renames", "--no-show-signature",
            "--format=%x00%x01%H%x00%ct%x00%an%x00%ae%x00%B", feed="\n".join(chosen) + "\n",
        )  # fmt: skip
        rows = [entry.split("\0") for entry in log.split("\0\x01")[1:]]
        return [
            Sampled(sha, int(time), name, email, message, [path.lstrip("\n") for path in paths if path])
            for sha, time, name, email, message, *paths in rows
        ]
