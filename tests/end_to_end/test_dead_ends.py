"""Subscriptions that can no longer fire."""

import time

import pytest

from bot.core.index.subscriptions import Subscription
from bot.core.query.query import Clause, Term, only
from bot.core.query.timespans import DAY
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.subscriptions.dead_ends import DeadEndNotices, find_dead_ends
from bot.store.delivery import subscriptions
from bot.store.facts import repos
from bot.store.facts.repos import Ref
from handlers.preview.fake_slack import reading
from tests.support.bot import AREAS, make_config, running_bot, until
from tests.support.followed import PAIRS, on_a_pair
from tests.support.observing import has_read, status, stuck
from tests.support.records import record
from tests.support.repository import Repository

RENAMED = {"areas": [AREAS[0], AREAS[1] | {"name": "Processors"}]}


def subscribe(context, channel, *clauses, **options):
    with context.database.write() as connection:
        subscriptions.add(connection, Subscription(channel, clauses, "live", user_id="U1", **options))


def dead_ends(context):
    with context.reading() as history:
        return find_dead_ends(Scope(context, history))


def told(workspace):
    return [reading(each) for each in workspace.posts("general", "commitcast_notice")]


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ([only("area", "AMD"), only("repo", "quill"), only("branch", "main")], None),
        ([only("path", "docs/"), only("area", "GPU", negated=True)], None),
        ([only("branch", "release/2*")], None),
        ([only("area", "GPU")], ("there is no area “GPU”", True)),
        ([only("area", "GPU", "CPU")], ("there is no area “GPU”", False)),
        ([Clause((Term("area", "GPU"), Term("path", "gpu/")))], ("there is no area “GPU”", False)),
        ([only("repo", "old"), only("branch", "main")], ("there is no repository “old”", True)),
        ([only("repo", "other"), only("area", "CPU")], ("no repository has all that it names", True)),
        ([only("branch", "release/1")], ("no followed branch is called “release/1”", True)),
        ([only("branch", "stable/*")], ("no followed branch is called “stable/*”", True)),
    ],
)
def test_lapses_are_found_under_any_configuration(context, tmp_path, clauses, expected):
    quill = {"name": "quill", "git": "source", "branches": ["main", "release/*"], "areas": AREAS}
    subscribe(context, "C1", *clauses)
    with context.database.write() as connection:
        repos.save(connection, "quill", default_branch="main", followed='["main", "release/*"]')
        repos.save_refs(connection, "quill", "branch", {"main": Ref("ab" * 20)})
    found = dead_ends(Context(make_config(tmp_path, repos=[quill, {"name": "other"}]), context.database))
    assert [(each.reason, each.is_whole) for each in found] == ([expected] if expected else [])


@pytest.mark.parametrize("is_shared", [False, True])
async def test_a_channel_is_told_once_each_time_that_its_area_goes(workspace, tmp_path, monkeypatch, is_shared):
    async with running_bot(workspace, tmp_path) as bot:
        subscribe(bot.context, workspace.channel("general").id, only("area", "CPU"))
    workspace.channel("general").shared = is_shared
    counts = []
    looks, look = [], DeadEndNotices.look
    monkeypatch.setattr(DeadEndNotices, "look", lambda *given: looks.append(look(*given)))
    for repo in (RENAMED, RENAMED, None, RENAMED):
        looks.clear()
        async with running_bot(workspace, tmp_path, repo=repo) as bot:
            await until(lambda: looks)
            await bot.settled()
        counts.append(len(told(workspace)))
    assert counts == [1, 1, 1, 2]
    assert "can no longer match anything" in told(workspace)[0]
    assert ("CPU" in told(workspace)[0]) is not is_shared


