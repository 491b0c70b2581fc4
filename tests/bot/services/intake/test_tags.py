import pytest

from bot.core.errors import SourceError
from bot.services.context import Context
from bot.services.intake import sync
from tests.support.bot import make_config
from tests.support.history import ask
from tests.support.posting import owed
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
        assert len(owed(context)["#cpu"]) == 1
        sync.sync(context, context.repos["quill"], source, since=float("inf"))
        assert ask(context, first, now=None).release == "v1.0.0"


def test_a_release_keeps_a_revert_that_a_force_push_took_off_the_branch(tmp_path):
    git = Repository(tmp_path / "git")
    git.commit("First", "cpu/a")
    git.git("tag", "v0.9.0")
    change = git.commit("Tile the loops", "cpu/b")
    revert = git.commit(f'Revert "Tile the loops"\n\nThis reverts commit {change}.', "cpu/b")
    git.git("tag", "v1.0.0")
    with Context.open(make_config(tmp_path, repo={"git": "git"})) as context:
        source = sync.open_source(context.config, context.repos["quill"])
        sync.sync(context, context.repos["quill"], source, since=float("inf"))
        git.git("reset", "-q", "--hard", change)
        git.commit("Go on", "cpu/c")
        git.git("tag", "v1.1.0")
        sync.sync(context, context.repos["quill"], source, since=float("inf"))

        card = ask(context, f"is {change} in v1.0.0", now=None)
        assert (card.entry.shipping.has_it, card.release, card.entry.is_standing) == (False, "v1.1.0", True)
        assert list(card.places.values()) == ["v1.0.0"]
        assert ask(context, revert, now=None).is_only_tagged
        totals = [ask(context, text, now=None).total for text in ("cpu", "v0.9.0..v1.0.0", "since v0.9.0", "reverted")]
        assert totals == [3, 2, 2, 0]
