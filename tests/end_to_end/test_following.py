"""Reading git and Gitiles sources, through to what channels hear."""

import time

import pytest

from bot.core.errors import SourceError
from bot.services.intake import sync
from handlers.preview.fake_slack import reading
from tests.support.bot import shas_in
from tests.support.followed import PAIRS, crash_after_a_batch, on_a_pair
from tests.support.history import store
from tests.support.observing import heard, short, status
from tests.support.posting import post_all
from tests.support.records import record


@pytest.fixture(params=PAIRS)
def repo(request, tmp_path, workspace):
    yield from on_a_pair(request, tmp_path, workspace)


async def test_the_first_read_is_silent_and_later_commits_are_not(repo, workspace):
    await repo.tell()
    assert workspace.calls["chat.postMessage"] == 0
    new = [repo.commit(f"Change {number}", "cpu/a") for number in range(3)]
    repo.git("mv", "cpu/a", "moved")
    moved = repo.commit("Move out")
    await repo.tell()
    await repo.tell()
    assert heard(workspace, "cpu") == short(*new, moved)
    assert repo.found().keys() == {repo.root, *new, moved}


async def test_an_interrupted_read_resumes_silently_if_first_and_else_loses_nothing(repo, workspace, monkeypatch):
    for module in ("git_log", "gitiles"):
        monkeypatch.setattr(f"bot.sources.{module}.BATCH_SIZE", 2)
    for is_first in (True, False):
        made = [repo.commit(f"Change {number}", "cpu/a") for number in range(5)]
        with pytest.raises(KeyboardInterrupt):
            repo.read(crash_after_a_batch)
        assert made[-1] not in repo.found()
        await repo.tell()
        assert repo.found().keys() >= set(made)
        assert heard(workspace, "cpu") == ([] if is_first else short(*made))


async def test_the_first_push_to_an_empty_repository_is_news(repo, workspace):
    repo.git("update-ref", "-d", "refs/heads/main")
    repo.read()
    repo.git("update-ref", "refs/heads/main", repo.root)
    await repo.tell()
    assert heard(workspace, "cpu") == short(repo.root)


def test_a_commit_lands_between_the_read_that_lacked_it_and_the_one_that_saw_it(repo):
    before = int(time.time())
    repo.read()
    backdated, postdated = repo.commit("Old", "cpu/a", when=1_100_000_000), repo.commit("Odd", "cpu/a", when=4e9)
    repo.read()
    found = repo.found()
    assert found[repo.root].landed == 1_000_000_000
    assert before <= found[backdated].landed <= found[postdated].landed <= time.time()


async def test_an_edit_made_while_merging_is_heard_however_many_merges_follow(repo, workspace, monkeypatch):
    monkeypatch.setattr("bot.sources.gitiles._MERGES_EXPLAINED", 0)
    repo.read()
    repo.git("switch", "-c", "topic")
    repo.commit("Topic", "docs/a")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-commit", "topic")
    merge = repo.commit("Merge", "gpu/amd/a")
    await repo.tell()
    assert heard(workspace, "amd") == short(merge)


async def test_a_merge_is_one_list_under_its_title(repo, workspace):
    repo.read()
    repo.git("switch", "-c", "topic")
    brought = [repo.commit(f"Step {number}", "cpu/b", when=1_100_000_000) for number in range(2)]
    elsewhere = repo.commit("Document", "docs/a")
    repo.git("switch", "main")
    merge = repo.merge("Add the vector unit", "topic")
    await repo.tell()
    (post,) = workspace.posts("cpu")
    assert reading(post).startswith("Add the vector unit")
    assert [sha for sha in shas_in([post]) if sha != merge[:7]] == short(*brought)
    assert repo.found().keys() == {repo.root, *brought, elsewhere}


async def test_branches_are_named_and_a_commit_on_several_is_heard_once(repo, workspace):
    repo.configure(branches=["main", "release-3.*"])
    repo.read()
    repo.git("switch", "-c", "release-3.1.21")
    fix = repo.commit("Fix", "cpu/b")
    repo.git("switch", "-c", "scratch")
    repo.commit("Not followed", "cpu/c")
    await repo.tell()
    assert "release-3.1.21" in reading(workspace.posts("cpu")[0])
    repo.git("switch", "main")
    repo.merge("Merge the fix", "release-3.1.21")
    both = repo.commit("On both", "cpu/a")
    repo.git("branch", "release-3.2")
    await repo.tell()
    assert heard(workspace, "cpu") == short(fix, both)


