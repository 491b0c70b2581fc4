"""Channels that are missing, archived, private or renamed."""

import pytest

from bot.services.posting import broken, dispatcher
from bot.store import holds
from bot.store.holds import Hold
from handlers.preview.workspace import reading
from tests.support.bot import AREAS, running_bot, until
from tests.support.observing import heard, short, status, stuck
from tests.support.process import commitcast, write_config
from tests.support.records import record

BREAKAGES = {
    "archived": ({"archived": True}, {"archived": False}, "is_archived"),
    "missing": ({"name": "elsewhere"}, {"name": "cpu"}, "channel_not_found"),
    "private": ({"private": True}, {"member": True}, "channel_not_found"),
}


@pytest.mark.parametrize("how", BREAKAGES)
async def test_a_broken_channel_holds_up_no_other_and_drains_by_itself(workspace, tmp_path, how):
    breakage, mended, code = BREAKAGES[how]
    channel = workspace.channel("cpu")
    vars(channel).update(breakage)
    records = [record(title, "cpu/a", "gpu/amd/a") for title in "AB"]
    async with running_bot(workspace, tmp_path) as bot:
        for each in records:
            await bot.push(each)
        await until(lambda: heard(workspace, "amd") == short(*records))
        row = await stuck(bot.context, code)
        assert (row.name, row.waiting) == ("#cpu", 2)
        vars(channel).update(mended)
        await bot.settled()
    assert heard(workspace, "cpu") == short(*records)
    assert len(workspace.posts("cpu")) == 1


async def test_status_says_why_and_retry_ends_the_wait(workspace, tmp_path, database_url):
    write_config(tmp_path, database=database_url)
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await bot.push(first := record("First", "cpu/a"))
        await bot.settled()
        with bot.context.database.write() as connection:
            holds.save(connection, workspace.channel("cpu").id, Hold("archived (is_archived)", 20, 4e9, 300))
        await bot.push(second := record("Second", "cpu/a"))
        shown = await commitcast(tmp_path, "status")
        assert (shown.status, "#cpu" in shown.output, "is_archived" in shown.output) == (0, True, True)
        assert heard(workspace, "cpu") == short(first)
        assert (await commitcast(tmp_path, "retry")).status == 0
        await bot.settled()
    assert heard(workspace, "cpu") == short(first, second)


async def test_a_renamed_channel_goes_on_hearing_also_after_a_restart(workspace, tmp_path):
    channel, records = workspace.channel("cpu"), [record(title, "cpu/a") for title in "AB"]
    for each in records:
        async with running_bot(workspace, tmp_path) as bot:
            await bot.push(each)
            await bot.settled()
        channel.name = "processors"
    assert heard(workspace, channel) == short(*records)


async def test_waiting_messages_and_their_edits_go_with_a_name_to_its_new_channel(workspace, tmp_path, database_url):
    old = workspace.channel("cpu")
    first, waiting = record("First", "cpu/a"), record("Unroll loops", "cpu/a")
    revert = record('Revert "Unroll loops"', "docs/a", body=f"This reverts commit {waiting['commit']}.")
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await bot.push(first)
        await bot.settled()
        old.archived = True
        await bot.push(waiting)
        await stuck(bot.context, "is_archived")
        await bot.push(revert)
        old.name = "cpu-old"
        new = workspace.add_channel("cpu")
        dispatcher.retry(bot.context)
        await bot.settled()
    assert heard(workspace, old) == short(first)
    (post,) = workspace.posts(new)
    assert all(part in reading(post) for part in ("Unroll loops", "reverted", *short(revert)))


async def test_only_a_broken_channel_that_nothing_names_any_more_is_given_up(
    workspace, tmp_path, database_url, monkeypatch
):
    monkeypatch.setattr(broken, "ABANDON_AFTER_SECONDS", 0)

    def naming(*channels):
        return running_bot(
            workspace, tmp_path, repo={"areas": [AREAS[1] | {"channels": list(channels)}]}, database=database_url
        )

    async with naming("#misspelt", "#not-yet-made") as bot:
        await bot.push(record("A", "cpu/a"))
        await until(lambda: [bool(row.problem) for row in status(bot.context).channels] == [True, True])
    async with naming("#cpu", "#not-yet-made") as bot:
        await until(lambda: [row.name for row in status(bot.context).channels] == ["#not-yet-made"])
        workspace.add_channel("not-yet-made")
        await bot.settled()
    assert len(heard(workspace, "not-yet-made")) == len(heard(workspace, "cpu")) == 1
