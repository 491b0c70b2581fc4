"""Wrong clocks, frozen replicas and restored databases, none of which may make a channel hear anything twice."""

import asyncio
import sqlite3
import time
from contextlib import closing
from email.utils import formatdate

import pytest

from bot.core.query.timespans import WEEK
from bot.services.posting import channel as sending
from bot.services.posting import lists, repeats
from bot.services.posting.dispatcher import Dispatcher
from bot.slack.client import Slack
from bot.slack.failures import SlackError
from bot.store.database import leases
from bot.store.delivery import messages
from bot.store.delivery.holds import Hold, HoldTimer
from handlers.preview.fake_slack import reading
from tests.support.bot import AREAS, running_bot, until
from tests.support.observing import has_read, heard, short, stuck
from tests.support.posting import queue_due
from tests.support.records import record
from tests.support.repository import Repository


def series(count):
    return [record(f"Change {number}", "cpu/a", when=time.time() - 1000 + number) for number in range(count)]


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
        one.backup(other)


@pytest.mark.parametrize("step", [3600, -3600])
async def test_an_unclear_post_is_found_whatever_our_clock_says(workspace, tmp_path, monkeypatch, step):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + step)
    monkeypatch.setattr("aiohttp.web_response.rfc822_formatted_time", lambda: formatdate(real(), usegmt=True))
    monkeypatch.setattr(sending, "SECOND_LOOK_SECONDS", 1.1)
    workspace.history_lag = 1
    workspace.faults.append("stored-drop")
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(series(1))
        await bot.settled()
    assert workspace.calls["chat.postMessage"] == 1


def test_a_hold_is_never_longer_than_it_was_meant_to_be(monkeypatch):
    timer, now = HoldTimer(), time.time()
    known = {"set back since": Hold("", 1, now + 3600, 5), "C1": Hold("", 0, now + 600, 600)}
    assert 0 < timer.seconds_left(known, "set back since") <= 5
    assert timer.seconds_left(known, "C1") > 500
    monkeypatch.setattr(time, "time", lambda: now + 3600)
    assert timer.seconds_left(known, "C1") > 500


async def test_a_repeat_that_a_lagging_history_hid_is_deleted_by_the_next_process(workspace, tmp_path, monkeypatch):
    workspace.history_lag = 600
    workspace.faults.append("stored-drop")
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(records := series(1))
        await bot.settled()
    assert heard(workspace, "cpu") == short(*records) * 2
    workspace.history_lag = 0
    monkeypatch.setattr(repeats, "LOOKS", (0, 0))
    async with running_bot(workspace, tmp_path):
        await until(lambda: heard(workspace, "cpu") == short(*records))


@pytest.mark.parametrize(("step", "posts"), [("joined", 1), ("post", 2)])
async def test_a_replica_that_froze_just_before_sending(workspace, tmp_path, database_url, monkeypatch, step, posts):
    """Frozen before its last check, it sends nothing. Frozen after that, it deletes what it sent."""
    monkeypatch.setattr(leases, "LEASE_SECONDS", 1.0)
    monkeypatch.setattr(sending, "_CLEARANCE_SECONDS", 0)
    frozen, thawed, original = asyncio.Event(), asyncio.Event(), getattr(Slack, step)

    async def freeze(*arguments, **options):
        with one.context.database.read() as connection:
            is_about_to_send = bool(messages.attempted(connection))
        if is_about_to_send and not frozen.is_set():
            one.context.leases.close()
            frozen.set()
            await thawed.wait()
        return await original(*arguments, **options)

    take_a_round = Dispatcher.take_a_round

    async def unless_frozen(dispatcher):
        if frozen.is_set() and dispatcher._context is one.context:
            await thawed.wait()
        return await take_a_round(dispatcher)

    monkeypatch.setattr(Slack, step, freeze)
    monkeypatch.setattr(Dispatcher, "take_a_round", unless_frozen)
    async with running_bot(workspace, tmp_path, database=database_url) as one:
        await one.push(records := series(1))
        await frozen.wait()
        async with running_bot(workspace, tmp_path, database=database_url) as other:
            await other.settled()
        thawed.set()
        await one.push(later := record("Later", "cpu/a"))
        await one.settled()
    assert (heard(workspace, "cpu"), workspace.calls["chat.postMessage"]) == (short(*records, later), posts + 1)


@pytest.mark.parametrize("count", [1, 60, 130], ids=["a post", "a thread", "a summary"])
async def test_after_an_older_copy_is_put_back_only_what_is_new_is_posted(workspace, tmp_path, monkeypatch, count):
    monkeypatch.setattr(lists, "MAX_LISTED", 100)
    before, *forgotten, new = series(count + 2)
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(before)
        await bot.settled()
        copy_database(tmp_path / "commitcast.db", tmp_path / "copy.db")
        await bot.push(record("Never sent again, so that the ids differ", "docs/a"))
        await bot.push(forgotten)
        await bot.settled()
    had = list(workspace.posts("cpu"))
    copy_database(tmp_path / "copy.db", tmp_path / "commitcast.db")
    # What is recalled by one process must also serve the next.
    for records in ([new], forgotten):
        async with running_bot(workspace, tmp_path) as bot:
            await bot.push(records)
            await bot.settled()
    assert workspace.posts("cpu")[:-1] == had
    assert heard(workspace, "cpu")[-1:] == short(new)


