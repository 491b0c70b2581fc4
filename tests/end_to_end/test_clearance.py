"""What a channel that is shared with another organisation hears of a private repository, and when."""

import json
import time

import pytest

from bot.core.query.timespans import WEEK
from bot.render import notices
from bot.services.channels.clearance import consent_wanted
from bot.services.context import Context
from bot.services.posting import backlog, dispatcher
from bot.services.posting import channel as sending
from bot.store.delivery import outbox
from handlers.preview.fake_slack import reading
from tests.support.bot import make_config, running_bot, until
from tests.support.observing import heard, short, status, stuck
from tests.support.posting import queue_due
from tests.support.records import record


def repos(channel="#cpu", **private):
    """`vault` is private and `quill` public, and both post to the channel."""
    return [
        {"name": "vault", "areas": [{"name": "Keys", "channels": [channel], "prefixes": ["keys"]}], **private},
        {"name": "quill", "public": True, "areas": [{"name": "CPU", "channels": ["#cpu"], "prefixes": ["cpu"]}]},
    ]


def secret(title="Secret plan", **options):
    return record(title, "keys/a", **options)


def leaks(workspace, channel="cpu"):
    said = json.dumps([message.as_json() for message in workspace.channel(channel).messages])
    return [word for word in ("Secret", "vault", "Keys") if word in said]


async def test_private_commits_wait_for_consent_and_hold_up_no_public_one(workspace, tmp_path, database_url):
    channel = workspace.channel("cpu")
    channel.shared = True
    first, public, second = secret(), record("Open", "cpu/a"), secret("Secret sequel")
    async with running_bot(workspace, tmp_path, repos=repos(), database=database_url) as bot:
        for each, repo in ((first, "vault"), (public, "quill"), (second, "vault")):
            await bot.push(each, repo)
        await bot.settled()
        (row,) = status(bot.context).channels
    assert (heard(workspace, "cpu"), leaks(workspace)) == (short(public), [])
    assert (row.name, row.waiting, row.needs_mending) == ("#cpu", 2, True)
    assert f'share_with = ["{channel.id}"]' in row.problem
    async with running_bot(workspace, tmp_path, repos=repos(share_with=[channel.id]), database=database_url) as bot:
        await until(lambda: not status(bot.context).channels)
    assert heard(workspace, "cpu") == short(public, first, second)


async def test_a_process_that_does_not_know_the_repository_leaves_what_waits_for_consent(workspace, tmp_path):
    workspace.channel("cpu").shared = True
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        await bot.push(secret(), "vault")
        await bot.settled()
    with Context.open(make_config(tmp_path, repos=repos()[1:])) as context:
        queue_due(context, time.time())
        assert [row.waiting for row in status(context).channels] == [1]


def test_the_line_to_add_keeps_the_channels_that_are_there(tmp_path):
    vault = make_config(tmp_path, repos=repos(share_with=["C0EARLIER1"])).repos[0]
    assert consent_wanted(vault, "C0NEWCOMER").endswith('share_with = ["C0EARLIER1", "C0NEWCOMER"]')
    assert consent_wanted(vault, "C0NEWCOMER", is_inside=True).endswith('readers = ["#cpu", "C0NEWCOMER"]')


async def test_a_channel_that_stops_being_shared_gets_what_waited(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatcher, "ASK_AGAIN_SECONDS", 0.2)
    workspace.channel("cpu").shared = True
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        await bot.push(commit := secret(), "vault")
        await stuck(bot.context, "share_with")
        workspace.channel("cpu").shared = False
        assert await until(lambda: heard(workspace, "cpu")) == short(commit)


@pytest.mark.parametrize("fault", ["refuse:service_unavailable", "refuse:invalid_blocks", "drop"])
async def test_a_message_is_cleared_again_before_each_try_and_keeps_its_public_part(workspace, tmp_path, fault):
    def share_the_channel():
        workspace.channel("cpu").shared, workspace.pick_fault = True, None
        return fault

    workspace.channel("cpu").archived, workspace.pick_fault = True, share_the_channel
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        await bot.push(secret(), "vault")
        await bot.push(public := record("Open", "cpu/a"))
        workspace.channel("cpu").archived = False
        await stuck(bot.context, "share_with")
        await bot.settled()
    assert (heard(workspace, "cpu"), leaks(workspace)) == (short(public), [])


