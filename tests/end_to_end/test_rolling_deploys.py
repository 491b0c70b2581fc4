"""Two configurations on one database, one after the other or at once."""

import asyncio
import time
from contextlib import AsyncExitStack, ExitStack

import pytest

from bot.core.query.timespans import DAY, WEEK
from bot.services.context import Context
from bot.services.intake import renames
from bot.services.posting import backlog
from bot.services.posting.channel import ChannelSender
from bot.services.posting.worker import Worker
from bot.slack.client import Slack
from tests.support.bot import AREAS, make_config, running_bot, until
from tests.support.history import store
from tests.support.observing import heard, short, status, stuck
from tests.support.posting import post_all, queue_due
from tests.support.records import record


def cpu_in(channel, *notify):
    return {"areas": [AREAS[0], AREAS[1] | {"channels": [channel], "notify": list(notify or ["live"])}]}


def digests(workspace, channel):
    return [post.text.split(": ")[-1] for post in workspace.posts(channel, "commitcast_digest")]


def age_the_queue(context, seconds):
    with context.database.write() as connection:
        connection.exec_driver_sql(f"UPDATE feeds SET waiting_since = waiting_since - {seconds}")


@pytest.fixture
def configured(tmp_path, workspace):
    with ExitStack() as cleanup:
        yield lambda repo: cleanup.enter_context(Context.open(make_config(tmp_path, workspace.environment(), repo)))


async def test_one_replica_routes_and_posts_whichever_takes_the_records(workspace, tmp_path):
    records = [record(title, "cpu/a") for title in "AB"]
    async with running_bot(workspace, tmp_path, repo=cpu_in("#cpu")) as old:
        await old.push(records[0])
        await old.settled()
        async with running_bot(workspace, tmp_path, repo=cpu_in("#general")) as new:
            await new.push(records[1])
            await new.settled()
    assert (heard(workspace, "cpu"), heard(workspace, "general")) == (short(*records), [])


async def test_a_rename_as_the_old_replica_composes_loses_nothing(configured, workspace, monkeypatch):
    old, new = configured({"inbox": "inbox"}), configured({"inbox": "inbox", "name": "nib"})
    renames.claim_all(old)
    store(old, work := record("Work", "cpu/a"), announce=True)
    compose, composed = ChannelSender._compose, []

    def overtaken(*arguments):
        renames.claim_all(new)
        composed.append(compose(*arguments))
        return composed[-1]

    async with Slack(old.config.secrets) as slack:
        with monkeypatch.context() as patch:
            patch.setattr(ChannelSender, "_compose", overtaken)
            sending = Worker(old, slack)
            running = asyncio.create_task(sending.run())
            await until(lambda: composed)
            sending.stop()
            await running
    await post_all(new)
    assert heard(workspace, "cpu") == short(work)


async def test_a_replica_that_takes_over_gives_the_replacement_what_the_old_channel_was_owed(workspace, tmp_path):
    workspace.channel("cpu").archived = True
    records = [record(title, "cpu/a") for title in "ABC"]
    async with AsyncExitStack() as first:
        old = await first.enter_async_context(running_bot(workspace, tmp_path, repo=cpu_in("#cpu")))
        await old.push(records[0])
        await stuck(old.context, "is_archived")
        async with running_bot(workspace, tmp_path, repo=cpu_in("#general")) as new:
            await new.push(records[1])
            await old.running._current.stop()
            await new.push(records[2])
            await until(lambda: len(heard(workspace, "general")) == 3)
    assert heard(workspace, "general") == short(*records)


