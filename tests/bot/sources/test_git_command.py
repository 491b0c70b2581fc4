"""A git that fails, in whatever way, gives an error and never part of an answer."""

import os
import shutil

import pytest

from bot.core.errors import SourceError
from bot.sources.git import GitSource
from tests.support.repository import Repository


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path / "project")
    for name in "abc":
        repo.commit(name, f"{name}/one", f"{name}/two")
    return repo


@pytest.fixture
def spoil(tmp_path, monkeypatch):
    """Sends the output of one git command through a piece of shell."""

    def install(verb, shell):
        script, real = tmp_path / "bin/git", shutil.which("git")
        script.parent.mkdir()
        script.write_text(f'#!/bin/sh\n[ "$3" = {verb} ] || exec {real} "$@"\n{real} "$@" | {{ {shell}; }}\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")

    return install


def first_batch(repo):
    source = GitSource(repo.folder, repo.folder / "unused")
    return next(source.commits(source.refs().branches["main"], []))


@pytest.mark.parametrize("verb", ["for-each-ref", "rev-list", "log"])
@pytest.mark.parametrize(
    ("shell", "cause"),
    [
        ("cat; echo 'fatal: disk on fire' >&2; exit 128", "disk on fire"),
        ("cat; kill -9 $$", "exit status -9"),
        ("head -c 50", "cut short"),
    ],
)
def test_git_failing_midway(repo, spoil, verb, shell, cause):
    spoil(verb, shell)
    with pytest.raises(SourceError, match=cause):
        first_batch(repo)


@pytest.mark.parametrize("tokens", range(0, 19, 2))  # each commit is seven tokens
def test_a_log_cut_between_tokens(repo, spoil, tokens):
    spoil("log", f"tr '\\n\\0' '\\1\\n' | awk 'NR <= {tokens}' | tr '\\1\\n' '\\n\\0'")
    with pytest.raises(SourceError, match="cut short"):
        first_batch(repo)


@pytest.mark.parametrize("lost", ["main~1", "main~1:b"])
def test_a_lost_object(repo, lost):
    sha = repo.git("rev-parse", lost)
    (repo.folder / ".git/objects" / sha[:2] / sha[2:]).unlink()
    with pytest.raises(SourceError, match=sha):
        first_batch(repo)


def test_a_git_that_is_too_old_is_named(repo, spoil):
    spoil("version", "echo git version 2.30.2")
    with pytest.raises(SourceError, match=r"git 2\.30 is too old; install git 2\.\d+ or later"):
        first_batch(repo)


def test_a_git_that_would_fetch_without_end_does_not_mirror_a_shallow_remote(repo, spoil, tmp_path):
    repo.git("clone", "--bare", "--depth=1", repo.folder.as_uri(), tmp_path / "shallow.git")
    spoil("version", "echo git version 2.40.1")
    with pytest.raises(SourceError, match="the remote is shallow"):
        GitSource((tmp_path / "shallow.git").as_uri(), tmp_path / "mirror").refs()


def test_git_not_installed(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo.folder))
    with pytest.raises(SourceError, match="cannot run git"):
        first_batch(repo)


def test_git_is_not_given_the_bots_secrets(repo, spoil, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "made-up")
    spoil("log", 'echo "fatal: token [$SLACK_BOT_TOKEN]" >&2; exit 1')
    with pytest.raises(SourceError, match=r"token \[\]"):
        first_batch(repo)
