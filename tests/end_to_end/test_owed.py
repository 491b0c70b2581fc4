"""What a channel is owed depends on the history, its subscriptions and what it has heard, and on nothing else."""

import time

import pytest

from bot.core.index.subscriptions import Subscription
from bot.core.links import examine
from bot.core.query.query import only
from bot.core.query.timespans import WEEK
from bot.render import posts
from bot.services.context import Context
from bot.services.subscriptions.watch_notices import WatchNotices
from bot.store.delivery import outbox, subscriptions
from bot.store.derived import derivations
from handlers.preview.fake_slack import reading
from tests.support.bot import AREAS, make_config
from tests.support.followed import on_a_pair
from tests.support.history import store
from tests.support.observing import heard, short, status
from tests.support.posting import owed, post_all, queue_due
from tests.support.records import record

STABLE = {"name": "Stable", "channels": ["#general"], "prefixes": ["cpu"], "branches": ["release/*"]}


@pytest.fixture(params=["git, sqlite", "git, postgresql"])
def repo(request, tmp_path, workspace):
    """#cpu follows every branch, and #general only release branches, of which there is one."""
    for made in on_a_pair(request, tmp_path, workspace):
        made.git("branch", "release/1")
        made.configure(branches=["*"], areas=[AREAS[1], STABLE])
        made.read()
        yield made


def subscribe(context, channel, *clauses):
    with context.database.write() as connection:
        subscriptions.add(connection, Subscription(channel, clauses, "live"))


def notices(repo, channel):
    return [each.text for each in repo.notices(channel)]


@pytest.mark.parametrize("reads_between", [False, True])
async def test_cutting_a_branch_announces_only_its_own_commits(repo, workspace, reads_between):
    work = repo.commit("Work", "cpu/a")
    if reads_between:
        await repo.tell()
    repo.git("switch", "-c", "release/2")
    fix = repo.commit("Fix", "cpu/a")
    await repo.tell()
    assert (heard(workspace, "cpu"), heard(workspace, "general")) == (short(work, fix), short(fix))


@pytest.mark.parametrize("reads_between", [False, True])
async def test_a_new_branchs_fix_is_announced_though_main_has_merged_it(repo, workspace, reads_between):
    repo.commit("Work", "cpu/a")
    repo.git("switch", "-c", "release/2")
    fix = repo.commit("Fix", "cpu/b")
    if reads_between:
        await repo.tell()
    repo.git("switch", "main")
    repo.commit("More work", "cpu/a")
    repo.merge("Merge the release", "release/2")
    repo.git("branch", "release/3")
    await repo.tell()
    assert heard(workspace, "general") == short(fix)


async def test_a_commit_that_was_dropped_from_another_branch_is_news_on_the_areas_own(repo, workspace):
    repo.git("switch", "-c", "staging")
    work = repo.commit("Work", "cpu/a")
    await repo.tell()
    repo.git("reset", "--hard", repo.root)
    await repo.tell()
    repo.git("branch", "-f", "release/1", work)
    await repo.tell()
    assert heard(workspace, "cpu") == heard(workspace, "general") == short(work)
    assert "on release/1" in reading(*workspace.posts("general"))
    assert [text.split()[1] for text in notices(repo, "cpu")] == ["force", "push"]


async def test_a_force_push_to_an_areas_own_branch_is_told_there_alone_and_so_is_the_return(repo, workspace):
    work = repo.commit("Work", "cpu/a")
    for tip in (work, repo.root, work):
        repo.git("branch", "-f", "release/1", tip)
        await repo.tell()
    assert notices(repo, "general") == [
        "A force push to release/1 removed 1 commit announced here",
        "A push to release/1 brought back 1 commit that had been removed",
    ]
    assert (heard(workspace, "general"), notices(repo, "cpu")) == (short(work), [])


async def test_a_channel_that_no_longer_follows_a_branch_is_not_told_that_its_commit_is_back(repo):
    work = repo.commit("Work", "cpu/a")
    for tip in (work, repo.root):
        repo.git("branch", "-f", "release/1", tip)
        await repo.tell()
    repo.configure(branches=["*"], areas=[AREAS[1]])
    await repo.tell()
    assert len(notices(repo, "general")) == 1