async def test_changed_patterns_announce_nothing_old(repo, workspace):
    repo.git("switch", "-c", "dev")
    old = repo.commit("Old work", "cpu/b")
    repo.read()
    for branches in (["main", "dev"], ["main"], ["*"]):
        repo.configure(branches=branches)
        await repo.tell()
        assert (old in repo.found()) == (branches != ["main"])
    assert workspace.calls["chat.postMessage"] == 0
    new = repo.commit("New work", "cpu/b")
    await repo.tell()
    assert heard(workspace, "cpu") == short(new)


@pytest.mark.parametrize("rewrites", [True, False], ids=["rewrite", "rewind"])
async def test_a_force_push_gives_one_notice_to_those_who_heard(repo, workspace, rewrites):
    unheard = repo.commit("From before the bot", "gpu/amd/a")
    repo.read()
    lost = [repo.commit(f"Change {number}", "cpu/a") for number in range(2)]
    await repo.tell()
    repo.git("reset", "--hard", repo.root)
    new = [repo.commit("Rewritten", "cpu/a")] if rewrites else []
    await repo.tell()
    await repo.tell()
    assert (len(repo.notices()), shas_in(repo.notices()), repo.notices("amd")) == (1, short(*lost), [])
    assert heard(workspace, "cpu") == short(*lost, *new)
    assert repo.found().keys() == {repo.root, *new}
    assert unheard not in repo.found()


async def test_commits_that_come_back_are_found_again_and_heard_once(repo, workspace):
    repo.read()
    told = repo.commit("Told", "cpu/a")
    await repo.tell()
    untold = repo.commit("Gone before it was posted", "cpu/a")
    repo.read()
    repo.git("reset", "--hard", repo.root)
    await repo.tell()
    assert heard(workspace, "cpu") == shas_in(repo.notices()) == short(told)
    repo.git("reset", "--hard", untold)
    await repo.tell()
    assert heard(workspace, "cpu") == short(told, untold)
    assert repo.found().keys() == {repo.root, told, untold}


async def test_a_force_push_undone_before_its_notice_is_sent_gets_none(repo):
    repo.read()
    tip = repo.commit("Change", "cpu/a")
    await repo.tell()
    for target in (repo.root, tip):
        repo.git("reset", "--hard", target)
        repo.read()
    await repo.tell()
    assert repo.notices() == []


async def test_a_deleted_branch_and_a_pushed_tag_say_nothing(repo, workspace):
    repo.configure(branches=["*"])
    repo.read()
    repo.git("switch", "-c", "topic")
    repo.commit("Try", "cpu/a")
    await repo.tell()
    repo.git("switch", "main")
    repo.git("branch", "-D", "topic")
    repo.git("tag", "-a", "v1.0.0", "-m", "One")
    await repo.tell()
    assert workspace.calls["chat.postMessage"] == 1
    assert repo.found().keys() == {repo.root}


async def test_a_release_tagged_off_the_branch_has_what_it_was_cut_from(repo, workspace):
    repo.git("tag", "v1.0.0")
    included = repo.commit("Included", "cpu/a")
    repo.read()
    repo.git("switch", "--detach")
    version = repo.commit("Set the version", "cpu/version")
    repo.git("tag", "v1.1.0")
    repo.git("switch", "main")
    later = repo.commit("Later", "cpu/a")
    await repo.tell()
    assert repo.found("v1.0.0..v1.1.0").keys() == {included, version}
    assert repo.found("since last release").keys() == {later}
    assert heard(workspace, "cpu") == short(later)


async def test_a_commit_pushed_as_a_record_first_is_heard_once(repo, workspace):
    repo.read()
    sha = repo.commit("Change", "cpu/a")
    store(repo.context, record("Change", "cpu/a", sha=sha, parents=[repo.root]), announce=True)
    await post_all(repo.context)
    later = repo.commit("Later", "cpu/a")
    await repo.tell()
    assert heard(workspace, "cpu") == short(sha, later)


def test_a_failed_read_shows_in_the_status_and_forgets_nothing(repo):
    repo.read()
    repo.configure(branches=["mian"])
    with pytest.raises(SourceError):
        repo.read()
    assert "mian" in status(repo.context).sources[0].problems[0]
    assert repo.found().keys() == {repo.root}
    repo.configure()
    repo.read()
    assert status(repo.context).sources[0].problems == []


