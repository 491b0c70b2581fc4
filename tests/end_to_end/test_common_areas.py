"""What repositories inherit from the top of the file, and `diff` between two files."""

import sqlite3
import time
import tomllib
from contextlib import closing

import pytest

from bot.config import build_config, load_config
from bot.core.errors import InputError
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.services.admin.addition import add_repository
from bot.services.context import Context
from bot.services.intake import sync
from bot.store.delivery import subscriptions
from handlers.cli import comparing
from tests.support.history import DAY, ask, store, titles
from tests.support.records import record
from tests.support.repository import Repository

TOP = """
[defaults]
fallback_channel = "#rest"
mute_titles = ["^chore"]

[[areas]]
name = "Docs"
channels = ["#docs"]
prefixes = ["docs"]
"""
FILE = f"""{TOP}
[[repos]]
name = "svc-a"

[[repos]]
name = "svc-b"
fallback_channel = "#b"

[[repos.areas]]
name = "API"
channels = ["#api"]
prefixes = ["api"]

[[repos.areas]]
name = "docs"
prefixes = ["manual"]
"""


def test_repositories_inherit_and_override(tmp_path):
    config = build_config(tomllib.loads(FILE), tmp_path, {})
    assert [repo.fallback_channel for repo in config.repos] == ["#rest", "#b"]
    assert [(area.prefixes, area.channels) for repo in config.repos for area in repo.areas] == [
        (["docs"], ["#docs"]), (["api"], ["#api"]), (["manual"], ["#docs"]),
    ]  # fmt: skip
    assert config.area_count == 2
    with Context.open(config) as context:
        store(context, record("One", "docs/a.md"), repo="svc-a")
        store(context, record("Two", "manual/a.md"), record("Not here", "docs/a.md"), repo="svc-b")
        assert sorted(titles(context, "docs repo:svc*", now=None)) == ["One", "Two"]
        rows = ask(context, "areas", now=None).areas
        assert [(row.name, row.repos, row.week) for row in rows] == [
            ("Docs", ["svc-a", "svc-b"], 2), ("API", ["svc-b"], 0),
        ]  # fmt: skip


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("mute_titles", "mute_title", "defaults.mute_title: unknown key; did you mean 'mute_titles'?"),
        ("mute_titles", "name", "defaults.name: each repository needs a name of its own"),
        ("[defaults]", "[default]", "default: unknown key; did you mean 'defaults'?"),
        ('["docs"]', '["docs*"]', "areas[0].prefixes[0]: 'docs*' has a wildcard; move it to globs"),
        ('["api"]', '["api"]\nbranches = "!"', "repos[1].areas[0].branches[0]: '!' needs a branch's name or a"),
        ('["api"]', '["api"]\nowners = "@a @b"', "repos[1].areas[0].owners[0]: '@a @b' is not one owner"),
    ],
)
def test_a_mistake_is_named_once_where_it_is_written(tmp_path, old, new, complaint):
    with pytest.raises(InputError) as raised:
        build_config(tomllib.loads(FILE.replace(old, new)), tmp_path, {})
    (line,) = str(raised.value).splitlines()
    assert line.startswith(complaint)


def test_an_added_repository_takes_the_common_areas(tmp_path):
    git, file = Repository(tmp_path / "billing"), tmp_path / "commitcast.toml"
    for number in range(12):
        git.commit("[core] Work", f"core/{number}.c")
    file.write_text(TOP)
    add_repository(str(git.folder), file)
    (repo,) = load_config(file).repos
    assert (repo.name, repo.fallback_channel, [area.name for area in repo.areas]) == ("billing", "#rest", ["Docs"])


def test_diff_shows_gains_losses_and_lapses_and_changes_nothing(tmp_path, capsys):
    old, new = tmp_path / "commitcast.toml", tmp_path / "new.toml"
    old.write_text(FILE)
    new.write_text(FILE.replace('"API"', '"RPC"').replace('["api"]', '["rpc"]') + '[[repos]]\nname = "svc-c"\n')
    with pytest.raises(InputError, match="no history"):
        comparing.diff(old, new, 10)
    with Context.open(load_config(old)) as context:
        made = [record("Lost", "api/a"), record("Gained", "rpc/a"), record("chore: muted", "rpc/b")]
        store(context, *made, record("Too old", "rpc/a", when=time.time() - 91 * DAY), repo="svc-b")
        with context.database.write() as connection:
            subscriptions.add(connection, Subscription("C0123456789", (only("area", "API"),), "live"))

    def dump():
        with closing(sqlite3.connect(tmp_path / "commitcast.db")) as database:
            return list(database.iterdump())

    before = dump()
    comparing.diff(old, new, 10)
    report = capsys.readouterr().out
    assert "#api (live): 1 → 1 commit, 1 gained and 1 lost" in report
    assert "#api (weekly): 1 → 2 commits, 2 gained and 1 lost" in report
    assert f"+ svc-b {made[1]['commit'][:7]} Gained" in report and f"- svc-b {made[0]['commit'][:7]} Lost" in report
    assert "subscription of C0123456789 to “API” would stop" in report and "the name svc-c" in report
    assert "Too old" not in report and "#docs" not in report
    comparing.diff(old, old, 10)
    assert "no channel would differ" in capsys.readouterr().out
    assert dump() == before


@pytest.fixture
def diff_of_a_source(tmp_path, capsys):
    """Gives what `diff` says once a piece of the file is replaced."""
    source = Repository(tmp_path / "source")
    source.commit("Explain", "docs/a.md")
    old, new = tmp_path / "commitcast.toml", tmp_path / "new.toml"
    old.write_text(f'{TOP}[[repos]]\nname = "svc"\ngit = "source"\nbranches = ["main", "rel/*", "!rel/tmp"]\n')
    with Context.open(load_config(old)) as context:
        with closing(sync.open_source(context.config, context.repos["svc"])) as opened:
            sync.sync(context, context.repos["svc"], opened, time.time())
        with context.database.write() as connection:
            subscriptions.add(connection, Subscription("C0123456789", (only("repo", "svc"),), "live"))

    def diff(before, after):
        new.write_text(old.read_text().replace(before, after))
        comparing.diff(old, new, 10)
        return capsys.readouterr().out

    return diff


@pytest.mark.parametrize("name", ['"billing"', '"svc"\ngit = "other"\n[[repos]]\nname = "billing"'])
def test_diff_knows_that_a_renamed_repository_keeps_all_that_it_has(diff_of_a_source, name):
    report = diff_of_a_source('"svc"', name)
    assert "no channel would differ" in report and "No subscription would stop" in report
    assert "svc becomes billing" in report


def test_diff_says_when_it_cannot_count_branches_that_would_be_followed(diff_of_a_source):
    changes = {', "!rel/tmp"': True, '"main", "rel/*", ': True, '"rel/*", ': False, 'branches = ["main"': None}
    for removed, is_wider in changes.items():
        report = diff_of_a_source(removed, "#" if is_wider is None else "")
        assert ("not followed yet" in report) == bool(is_wider), removed
