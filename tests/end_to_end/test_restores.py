"""What channels hear when much has happened between a backup and its restore."""

import asyncio
import time

import pytest

from bot.core.query.timespans import WEEK
from bot.services.digests import schedule
from bot.services.posting import channel
from bot.services.subscriptions import routing
from bot.store.backup import copying
from handlers.preview.fake_slack import reading
from tests.support.bot import AREAS, running_bot, until
from tests.support.observing import has_read, heard, short
from tests.support.posting import queue_due
from tests.support.records import record
from tests.support.repository import Repository

POLLED = {"git": "source", "poll": "100ms"}


@pytest.fixture(autouse=True)
def no_lag(monkeypatch):
    monkeypatch.setattr(channel, "SECOND_LOOK_SECONDS", 0.05)


@pytest.fixture
def source(tmp_path):
    made = Repository(tmp_path / "source")
    made.first = made.commit("Begin", "docs/a")
    return made


async def back_up(bot, folder):
    await asyncio.to_thread(copying.back_up, bot.context.config.database_url, folder / "saved")


async def restore(bot, folder):
    await asyncio.to_thread(copying.restore, bot.context.config.database_url, folder / "saved", replace=True)


def notices(workspace):
    return ["gone" if "force" in each.text else "back" for each in workspace.posts("cpu", "commitcast_notice")]


async def test_a_running_replica_learns_what_another_had_posted(workspace, tmp_path, database_url):
    records = [record(title, "cpu/a") for title in "ABC"]
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await bot.push(records[0])
        await bot.settled()
        await back_up(bot, tmp_path)
        async with running_bot(workspace, tmp_path, database=database_url) as other:
            await other.push(records[1])
            await other.settled()
        await restore(bot, tmp_path)
        await bot.push(records[1:])
        await until(lambda: len(heard(workspace, "cpu")) > 2)
    assert heard(workspace, "cpu") == short(*records)


@pytest.mark.parametrize("is_heard_before_the_backup", [False, True])
async def test_a_channel_that_was_told_of_a_removal_is_told_of_the_return(
    workspace, tmp_path, source, is_heard_before_the_backup
):
    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await has_read(bot, source.first)
        await back_up(bot, tmp_path)
        tip = source.commit("Work", "cpu/a")
        await until(lambda: heard(workspace, "cpu"))
        await bot.settled()
        if is_heard_before_the_backup:
            await back_up(bot, tmp_path)
        source.git("reset", "--hard", source.first)
        await until(lambda: notices(workspace))
    source.git("reset", "--hard", tip)
    newer = source.commit("More", "cpu/a")
    await restore(bot, tmp_path)
    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await has_read(bot, newer)
        await bot.settled()
    assert (notices(workspace), heard(workspace, "cpu")) == (["gone", "back"], short(tip, newer))


@pytest.mark.parametrize("is_removed_before_the_restore", [False, True])
async def test_a_channel_that_was_replaced_since_still_hears_of_force_pushes(
    workspace, tmp_path, source, database_url, is_removed_before_the_restore
):
    async with running_bot(workspace, tmp_path, repo=POLLED, database=database_url) as bot:
        await has_read(bot, source.first)
        await back_up(bot, tmp_path)
        tip = source.commit("Work", "cpu/a")
        await until(lambda: heard(workspace, "cpu"))
        if is_removed_before_the_restore:
            source.git("reset", "--hard", source.first)
            await until(lambda: notices(workspace))
    await restore(bot, tmp_path)
    moved = POLLED | {"areas": [AREAS[1] | {"channels": ["#general"]}]}
    async with running_bot(workspace, tmp_path, repo=moved, database=database_url) as bot:
        if not is_removed_before_the_restore:
            await has_read(bot, tip)
            source.git("reset", "--hard", source.first)
            await until(lambda: notices(workspace))
        source.git("reset", "--hard", tip)
        await until(lambda: notices(workspace)[1:])
        await bot.settled()
    assert (notices(workspace), heard(workspace, "cpu")) == (["gone", "back"], short(tip))


async def test_a_channel_that_took_over_since_is_not_sent_older_commits(workspace, tmp_path, source):
    moved = POLLED | {"areas": [AREAS[1] | {"channels": ["#general"]}]}
    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await has_read(bot, source.first)
        await back_up(bot, tmp_path)
        await has_read(bot, source.commit("Before the move", "cpu/a"))
        await bot.settled()
    made = []
    for title in ("After the move", "After the restore"):
        made.append(source.commit(title, "cpu/a"))
        async with running_bot(workspace, tmp_path, repo=moved) as bot:
            await has_read(bot, made[-1])
            await bot.settled()
        await restore(bot, tmp_path)
    assert heard(workspace, "general") == short(*made)