def test_a_recent_read_by_any_process_will_do_and_so_will_its_failure(repo):
    def rely_on_it():
        return sync.sync(repo.context, repo.context.repos["quill"], source=None, since=0)

    repo.read()
    assert rely_on_it()
    repo.configure(branches=["mian"])
    for attempt in (repo.read, rely_on_it):
        with pytest.raises(SourceError, match="mian"):
            attempt()


@pytest.mark.parametrize("is_followed_at_first", [True, False])
async def test_a_fix_that_was_read_silently_is_announced_when_it_is_merged(repo, workspace, is_followed_at_first):
    repo.git("switch", "-c", "release")
    fix = repo.commit("Hotfix", "cpu/b")
    repo.git("switch", "main")
    repo.commit("Old work", "cpu/c")
    if not is_followed_at_first:
        repo.read()
    repo.configure(branches=["*"])
    await repo.tell()
    repo.git("switch", "release")
    repo.merge("Catch up", "main")
    await repo.tell()
    assert workspace.calls["chat.postMessage"] == 0
    repo.git("switch", "main")
    merge = repo.merge("Merge the hotfix", "release")
    await repo.tell()
    assert [sha for sha in heard(workspace, "cpu") if sha != merge[:7]] == short(fix)
    assert merge not in repo.found()


@pytest.mark.parametrize("branch", ["main", "release"])
async def test_history_that_leaves_and_returns_is_no_news(repo, workspace, branch):
    repo.configure(branches=["*"])
    repo.git("switch", "-C", branch)
    old = [repo.commit(f"Old {number}", "cpu/a") for number in range(3)]
    for target in (old[-1], repo.root, old[-1]):
        repo.git("reset", "--hard", target)
        await repo.tell()
    assert (repo.found().keys(), workspace.calls["chat.postMessage"]) == ({repo.root, *old}, 0)


async def test_a_channel_that_was_told_of_a_removal_is_told_of_the_return(repo, workspace):
    repo.read()
    sha = repo.commit("Change", "cpu/a")
    for target in (sha, repo.root, sha):
        repo.git("reset", "--hard", target)
        await repo.tell()
    assert (heard(workspace, "cpu"), shas_in(repo.notices())) == (short(sha), short(sha, sha))


async def test_a_push_is_one_message_across_batches_and_a_kill(repo, workspace, monkeypatch):
    for module in ("git_log", "gitiles"):
        monkeypatch.setattr(f"bot.sources.{module}.BATCH_SIZE", 2)
    repo.read()
    repo.git("switch", "-c", "topic")
    brought = [repo.commit(f"Step {number}", "cpu/b") for number in range(5)]
    repo.git("switch", "main")
    repo.merge("Add the vector unit", "topic")
    with pytest.raises(KeyboardInterrupt):
        repo.read(crash_after_a_batch)
    await post_all(repo.context)
    await repo.tell()
    (post,) = workspace.posts("cpu")
    assert set(shas_in([post])) >= set(short(*brought))


def test_an_annotated_tag_is_a_release(repo):
    repo.git("tag", "-a", "v1.0.0", "-m", "One")
    included = repo.commit("Included", "cpu/a")
    repo.git("tag", "-a", "v1.1.0", "-m", "Two")
    repo.git("tag", "of-a-tree", "HEAD^{tree}")
    repo.read()
    repo.commit("Later", "cpu/a")
    repo.read()
    assert repo.found("in v1.1.0").keys() == {included}


@pytest.fixture
def clock(monkeypatch):
    """Sets how far the clock is ahead."""
    real = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: real() + seconds)


def test_a_clock_that_ran_fast_stops_no_read_and_leaves_no_commit_in_the_future(repo, clock):
    began = int(time.time())
    clock(7200)
    repo.read()
    early = repo.commit("Under the fast clock", "cpu/a")
    repo.read()
    clock(0)
    later = repo.commit("After", "cpu/a")
    repo.read()
    found = repo.found()
    assert began <= found[early].landed <= found[later].landed <= time.time()
    assert status(repo.context).sources[0].read_at <= time.time()


def test_a_clock_that_runs_slow_dates_nothing(repo, clock):
    began = int(time.time())
    early = repo.commit("Before", "cpu/a")
    repo.read()
    clock(-400 * 86400)
    later = repo.commit("Under the slow clock", "cpu/a")
    repo.read()
    clock(0)
    found = repo.found()
    assert began <= found[early].landed <= found[later].landed <= time.time()
