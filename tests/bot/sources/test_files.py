"""Single files, and tags off the branches, from every kind of source."""

from contextlib import ExitStack

import pytest

from bot.core.errors import SourceError
from bot.sources import git, gitiles
from bot.sources.git import GitSource
from bot.sources.gitiles import GitilesSource
from tests.support.git_server import GitServer, reply
from tests.support.gitiles import FakeGitiles
from tests.support.repository import Repository

SIGNED_IN = "Basic YWRhOnB3"


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path / "project")
    (repo.folder / ".mailmap").write_bytes(b"\xef\xbb\xbfZo\xc3\xab \xff")
    repo.git("add", ".")
    repo.commit("Start", "docs/my [own]ers#")
    return repo


@pytest.fixture(params=["local", "mirror", "gitiles"])
def source(request, repo, tmp_path):
    with ExitStack() as stack:
        if request.param == "local":
            yield GitSource(repo.folder, tmp_path / "unused")
        elif request.param == "mirror":
            yield GitSource(stack.enter_context(GitServer(repo, SIGNED_IN)).url, tmp_path / "mirror", "ada:pw")
        else:
            yield GitilesSource(stack.enter_context(FakeGitiles(repo, authorization=SIGNED_IN)).url, "ada:pw", 30)


def test_a_file_is_read_as_it_was_at_a_commit(repo, source):
    first = repo.git("rev-parse", "main")
    repo.commit("More", "docs/my [own]ers#")
    tip = source.refs().branches["main"]
    assert source.file(tip, ".mailmap") == "Zoë \ufffd"
    assert [source.file(sha, "docs/my [own]ers#") for sha in (first, tip)] == ["edit 1\n", "edit 1\nedit 2\n"]
    assert [source.file(tip, path) for path in ("missing", "docs", "docs/*")] == [None] * 3
    later = repo.commit("Later", "file")
    assert source.refs().branches["main"] == later


def test_a_large_file_is_named_as_such(source, monkeypatch):
    for module in (git, gitiles):
        monkeypatch.setattr(module, "LARGEST_FILE", 3)
    with pytest.raises(SourceError, match=r"\.mailmap is too large to read: the limit is 4 MB"):
        source.file(source.refs().branches["main"], ".mailmap")


def test_the_commits_under_a_tag_off_the_branches_are_read(repo, source):
    repo.git("switch", "--detach")
    fix = repo.commit("Fix", "file")
    repo.git("tag", "-a", "v1", "-m", "One")
    repo.git("switch", "main")
    refs = source.refs()
    ((commit,),) = source.commits(source.peel(refs.tags["v1"].sha), refs.branches.values())
    assert (commit.sha, commit.paths, len(list(commit.each_change()))) == (fix, ("file",), 1)


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_repository_without_file_contents_has_no_files(repo, tmp_path, is_remote):
    clone = tmp_path / "blobless.git"
    repo.git("clone", "--bare", "--filter=blob:none", f"file://{repo.folder}", clone)
    repo.git("-C", clone, "config", "uploadpack.allowFilter", "true")
    if is_remote:  # an older git would serve the file by fetching it
        repo.git("-C", clone, "config", "remote.origin.url", tmp_path / "gone")
    source = GitSource(f"file://{clone}" if is_remote else clone, tmp_path / "mirror")
    assert source.file(source.refs().branches["main"], ".mailmap") is None
    assert "blob" not in repo.git("-C", clone, "cat-file", "--batch-all-objects", "--batch-check")


def test_a_failure_of_the_remote_is_not_taken_for_a_missing_file(repo, tmp_path):
    with GitServer(repo) as server:
        source = GitSource(server.url, tmp_path / "mirror")
        tip = source.refs().branches["main"]
        server.faults.append(reply(500))
        with pytest.raises(SourceError, match="500"):
            source.file(tip, ".mailmap")
        assert source.file(tip, ".mailmap")
