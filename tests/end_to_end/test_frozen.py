"""A database, or another writer, that stops without failing. The bot's patience is cut short to keep these quick."""

import asyncio
import time
from contextlib import closing

import pytest

from bot.core.errors import StoreError
from bot.store.database import connections as store
from bot.store.database import postgresql, waiting
from bot.store.database.connections import Database
from handlers.preview.fake_slack import reading
from tests.support.bot import running_bot
from tests.support.observing import heard, short
from tests.support.records import record
from tests.support.requests import health, push


@pytest.fixture(autouse=True)
def _with_little_patience(monkeypatch):
    monkeypatch.setattr(waiting, "REQUEST_SECONDS", 0.1)
    monkeypatch.setattr(postgresql, "_PROBE_AFTER_SECONDS", 0.2)
    monkeypatch.setattr(postgresql, "_CONNECT_SECONDS", 2)


async def assert_recovers(bot, workspace, refused):
    assert await push(bot, refused) == 200
    assert await health(bot) == [200, 200]
    await bot.settled()
    assert heard(workspace, "cpu") == short(refused)


async def test_a_frozen_postgresql_gives_503_and_a_message_and_the_bot_recovers(workspace, tmp_path, postgres):
    async with running_bot(workspace, tmp_path, database=postgres.new_database()) as bot:
        with postgres.frozen():
            refused = record("During", "cpu/a")
            assert await push(bot, refused) == 503
            assert await health(bot) == [200, 503]
            assert "database is unavailable" in reading(await workspace.command("CPU", "general"))
        await assert_recovers(bot, workspace, refused)


async def test_a_replica_frozen_in_a_write_gives_503_while_questions_are_answered(workspace, tmp_path, database_url):
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        with closing(Database(database_url)) as replica, replica.write():
            refused = record("During", "cpu/a")
            assert await push(bot, refused) == 503
            assert await health(bot) == [200, 503]
            assert "ROCDL" in reading(await workspace.command("areas", "general"))
            assert "database is unavailable" in reading(await workspace.command("subscribe ROCDL", "general"))
        await assert_recovers(bot, workspace, refused)
        assert "ROCDL" not in reading(await workspace.command("subscriptions", "general"))


async def test_the_bot_stops_while_a_replica_is_frozen_in_a_write(workspace, tmp_path, database_url):
    with closing(Database(database_url)) as replica:
        writing = replica.write()
        async with asyncio.timeout(40), running_bot(workspace, tmp_path, database=database_url) as bot:
            writing.__enter__()
            assert await push(bot, record("During", "cpu/a")) == 503
        with pytest.raises(StoreError):
            await asyncio.to_thread(bot.context.check_store, by_writing=True)
        writing.__exit__(None, None, None)


async def test_a_request_that_is_slow_by_its_own_work_is_left_to_finish(context):
    def write_slowly():
        with context.database.write():
            time.sleep(1.5)
        return "stored"

    async with context.database.promptly():
        assert await asyncio.to_thread(write_slowly) == "stored"


def test_a_frozen_server_fails_a_statement_but_a_slow_one_does_not(postgres):
    with closing(Database(postgres.new_database())) as database:
        with pytest.raises(StoreError, match="stopped answering"), database.write() as connection:
            assert connection.exec_driver_sql("SELECT 7 FROM pg_sleep(0.6)").scalar() == 7
            with postgres.frozen():
                connection.exec_driver_sql("SELECT 1")
        with database.write() as connection:
            assert connection.exec_driver_sql("SELECT 1").scalar() == 1


def rows_once_it_is_my_turn(url):
    with closing(Database(url)) as database, database.write() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM filler").scalar()


async def test_a_long_write_that_makes_progress_is_waited_for(database_url, monkeypatch):
    monkeypatch.setattr(store, "SILENCE_SECONDS", 0)
    with closing(Database(database_url)) as busy:
        with busy.write() as connection:
            connection.exec_driver_sql("CREATE TABLE filler (words TEXT)")
            if database_url.startswith("sqlite"):
                connection.exec_driver_sql("PRAGMA cache_size = 1")
            waiter = asyncio.create_task(asyncio.to_thread(rows_once_it_is_my_turn, database_url))
            for _ in range(45):
                connection.exec_driver_sql(f"INSERT INTO filler VALUES ('{'x' * 50_000}')")
                await asyncio.sleep(0.1)
        assert await waiter == 45


def test_a_frozen_writer_of_sqlite_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SILENCE_SECONDS", 0.5)
    url = f"sqlite:///{tmp_path}/test.db"
    with closing(Database(url)) as frozen, frozen.write(), pytest.raises(StoreError, match="seems to be frozen"):
        rows_once_it_is_my_turn(url)


def test_a_writer_frozen_within_a_copy_is_cut_off(postgres, monkeypatch):
    url = postgres.new_database()
    with closing(Database(url)) as frozen:
        with frozen.write() as connection:
            connection.exec_driver_sql("CREATE TABLE filler (words TEXT)")
        with pytest.raises(StoreError), frozen.write() as connection:
            connection.connection.driver_connection.pgconn.exec_(b"COPY filler FROM STDIN")
            monkeypatch.setattr(postgresql, "SILENCE_SECONDS", 1)
            assert rows_once_it_is_my_turn(url) == 0
            connection.exec_driver_sql("SELECT 1")
