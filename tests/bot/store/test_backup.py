import gzip
import random
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest
from sqlalchemy import delete, insert, select

from bot.core.errors import InputError
from bot.services.context import Context
from bot.store import schema
from bot.store.backup import copying
from bot.store.database.connections import Database
from bot.store.delivery import recalled
from tests.support.bot import make_config
from tests.support.history import NOW, ask, store, titles
from tests.support.records import record


@pytest.fixture
def saved(tmp_path):
    """A backup with one commit, called Saved."""
    with Context.open(make_config(tmp_path, database="sqlite:///original.db")) as original:
        store(original, record("Saved", "cpu/a.c", when=NOW))
        copying.back_up(original.config.database_url, tmp_path / "saved")
    return tmp_path / "saved"


def titles_in(folder, url):
    with Context.open(make_config(folder, database=url)) as reopened:
        return titles(reopened, "/cpu")


def kept_rows(url):
    derived = [table for table in vars(schema.derived).values() if hasattr(table, "columns")]
    passing = [schema.delivery.leases, schema.delivery.holds, schema.delivery.troubles]
    with closing(Database(url)) as database, database.read() as connection:
        return {
            # A restore clears when each source was last tried.
            name: set(map(tuple, connection.execute(select(*(each for each in table.c if each.name != "tried_at")))))
            for name, table in schema.metadata.tables.items()
            if table not in derived + passing
        }


def made_up_row(table, number):
    values = {int: number, float: number + 0.1, bool: True, bytes: bytes(range(256)), str: f"{number} \\N\t'é😀\r\n"}
    return {column.name: values[column.type.python_type] for column in table.columns}


def test_every_table_comes_through_both_databases_unchanged(tmp_path, postgres):
    urls = [f"sqlite:///{tmp_path}/first.db", postgres.new_database(), f"sqlite:///{tmp_path}/last.db"]
    with Context.open(make_config(tmp_path, database=urls[0])) as first, first.database.write() as connection:
        for table in schema.metadata.tables.values():
            connection.execute(insert(table), [made_up_row(table, number) for number in (-7, 1001)])
    for origin, destination in pairwise(urls):
        copying.back_up(origin, tmp_path / "saved")
        copying.restore(destination, tmp_path / "saved", replace=False)
        expected = kept_rows(urls[0])
        expected["recalled"] |= {(channel, recalled.UNREAD, "") for _, channel in expected["addresses"]}
        assert kept_rows(destination) == expected
        with closing(Database(destination)) as database, database.read() as connection:
            assert not connection.execute(select(schema.delivery.leases)).all()


@pytest.mark.parametrize("destination", ["sqlite", "postgresql"])
def test_no_id_is_given_out_again(context, tmp_path, postgres, destination):
    subscriptions, messages = schema.requests.subscriptions, schema.delivery.messages

    def add(database, table, number):
        row = {name: value for name, value in made_up_row(table, number).items() if name != "id"}
        with database.write() as connection:
            return connection.execute(insert(table).values(row)).inserted_primary_key[0]

    stopped, sent = add(context.database, subscriptions, 1), add(context.database, messages, 1)
    with context.database.write() as connection:
        connection.execute(delete(subscriptions))
    copying.back_up(context.config.database_url, tmp_path / "saved")
    url = postgres.new_database() if destination == "postgresql" else f"sqlite:///{tmp_path}/new.db"
    copying.restore(url, tmp_path / "saved", replace=False)
    with closing(Database(url)) as restored:
        assert (add(restored, subscriptions, 2), add(restored, messages, 2)) == (stopped + 1, sent + 1)


def test_the_index_and_the_links_are_there_after_a_restore(context, tmp_path):
    records = [record(f"Work {number}", "cpu/a.c", when=NOW - 900 + number) for number in range(600)]
    store(context, *records)
    store(context, record("Undo it", "cpu/a.c", body=f"This reverts commit {records[0]['commit']}.", when=NOW))
    copying.back_up(context.config.database_url, tmp_path / "saved")
    copying.restore(url := f"sqlite:///{tmp_path}/new.db", tmp_path / "saved", replace=False)
    with Context.open(make_config(tmp_path, database=url)) as restored:
        assert [ask(restored, text).total for text in ("CPU", "work", "a.c")] == [601, 600, 601]
        assert ask(restored, records[0]["commit"]).entry.is_undone


