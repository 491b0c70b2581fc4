import pytest

from bot.core.errors import SourceError
from bot.services.context import Context
from bot.services.intake import sync
from bot.store import outbox
from tests.support.bot import make_config
from tests.support.history import ask
from tests.support.repository import Repository


def test_trouble_with_tags_holds_up_no_commit_and_mends_itself(tmp_path, monkeypatch):
    git = Repository(tmp_path / "git")
    first = git.commit("First", "cpu/a")
    git.git("checkout", "-q", "--detach")
    git.commit("Set the version", "version")
    git.git("tag", "v1.0.0")
    git.git("checkout", "-q", "main")

    def over_quota(*_):
        raise SourceError("over quota")

    with Context.open(make_config(tmp_path, repo={"git": "git"})) as context:
        source = sync.open_source(context.config, context.repos["quill"])
        with monkeypatch.context() as patch:
            patch.setattr(source, "graph", over_quota)
            for title in ("Before the first read", "After it"):
                git.commit(title, "cpu/a")
                with pytest.raises(SourceError, match="quota"):
                    sync.sync(context, context.repos["quill"], source, since=float("inf"))
        with context.database.read() as connection:
            assert len(outbox.queued(connection, ["#cpu"])) == 1
        sync.sync(context, context.repos["quill"], source, since=float("inf"))
        assert ask(context, first, now=None).release == "v1.0.0"