async def test_a_commit_that_left_the_areas_branch_before_its_turn_is_posted_only_when_it_returns(repo, workspace):
    work = repo.commit("Work", "cpu/a")
    for tip in (work, repo.root):
        repo.git("branch", "-f", "release/1", tip)
        repo.read()
    await repo.tell()
    assert workspace.channel("general").messages == []
    repo.git("branch", "-f", "release/1", work)
    await repo.tell()
    assert (heard(workspace, "general"), notices(repo, "general")) == (short(work), [])


async def test_a_post_is_edited_back_when_a_force_push_removes_the_revert_and_again_when_it_returns(repo, workspace):
    work = repo.commit("Unroll loops", "cpu/a")
    await repo.tell()
    revert, is_marked = repo.commit("Undo", "docs/a", body=f"This reverts commit {work}."), []
    for tip in (revert, work, revert):
        repo.git("reset", "--hard", tip)
        await repo.tell()
        is_marked.append("reverted by" in reading(workspace.posts("cpu")[0]))
    assert is_marked == [True, False, True]


@pytest.mark.parametrize("reads_between", [False, True])
async def test_a_revert_counts_in_a_branchs_channel_only_once_it_is_on_that_branch(repo, workspace, reads_between):
    repo.git("branch", "-f", "release/1", work := repo.commit("Unroll loops", "cpu/a"))
    if reads_between:
        await repo.tell()
    revert = repo.commit("Undo", "docs/a", body=f"This reverts commit {work}.")
    await repo.tell()
    assert heard(workspace, "general") == short(work)
    repo.git("branch", "-f", "release/1", revert)
    await repo.tell()
    original, undoing = map(reading, workspace.posts("general"))
    assert "reverted by" in original and "on release/1" in undoing


async def test_a_revert_on_a_release_branch_marks_only_the_post_for_that_branch(repo, workspace):
    repo.git("branch", "-f", "release/1", work := repo.commit("Unroll loops", "cpu/a"))
    await repo.tell()
    repo.git("switch", "release/1")
    repo.commit("Undo", "cpu/a", body=f"This reverts commit {work}.")
    await repo.tell()
    assert ["reverted by" in reading(workspace.posts(channel)[0]) for channel in ("cpu", "general")] == [False, True]


async def test_a_move_is_told_in_a_branchs_channel_when_it_reaches_that_branch(repo):
    repo.commit("Add files", "cpu/b", "cpu/c")
    repo.git("mv", "cpu", "processor")
    move = repo.commit("Move")
    await repo.tell()
    assert notices(repo, "general") == []
    repo.git("branch", "-f", "release/1", move)
    await repo.tell()
    assert notices(repo, "general") == ["A folder followed here has moved on release/1: cpu is now processor"]
    assert len(notices(repo, "cpu")) == 1


def move_cpu(repo):
    """Gives the commit before the move, and the move."""
    base = repo.commit("Add files", "cpu/b", "cpu/c")
    repo.git("mv", "cpu", "processor")
    return base, repo.commit("Move")


def of_moves(repo, channel):
    return [text for text in notices(repo, channel) if "folder" in text]


MOVED = "A folder followed here has moved on main: cpu is now processor"


async def test_a_channel_that_was_told_of_a_move_hears_each_time_that_it_is_undone_or_back(repo):
    weekly = {"name": "Weekly", "channels": ["#amd"], "prefixes": ["cpu"], "notify": ["weekly"]}
    repo.configure(branches=["*"], areas=[AREAS[1], weekly, STABLE])
    base, move = move_cpu(repo)
    for tip in (move, base, base, move, move, base):
        repo.git("reset", "--hard", tip)
        await repo.tell()
    undone, back = (f"The folder move in {move[:7]} is {what}" for what in ("undone", "back"))
    assert of_moves(repo, "cpu") == notices(repo, "amd") == [MOVED, undone, back, undone]
    assert notices(repo, "general") == []


async def test_a_move_that_was_removed_before_its_turn_is_told_only_when_it_returns(repo):
    base, move = move_cpu(repo)
    repo.read()
    owed(repo.context)
    for tip, told in ((base, []), (move, [MOVED])):
        repo.git("reset", "--hard", tip)
        await repo.tell()
        assert notices(repo, "cpu") == told


async def test_a_move_is_taken_back_in_the_channel_that_had_its_notice(repo):
    base, move = move_cpu(repo)
    repo.read()
    owed(repo.context)
    repo.configure(branches=["*"], areas=[AREAS[1] | {"channels": ["#amd"]}])
    for tip in (move, base):
        repo.git("reset", "--hard", tip)
        await repo.tell()
    assert (of_moves(repo, "amd"), notices(repo, "cpu")) == ([MOVED, f"The folder move in {move[:7]} is undone"], [])