async def test_a_commit_between_the_steps_of_a_move_is_not_taken_for_heard(workspace, tmp_path, source):
    base = source.commit("Add the back end", *(f"cpu/{name}" for name in "abcd"))
    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await has_read(bot, base)
        await back_up(bot, tmp_path)
        (source.folder / "processor").mkdir()
        source.git("mv", "cpu/a", "cpu/b", "processor")
        first, between = source.commit("Move half"), source.commit("In the new place", "processor/e")
        await has_read(bot, later := source.commit("In the old place", "cpu/c"))
        await bot.settled()
    source.git("mv", "cpu/c", "cpu/d", "processor")
    last = source.commit("Move the rest")
    await restore(bot, tmp_path)
    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await has_read(bot, last)
        await bot.settled()
    assert heard(workspace, "cpu") == short(first, later, between, last)


async def test_a_digest_that_a_fast_clock_sent_is_not_repeated(workspace, tmp_path):
    now, repo = time.time(), {"areas": [AREAS[1] | {"notify": ["weekly"]}]}
    early, late = (record(title, "cpu/a", when=now) for title in ("Early", "Late"))
    for weeks, records in ((3, [early]), (1, [late, early])):
        async with running_bot(workspace, tmp_path, repo=repo) as bot:
            await back_up(bot, tmp_path)
            await bot.push(records)
            queue_due(bot.context, now + weeks * WEEK)
            await bot.settled()
        await restore(bot, tmp_path)
    digests = map(reading, workspace.posts("cpu", "commitcast_digest"))
    assert [("Early" in each, "Late" in each) for each in digests] == [(True, False), (False, True)]


async def test_a_digest_that_the_backup_did_not_know_has_what_is_pushed_again_at_once(workspace, tmp_path):
    async with running_bot(workspace, tmp_path, repo={"areas": []}) as bot:
        await back_up(bot, tmp_path)
    async with running_bot(workspace, tmp_path) as bot:
        await bot.settled()
        await restore(bot, tmp_path)
        await bot.push(record("Old work", "cpu/a", when=time.time() - 2 * WEEK))
        schedule.queue_due(bot.context, time.time())  # as a worker may, that has yet to notice the restore
        await until(lambda: heard(workspace, "cpu"))
        queue_due(bot.running.context, time.time() + WEEK)
        assert "Old work" in reading(*await until(lambda: workspace.posts("cpu", "commitcast_digest")))


@pytest.mark.parametrize("what", ["revert", "move"])
async def test_what_came_and_went_before_a_restore_is_told_when_it_returns(workspace, tmp_path, source, what):
    work = source.commit("Work", "dsp/a", "dsp/b", "dsp/c")

    def told():
        return [each.text for each in workspace.posts("general", "commitcast_notice")][1:]

    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await has_read(bot, work)
        await workspace.command(f"subscribe {work if what == 'revert' else 'dsp/'}", "general")
        await bot.settled()
        await back_up(bot, tmp_path)
        if what == "move":
            source.git("mv", "dsp", "signal")
        sequel = source.commit("Undo", "docs/a", body=f"This reverts commit {work}.")
        await until(told)
        source.git("reset", "--hard", work)
        await until(lambda: any("no longer" in each or "undone" in each for each in told()))
        await bot.settled()
    await restore(bot, tmp_path)
    source.git("reset", "--hard", sequel)
    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await until(lambda: len([each for each in told() if "push" not in each]) == 3, 10)
        await bot.settled()
    came, _, back = (each for each in told() if "push" not in each)
    assert back == (came if what == "revert" else f"The folder move in {sequel[:7]} is back")


async def test_a_return_is_not_told_again_while_later_commits_are_worked_out(workspace, tmp_path, source, monkeypatch):
    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await has_read(bot, source.first)
        tip = source.commit("Work", "cpu/a")
        await until(lambda: heard(workspace, "cpu"))
        source.git("reset", "--hard", source.first)
        await until(lambda: notices(workspace))
        await bot.settled()
        await back_up(bot, tmp_path)
        source.git("reset", "--hard", tip)
        await until(lambda: notices(workspace) == ["gone", "back"])
    await restore(bot, tmp_path)
    later = source.commit("Later", "cpu/b")
    monkeypatch.setattr(routing, "is_derived", lambda *_: False)
    async with running_bot(workspace, tmp_path, repo=POLLED) as bot:
        await until(lambda: heard(workspace, "cpu") == short(tip, later))
        monkeypatch.undo()
        await bot.settled()
    assert notices(workspace) == ["gone", "back"]
