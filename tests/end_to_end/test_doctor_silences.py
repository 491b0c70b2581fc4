"""`doctor` fails wherever a channel would hear nothing without anyone being at fault."""

import os
import signal

from pyroaring import BitMap

from bot.services.context import Context
from bot.services.posting import backlog
from bot.store.backup import copying
from bot.store.delivery import news
from bot.store.delivery.news import News
from tests.support.bot import AREAS, make_config, running_bot, until
from tests.support.history import store
from tests.support.observing import status, stuck
from tests.support.posting import owed
from tests.support.process import Server, commitcast, write_config
from tests.support.records import record


async def problems(folder, workspace):
    finished = await commitcast(folder, "doctor", variables=workspace.environment())
    found = [line for line in finished.output.splitlines() if line.startswith("problem")]
    assert finished.status == bool(found)
    return found


async def test_a_shared_channel_needs_the_line_that_is_printed(workspace, tmp_path):
    shared = workspace.channel("amd")
    shared.shared = True
    write_config(tmp_path)
    (problem,) = await problems(tmp_path, workspace)
    assert "#amd" in problem and f'share_with = ["{shared.id}"]' in problem
    write_config(tmp_path, {"share_with": [shared.id]})
    assert await problems(tmp_path, workspace) == []


async def test_a_subscription_whose_area_is_gone(workspace, tmp_path):
    async with running_bot(workspace, tmp_path):
        await workspace.command("subscribe CPU", "general")
        await workspace.command("subscribe ROCDL", "general")
    write_config(tmp_path, {"areas": AREAS[:1]})
    (problem,) = await problems(tmp_path, workspace)
    assert all(words in problem for words in (workspace.channel("general").id, "CPU", "can no longer fire"))


async def test_an_inbox_file_that_does_not_parse(workspace, tmp_path):
    (tmp_path / "inbox").mkdir()
    (broken := tmp_path / "inbox" / "broken.json").write_text("{")
    os.utime(broken, (0, 0))
    async with running_bot(workspace, tmp_path, repo={"inbox": "inbox"}) as bot:
        await until(lambda: status(bot.context).sources[0].problems)
    write_config(tmp_path, {"inbox": "inbox"})
    (problem,) = await problems(tmp_path, workspace)
    assert "broken.json" in problem


async def test_a_channel_that_refuses_posts(workspace, tmp_path):
    workspace.pick_fault = lambda: "refuse:restricted_action"
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(record("Work", "cpu/a"))
        await stuck(bot.context, "restricted_action")
    write_config(tmp_path)
    (problem,) = await problems(tmp_path, workspace)
    assert "#cpu" in problem and "restricted_action" in problem


async def test_the_queue_of_a_removed_repository_until_it_is_dropped(workspace, tmp_path):
    with Context.open(make_config(tmp_path)) as context:
        store(context, record("Work", "cpu/a"), announce=True)
        with context.database.write() as connection:
            connection.exec_driver_sql("UPDATE feeds SET waiting_since = waiting_since - 3600")
    write_config(tmp_path)
    (problem,) = await problems(tmp_path, workspace)
    assert "`commitcast serve` is running" in problem
    assert (await commitcast(tmp_path, "drop", "quill")).status == 2
    write_config(tmp_path, {"name": "other"})
    (problem,) = await problems(tmp_path, workspace)
    assert "`commitcast drop quill`" in problem
    assert (await commitcast(tmp_path, "drop", "quill")).output == "Dropped 1 waiting.\n"
    assert await problems(tmp_path, workspace) == []


def test_commits_that_were_never_routed_are_dropped_too(tmp_path):
    with Context.open(make_config(tmp_path)) as context:
        store(context, record("Work", "cpu/a"))
        with context.database.write() as connection:
            news.add(connection, "quill", News(BitMap([1]), {}))
    with Context.open(make_config(tmp_path, repo={"name": "other"})) as context:
        assert "no repository quill" in status(context).channels[0].problem
        assert backlog.drop(context, "quill") == 1
    with Context.open(make_config(tmp_path)) as context:
        assert not owed(context)


async def test_a_refused_reload_outlives_neither_its_process_nor_a_restore(workspace, tmp_path):
    write_config(tmp_path)
    with Context.open(make_config(tmp_path)) as context:
        async with Server(tmp_path, workspace) as server:
            (tmp_path / "commitcast.toml").write_text("[")
            server.send(signal.SIGHUP)
            await until(lambda: status(context).refused_reload)
            copying.back_up(context.config.database_url, tmp_path / "saved")
            await server.stop(signal.SIGTERM)
        assert not status(context).refused_reload
        copying.restore(context.config.database_url, tmp_path / "saved", replace=True)
        assert not status(context).refused_reload
