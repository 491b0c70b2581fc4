"""A database, or another writer, that stops without failing. The bot's patience is cut short to keep these quick."""

import asyncio
from contextlib import closing

import pytest

from bot.core.errors import StoreError
from bot.store.database import connections, upgrade
from bot.store.database.connections import Database
from handlers.preview.fake_slack import reading
from tests.support.bot import running_bot
from tests.support.observing import heard, short
from tests.support.process import Server, write_config
from tests.support.records import record
from tests.support.requests import health, push


@pytest.fixture(autouse=True)
def _with_little_patience(monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 1.5)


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


async def test_the_bot_stops_while_a_replica_is_frozen_in_a_write(workspace, tmp_path):
    write_config(tmp_path, database=(url := f"sqlite:///{tmp_path}/test.db"))
    async with Server(tmp_path, workspace) as server:
        with closing(Database(url)) as replica, replica.write():
            assert await push(server, record("During", "cpu/a")) == 503
            assert await server.stop() == 0


async def test_the_bot_stops_while_postgresql_is_frozen(workspace, tmp_path, postgres):
    write_config(tmp_path, database=postgres.new_database())
    async with Server(tmp_path, workspace) as server:
        with postgres.frozen():
            assert await health(server) == [200, 503]
            assert await server.stop() == 0


async def test_a_large_push_has_more_time(workspace, tmp_path, monkeypatch):
    async with running_bot(workspace, tmp_path) as bot:
        monkeypatch.setattr(connections, "REQUEST_SECONDS", 0)
        assert await push(bot, [record("Long", "cpu/a", body=" " * (3 << 20)) for _ in range(5)]) == 200


def rows_once_it_is_my_turn(url):
    with closing(Database(url)) as database, database.write() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM filler").scalar()


async def test_a_replica_that_starts_waits_for_a_migration_of_any_length(database_url, monkeypatch):
    with closing(Database(database_url)) as first, closing(Database(database_url)) as second:
        monkeypatch.setattr(connections, "LOCK_SECONDS", 0.1)
        with first.write() as connection:
            upgrade.bring_up_to_date(connection, first.name)
            starting = asyncio.create_task(asyncio.to_thread(upgrade.upgrade, second))
            await asyncio.sleep(3)
            assert not starting.done()
        await starting
        assert upgrade.is_current(second)


def test_a_frozen_writer_of_sqlite_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "LOCK_SECONDS", 1)
    url = f"sqlite:///{tmp_path}/test.db"
    with closing(Database(url)) as frozen, frozen.write(), pytest.raises(StoreError, match="kept it locked for 1 s"):
        rows_once_it_is_my_turn(url)


def test_a_writer_frozen_within_a_copy_is_cut_off(postgres, monkeypatch):
    url = postgres.new_database()
    with closing(Database(url)) as frozen:
        with frozen.write() as connection:
            connection.exec_driver_sql("CREATE TABLE filler (words TEXT)")
        with pytest.raises(StoreError), frozen.write() as connection:
            connection.connection.driver_connection.pgconn.exec_(b"COPY filler FROM STDIN")
            monkeypatch.setattr(connections, "LOCK_SECONDS", 3)
            assert rows_once_it_is_my_turn(url) == 0
            connection.exec_driver_sql("SELECT 1")