async def test_deleting_a_branch_takes_no_move_back(repo):
    repo.git("switch", "-c", "draft")
    move_cpu(repo)
    await repo.tell()
    repo.git("switch", "main")
    repo.git("branch", "-D", "draft")
    await repo.tell()
    assert notices(repo, "cpu") == [MOVED.replace("main", "draft")]


async def test_a_force_push_is_told_on_any_of_an_areas_branches_that_was_the_last_to_have_the_commit(repo):
    repo.git("branch", "-f", "release/1", repo.commit("Work", "cpu/a"))
    await repo.tell()
    repo.git("branch", "--move", "release/1", "release/1.x")
    await repo.tell()
    repo.git("branch", "-f", "release/1.x", repo.root)
    await repo.tell()
    assert notices(repo, "general") == ["A force push to release/1.x removed 1 commit announced here"]


async def test_a_watch_waits_for_a_rebuild_of_its_own_repository_alone(tmp_path, workspace, monkeypatch):
    repos = [{"name": name, "url": f"https://github.com/example/{name}"} for name in ("quill", "ink")]
    config = make_config(tmp_path, workspace.environment(), repos=repos)
    monkeypatch.setattr(derivations, "SMALL_LAG", 600)
    with Context.open(config, catches_up=False) as context:
        store(context, *(record(f"Old {number}", "old/a", when=1000 + number) for number in range(700)), repo="ink")
        for name, channel in (("quill", "#cpu"), ("ink", "#amd")):
            subscribe(context, channel, only("commit", "#5"), only("repo", name))
            store(context, record("Unroll loops (#5)", "cpu/a"), repo=name, announce=True)
        watches, told = WatchNotices(context), []
        for _ in range(2):
            watches.look()
            with context.database.read() as connection:
                told.append([notice.address for notice in outbox.waiting(connection)])
            context.catch_up()
    assert told == [["#cpu"], ["#cpu", "#amd"]]


async def test_new_wording_edits_no_post(repo, workspace, monkeypatch):
    work = repo.commit("Unroll loops", "cpu/a")
    repo.commit("Undo", "cpu/a", body=f"This reverts commit {work}.")
    await repo.tell()
    monkeypatch.setattr(posts, "count", lambda number, what: f"{what} times {number}")
    repo.commit("More", "cpu/a")
    await repo.tell()
    assert workspace.calls["chat.update"] == 0


async def test_a_promoted_commit_is_in_the_next_digest_of_the_branchs_area(repo, workspace):
    repo.configure(branches=["*"], areas=[STABLE | {"notify": ["weekly"]}])
    now, work = time.time(), repo.commit("Promoted work", "cpu/a")
    queue_due(repo.context, now, send=False)
    repo.read()
    for weeks, tip in ((1, repo.root), (2, work), (3, work)):
        repo.git("branch", "-f", "release/1", tip)
        repo.read()
        queue_due(repo.context, now + weeks * WEEK)
        await post_all(repo.context)
    assert "Promoted work" in reading(*workspace.posts("general", "commitcast_digest"))


async def test_cutting_a_branch_brings_its_areas_digest_only_its_own_commits(repo, workspace):
    repo.configure(branches=["*"], areas=[STABLE | {"notify": ["weekly"]}])
    queue_due(repo.context, now := time.time(), send=False)
    repo.commit("Work on main", "cpu/a")
    repo.read()
    repo.git("switch", "-c", "release/2")
    repo.commit("Fix the release", "cpu/a")
    repo.read()
    queue_due(repo.context, now + WEEK)
    await post_all(repo.context)
    digest = reading(*workspace.posts("general", "commitcast_digest"))
    assert "Fix the release" in digest and "Work on main" not in digest


def test_a_subscription_is_owed_nothing_that_arrived_before_it_though_that_is_routed_later(repo):
    repo.commit("Before", "cpu/a")
    repo.read()
    subscribe(repo.context, "#amd", only("path", "cpu/"))
    repo.commit("After", "cpu/a")
    repo.read()
    assert owed(repo.context) == {"#cpu": [2, 3], "#amd": [3]}


