"""Posting while Slack misbehaves."""

import asyncio
from types import SimpleNamespace

import pytest

from bot.core.errors import RebuildingError
from bot.services.context import Context
from bot.services.posting import backlog, compose
from bot.services.posting import channel as sending
from bot.slack import client
from bot.store.database.leases import LeaseLostError, Leases
from bot.store.delivery import holds
from handlers.preview.fake_slack import buttons, reading
from tests.support.bot import make_config, running_bot, shas_in, until
from tests.support.history import store
from tests.support.observing import heard, refuse, short, status, stuck
from tests.support.postgres import free_port
from tests.support.records import record


def series(count):
    return [record(f"Change {number}", "cpu/a", when=number) for number in range(count)]


async def push_each(bot, records):
    for each in records:
        await bot.push(each)
        await bot.settled()


@pytest.mark.parametrize(
    "fault",
    [
        "stored-drop", "stored-error", "stored-hang", "drop", "unavailable", "rate-limit", "refuse:fatal_error",
        "refuse:service_unavailable", "refuse:never_heard_of_it", "refuse:restricted_action", "refuse:token_revoked",
    ],
)  # fmt: skip
async def test_a_failed_post_arrives_once_and_before_the_next(workspace, tmp_path, monkeypatch, fault):
    if fault == "stored-hang":
        monkeypatch.setattr(client, "TIMEOUT_SECONDS", 2)
    first, second = series(2)
    workspace.faults.append(fault)
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(first)
        await until(lambda: not workspace.faults)
        await push_each(bot, [second])
        assert status(bot.context).paused is None
    assert heard(workspace, "cpu") == short(first, second)