def test_a_backup_is_of_one_moment_and_keeps_no_writer_waiting(context, tmp_path, monkeypatch):
    store(context, record("Before", "cpu/a.c", when=NOW))
    before, rows = kept_rows(context.config.database_url), copying._rows

    def interrupted(connection, table):
        store(context, record("Meanwhile", "cpu/a.c", when=NOW), announce=True)
        return rows(connection, table)

    with monkeypatch.context() as patch:
        patch.setattr(copying, "_rows", interrupted)
        copying.back_up(context.config.database_url, tmp_path / "saved")
    copying.restore(url := f"sqlite:///{tmp_path}/new.db", tmp_path / "saved", replace=False)
    assert kept_rows(url) == before


def test_only_replace_overwrites_but_a_database_that_was_merely_opened_is_empty(context, tmp_path, saved):
    url = context.config.database_url
    copying.restore(url, saved, replace=False)
    with Context.open(context.config) as reopened:
        store(reopened, record("Later", "cpu/a.c", when=NOW))
    with pytest.raises(InputError, match="--replace"):
        copying.restore(url, saved, replace=False)
    assert len(titles_in(tmp_path, url)) == 2
    copying.restore(url, saved, replace=True)
    assert titles_in(tmp_path, url) == ["Saved"]


def test_a_restore_that_fails_half_way_changes_nothing(context, tmp_path, saved, monkeypatch):
    store(context, record("Kept", "cpu/a.c", when=NOW))
    monkeypatch.setattr(copying, "_contents", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        copying.restore(context.config.database_url, saved, replace=True)
    assert titles_in(tmp_path, context.config.database_url) == ["Kept"]


def test_damage_anywhere_is_refused_before_the_database_is_touched(tmp_path, saved):
    whole, rng = saved.read_bytes(), random.Random(1)
    cut = [whole[:length] for length in (0, 1, 5, 40, len(whole) // 2, len(whole) - 1)]
    places = rng.sample(range(40, len(whole)), 20)
    flipped = [whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :] for place in places]
    foreign = [(tmp_path / "original.db").read_bytes(), gzip.compress((tmp_path / "original.db").read_bytes()), b"{}"]
    for content in [*cut, *flipped, *foreign, whole + b"more"]:
        saved.write_bytes(content)
        with pytest.raises(InputError, match=r"saved (is damaged|was not made by).*nothing was changed"):
            copying.restore(f"sqlite:///{tmp_path}/new.db", saved, replace=True)
    assert not (tmp_path / "new.db").exists()


def test_a_later_releases_backup_is_refused(tmp_path, saved):
    (plain := tmp_path / "plain.db").write_bytes(gzip.decompress(saved.read_bytes()))
    with closing(sqlite3.connect(plain)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    saved.write_bytes(gzip.compress(plain.read_bytes()))
    with pytest.raises(InputError, match="upgrade commitcast"):
        copying.restore(f"sqlite:///{tmp_path}/new.db", saved, replace=True)


def test_a_damaged_database_is_set_aside_for_the_restored_one(tmp_path, saved):
    (tmp_path / "broken.db").write_text("Dear diary, " * 100)
    restored = copying.restore(url := f"sqlite:///{tmp_path}/broken.db", saved, replace=True)
    assert restored.set_aside.read_text().startswith("Dear diary")
    assert titles_in(tmp_path, url) == ["Saved"]


@pytest.mark.parametrize("kind", ["text", "database", "nothing", "cut short"])
def test_a_backup_replaces_no_other_gzip_file(tmp_path, saved, kind):
    plain = {"text": b"-- the only copy", "database": (tmp_path / "original.db").read_bytes()}.get(kind, b"")
    (file := tmp_path / "other.gz").write_bytes(before := gzip.compress(plain)[: 5 if kind == "cut short" else None])
    with pytest.raises(InputError, match="not an earlier backup"):
        copying.back_up(f"sqlite:///{tmp_path}/original.db", file)
    assert file.read_bytes() == before


def test_a_backup_replaces_only_an_earlier_one_and_is_private(tmp_path, saved):
    url = f"sqlite:///{tmp_path}/original.db"
    copying.back_up(url, saved)
    assert saved.stat().st_mode & 0o777 == 0o600
    for file, reason in [("original.db", "not an earlier"), (".", "not an earlier"), ("no/folder", "cannot write")]:
        with pytest.raises(InputError, match=reason):
            copying.back_up(url, tmp_path / file)
    with pytest.raises(InputError, match="nothing to back up"):
        copying.back_up(f"sqlite:///{tmp_path}/misspelt.db", saved)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["original.db", "saved"]
