"""Channels that are missing, archived, private or renamed."""

import time
from types import SimpleNamespace

import pytest

from bot.core.query.timespans import DAY, WEEK
from bot.services.channels import broken
from bot.services.context import Context
from bot.services.posting import backlog, dispatcher
from bot.store.delivery import channels, holds, news
from bot.store.delivery.holds import Hold
from handlers.preview.fake_slack import reading
from tests.support.bot import AREAS, make_config, running_bot, until
from tests.support.history import store
from tests.support.observing import heard, refuse, short, status, stuck
from tests.support.posting import owed, queue_due
from tests.support.process import commitcast, write_config
from tests.support.records import record

BREAKAGES = {
    "archived": ({"archived": True}, {"archived": False}, "is_archived"),
    "missing": ({"name": "elsewhere"}, {"name": "cpu"}, "channel_not_found"),
    "private": ({"private": True}, {"member": True}, "channel_not_found"),
}


@pytest.mark.parametrize("fault", ["stored-drop", "drop"])
async def test_a_post_in_doubt_is_still_looked_for_when_its_channel_loses_a_name(workspace, tmp_path, fault):
    old, work = workspace.channel("cpu"), record("Work", "cpu/a")
    workspace.faults.append(fault)
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(record("First", "gpu/amd/a"))
        await bot.settled()
        workspace.faults.append(fault)
        workspace.pick_fault = lambda: "refuse:service_unavailable"
        await bot.push(work)
        await stuck(bot.context, "connection_lost")
    old.name, workspace.pick_fault = "cpu-old", None
    new = workspace.add_channel("cpu")
    async with running_bot(workspace, tmp_path) as bot:
        await bot.settled()
    assert heard(workspace, old) == (short(work) if fault == "stored-drop" else [])
    assert set(heard(workspace, old) + heard(workspace, new)) == set(short(work))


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
        backlog.retry(bot.context)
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


def cpu_in(*channels, **keys):
    return {"areas": [AREAS[0], AREAS[1] | {"channels": list(channels), **keys}]}


@pytest.mark.parametrize("how", ["misspelt", "archived", "archived unnoticed", "restricted"])
async def test_a_replacement_gets_every_commit_in_order(workspace, tmp_path, database_url, how):
    old = cpu_in("#cpuu" if how == "misspelt" else "#cpu")
    records = [record(title, "cpu/a") for title in "ABC"]
    workspace.channel("cpu").archived = how.startswith("archived")
    workspace.pick_fault = lambda: "refuse:restricted_action"
    async with running_bot(workspace, tmp_path, repo=old, database=database_url) as bot:
        await workspace.command("subscribe /docs", "cpu")
        if how != "archived unnoticed":
            await bot.push(records[0])
            await stuck(bot.context, {"misspelt": "not_found"}.get(how, how))
    workspace.pick_fault = None
    for repo, each in ((old, records[0]), (old, records[1]), (cpu_in("#general"), records[2])):
        with Context.open(make_config(tmp_path, repo=repo, database=database_url)) as context:
            store(context, each, announce=True)
    async with running_bot(workspace, tmp_path, repo=cpu_in("#general"), database=database_url):
        await until(lambda: len(heard(workspace, "general")) == 3)
    assert (heard(workspace, "general"), heard(workspace, "cpu")) == (short(*records), [])


async def test_a_broken_channel_that_another_area_still_names_keeps_that_areas_commits(workspace, tmp_path):
    workspace.channel("amd").archived = True
    amd, cpu, both = record("A", "gpu/amd/a"), record("B", "cpu/a"), record("C", "cpu/a", "gpu/amd/a")
    async with running_bot(workspace, tmp_path, repo=cpu_in("#amd")) as bot:
        for each in (amd, cpu, both):
            await bot.push(each)
        await stuck(bot.context, "is_archived")
    async with running_bot(workspace, tmp_path) as bot:
        await until(lambda: heard(workspace, "cpu"))
        workspace.channel("amd").archived = False
        await bot.settled()
    assert (heard(workspace, "cpu"), heard(workspace, "amd")) == (short(cpu, both), short(amd, both))


async def test_a_replacement_gets_the_digest_that_waited(workspace, tmp_path):
    async with running_bot(workspace, tmp_path, repo=cpu_in("#cpuu", notify=["weekly"])) as bot:
        await bot.push(record("Alpha", "cpu/a", when=time.time()))
        await bot.settled()
        queue_due(bot.context, time.time() + WEEK)
        await stuck(bot.context, "channel_not_found")
    async with running_bot(workspace, tmp_path, repo=cpu_in("#cpu", notify=["weekly"])) as bot:
        await until(lambda: workspace.posts("cpu", "commitcast_digest"))
    assert "Alpha" in reading(*workspace.posts("cpu", "commitcast_digest"))


