"""`subscribe #123`."""

import asyncio

import pytest

from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.services.subscriptions.watch_notices import WatchNotices
from bot.store.delivery import subscriptions, watches
from bot.store.facts import repos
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
    await asyncio.to_thread(WatchNotices(bot.context).look)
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
        said = await heard(bot, workspace)
    assert sorted(said) == ["#10 copied as #11", "#10 released in v1.0.1, as #11", "#10 released in v1.1.0"]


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


def revert(git, target, title):
    git.git("revert", "--no-edit", target)
    git.git("commit", "-q", "--amend", "-m", f"{title}\n\nThis reverts commit {target}.")
    return git.git("rev-parse", "HEAD")


async def test_what_happened_during_a_stop_is_told_in_order_and_taken_back_in_reverse(workspace, tmp_path):
    git = Repository(tmp_path / "repo")
    git.commit("Start", "a.c")
    change, repo = git.commit("Enable DMA (#10)", "b.c"), {"git": str(git.folder), "poll": "0.2s"}
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await until(lambda: is_read(bot))
        await workspace.command("subscribe #10", "general")
    git.git("tag", "v1.0.0")
    reland = revert(git, revert(git, change, 'Revert "Enable DMA (#10)" (#11)'), 'Reapply "Enable DMA (#10)" (#12)')
    story = ["#10 reverted by #11", "#10 relanded in #12"]
    gone = [f"#10 was {each[4:]}, which is no longer on any branch that I follow" for each in story[::-1]]
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        messages = workspace.channel("general").messages
        expected = ["#10 released in v1.0.0"]
        for command, news in [
            (["status"], story),
            (["reset", "--hard", change], gone),
            (["reset", "--hard", reland], story),
            (["tag", "-d", "v1.0.0"], ["#10 is no longer in v1.0.0: that tag was moved or deleted"]),
        ]:
            git.git(*command)
            expected += news
            await until(lambda last=news[-1]: last in [each.text for each in messages[-1:]])
            assert await heard(bot, workspace) == expected


@pytest.mark.parametrize(("rewrites", "said"), [(0, []), (1, ["#10 is back on a branch"]), (2, [])])
async def test_topics_of_format_0002_count_as_told(workspace, tmp_path, rewrites, said):
    git, channel = Repository(tmp_path / "repo"), workspace.channel("general").id
    git.commit("Start", "a.c")
    change = git.commit("Enable DMA (#10)", "b.c")
    git.git("tag", "v1.0")
    undone = revert(git, change, 'Revert "Enable DMA (#10)" (#11)')
    facts = ["landed", undone[:12], "in v1.0", *(f"rewrite {n + 1}" for n in range(rewrites))]
    async with running_bot(workspace, tmp_path, repo={"git": str(git.folder)}) as bot:
        await until(lambda: is_read(bot))
        with bot.context.database.write() as connection:
            watches.take_as_known(connection, channel, [f"watch {change[:12]} {fact}" for fact in facts])
            watch = Subscription(channel, (only("commit", "#10"), only("repo", "quill")), "live", user_id="U1")
            subscriptions.add(connection, watch)
        assert await heard(bot, workspace) == said


def is_read(bot):
    with bot.context.database.read() as connection:
        return repos.load(connection, "quill").fingerprint
