import json
from importlib.metadata import version

import pytest

from bot.core.errors import InputError
from handlers.cli import asking, commands, feeding
from tests.support.history import DAY, NOW
from tests.support.records import record

NOON = "2026-01-28T12:00:00Z"
CONFIG = '[[repos]]\nname = "quill"\n[[repos.areas]]\nname = "CPU"\nprefixes = ["cpu"]\n'
OLD = record("Tile loops (#1)", "cpu/a.c", when=NOW - 9 * DAY)
NEW = record('Revert "Tile loops (#1)" (#2)', "cpu/a.c", when=NOW - DAY)


@pytest.fixture
def query(tmp_path, capsys):
    (config := tmp_path / "commitcast.toml").write_text(CONFIG)
    (records := tmp_path / "in.json").write_text(json.dumps([OLD, NEW]))
    feeding.ingest_paths(config, [str(records)], None, announce=False)

    def query(*words, now=NOON, limit=20):
        capsys.readouterr()
        asking.query(config, words, now, limit, as_json=True)
        return json.loads(capsys.readouterr().out)

    return query


def test_a_commit_as_json(query):
    assert query("cpu", limit=1) == {
        "understood": "CPU",
        "loose": [],
        "set_aside": [],
        "total": 2,
        "commits": [
            {
                "sha": NEW["commit"],
                "repo": "quill",
                "title": NEW["message"],
                "author": "Ada Quill",
                "landed": "2026-01-27T12:00:00+00:00",
                "areas": ["CPU"],
                "pr": 2,
                "reverts": OLD["commit"],
                "reverted_by": None,
                "release": None,
                "links": [{"kind": "reverts", "from": NEW["commit"], "to": OLD["commit"]}],
                "standing": True,
                "names": [],
                "breaks": [],
            }
        ],
    }


def test_now_hides_what_came_later(query):
    assert [query("#1", now=now)["commits"][0]["reverted_by"] for now in ("2026-01-20", NOON)] == [None, NEW["commit"]]


def test_who_and_digest_as_json(query):
    assert query("who", "cpu").items() >= {"total": 1, "people": [{"name": "Ada Quill", "commits": 2}]}.items()
    assert query("who", "nowhere/").items() >= {"total": 0, "people": []}.items()
    assert [commit["pr"] for commit in query("digest", "cpu")["commits"]] == [2]


def test_a_phrase_keeps_the_quotes_that_the_shell_took(query):
    assert [query("cpu", phrase)["total"] for phrase in ("tile loops", "loops tile")] == [2, 0]


@pytest.mark.parametrize("now", ["", "soon", "0001-01-01"])
def test_a_bad_time_is_named(query, now):
    with pytest.raises(InputError, match="--now"):
        query("cpu", now=now)


def test_a_question_before_the_first_read_says_what_to_run(tmp_path, capsys):
    (config := tmp_path / "commitcast.toml").write_text('[[repos]]\nname = "quill"\ngit = "git"\n')
    asking.query(config, ["last 5"], as_json=True)
    assert "`commitcast sync`" in capsys.readouterr().err


def test_the_version_is_the_installed_one(capsys):
    commands.app.version_print()
    assert capsys.readouterr().out.strip() == version("commitcast")


@pytest.mark.parametrize("text", ["mine", "what did I land", "by myself"])
def test_the_asker_is_the_user_that_git_knows(query, tmp_path, monkeypatch, text):
    (settings := tmp_path / "gitconfig").write_text("[user]\nname = Ada Quill\nemail = ada@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.chdir(tmp_path)
    assert query(text)["total"] == 2