async def test_a_channel_is_told_when_its_branch_is_deleted(workspace, tmp_path):
    source = Repository(tmp_path / "source")
    tip = source.commit("Begin", "docs/a")
    source.git("branch", "release/1")
    repo = {"git": "source", "poll": "100ms", "branches": ["main", "release/*"]}
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await has_read(bot, tip, "release/1")
        # One that was made through a newer replica, which knows the area.
        subscribe(bot.context, workspace.channel("general").id, only("area", "Newer"))
        subscribe(bot.context, workspace.channel("general").id, only("branch", "release/1"))
        source.git("branch", "-D", "release/1")
        await until(lambda: told(workspace))
        await bot.settled()
    (notice,) = told(workspace)
    assert "release/1" in notice


@pytest.fixture(params=PAIRS)
def repo(request, tmp_path, workspace):
    yield from on_a_pair(request, tmp_path, workspace)


async def test_a_deleted_folder_is_told_once_each_time_and_a_moved_one_is_not(repo, workspace):
    async def notices():
        repo.read()
        DeadEndNotices(repo.context).look()
        await repo.tell()
        return [each for each in told(workspace) if "has no file" in each]

    repo.commit("Add", *(f"{folder}/{name}.c" for folder in ("old/Dsp", "lib/net") for name in "abcdef"), "Make.mk")
    assert await notices() == []
    for path in ("/old/dsp", "dsp/", "*.mk", "/lib/net", "/never", "/old/dsp/a.c"):
        subscribe(repo.context, workspace.channel("general").id, only("path", path))
    repo.git("mv", "lib/net", "network")
    repo.git("rm", "old/Dsp/f.c")
    before = repo.commit("Move one, and trim the other")
    assert await notices() == []
    for count in (4, 8):
        repo.git("rm", "-r", "old", "Make.mk")
        repo.commit("Tidy")
        assert len(await notices()) == count
        assert [each.is_whole for each in dead_ends(repo.context)] == [True] * 4
        repo.commit("Other work", "cpu/a")
        repo.configure()
        assert len(await notices()) == count
        repo.git("reset", "--hard", before)
        assert (len(await notices()), dead_ends(repo.context)) == (count, [])
    repo.git("rm", "-r", "network")
    repo.commit("Drop what was moved")
    assert "“/lib/net” has no file" in (await notices())[-1]


def test_a_folder_that_another_branch_keeps_can_still_fire_there(repo):
    repo.configure(branches=["main", "release/*"])
    repo.commit("Add", "dsp/a.c")
    repo.git("branch", "release/1")
    repo.git("rm", "-r", "dsp")
    repo.commit("Tidy")
    repo.read()
    subscribe(repo.context, "C1", only("path", "/dsp"))
    subscribe(repo.context, "C2", only("path", "/dsp"), only("branch", "release/*"))
    assert [(each.subscription.address, each.is_whole) for each in dead_ends(repo.context)] == [("C1", False)]


@pytest.mark.parametrize("has_traffic", [False, True])
async def test_subscriptions_end_when_their_channel_has_been_archived_for_30_days(
    workspace, tmp_path, monkeypatch, has_traffic
):
    real, days = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + days[0] * DAY)
    workspace.channel("general").archived = True

    def stored():
        with bot.context.database.read() as connection:
            return [each.address for each in subscriptions.load(connection)]

    async def pass_to(day):
        looked, days[0] = workspace.calls["conversations.list"], day
        await until(lambda: workspace.calls["conversations.list"] > looked)

    async with running_bot(workspace, tmp_path) as bot:
        for name in ("general", "amd"):
            subscribe(bot.context, workspace.channel(name).id, only("path", "docs/"))
    async with running_bot(workspace, tmp_path) as bot:
        await until(lambda: archived_channels(bot.context))
        if has_traffic:
            await bot.push(record("Guide", "docs/a"))
            await stuck(bot.context, "is_archived")
        await pass_to(29)
        assert len(stored()) == 2
        await pass_to(31)
        await until(lambda: stored() == [workspace.channel("amd").id] and not status(bot.context).channels)


def archived_channels(context):
    with context.database.read() as connection:
        return connection.exec_driver_sql("SELECT channel FROM archived").all()
