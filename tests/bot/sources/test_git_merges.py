"""The paths that a merge changes and its commits do not explain."""

import pytest

from bot.sources import git_log
from bot.sources.git import GitSource
from bot.sources.gitiles import GitilesSource
from tests.support.gitiles import FakeGitiles
from tests.support.repository import Repository


@pytest.fixture(params=[1, 2, 100, "gitiles"], ids=["batches of 1", "batches of 2", "one batch", "gitiles"])
def repo(request, tmp_path, monkeypatch):
    repo = Repository(tmp_path / "project")
    repo.commit("Start", "README", "src/a.c")
    with FakeGitiles(repo) as repo.server:
        if request.param == "gitiles":
            repo.source = GitilesSource(repo.server.url, None, 30)
        else:
            monkeypatch.setattr(git_log, "BATCH_SIZE", request.param)
            repo.source = GitSource(repo.folder, tmp_path / "unused")
        yield repo


def paths(repo, *known):
    read = [commit for batch in repo.source.commits(repo.git("rev-parse", "main"), known) for commit in batch]
    assert all(len(list(commit.each_change())) == len(commit.paths) for commit in read if commit.blobs)
    return {commit.title: commit.paths for commit in read if commit.paths and commit.title != "Start"}


def add_subtree(repo):
    onto = repo.git("branch", "--show-current")
    repo.git("switch", "--orphan", "lib")
    repo.commit("Draft", "draft")
    repo.git("rm", "draft")
    repo.commit("Write", "README", "docs/a.md")
    repo.git("switch", onto)
    repo.git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "lib")
    repo.git("read-tree", "--prefix=vendor/", "-u", "lib")
    repo.commit("Add the library")


LIBRARY = {"Draft": ("vendor/draft",), "Write": ("vendor/README", "vendor/docs/a.md", "vendor/draft")}


def test_a_subtree_is_where_it_lands_when_added_and_when_pulled(repo):
    add_subtree(repo)
    assert paths(repo) == LIBRARY | {"Add the library": ("vendor/README", "vendor/docs/a.md")}
    before = repo.git("rev-parse", "main")
    repo.git("switch", "lib")
    repo.commit("Mend", "docs/a.md")
    repo.git("switch", "main")
    repo.git("merge", "-Xsubtree=vendor", "-m", "Pull", "lib")
    assert paths(repo, before) == {"Mend": ("vendor/docs/a.md",), "Pull": ("vendor/docs/a.md",)}


def test_a_topic_of_a_subtree_goes_with_it_although_its_files_were_changed_again(repo):
    add_subtree(repo)
    before = repo.git("rev-parse", "main")
    repo.git("switch", "-c", "lib-topic", "lib")
    repo.commit("Topic", "docs/a.md")
    repo.git("switch", "lib")
    repo.merge("Merge the topic", "lib-topic")
    repo.commit("Mend", "docs/a.md")
    repo.git("switch", "main")
    repo.git("merge", "-Xsubtree=vendor", "-m", "Pull", "lib")
    assert paths(repo, before)["Topic"] == ("vendor/docs/a.md",)


def test_a_subtree_that_a_topic_adds_leaves_the_topics_own_commits_alone(repo):
    repo.git("switch", "-c", "topic")
    repo.commit("Prepare", "README")
    add_subtree(repo)
    repo.git("switch", "main")
    repo.merge("Merge", "topic")
    assert paths(repo) == LIBRARY | {"Prepare": ("README",), "Merge": ("vendor/README", "vendor/docs/a.md")}


def test_an_edit_made_while_merging_is_the_merges(repo):
    repo.git("switch", "-c", "topic")
    repo.commit("Topic", "README")
    repo.git("switch", "main")
    repo.commit("Meanwhile", "src/b.c")
    repo.git("merge", "--no-commit", "topic")
    repo.git("mv", "src/b.c", "src/é.c")
    repo.commit("Merge", "README", 'a "b" b/c', "d e")
    assert paths(repo)["Merge"] == ('a "b" b/c', "d e", "src/b.c", "src/é.c")


def test_commits_that_are_known_already_still_explain_a_merge(repo):
    start = repo.git("rev-parse", "main")
    repo.git("switch", "-c", "release")
    fix = repo.commit("Fix", "src/a.c")
    repo.commit("More", "src/b.c")
    repo.git("switch", "main")
    repo.merge("Merge", "release")
    assert paths(repo, start, fix) == {"More": ("src/b.c",)}


def test_the_edits_of_a_merge_within_the_topic_are_the_outer_ones(repo):
    repo.git("switch", "-c", "topic")
    repo.commit("Topic", "README")
    repo.git("switch", "main")
    before = repo.commit("Meanwhile", "src/b.c")
    repo.git("switch", "topic")
    repo.git("merge", "--no-commit", "main")
    repo.commit("Catch up", "src/b.c", "src/new.c")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-commit", "topic")
    repo.commit("Merge", "src/a.c")
    assert paths(repo, before)["Merge"] == paths(repo)["Merge"] == ("src/a.c", "src/b.c", "src/new.c")