async def test_a_channel_that_takes_a_name_is_not_handed_what_the_last_one_heard(workspace, tmp_path):
    workspace.channel("amd").archived = True
    both, later, old = record("A", "cpu/a", "gpu/amd/a"), record("B", "cpu/a"), workspace.channel("cpu")
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(both)
        await until(lambda: heard(workspace, old))
    old.name = "cpu-old"
    new = workspace.add_channel("cpu")
    for _ in range(2):
        async with running_bot(workspace, tmp_path) as bot:
            await bot.push(later)
            await until(lambda: heard(workspace, new))
            await until(lambda: [row.name for row in status(bot.context).channels] == ["#amd"])
    assert (heard(workspace, old), heard(workspace, new)) == (short(both), short(later))


async def test_a_digest_follows_its_channel_to_another_address(configured, workspace):
    now, before = time.time(), configured(cpu_in("#cpu", "weekly"))
    queue_due(before, now, send=False)
    store(before, record("Covered", "cpu/a", when=now), announce=True)
    queue_due(before, now + WEEK)
    await post_all(before)
    store(before, record("Late", "cpu/a", when=now - WEEK), announce=True)
    workspace.channel("cpu").name = "processors"
    after = configured(cpu_in("#processors", "weekly"))
    queue_due(after, now + WEEK, send=False)
    queue_due(after, now + 2 * WEEK)
    await post_all(after)
    assert digests(workspace, "processors") == ["1 commit", "1 commit"]


async def test_a_slot_in_the_middle_of_a_deploy_costs_no_digest_its_commits(configured, workspace):
    now, old, new = time.time(), configured(cpu_in("#cpu")), configured(cpu_in("#general", "weekly"))
    queue_due(new, now, send=False)
    store(new, record("A", "cpu/a", when=now), announce=True)
    for replica in (old, new):
        queue_due(replica, now + WEEK)
    await post_all(old)
    for weeks in (1, 2):
        queue_due(new, now + weeks * WEEK)
    await post_all(new)
    assert digests(workspace, "general") == ["1 commit"]


async def test_a_channel_that_wants_digests_again_is_not_owed_the_time_between(configured, workspace):
    now, wanting = time.time(), configured(cpu_in("#cpu", "weekly"))
    queue_due(wanting, now, send=False)
    queue_due(without := configured(cpu_in("#cpu", "live")), now, send=False)
    store(without, record("Between", "cpu/a", when=now), announce=True)
    queue_due(wanting, now + 2 * WEEK, send=False)
    store(wanting, record("Since", "cpu/a", when=now), announce=True)
    queue_due(wanting, now + 3 * WEEK)
    await post_all(wanting)
    assert digests(workspace, "cpu") == ["1 commit"]


async def test_the_queue_of_an_unknown_repository_is_kept_however_old(workspace, tmp_path):
    quill = {"name": "quill", "areas": AREAS}
    both = [quill, {"name": "other", "areas": [{"name": "X", "channels": ["#cpu"], "prefixes": ["x"]}]}]
    with Context.open(make_config(tmp_path, repos=both)) as context:
        store(context, theirs := record("Theirs", "x/a"), repo="other", announce=True)
        age_the_queue(context, 400 * DAY)
    async with running_bot(workspace, tmp_path, repos=[quill]) as bot:
        await bot.push(ours := record("Ours", "cpu/a"))
        await until(lambda: heard(workspace, "cpu"))
    async with running_bot(workspace, tmp_path, repos=both) as bot:
        await bot.settled()
    assert heard(workspace, "cpu") == short(ours, theirs)


async def test_a_step_of_the_clock_does_not_give_up_a_channel_that_only_the_other_replica_names(
    configured, workspace, tmp_path
):
    workspace.channel("general").archived = True
    new = configured({"areas": [{"name": "Docs", "channels": ["#general"], "prefixes": ["docs"]}]})
    store(new, waiting := record("A", "docs/a"), announce=True)
    age_the_queue(new, DAY)
    async with running_bot(workspace, tmp_path) as old:
        await stuck(old.context, "is_archived")
        workspace.channel("general").archived = False
        backlog.retry(old.context)
        await old.settled()
    assert heard(workspace, "general") == short(waiting)