async def test_a_post_that_the_history_shows_late_is_not_sent_again(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(sending, "SECOND_LOOK_SECONDS", 1.6)
    workspace.history_lag = 1.5
    workspace.faults.append("stored-drop")
    async with running_bot(workspace, tmp_path) as bot:
        await push_each(bot, series(1))
    assert workspace.calls["chat.postMessage"] == 1


async def test_nothing_is_sent_again_while_slack_cannot_say_whether_it_arrived(workspace, tmp_path):
    workspace.faults.append("stored-drop")
    workspace.scopes.remove("channels:history")
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(series(1))
        await stuck(bot.context, "missing_scope")
        workspace.scopes.add("channels:history")
        await bot.settled()
    assert workspace.calls["chat.postMessage"] == 1


async def test_a_bot_removed_after_an_unclear_post_joins_again_to_look(workspace, tmp_path):
    def remove_the_bot():
        workspace.pick_fault, workspace.channel("cpu").member = None, False
        return "drop"

    workspace.pick_fault = remove_the_bot
    async with running_bot(workspace, tmp_path) as bot:
        await push_each(bot, records := series(1))
    assert heard(workspace, "cpu") == short(*records)


async def test_retry_after_outlasts_retry_and_restart_and_holds_no_other_channel(workspace, tmp_path, database_url):
    workspace.faults.append("rate-limit")
    workspace.retry_after = 600
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await bot.push(series(1))
        await stuck(bot.context, "ratelimited")
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await bot.push(record("Both", "cpu/a", "gpu/amd/a"))
        await until(lambda: heard(workspace, "amd"))
        backlog.retry(bot.context)
        await bot.push(record("More", "gpu/amd/a"))
        await until(lambda: heard(workspace, "amd")[1:])
    assert workspace.calls["chat.postMessage"] == 3


async def test_retry_after_is_kept_for_the_list_of_channels(workspace, tmp_path):
    workspace.retry_after = 600
    refuse(workspace, "conversations.list", "ratelimited")
    areas = [
        {"name": name, "channels": [to], "prefixes": ["cpu"]} for name, to in (("A", "#cpu"), ("B", "C0L00000002"))
    ]
    assert workspace.channel("amd").id == "C0L00000002"
    async with running_bot(workspace, tmp_path, repo={"areas": areas}) as bot:
        await bot.push(series(1))
        await until(lambda: heard(workspace, "amd"))
    assert workspace.calls["conversations.list"] == 1


async def test_a_stream_is_gathered_into_lists_within_slacks_rate(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(sending, "POST_INTERVAL_SECONDS", 1.0)
    workspace.rate_limited = True
    records = series(20)
    async with running_bot(workspace, tmp_path) as bot:
        for each in records:
            await bot.push(each)
            await asyncio.sleep(0.05)
        await bot.settled()
    assert heard(workspace, "cpu") == short(*records)
    assert workspace.calls["chat.postMessage"] == len(workspace.posts("cpu"))


async def test_a_long_list_continues_in_its_thread_whatever_befalls_its_parts(workspace, tmp_path, database_url):
    records = series(90)
    workspace.faults.extend(["stored-error", "stored-drop", "drop"])
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await push_each(bot, [records])
    first, *rest = workspace.posts("cpu")
    assert (first.thread_ts, {message.thread_ts for message in rest}) == (None, {first.ts})
    assert heard(workspace, "cpu") == short(*records)


@pytest.mark.parametrize("fault", [None, "drop", "refuse:restricted_action_thread_locked"])
async def test_a_list_whose_thread_is_deleted_or_locked_goes_on_in_the_channel(workspace, tmp_path, fault):
    records, deleted = series(30), []

    def delete_the_first():
        workspace.pick_fault = None
        deleted.append(workspace.channel("cpu").messages.pop())
        workspace.faults.append("stored-drop")
        return fault

    workspace.faults.append(None)
    workspace.pick_fault = delete_the_first
    async with running_bot(workspace, tmp_path) as bot:
        await push_each(bot, [records])
    assert shas_in(deleted + workspace.posts("cpu")) == short(*records)


async def test_a_refused_payload_is_sent_plainer(workspace, tmp_path):
    workspace.faults.extend(["refuse:invalid_blocks"])
    async with running_bot(workspace, tmp_path) as bot:
        await push_each(bot, [commit := record("Fix map<a,b> for <!here>", "cpu/a")])
    (post,) = workspace.posts("cpu")
    assert not post.blocks
    assert "map<a,b> for <!here>" in reading(post)
    assert shas_in([post]) == short(commit)


async def test_over_a_thousand_at_once_get_one_summary(workspace, tmp_path, database_url):
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await push_each(bot, [records := series(1001)])
        (summary,) = workspace.posts("cpu")
        page = await workspace.click(summary, buttons(summary)[0], "cpu")
    assert "1,001" in reading(summary)
    assert "1,001" in reading(page)
    assert short(records[-1])[0] in shas_in([page])


@pytest.mark.parametrize("trouble", ["invalid_auth", "unreachable"])
async def test_the_queue_outlives_a_bad_token_or_an_absent_slack(workspace, tmp_path, database_url, trouble):
    broken = {
        "invalid_auth": {"SLACK_BOT_TOKEN": "xoxb-wrong"},
        "unreachable": {"SLACK_API_URL": f"http://127.0.0.1:{free_port()}/api/"},
    }
    records = series(2)
    async with running_bot(workspace, tmp_path, broken[trouble], database=database_url) as bot:
        assert (await bot.push(records))[0] == 200
        await until(lambda: trouble in str(status(bot.context)))
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await bot.settled()
        assert status(bot.context).paused is None
    assert heard(workspace, "cpu") == short(*records)


async def test_a_revoked_token_pauses_posting_until_slack_takes_it_again(workspace, tmp_path):
    first, second = series(2)
    async with running_bot(workspace, tmp_path) as bot:
        await push_each(bot, [first])
        token, workspace.bot_token = workspace.bot_token, "xoxb-another"
        await bot.push(second)
        assert "SLACK_BOT_TOKEN" in await until(lambda: status(bot.context).paused)
        workspace.bot_token = token
        await bot.settled()
        assert status(bot.context).paused is None
    assert heard(workspace, "cpu") == short(first, second)


async def test_two_replicas_share_intake_and_delivery(workspace, tmp_path, database_url):
    records = series(30)
    workspace.faults.extend([None, "stored-drop", None, "drop"])
    async with (
        running_bot(workspace, tmp_path, database=database_url) as one,
        running_bot(workspace, tmp_path, database=database_url) as other,
    ):
        for each in records:
            answers = await asyncio.gather(one.push(each), other.push(each))
            assert sorted(answer["new"] for _, answer in answers) == [0, 1]
        await one.settled()
    assert heard(workspace, "cpu") == short(*records)


def test_a_lease_passes_on_when_it_stands_still_and_its_old_holder_can_write_no_more(context, monkeypatch):
    stalled, other = Leases(context.database), context.leases
    stalled.close()
    with monkeypatch.context() as patch:
        clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
        patch.setattr("bot.store.database.leases.time", clock)  # which has no wall clock to go by
        patch.setattr("bot.store.database.leases.LEASE_SECONDS", 6)
        assert stalled.take("work")
        assert not other.take("work")
        clock.now += 5
        with context.database.write() as connection:
            stalled.confirm(connection, "work")
        clock.now += 4
        assert (other.take("work"), stalled.is_fresh("work")) == (False, True)
        clock.now += 6
        assert (other.take("work"), stalled.is_fresh("work")) == (True, False)
    stalled.release("work")
    with context.database.write() as connection:
        other.confirm(connection, "work")
        with pytest.raises(LeaseLostError):
            stalled.confirm(connection, "work")


async def test_what_was_queued_is_posted_though_the_rules_have_changed_and_nothing_old_is(workspace, tmp_path):
    queued, old = record("Queued", "cpu/a"), record("Old", "docs/a")
    with Context.open(make_config(tmp_path)) as context:
        store(context, queued, old, announce=True)
    repo = {"areas": [{"name": "Docs", "channels": ["#general"], "prefixes": ["docs"]}]}
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await bot.settled()
        with bot.context.database.read() as connection:
            assert holds.load(connection) == {}
    assert (heard(workspace, "cpu"), heard(workspace, "general")) == (short(queued), [])


async def test_a_channel_waits_out_a_rebuild_without_a_hold(workspace, tmp_path, monkeypatch):
    tries, original = [], compose.Composer.compose

    def rebuilding_at_first(composer):
        tries.append(holds.load(composer._connection))
        if len(tries) < 3:
            raise RebuildingError("links", 1, 2)
        return original(composer)

    monkeypatch.setattr(compose.Composer, "compose", rebuilding_at_first)
    async with running_bot(workspace, tmp_path) as bot:
        await push_each(bot, records := series(1))
    assert (heard(workspace, "cpu"), tries) == (short(*records), [{}] * 3)