def test_a_promoted_commit_is_news_only_to_the_alternative_that_names_the_branch(repo):
    repo.configure(branches=["*"], areas=[AREAS[1], STABLE | {"prefixes": ["gpu"]}])
    repo.commit("Not of the stable area", "cpu/a")
    repo.commit("Of the stable area", "gpu/a")
    repo.read()
    subscribe(repo.context, "#amd", only("area", "CPU", "Stable"))
    repo.git("branch", "-f", "release/1", "main")
    repo.read()
    assert owed(repo.context)["#amd"] == [3]


def test_an_added_channel_begins_anew_and_a_replacement_takes_over(context, tmp_path, database_url):
    def configured(*channels):
        areas = [AREAS[1] | {"channels": list(channels)}]
        with Context.open(make_config(tmp_path, repo={"areas": areas}, database=database_url)) as opened:
            queue_due(opened, time.time(), send=False)
            store(opened, record("Work", "cpu/a"), announce=True)
            return owed(opened)

    assert configured("#a") == {"#a": [1]}
    assert configured("#a", "#b") == {"#a": [1, 2], "#b": [2]}
    assert configured("#c", "#b") == {"#c": [1, 2, 3], "#b": [2, 3]}


async def test_without_links_posts_go_on_and_gain_their_marks_while_a_kind_of_commit_waits(
    tmp_path, workspace, monkeypatch
):
    config = make_config(tmp_path, workspace.environment(), {"fallback_channel": "#general"})
    monkeypatch.setattr(derivations, "SMALL_LAG", 600)
    monkeypatch.setattr(examine, "VERSION", examine.VERSION + 1)
    with Context.open(config, catches_up=False) as context:
        store(context, *(record(f"Old {number}", "old/a", when=1000 + number) for number in range(700)))
        store(context, work := record("Unroll loops", "cpu/a"), announce=True)
        await post_all(context)
        store(context, undo := record("Undo", "docs/a", body=f"This reverts commit {work['commit']}."), announce=True)
        await post_all(context)
        assert (heard(workspace, "cpu"), heard(workspace, "general")) == (short(work), [])
        assert "rebuild" in status(context).sources[0].problems[0]
        context.catch_up()
        await post_all(context)
    assert "reverted by" in reading(workspace.posts("cpu")[0])
    assert ["Undo" in reading(post) for post in workspace.posts("cpu") + workspace.posts("general")] == [0, 1, 1]
    assert short(undo)[0] in heard(workspace, "general")


async def test_the_notice_of_a_move_goes_to_the_channel_that_replaces_the_one_that_could_not_take_it(repo, workspace):
    repo.commit("Add", "cpu/b", "cpu/c", "cpu/d")
    await repo.tell()
    repo.git("mv", "cpu", "processor")
    moved = repo.commit("Move")
    repo.read()
    assert list(owed(repo.context)) == ["#cpu"]
    repo.configure(branches=["*"], areas=[AREAS[1] | {"channels": ["#amd"]}])
    await repo.tell()
    assert (heard(workspace, "amd"), len(notices(repo, "amd")), notices(repo, "cpu")) == (short(moved), 1, [])


async def test_a_subscriptions_digest_has_what_a_new_repository_got_before_the_worker_knew_it(tmp_path, workspace):
    now, quill = time.time(), {"name": "quill"}
    with Context.open(make_config(tmp_path, repos=[quill])) as context, context.database.write() as connection:
        subscriptions.add(connection, Subscription(workspace.channel("general").id, (only("path", "x/"),), "weekly"))
    with Context.open(make_config(tmp_path, workspace.environment(), repos=[quill, {"name": "new"}])) as context:
        store(context, record("Late work", "x/a", when=now - 2 * WEEK), repo="new", announce=True)
        for moment in (now, now + WEEK):
            queue_due(context, moment)
        await post_all(context)
    assert "Late work" in reading(*workspace.posts("general", "commitcast_digest"))


@pytest.mark.parametrize("reads_between", [False, True])
@pytest.mark.parametrize("first", ["main", "release/1"])
async def test_the_fallback_hears_of_what_is_in_no_area_on_the_default_branch(repo, workspace, first, reads_between):
    repo.configure(branches=["*"], areas=[STABLE], fallback_channel="#amd")
    repo.git("switch", first)
    work = repo.commit("Work", "cpu/a")
    if reads_between:
        await repo.tell()
    repo.git("branch", "-f", "release/1" if first == "main" else "main", work)
    await repo.tell()
    assert heard(workspace, "amd") == heard(workspace, "general") == short(work)
