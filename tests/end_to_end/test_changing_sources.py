"""Shallow clones, damaged mirrors, renamed repositories, and history from an older format."""

import json
import shutil
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from bot.core.errors import SourceError, StoreError
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.history.stale_rules import stale_rules
from bot.services.intake import inboxes, pacing, renames, rereading, sync
from bot.sources.git import GitSource
from bot.store.delivery import outbox, subscriptions
from bot.store.facts import commits
from bot.store.schema import facts, sources
from tests.support.bot import running_bot, until
from tests.support.followed import Followed, crash_after_a_batch
from tests.support.history import store
from tests.support.observing import heard, short, status
from tests.support.posting import post_all
from tests.support.records import record
from tests.support.repository import Repository


@pytest.fixture
def follow(tmp_path, workspace):
    with ExitStack() as cleanup:
        yield lambda kind="git", url="sqlite:///test.db": Followed(tmp_path, workspace, url, kind, cleanup)


@pytest.fixture
def repo(follow):
    return follow()


@pytest.fixture(params=["local", "mirror"])
def clone(request, repo, tmp_path):
    """Has the bot follow a clone of depth 1, and gives a way to fetch into that."""
    repo.git("tag", "v1.0.0")
    repo.old = [repo.root, *(repo.commit(f"Old {n}", "cpu/a", when=1_100_000_000 + n) for n in range(3))]
    folder = tmp_path / "shallow.git"
    repo.git("clone", "--bare", "--depth=1", repo.folder.as_uri(), folder)
    repo.configure(git=str(folder) if request.param == "local" else folder.as_uri())
    repo.read()
    return lambda *options: repo.git("-C", folder, "fetch", *options, "origin", "+main:main")


async def test_older_history_arrives_silently_and_in_its_place(repo, clone, workspace):
    new = repo.commit("New", "cpu/a")
    for options in (["--depth=2"], ["--deepen=1"], ["--unshallow", "--tags"]):
        clone(*options)
        await repo.tell()
    assert (heard(workspace, "cpu"), repo.notices()) == (short(new), [])
    assert repo.found("CPU").keys() == {*repo.old, new}
    assert repo.found("v1.0.0..main").keys() == {*repo.old[1:], new}
    assert repo.found()[repo.root].landed == 1_000_000_000


async def test_a_gap_is_no_force_push_and_is_announced_when_filled(repo, clone, workspace):
    skipped = [repo.commit(f"New {number}", "cpu/a") for number in range(3)]
    clone("--depth=1")
    await repo.tell()
    assert repo.old[-1] in repo.found()
    assert "skips commits on main" in status(repo.context).sources[0].problems[0]
    clone("--unshallow")
    await repo.tell()
    assert (sorted(heard(workspace, "cpu")), repo.notices()) == (sorted(short(*skipped)), [])
    assert status(repo.context).sources[0].problems == []


async def test_a_clone_that_is_kept_at_depth_one_routes_each_push(repo, tmp_path, workspace):
    folder = tmp_path / "shallow.git"
    repo.commit("Old", "cpu/a")
    repo.git("clone", "--bare", "--depth=1", repo.folder.as_uri(), folder)
    repo.configure(git=str(folder))
    repo.read()
    made = []
    for title in "AB":
        made.append(repo.commit(title, "cpu/a"))
        repo.git("-C", folder, "fetch", "--depth=1", "origin", "+main:main")
        await repo.tell()
    assert (heard(workspace, "cpu"), repo.notices()) == (short(*made), [])


async def test_history_that_a_merge_draws_into_a_shallow_clone_is_no_news(repo, clone, workspace):
    repo.git("switch", "-c", "topic", repo.old[1])
    new = repo.commit("Topic", "cpu/b")
    repo.git("switch", "main")
    merge = repo.merge("Merge", "topic")
    clone()
    await repo.tell()
    assert [sha for sha in heard(workspace, "cpu") if sha != merge[:7]] == short(new)


def overwrite(pattern, content=b"\0" * 100):
    def damage(mirror):
        files = list(mirror.glob(pattern))
        assert files
        for file in files:
            file.unlink()
            if content is not None:
                file.write_bytes(content)

    return damage


