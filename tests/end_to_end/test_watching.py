"""`subscribe #123`."""

import asyncio

import pytest

from bot.render.wording import Wording
from bot.services.subscriptions.watch_notices import WatchNotices
from handlers.preview.fake_slack import reading
from tests.support.bot import URL, running_bot, until
from tests.support.chatting import land
from tests.support.records import record
from tests.support.repository import Repository


@pytest.fixture
async def bot(workspace, tmp_path, database_url):
    async with running_bot(workspace, tmp_path, database=database_url) as running:
        yield running


async def heard(bot, workspace, channel="general"):
    """What has been said of watched changes, once there is no more to say."""
    await asyncio.to_thread(WatchNotices(bot.context, Wording(bot.context.config)).look)
    bot.wake()
    await bot.settled()
    return [message.text for message in workspace.channel(channel).messages if "Watched here" in reading(message)]


def stored(bot):
    with bot.context.reading() as history:
        return history.last_id


def undoing(title, target):
    return record(title, "lib/a.c", body=f"This reverts commit {target['commit']}.\n\nIt smudges.")


async def test_each_thing_that_happens_afterwards_is_told_once(bot, workspace):
    change = record("Enable DMA (#10)", "lib/a.c")
    await land(bot, change, revert := undoing('Revert "Enable DMA (#10)" (#11)', change))
    answer = reading(await workspace.command("tell me when #10 is relanded", "general"))
    assert "You now watch" in answer and "reverted by #11" in answer
    await workspace.command("subscribe #10", "general")
    assert "already" in reading(await workspace.command(f"subscribe {URL}/pull/10", "general"))
    await land(bot, reland := undoing('Reapply "Enable DMA (#10)" (#12)', revert), record("Other (#13)", "lib/a.c"))
    await land(bot, record("Fix DMA (#14)", "lib/a.c", body=f"Fixes a regression from {reland['commit']}."))
    # The bot finds it by itself.
    await until(lambda: "#14" in reading(workspace.channel("general").messages[-1]))
    assert await heard(bot, workspace) == ["#10 relanded in #12", "#10 fixed or followed up by #14"]
    assert "Other" in reading(await workspace.command("", "general"))
    assert "Stopped" in reading(await workspace.command(f"unsubscribe {change['commit'][:8]}", "general"))
    await land(bot, undoing("Revert it again (#15)", reland))
    assert len(await heard(bot, workspace)) == 2


async def test_a_review_can_be_watched_before_it_lands(bot, workspace):
    asked = await workspace.command("subscribe #10 #20", "general")
    assert "No commit has the number #10, #20" in reading(asked)
    assert "when it lands" in reading(await workspace.click(asked, "Subscribe anyway", "general"))
    (sha,) = await land(bot, record("Enable DMA (#10)", "lib/a.c"))
    assert await heard(bot, workspace) == [f"#10 landed as {sha}"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{URL}/commit/abc1234", "I know no commit"),
        ("#10 weekly", "no time, count or cadence"),
        ("#10 docs/", "no other terms"),
    ],
)
async def test_what_cannot_be_watched_is_refused(workspace, tmp_path, text, reason):
    async with running_bot(workspace, tmp_path):
        assert reason in reading(await workspace.command(f"subscribe {text}", "general"))
        assert "Nothing is followed" in reading(await workspace.command("subscriptions", "general"))


async def test_a_copy_and_each_first_release_are_told_even_after_a_stop(workspace, tmp_path):
    git = Repository(tmp_path / "repo")
    git.commit("Start", "a.c")
    git.git("tag", "v1.0.0")
    change = git.commit("Fix the totals (#10)", "b.c")
    repo = {"git": str(git.folder)}

    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await until(lambda: stored(bot))
        assert "So far: landed" in reading(await workspace.command("subscribe #10", "general"))
    git.git("checkout", "-q", "-b", "stable", "v1.0.0")
    git.git("cherry-pick", "-x", change)
    git.git("commit", "-q", "--amend", "-m", f"Fix the totals (#11)\n\n(cherry picked from commit {change})")
    git.git("tag", "v1.0.1")
    git.git("checkout", "-q", "main")
    git.git("tag", "v1.1.0")
    git.commit("Later", "a.c")
    git.git("tag", "v1.2.0")
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await until(lambda: sum("released in" in each.text for each in workspace.channel("general").messages) == 2)
        said = set(await heard(bot, workspace))
    assert said == {"#10 copied as #11", "#10 released in v1.0.1, as #11", "#10 released in v1.1.0"}


async def test_a_force_push_that_removes_the_commit_is_told_and_so_is_its_return(workspace, tmp_path):
    git = Repository(tmp_path / "repo")
    start, change = git.commit("Start", "a.c"), git.commit("Fix the totals (#10)", "b.c")
    async with running_bot(workspace, tmp_path, repo={"git": str(git.folder), "poll": "0.2s"}) as bot:
        await until(lambda: stored(bot))
        await workspace.command("subscribe #10", "general")
        for count, tip in enumerate((start, change, start), 1):
            git.git("reset", "-q", "--hard", tip)
            messages = workspace.channel("general").messages
            await until(lambda: sum("Watched here" in reading(each) for each in messages) == count)  # noqa: B023
        gone = "#10 is no longer on any branch that I follow"
        assert await heard(bot, workspace) == [gone, "#10 is back on a branch", gone]
