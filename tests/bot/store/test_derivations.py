"""Each repository has derivations of its own, and no commit or rebuild holds up what posts read."""

import json
from contextlib import closing

import pytest
from pyroaring import BitMap
from sqlalchemy import MetaData, Table, select

from bot.core.commits.records import parse_records
from bot.core.errors import RebuildingError
from bot.core.links import examine
from bot.render.blocks import as_text
from bot.services.context import Context
from bot.store.database import upgrade
from bot.store.database.connections import Database
from bot.store.derived import derivations, upkeep, writer
from bot.store.schema.derived import area_postings
from tests.support.bot import AREAS, make_config
from tests.support.history import NOW, ask, reply_to
from tests.support.records import record


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 2)
    monkeypatch.setattr(derivations, "SMALL_LAG", 3)


@pytest.fixture
def opened(tmp_path, database_url):
    def open_with(*repos, **options):
        listed = [{"areas": AREAS} | (repo if isinstance(repo, dict) else {"name": repo}) for repo in repos]
        return Context.open(make_config(tmp_path, repos=listed, database=database_url), **options)

    return open_with


def add_work(context, repo):
    """Six commits, of which the last reverts the one before."""
    titles = [f"[NFC] Tidy part {n} (#{n})" for n in range(1, 6)] + ['Revert "[NFC] Tidy part 5 (#5)" (#6)']
    made = [record(title, "cpu/a.c", when=NOW - 9 + n) for n, title in enumerate(titles)]
    with context.writing() as storing:
        storing.store(repo, parse_records(json.dumps(made).encode()), False)


def stored(context, repo):
    with context.database.read() as connection:
        return {each.part: each._replace(repo="") for each in derivations.live(connection) if each.repo == repo}


def test_adding_or_reconfiguring_a_repository_leaves_the_others_alone(opened):
    with opened("quill") as context:
        add_work(context, "quill")
        context.catch_up()
        before = stored(context, "quill")
    with opened("quill", "nova") as context:
        add_work(context, "nova")
        assert "1 commit" in as_text(reply_to(context, "reverts repo:quill"))
        context.catch_up()
        theirs = stored(context, "nova")
    with opened("quill", {"name": "nova", "bots": ["Ada Quill"]}) as context:
        assert (stored(context, "quill"), stored(context, "nova")["moves"]) == (before, theirs["moves"])
        assert {entry.commit.repo for entry in ask(context, "bots").entries} == {"nova"}


def test_a_rename_leaves_nothing_to_work_out(opened):
    with opened("quill", "quill2") as context:
        add_work(context, "quill"), add_work(context, "quill2")
        context.catch_up()
        before = stored(context, "quill")
    with opened("nova", "quill2") as context:
        with context.writing() as renaming:
            renaming.rename("quill", "nova")
        assert not any(step(context.database, context.cache) for step in (upkeep.derive_step, upkeep.areas_step))
        assert stored(context, "nova") == before
        assert [ask(context, f"repo:nova {text}").total for text in ("reverts", "area:cpu")] == [1, 6]


def test_with_nothing_to_stand_in_a_post_has_no_links_and_the_kinds_that_a_commit_shows(opened):
    with opened("quill") as context:
        add_work(context, "quill")
        with context.reading() as history:
            with pytest.raises(RebuildingError):
                history.findings()
            history.never_wait()
            assert (history.findings().links([5, 6]), history.findings().kinds_of([5])) == ([], {5: {"nfc"}})
            assert (history.derivation_in_use("links", "quill"), history.atlas("quill").lineage.moves) == (None, [])
        context.catch_up()
        with context.reading() as history:
            assert history.derivation_in_use("links", "quill") and len(history.findings().links([5])) == 1


def test_a_commit_that_cannot_be_handled_is_passed_over_and_named(opened, monkeypatch):
    def note(case, habits, note=examine._note):
        if "part 2" in case.commit.title:
            raise KeyError("made up")
        note(case, habits)

    monkeypatch.setattr(examine, "_note", note)
    monkeypatch.setattr(derivations, "SMALL_LAG", 100)
    with opened("quill") as context:
        add_work(context, "quill")
        with context.reading() as history:
            history.never_wait()
            assert history.findings().kinds_of([2]) == {2: {"nfc"}}
        assert not upkeep.store_small_lags(context.database, context.cache)
        context.catch_up()
        assert ask(context, "reverted").total == 1
        (culprit,) = ask(context, '"part 2"').entries
        assert f"{culprit.commit.short_sha} could not be examined" in as_text(reply_to(context, "status"))


def test_work_on_commits_that_have_changed_meanwhile_is_not_stored(opened, monkeypatch):
    with opened("quill") as context:
        add_work(context, "quill")
        assert upkeep.derive_step(context.database, context.cache)  # it begins one

        def work(*arguments, work=upkeep._work):
            with context.writing() as amending:
                amending.rederive("quill")
            return work(*arguments)

        monkeypatch.setattr(upkeep, "_work", work)
        assert upkeep.derive_step(context.database, context.cache)
        assert {each.done_to for each in stored(context, "quill").values()} == {0}


def test_links_and_moves_of_format_0002_stand_in_after_the_upgrade(opened, database_url):
    commit = {"parents": "", "landed": NOW, "author_id": 1, "author_name": "Ada", "author_email": "", "paths": b"a.c"}
    move = '[["cpu","lib","cpu","lib",1,1,1,1,true,"",null]]'
    tables = {
        "authors": [{"id": 1, "name": "Ada", "email": ""}],
        "commits": [
            commit | {"id": n, "repo": "quill" if n < 6 else "nova", "sha": f"{n:x}" * 40, "message": "Work"}
            for n in range(1, 10)
        ],
        "derivations": [
            {"id": 7, "part": "findings", "version": "2 abc 0", "done_to": 9, "used_at": 1},
            {"id": 8, "part": "findings", "version": "2 def 0", "done_to": 2, "used_at": 1},
            {"id": 9, "part": "moves", "version": "7 0", "done_to": 9, "used_at": 1},
        ],
        "links": [
            {"derivation": of, "source": n + 1, "target": n, "kind": "reverts", "nuance": "", "quote": ""}
            for of, n in ((7, 3), (7, 7), (8, 1))
        ],
        "kinds": [{"derivation": 7, "block": 0, "kind": "revert", "ids": BitMap([4, 8]).serialize()}],
        "layouts": [{"derivation": 9, "repo": "nova", "digest": 1, "progress": "{}", "moves": move}],
        "folders": [{"derivation": 9, "repo": "nova", "folder": 1, "entries": '["lib",{"a.c":[6]},[]]'}],
        "area_postings": [{"rule": "area:old", "segment": 1, "ids": b""}],
    }
    with closing(Database(database_url)) as database, database.write() as connection:
        upgrade.migrate(connection, "0002")
        connection.exec_driver_sql("UPDATE state SET last_commit = 9")
        for name, rows in tables.items():
            connection.execute(Table(name, MetaData(), autoload_with=connection).insert(), rows)
    with opened("quill", "nova", catches_up=False) as context:
        assert upkeep.words_step(context.database, context.cache)
        with context.reading() as history:
            history.never_wait()
            assert [link.source for link in history.findings().links(range(10))] == [4, 8]
            assert history.findings().of_kind("revert") == BitMap([4, 8])
            assert [len(history.atlas(repo).lineage.moves) for repo in ("quill", "nova")] == [0, 1]
            assert "area:old" not in history.connection.scalars(select(area_postings.c.rule)).all()
        with context.writing() as amending:
            amending.rederive("quill")
        context.catch_up()
        assert ask(context, "reverts").total == 0
