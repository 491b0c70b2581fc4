from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pyroaring import BitMap

from bot.core.commits.paths import path_pattern
from bot.core.errors import CommitcastError, QuestionError, StoreError
from bot.services.context import Context
from bot.services.intake import ingest
from bot.store import schema
from bot.store.database import upgrade
from bot.store.database.connections import Database
from bot.store.derived import writer
from bot.store.facts import commits
from tests.support.bot import make_config
from tests.support.history import NOW, ask, store
from tests.support.postgres import free_port
from tests.support.records import record


def test_the_migrations_make_the_schema(tmp_path, database_url):
    database = Database(database_url)
    with database.write() as connection:
        upgrade.migrate(connection)
        migrated = MigrationContext.configure(connection)
        assert (migrated.get_current_revision(), compare_metadata(migrated, schema.metadata)) == (schema.REVISION, [])
    database.close()
    with Context.open(make_config(tmp_path, database=database_url)) as context:
        store(context, record("Work", "a.c", when=NOW))
        assert ask(context, "work").total == 1


def test_a_newer_format_is_left_alone(context):
    with context.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="upgrade commitcast"):
        Context.open(context.config)


def test_a_failed_transaction_leaves_no_trace(context, monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 1)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ingest, "announce", lambda *_, **__: 1 / 0)
        store(context, record("Lost", "a.c", when=NOW, author="Ravi Rao <r@example.org>"), announce=True)
    store(context, record("Kept", "b.c", when=NOW))
    assert [ask(context, text).total for text in ("lost", "by ravi", "kept by ada")] == [0, 0, 1]


def test_processes_that_start_and_write_together_lose_nothing(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 7)
    records = [record(f"Work {number}", "cpu/a.c", when=NOW) for number in range(30)]

    def replica(offset):
        with Context.open(make_config(tmp_path, database=database_url)) as context:
            for made in records[offset:] + records[:offset]:
                store(context, made)
                assert ask(context, made["commit"]).entry.commit.title == made["message"]
            return ask(context, "cpu work").total

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(replica, [0, 3, 11, 20])) == [30] * 4


def test_text_that_databases_dislike(context, monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 1)
    name = "".join(chr(0x1F300 + number * 7 % 700) for number in range(3000))
    store(
        context, record("Nul \0 half \ud800 " + "x" * 9000, f"a\\b\t/{name}/c\n.c", when=NOW, author=f"{name} <{name}>")
    )
    assert [ask(context, text).total for text in ("half", "/a\\b*", "x" * 400)] == [1, 1, 0]


@pytest.mark.parametrize("password", ["hunter2", "hun@ter2"])
def test_an_unreachable_server_is_named_without_its_password(tmp_path, password):
    with pytest.raises(CommitcastError, match="database") as caught:
        Context.open(make_config(tmp_path, database=f"postgresql://me:{password}@127.0.0.1:{free_port()}/q"))
    assert "ter2" not in str(caught.value)


def test_a_file_that_is_no_database(tmp_path):
    (tmp_path / "commitcast.db").write_text("Dear diary, " * 100)
    with pytest.raises(StoreError, match="not a database"):
        Context.open(make_config(tmp_path))


def test_a_crowd_of_readers_does_not_keep_the_writer_waiting(context):
    with ExitStack() as readers:
        for _ in range(15):
            readers.enter_context(context.database.read())
        store(context, record("Work", "a.c", when=NOW))
    assert ask(context, "work").total == 1


def test_a_search_that_is_stopped_leaves_no_old_view_behind(context, monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 1)
    store(context, record("Wide", *(f"{number}/a.c" for number in range(5100)), when=NOW))
    checks = iter([None])

    def check_time():
        if next(checks, True):
            raise QuestionError("too long")

    with pytest.raises(QuestionError) as still_being_reported, context.reading() as history:
        history.check_time = check_time
        history.path(path_pattern("*/a.c"), BitMap([1]))
    with Context.open(context.config) as other:
        store(other, record("Zebra", "b.c", when=NOW))
    assert (ask(context, "zebra").total, str(still_being_reported.value)) == (1, "too long")


def test_a_connection_that_is_lost_in_a_lookup(tmp_path, postgres, caplog):
    with Context.open(make_config(tmp_path, database=postgres.new_database())) as context:
        with pytest.raises(StoreError, match="unavailable"), context.database.read() as connection:
            process = connection.connection.driver_connection.info.backend_pid
            with context.database.read() as other:
                other.exec_driver_sql(f"SELECT pg_terminate_backend({process}, 5000)")
            commits.by_id(connection, [1])
        assert (ask(context, "work").total, caplog.text) == (0, "")