async def test_a_channel_that_becomes_shared_while_a_message_waits_its_turn(workspace, tmp_path, monkeypatch):
    spend = sending.Pace.spend

    async def share_the_channel(pace):
        await spend(pace)
        workspace.channel("cpu").shared = True

    monkeypatch.setattr(sending.Pace, "spend", share_the_channel)
    monkeypatch.setattr(sending, "_CLEARANCE_SECONDS", 0)
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        await bot.push(secret(), "vault")
        await stuck(bot.context, "share_with")
    assert workspace.calls["chat.postMessage"] == 0


async def test_a_message_composed_while_its_repository_was_public_waits_once_it_is_not(workspace, tmp_path):
    workspace.channel("cpu").shared, workspace.pick_fault = True, lambda: "refuse:service_unavailable"
    async with running_bot(workspace, tmp_path, repos=repos(public=True)) as bot:
        await bot.push(secret(), "vault")
        await stuck(bot.context, "service_unavailable")
    workspace.pick_fault = None
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        await stuck(bot.context, "share_with")
    assert leaks(workspace) == []


async def test_an_edit_waits_for_consent(workspace, tmp_path):
    original = secret()
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        await bot.push(original, "vault")
        await bot.settled()
        workspace.channel("cpu").shared = True
        await bot.push(record("Undo", "docs/a", body=f"This reverts commit {original['commit']}."), "vault")
        await stuck(bot.context, "share_with")
        assert [message.edited for message in workspace.posts("cpu")] == [False]
        workspace.channel("cpu").shared = False
        backlog.retry(bot.context)
        await until(lambda: workspace.posts("cpu")[0].edited)


async def test_a_shared_channel_that_takes_a_name_hears_nothing_and_the_old_one_gets_it_all(workspace, tmp_path):
    async with running_bot(workspace, tmp_path, repos=repos("#amd")):
        await until(lambda: workspace.calls["conversations.list"])
    workspace.channel("amd").name = "amd-internal"
    workspace.add_channel("amd", shared=True)
    first, second = secret(), secret("Secret sequel")
    async with running_bot(workspace, tmp_path, repos=repos("#amd")) as bot:
        await bot.push(first, "vault")
        await stuck(bot.context, "share_with")
    async with running_bot(workspace, tmp_path, repos=repos("#amd-internal")) as bot:
        await bot.push(second, "vault")
        await until(lambda: not status(bot.context).channels)
    assert (workspace.channel("amd").messages, heard(workspace, "amd-internal")) == ([], short(first, second))


@pytest.mark.parametrize("was_shared", [False, True])
async def test_a_subscription_waits_only_for_what_it_was_promised(workspace, tmp_path, was_shared):
    workspace.channel("general").shared = was_shared
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        await bot.push(record("Guide", "docs/a"))
        await workspace.command("subscribe docs/", "general")
        await bot.settled()
        workspace.channel("general").shared = True
        await bot.push(record("Secret guide", "docs/a"), "vault")
        await bot.settled()
        assert len(status(bot.context).channels) == (0 if was_shared else 1)
        assert workspace.channel("general").id not in reading(await workspace.command("status", "amd"))
    assert leaks(workspace, "general") == []


async def test_the_private_part_of_a_digest_follows_once_it_is_cleared(workspace, tmp_path):
    channel = workspace.channel("cpu")
    channel.shared = True
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        await bot.push(secret(when=time.time()), "vault")
        await bot.push(record("Open", "cpu/a", when=time.time()))
        queue_due(bot.context, time.time() + WEEK)
        await bot.settled()
        assert leaks(workspace) == []
        channel.shared = False
        backlog.retry(bot.context)
        await bot.settled()
    digests = map(reading, workspace.posts("cpu", "commitcast_digest"))
    assert [("Open" in each, "Secret" in each) for each in digests] == [(True, False), (False, True)]


async def test_a_notice_is_given_once_and_under_clearance(workspace, tmp_path):
    workspace.channel("cpu").shared = True
    moved = notices.headed("Secret folder moved", "It is elsewhere.")
    async with running_bot(workspace, tmp_path, repos=repos()) as bot:
        for _ in range(2):
            with bot.context.database.write() as connection:
                for address in ("#amd", "#cpu"):
                    outbox.tell_once(connection, address, "move", moved, ["vault"])
                outbox.tell_once(connection, "#cpu", "other", moved, ["vault"], notices.headed("Something", "moved"))
            await bot.settled()
        assert (await stuck(bot.context, "share_with")).waiting == 1
    assert [reading(each).split()[0] for name in ("amd", "cpu") for each in workspace.channel(name).messages] == [
        "Secret",
        "Something",
    ]
