from bot.services.context import Context
from bot.services.intake import sync
from tests.support.bot import make_config
from tests.support.history import ask
from tests.support.repository import Repository


def test_a_walk_is_told_of_few_branches_and_each_commit_is_stored_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sync, "_KNOWN_BRANCHES", 2)
    git = Repository(tmp_path / "git")
    git.commit("Begin", "cpu/a")
    # The last starts from the first, which by then is no longer among the known ones.
    for name, start in zip("abcdef", ["main"] * 5 + ["a"], strict=True):
        git.git("checkout", "-q", "-b", name, start)
        git.commit(f"Work on {name}", f"cpu/{name}")

    with Context.open(make_config(tmp_path, repo={"git": "git", "branches": ["*"]})) as context:
        source, told = sync.open_source(context.config, context.repos["quill"]), []
        commits = source.commits
        monkeypatch.setattr(source, "commits", lambda *given: told.append(len(given[1])) or commits(*given))
        assert sync.sync(context, context.repos["quill"], source, since=0)
        assert told == [0, 1, 2, 3, 3, 3, 3]
        assert ask(context, "CPU", now=None).total == 7
        assert ask(context, "branch:f", now=None).total == 3
