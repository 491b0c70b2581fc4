"""The git commands that prepare a repository for measuring."""

import shutil
import subprocess
from pathlib import Path


def git(repo, *arguments, feed=""):
    command = ["git", "-C", repo, *arguments]
    return subprocess.run(command, input=feed.encode(), stdout=subprocess.PIPE, check=True).stdout.decode(
        errors="replace"
    )


def create(repo, *options):
    repo.mkdir(parents=True)
    git(repo, "init", "--quiet", "--bare", "--initial-branch=main", *options)


def borrow(original, copy):
    """A bare repository whose `main` is the original's HEAD, with its tags. Objects are read in place."""

    def own_file(name):
        return Path(original, git(original, "rev-parse", "--git-path", name).strip()).resolve()

    create(copy, "--object-format=" + git(original, "rev-parse", "--show-object-format").strip())
    (copy / "objects/info/alternates").write_text(f"{own_file('objects')}\n")
    if own_file("shallow").exists():
        shutil.copy(own_file("shallow"), copy)
    tags = git(original, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    git(copy, "update-ref", "--stdin", feed=f"create refs/heads/main {git(original, 'rev-parse', 'HEAD')}{tags}")
    git(copy, "pack-refs", "--all")


def write_commit_graph(repo):
    git(repo, "commit-graph", "write", "--reachable", "--changed-paths", "--no-progress")


def add_commit(repo, path, title, text=None):
    """It needs no file contents, so it works in a blobless repository too."""
    message, data = (f"data {len(each.encode())}\n{each}\n" for each in (title, text or title))
    header = "commit refs/heads/main\ncommitter Ada Quill <ada@example.org> now\n"
    stream = f"{header}{message}from refs/heads/main^0\nM 100644 inline {path}\n{data}"
    git(repo, "fast-import", "--quiet", "--date-format=now", feed=stream)