DAMAGE = {
    **{name: overwrite(name) for name in ("HEAD", "config", "refs/heads/main", "objects/pack/*.idx")},
    "empty config": overwrite("config", b""),
    "pack": overwrite("objects/pack/*.pack"),
    "no packs": overwrite("objects/pack/*", None),
    "no objects": lambda mirror: shutil.rmtree(mirror / "objects"),
    "packed refs": lambda mirror: (mirror / "packed-refs").write_text("junk"),
    "shallow": lambda mirror: (mirror / "shallow").write_text("junk"),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_mirror_heals(repo, workspace, tmp_path, damage):
    repo.configure(git=repo.folder.as_uri())
    repo.read()
    DAMAGE[damage](tmp_path / ".commitcast/mirrors/quill.git")
    new = repo.commit("New", "cpu/a")
    await repo.tell()
    assert (heard(workspace, "cpu"), repo.notices()) == (short(new), [])


def as_format_0001(context):
    with context.database.write() as connection:
        connection.execute(update(facts.commits).values(blobs=None))
        connection.execute(update(sources.repos).values(source=None, unheard=None, lacks_evidence=True))


async def test_a_renamed_repository_keeps_all_it_has(follow, database_url, workspace, tmp_path):
    repo = follow(url=database_url)
    repo.configure(git=repo.folder.as_uri())
    repo.read()
    with repo.context.database.write() as connection:
        subscriptions.add(connection, Subscription(workspace.channel("general").id, (only("repo", "quill"),), "live"))
    queued = repo.commit("Queued", "cpu/a")
    repo.read()
    during = repo.commit("During the restart", "cpu/a")
    repo.configure(git=repo.folder.as_uri() + "/", name="plume")
    await repo.tell()
    assert heard(workspace, "cpu") == heard(workspace, "general") == short(queued, during)
    assert repo.found("CPU").keys() == {repo.root, queued, during}
    assert [path.name for path in (tmp_path / ".commitcast/mirrors").iterdir()] == ["plume.git"]


async def test_a_process_with_the_old_name_stands_aside_until_a_rollback(repo, workspace):
    repo.read()
    old = repo.context
    repo.configure(name="plume")
    repo.read()
    new, repo.context = repo.context, old
    first = repo.commit("First", "cpu/a")
    with pytest.raises(SourceError, match="renamed"):
        repo.read()
    with pytest.raises(StoreError, match="renamed"):
        store(old, record("Pushed", "cpu/a"))
    repo.context = new
    await repo.tell()
    second = repo.commit("Second", "cpu/a")
    renames.claim_all(old)
    repo.context = old
    await repo.tell()
    assert heard(workspace, "cpu") == short(first, second)


def test_another_project_does_not_inherit_a_name_that_is_gone(repo):
    repo.read()
    as_format_0001(repo.context)
    repo.git("switch", "--orphan", "other")
    other = repo.commit("Other", "cpu/a")
    repo.git("branch", "-M", "main")
    repo.configure(name="plume")
    repo.read()
    with repo.context.database.read() as connection:
        assert commits.ids_of(connection, "plume", [repo.root, other]).keys() == {other}


def test_a_renamed_inbox_is_not_read_as_new(repo, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_text(json.dumps(record("Change", "cpu/a")))
    for name in ("quill", "plume"):
        repo.configure(git=None, inbox="in", name=name)
        assert inboxes.read_inbox(repo.context, name, "in") == (name == "quill")
    assert len(repo.found()) == 1


@pytest.mark.parametrize("kind", ["git", "gitiles"])
async def test_older_history_gains_blob_ids_silently_across_a_kill(follow, kind, workspace, monkeypatch):
    repo = follow(kind)
    made = [repo.commit(f"Old {number}", "cpu/a") for number in range(4)]
    repo.read()
    with repo.context.database.read() as connection:
        before = commits.by_id(connection, range(1, 6))
    as_format_0001(repo.context)
    (configured,) = repo.context.config.repos

    def gain_evidence():
        with closing(sync.open_source(repo.context.config, configured)) as source:
            assert rereading.gain_evidence(repo.context, configured, source)

    monkeypatch.setattr(rereading, "_AT_ONCE", 2)
    with monkeypatch.context() as patch:
        patch.setattr(pacing, "time", SimpleNamespace(monotonic=time.monotonic, sleep=crash_after_a_batch))
        with pytest.raises(KeyboardInterrupt):
            gain_evidence()
    gain_evidence()
    await repo.tell()
    with repo.context.database.read() as connection:
        assert commits.by_id(connection, range(1, 6)) == before
    assert (repo.found().keys(), workspace.calls["chat.postMessage"]) == ({repo.root, *made}, 0)


async def test_a_running_bot_reads_older_history_again(repo, workspace, tmp_path):
    repo.read()
    as_format_0001(repo.context)
    async with running_bot(workspace, tmp_path, repo={"git": "source"}, database="sqlite:///test.db") as bot:
        await until(lambda: not rereading.lacks_evidence(bot.context, bot.context.repos["quill"]))
        with bot.context.database.read() as connection:
            assert commits.by_id(connection, [1])[0].has_blob_ids


async def test_a_file_that_cannot_be_read_holds_up_no_commit_and_is_tried_again(repo, workspace, monkeypatch):
    def fail(*_):
        raise SourceError("made-up trouble")

    repo.read()
    new = repo.commit("New", "cpu/a")
    with monkeypatch.context() as patch:
        patch.setattr("bot.sources.git.GitSource.file", fail)
        await repo.tell()
    assert heard(workspace, "cpu") == short(new)
    assert "made-up trouble" in status(repo.context).sources[0].problems[0]
    repo.read()
    assert status(repo.context).sources[0].problems == []


@pytest.fixture
def other(tmp_path):
    other = Repository(tmp_path / "other")
    other.root = other.commit("Another beginning", "cpu/b", when=1_000_000_000)
    return other


@pytest.mark.parametrize("is_swap", [False, True], ids=["reused", "swapped"])
async def test_a_name_can_pass_to_another_repository(repo, other, workspace, tmp_path, is_swap):
    def configure(**sources):
        (template,) = repo.context.config.repos
        named = [template.model_copy(update={"name": name, "git": str(it.folder)}) for name, it in sources.items()]
        return Context(repo.context.config.model_copy(update={"repos": named}), repo.context.database)

    def read(context):
        for each in context.config.repos:
            with closing(sync.open_source(context.config, each)) as source:
                sync.sync(context, each, source, time.time())

    old = configure(quill=repo, plume=other) if is_swap else repo.context
    read(old)
    during = repo.commit("During the restart", "cpu/a")
    new = configure(plume=repo, quill=other)
    renames.claim_all(new)
    with pytest.raises(SourceError, match="renamed"):
        read(old)
    read(new)
    await post_all(new)
    assert heard(workspace, "cpu") == short(during)
    assert not repo.notices()
    repo.context = new
    assert (repo.found("repo:plume").keys(), repo.found("repo:quill").keys()) == ({repo.root, during}, {other.root})


async def test_another_project_under_a_name_is_read_silently(repo, other, workspace):
    repo.read()
    told = repo.commit("Told", "cpu/a")
    await repo.tell()
    repo.configure(git=str(other.folder))
    await repo.tell()
    new = other.commit("New", "cpu/b")
    await repo.tell()
    assert heard(workspace, "cpu") == short(told, new)
    assert not repo.notices()
    assert repo.found().keys() == {other.root, new}


async def test_a_project_that_moves_to_another_place_misses_nothing(repo, workspace, tmp_path):
    repo.read()
    during = repo.commit("During the move", "cpu/a")
    repo.git("clone", "--bare", repo.folder, tmp_path / "moved.git")
    repo.configure(git=str(tmp_path / "moved.git"))
    await repo.tell()
    assert heard(workspace, "cpu") == short(during)


def test_status_tells_of_a_read_that_fails_in_a_way_not_foreseen(repo, monkeypatch):
    repo.read()
    monkeypatch.setattr(GitSource, "refs", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        repo.read()
    assert status(repo.context).sources[0].problems == ["the read failed; the log has the details"]


def test_no_rule_is_called_stale_for_files_that_the_older_format_did_not_keep(repo):
    def stale():
        with Context.open(repo.context.config) as context, context.reading() as history:
            return [rule.area for rule in stale_rules(Scope(context, history), "quill")]

    repo.read()
    assert stale() and "CPU" not in stale()
    as_format_0001(repo.context)
    with repo.context.writing() as writer:
        writer.rederive("quill")
    assert stale() == []
    repo.configure(git=None)
    assert stale() == []


async def test_a_rename_reaches_waiting_notices_and_what_subscriptions_had_in_sight(repo, workspace):
    repo.read()
    general = workspace.channel("general").id
    with repo.context.database.write() as connection:
        subscriptions.add(
            connection, Subscription(general, (only("path", "a"),), "live", in_sight=frozenset(["quill"]))
        )
        outbox.tell(connection, general, {"text": "Queued", "blocks": []}, ["quill"])
    repo.configure(name="plume")
    await repo.tell()
    with repo.context.database.read() as connection:
        assert [each.in_sight for each in subscriptions.load(connection)] == [{"plume"}]
    assert [each.text for each in repo.notices("general")] == ["Queued"]