async def test_a_broken_channel_keeps_30_days_and_is_told_of_the_rest(workspace, tmp_path):
    workspace.channel("cpu").archived = True
    async with running_bot(workspace, tmp_path) as bot:
        for title in ("Old", "Also old"):
            await bot.push(record(title, "cpu/a"))
            await until(lambda: owed(bot.context))
            await stuck(bot.context, "is_archived")
            with bot.context.database.write() as connection:
                connection.exec_driver_sql(f"UPDATE news SET at = at - {31 * DAY}")
                connection.exec_driver_sql(f"UPDATE holds SET since = {time.time() // DAY * DAY - 31 * DAY}")
            backlog.retry(bot.context)
            await until(lambda: not owed(bot.context))
        await bot.push(recent := record("Recent", "cpu/a"))
        workspace.channel("cpu").archived = False
        await bot.settled()
    assert heard(workspace, "cpu") == short(recent)
    assert "30 days" in reading(*workspace.posts("cpu", "commitcast_notice"))


@pytest.mark.parametrize(("then", "now"), [(0, 40 * DAY), (-40 * DAY, 0)], ids=["ahead", "was behind"])
async def test_a_wrong_clock_drops_nothing_of_a_broken_channel(workspace, tmp_path, monkeypatch, then, now):
    def set_clock(offset):
        clock = SimpleNamespace(time=lambda: time.time() + offset, monotonic=time.monotonic)
        for module in (news, broken):
            monkeypatch.setattr(module, "time", clock)

    workspace.channel("cpu").archived = True
    for offset in (then, now):
        set_clock(offset)
        async with running_bot(workspace, tmp_path) as bot:
            await bot.push(work := record("Work", "cpu/a", sha="a" * 40))
            asked = workspace.calls["conversations.join"]
            await until(lambda asked=asked: workspace.calls["conversations.join"] > asked + 1)
    workspace.channel("cpu").archived = False
    async with running_bot(workspace, tmp_path) as bot:
        await bot.settled()
    assert heard(workspace, "cpu") == short(work)


@pytest.mark.parametrize("is_composed", [False, True])
async def test_a_process_leaves_alone_the_work_of_a_repository_that_it_does_not_know(workspace, tmp_path, is_composed):
    quill = {"name": "quill", "areas": AREAS}
    newer = [quill, {"name": "other", "areas": [{"name": "X", "channels": ["#cpu", "#general"], "prefixes": ["x"]}]}]
    theirs, ours = record("Theirs", "x/a", when=time.time()), record("Ours", "cpu/a")
    workspace.pick_fault = lambda: "refuse:service_unavailable"
    if is_composed:
        async with running_bot(workspace, tmp_path, repos=newer) as bot:
            await bot.push(theirs, "other")
            await stuck(bot.context, "service_unavailable")
    with Context.open(make_config(tmp_path, repos=newer)) as context:
        store(context, theirs, repo="other", announce=True)
        for moment in (time.time(), time.time() + WEEK):
            queue_due(context, moment)
    workspace.pick_fault = None
    async with running_bot(workspace, tmp_path, repos=[quill]) as bot:
        await bot.push(ours)
        await until(lambda: heard(workspace, "cpu"))
        await stuck(bot.context, "no repository other")
    async with running_bot(workspace, tmp_path, repos=newer) as bot:
        await bot.settled()
    assert (heard(workspace, "cpu"), heard(workspace, "general")) == (short(ours, theirs), short(theirs))
    assert "Theirs" in reading(*workspace.posts("general", "commitcast_digest"))


async def test_all_that_a_channel_has_follows_it_to_its_new_id(workspace, tmp_path, database_url):
    channel = workspace.add_channel("secret", private=True, member=True, id="G0OLDID0001")
    first = record("Unroll loops", "cpu/a")
    async with running_bot(workspace, tmp_path, repo=cpu_in(channel.id), database=database_url) as bot:
        await bot.push([first, record("Guide", "docs/a")])
        await workspace.command("subscribe /docs", channel)
        await bot.settled()
        channel.id = "C0NEWID0001"
        await bot.push(waiting := record("Waiting", "docs/a"))
        await stuck(bot.context, "channel_not_found")
        for _ in range(2):
            with bot.context.database.write() as connection:
                channels.change_id(connection, "G0OLDID0001", channel.id)
        await bot.push(configured := record("Undo", "cpu/a", body=f"This reverts commit {first['commit']}."))
        await bot.push(subscribed := record("More", "docs/a"))
        await bot.settled()
    assert workspace.posts(channel)[0].edited
    assert set(short(waiting, configured, subscribed)) <= set(heard(workspace, channel))


async def test_a_channel_under_a_new_name_hears_in_order_though_names_are_slow_to_come(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(dispatcher, "_FIRST_LOOKUP_SECONDS", 0)
    channel, first, later = workspace.channel("cpu"), record("Unroll loops", "cpu/a"), record("Later", "cpu/b")
    revert = record('Revert "Unroll loops"', "docs/a", body=f"This reverts commit {first['commit']}.")
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(first)
        await bot.settled()
    channel.name = "processors"
    refuse(workspace, "conversations.list", "ratelimited", "ratelimited")
    areas = [{"name": "CPU", "prefixes": ["cpu"], "channels": ["#processors"]}]
    async with running_bot(workspace, tmp_path, repo={"areas": areas}) as bot:
        await bot.push([later, revert])
        await until(lambda: len(workspace.posts(channel)) > 1)
        await bot.settled()
    told = reading(workspace.posts(channel)[1])
    assert told.index("Later") < told.index("Revert")
