"""`backup` and `restore`, from the command line to what the channels hear."""

from tests.support.bot import running_bot, shas_in, until
from tests.support.observing import heard, short, status
from tests.support.process import commitcast, write_config
from tests.support.records import record
from tests.support.repository import Repository


async def test_a_move_to_another_database_loses_and_repeats_nothing(workspace, tmp_path, database_url):
    source, repo = Repository(tmp_path / "source"), {"git": "source", "poll": "0.1s"}
    source.commit("Begin", "README")
    write_config(tmp_path, repo)
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await until(lambda: status(bot.context).sources[0].read_at)
        await workspace.command("subscribe /docs", "general")
        saved = await commitcast(tmp_path, "backup", "saved")
        assert (saved.status, saved.output) == (0, "Saved 1 commit and 1 subscription in saved.\n")
        since = source.commit("Heard after the backup", "cpu/a.c")
        await until(lambda: heard(workspace, "cpu"))
    during = source.commit("During the move", "cpu/a.c", "docs/a.md")

    write_config(tmp_path, repo, database=database_url)
    assert (await commitcast(tmp_path, "restore", "saved")).status == 0
    again = await commitcast(tmp_path, "restore", "saved")
    assert again.status == 2 and "--replace" in again.errors
    async with running_bot(workspace, tmp_path, repo=repo, database=database_url) as bot:
        await until(lambda: heard(workspace, "general"))
        await bot.settled()
    assert (heard(workspace, "cpu"), heard(workspace, "general")) == (short(since, during), short(during))


async def test_a_restore_under_the_running_bot(workspace, tmp_path, database_url):
    source, repo = Repository(tmp_path / "source"), {"git": "source", "poll": "0.1s"}
    source.commit("Begin", "README")
    write_config(tmp_path, repo, database=database_url)
    async with running_bot(workspace, tmp_path, repo=repo, database=database_url) as bot:
        await until(lambda: status(bot.context).sources[0].read_at)
        await workspace.command("subscribe /docs", "general")
        assert (await commitcast(tmp_path, "backup", "saved")).status == 0
        await workspace.command("unsubscribe /docs", "general")
        await bot.push(record("Forgotten", "tools/a.c"))
        since = source.commit("Heard after the backup", "cpu/a.c")
        await until(lambda: heard(workspace, "cpu"))
        assert (await commitcast(tmp_path, "restore", "saved", "--replace")).status == 0
        after = source.commit("After the restore", "cpu/a.c", "docs/a.md")
        await until(lambda: heard(workspace, "general") and short(after)[0] in heard(workspace, "cpu"))
        assert shas_in([await workspace.command("/tools, /cpu", "general")]) == short(after, since)
    assert (heard(workspace, "cpu"), heard(workspace, "general")) == (short(since, after), short(after))
