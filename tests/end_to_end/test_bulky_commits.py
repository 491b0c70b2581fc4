"""Commits that are read and indexed in pieces give the answers and posts that they would give whole."""

from contextlib import ExitStack

import pytest

from bot.core.commits import size
from bot.sources import git_command, git_log
from bot.store.derived import segments, writer
from tests.support.followed import Followed
from tests.support.observing import heard, short


@pytest.fixture
def repo(tmp_path, workspace):
    with ExitStack() as cleanup:
        yield Followed(tmp_path, workspace, "sqlite:///test.db", "git", cleanup)


async def test_a_push_in_portions_is_one_list_and_is_sealed_early(repo, workspace, monkeypatch):
    monkeypatch.setattr(size, "BULKIEST_PORTION", 100)
    monkeypatch.setattr(writer, "_BULKIEST_TAIL", 50)
    monkeypatch.setattr(git_command, "_READ_AT_ONCE", 50)
    monkeypatch.setattr(git_log, "_HEAVIEST_BATCH", 1500)
    repo.read()
    made = [repo.commit(f"Work{n}", f"cpu/{n}{'/a' * 10}") for n in range(6)]
    await repo.tell()
    assert heard(workspace, "cpu") == short(*made)
    assert len(workspace.posts("cpu")) == 1
    assert [list(repo.found(f"/cpu/{n}/a/a work{n}")) for n in range(6)] == [[sha] for sha in made]
    with repo.context.reading() as history:
        assert len(segments.listed(history.connection, history.versions.words.id)) >= len(made)


async def test_a_commit_from_git_with_a_path_of_any_depth_is_posted(repo, workspace):
    repo.read()
    script = "commit refs/heads/main\ncommitter A <a@example.org> 1700000000 +0000\ndata <<END\nDeep\nEND\n"
    script += f"from {repo.root}\nM 644 inline cpu{'/a' * 1500}\ndata <<END\nEND\n"
    repo.git("fast-import", "--quiet", feed=script.encode())
    await repo.tell()
    assert heard(workspace, "cpu") == short(repo.git("rev-parse", "main"))