async def test_a_copy_that_was_taken_while_a_thread_waited(workspace, tmp_path):
    def take_a_copy():
        workspace.pick_fault = None
        copy_database(tmp_path / "commitcast.db", tmp_path / "copy.db")

    workspace.faults.append(None)
    workspace.pick_fault = take_a_copy
    async with running_bot(workspace, tmp_path) as bot:
        await bot.push(records := series(90))
        await bot.settled()
    copy_database(tmp_path / "copy.db", tmp_path / "commitcast.db")
    async with running_bot(workspace, tmp_path) as bot:
        await bot.settled()
    assert heard(workspace, "cpu") == short(*records)


async def test_a_recalled_post_is_still_edited_and_a_digest_is_not_repeated(workspace, tmp_path):
    original = record("Unroll loops", "cpu/a", when=time.time())
    for is_restored in (False, True):
        async with running_bot(workspace, tmp_path) as bot:
            copy_database(tmp_path / "commitcast.db", tmp_path / "copy.db")
            await bot.push(original)
            queue_due(bot.context, time.time() + WEEK)
            await bot.settled()
            if is_restored:
                await bot.push(record("Undo", "docs/a", body=f"This reverts commit {original['commit']}."))
                await bot.settled()
        copy_database(tmp_path / "copy.db", tmp_path / "commitcast.db")
    (digest,) = workspace.posts("cpu", "commitcast_digest")
    posts = workspace.posts("cpu")
    assert [post.edited for post in posts if "Undo" not in post.text] == [True]
    assert "Unroll loops" in reading(digest)


async def test_a_channel_is_told_of_each_removal_and_return_but_not_again_after_a_restore(workspace, tmp_path):
    source = Repository(tmp_path / "source")
    first, repo = source.commit("Begin", "docs/a"), {"git": "source", "poll": "100ms"}

    def told():
        return [reading(each).split("\n")[0].split(" main ")[1] for each in workspace.posts("cpu", "commitcast_notice")]

    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await has_read(bot, first)
        tip = source.commit("Work", "cpu/a")
        await until(lambda: heard(workspace, "cpu"))
        for number, target in enumerate((first, tip, first), 1):
            await bot.settled()
            copy_database(tmp_path / "commitcast.db", tmp_path / "copy.db")
            source.git("reset", "--hard", target)
            await until(lambda number=number: len(told()) == number)
    copy_database(tmp_path / "copy.db", tmp_path / "commitcast.db")
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await has_read(bot, first)
        await bot.settled()
    removed, back = "removed 1 commit announced here", "brought back 1 commit that had been removed"
    assert (told(), heard(workspace, "cpu")) == ([removed, back, removed], short(tip))


async def test_a_commit_that_left_before_its_turn_is_posted_when_it_returns(workspace, tmp_path):
    source = Repository(tmp_path / "source")
    first = source.commit("Begin", "docs/a")
    workspace.channel("cpu").archived = True
    async with running_bot(workspace, tmp_path, repo={"git": "source", "poll": "100ms"}) as bot:
        await has_read(bot, first)
        tip = source.commit("Work", "cpu/a")
        await stuck(bot.context, "is_archived")
        source.git("reset", "--hard", first)
        await has_read(bot, first)
        workspace.channel("cpu").archived = False
        await bot.settled()
        assert workspace.channel("cpu").messages == []
        source.git("reset", "--hard", tip)
        await has_read(bot, tip)
        await bot.settled()
    assert (len(workspace.channel("cpu").messages), heard(workspace, "cpu")) == (1, short(tip))


async def test_after_a_restore_the_next_digest_has_what_the_forgotten_one_lacked(workspace, tmp_path):
    now, repo = time.time(), {"areas": [AREAS[1] | {"notify": ["weekly"]}]}
    early, late = (record(title, "cpu/a", when=now) for title in ("Early", "Late"))
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        copy_database(tmp_path / "commitcast.db", tmp_path / "copy.db")
        await bot.push(early)
        queue_due(bot.context, now + WEEK)
        await bot.settled()
    copy_database(tmp_path / "copy.db", tmp_path / "commitcast.db")
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await bot.push(early)
        await bot.push(late)
        for weeks in (1, 2):
            queue_due(bot.context, now + weeks * WEEK)
            await bot.settled()
    digests = map(reading, workspace.posts("cpu", "commitcast_digest"))
    assert [("Early" in each, "Late" in each) for each in digests] == [(True, False), (False, True)]


async def test_a_removal_is_told_however_an_unclear_post_of_the_commit_is_found(workspace, tmp_path, monkeypatch):
    """The next process finds the post by reading the channel, since its search for that one post always fails."""

    async def refuse(*_):
        raise SlackError("ratelimited", retry_after=0.1)

    monkeypatch.setattr(Slack, "find_posts", refuse)
    source = Repository(tmp_path / "source")
    first, repo = source.commit("Begin", "docs/a"), {"git": "source", "poll": "100ms"}
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await has_read(bot, first)
        workspace.faults.append("stored-drop")
        tip = source.commit("Work", "cpu/a")
        await until(lambda: heard(workspace, "cpu"))
        source.git("reset", "--hard", first)
        await has_read(bot, first)
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await until(lambda: workspace.posts("cpu", "commitcast_notice"))
    (notice,) = workspace.posts("cpu", "commitcast_notice")
    assert "removed 1 commit" in reading(notice)
    assert heard(workspace, "cpu") == short(tip)
