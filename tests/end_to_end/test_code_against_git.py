"""Names and lines in seeded histories, against what git finds in each tree."""

import random
import re
from contextlib import ExitStack

import pytest

from bot.services.intake import code
from bot.store.derived import code_steps
from tests.support.followed import Followed
from tests.support.history import ask

NAMES = [f"name_{letter}" for letter in "abcdefghijkl"]
PATHS = ["a.c", "b.c", "lib/c d.py", 'lib/é"x.rs', "notes.md", "CHANGELOG.md"]


class Growing(Followed):
    """Makes changes at random, and has the bot read them now and then."""

    def begin(self, rng):
        self.rng, self.lines = rng, 0
        self.configure(branches=["*"])
        self.read()

    def change(self):
        rng, files = self.rng, {}
        for path in rng.sample(PATHS, rng.randint(1, 2)):
            file = self.folder / path
            lines = file.read_text().splitlines() if file.exists() else []
            if lines and rng.random() < 0.15 and not (self.folder / (other := rng.choice(PATHS))).exists():
                files |= {path: None, other: file.read_text()}
                break
            start = rng.randint(0, len(lines))
            lines[start : start + rng.randint(0, 3)] = [self.line() for _ in range(rng.randint(0, 3))]
            files[path] = "\n".join(lines) + "\n" if lines or not file.exists() else None
        return self.write("Work", files)

    def line(self):
        self.lines += 1
        return f"line {self.lines} {self.rng.choice(NAMES)}"

    def step(self, number):
        move, branches = self.rng.random(), self.git("branch", "--format=%(refname:short)").split()
        if move < 0.15:
            self.git("switch", "-c", f"side{number}", self.rng.choice(self.git("rev-list", "HEAD").split()[:6]))
        elif move < 0.35:
            self.git("switch", self.rng.choice(["main", *branches]))
        elif move < 0.42:
            self.git("reset", "--hard", self.git("rev-list", "--first-parent", "HEAD").split()[:3][-1])
        elif move < 0.6:
            try:
                self.merge("Merge", self.rng.choice(branches))
            except AssertionError:
                self.write("Merge, with conflicts", {})
        self.change()

    def names_at(self, sha):
        found = self.git("grep", "--no-color", "-h", "-e", "name_", "-e", "edit", sha, "--", ":!*.md")
        return set(re.findall(r"name_\w", found))


@pytest.fixture
def repo(tmp_path, workspace, database_url, monkeypatch):
    monkeypatch.setattr(code_steps, "_JOINED_FROM", 3)
    with ExitStack() as cleanup:
        yield Growing(tmp_path, workspace, database_url, "git", cleanup)


@pytest.mark.parametrize("seed", range(4))
def test_names_come_and_go_as_the_trees_have_them(repo, seed, monkeypatch):
    monkeypatch.setattr(code, "LARGEST_SEGMENT", 40)
    repo.begin(random.Random(seed))
    for number in range(40):
        repo.step(number)
        if repo.rng.random() < 0.25:
            repo.read()
            repo.context.catch_up()
    repo.read()
    assert repo.read_code() == []
    found = {(event, name): repo.found(f"{event}:{name}") for event in ("added", "removed") for name in NAMES}
    stored, checked = repo.found(), 0
    for sha, commit in stored.items():
        if commit.parents and not commit.is_merge and not commit.brought_by:
            before, after = repo.names_at(commit.parents[0]), repo.names_at(sha)
            told = {key for key, commits in found.items() if sha in commits}
            assert told == {("added", name) for name in after - before} | {("removed", n) for n in before - after}
            checked += len(told)
    for sha in repo.git("rev-list", "--first-parent", "--merges", "main").split():
        brought = set(repo.git("rev-list", f"{sha}^..{sha}").split())
        before, after = repo.names_at(sha + "^"), repo.names_at(sha)
        assert all(brought & found["removed" if name in before else "added", name].keys() for name in before ^ after)
    assert checked > 5


@pytest.mark.parametrize("seed", range(3))
def test_a_line_was_last_changed_by_the_commit_that_git_blames_or_by_its_merge(repo, seed):
    repo.begin(random.Random(seed))
    for number in range(25):
        repo.step(number)
    repo.git("switch", "-C", "main")
    repo.configure()
    repo.read()
    checked = 0
    for path in ("a.c", "b.c", "notes.md"):
        blamed = repo.git("blame", "-ls", "--root", path).splitlines() if (repo.folder / path).exists() else []
        landed = repo.git("blame", "-ls", "--root", "--first-parent", path).splitlines() if blamed else []
        for number, lines in enumerate(zip(blamed, landed, strict=True), 1):
            (entry,) = ask(repo.context, f"line:/{path}:{number}", now=None).entries
            assert entry.commit.sha in [line[:40] for line in lines]
            checked += 1
        assert not ask(repo.context, f"line:/{path}:{len(blamed) + 1}", now=None).total
    assert checked
