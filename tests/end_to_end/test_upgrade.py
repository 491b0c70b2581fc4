"""A database that the first release wrote, as today's code finds it."""

import asyncio
import json
import random
import signal
import sys
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from bot.store.database import upgrade
from bot.store.database.connections import Database
from handlers.preview.fake_slack import reading
from tests.support import released
from tests.support.bot import running_bot, until
from tests.support.history import DAY
from tests.support.observing import heard, short
from tests.support.process import Server, commitcast, write_config
from tests.support.repository import Repository

QUESTIONS = ["/a/b.c", "change", "reverts", "v1.0.0..v1.1.0", "CPU", "by ada"]
FACTS = "sha", "title", "author", "landed", "areas", "reverts", "reverted_by"

# Dies at the first statement that begins with its argument.
DYING = """
import os, signal, sys
from sqlalchemy import Engine, event
from bot.config import load_config
from bot.services.context import Context

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.lstrip().startswith(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)

Context.open(load_config())
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    released.check_out(folder := tmp_path_factory.mktemp("released"))
    return folder


@pytest.fixture
async def source(tmp_path, database_url, release):
    """Read by the release: enough commits for a sealed segment, then a tail with a revert and a second tag."""
    repository, long_ago = Repository(tmp_path / "source"), time.time() - 30 * DAY
    repository.grow_at_random(random.Random(1), 20)
    padding = "commit refs/heads/main\ncommitter Bo <bo@example.org> 1750000000 +0000\ndata 3\nPad\n"
    repository.git("fast-import", "--quiet", feed=f"{padding}from refs/heads/main^0\n{padding * 600}".encode())
    repository.git("reset", "--quiet", "--hard")
    repository.git("tag", "v1.0.0")
    write_config(tmp_path, {"git": "source"}, database=database_url)
    assert (await commitcast(tmp_path, "sync", command=released.command(release, 31 * DAY))).status == 0
    mistake = repository.commit("Unroll", "tools/a.c", when=long_ago)
    repository.commit('Revert "Unroll"', "tools/a.c", body=f"This reverts commit {mistake}.", when=long_ago + 60)
    repository.git("tag", "v1.1.0")
    assert (await commitcast(tmp_path, "sync", command=released.command(release, 29 * DAY))).status == 0
    with closing(Database(database_url)) as database, database.read() as connection:
        assert upgrade.revision(connection) == "0001"
        assert 0 < connection.exec_driver_sql("SELECT last_sealed FROM state").scalar() < len(history(repository))
    return repository


def history(repository):
    return repository.git("rev-list", "main").split()


async def answers(folder, questions=QUESTIONS, **how):
    """All the questions at once, each in a process of its own."""
    asked = (commitcast(folder, "query", "--json", "--limit=1000", text, **how) for text in questions)
    finished = await asyncio.gather(*asked)
    assert [(each.status, each.errors) for each in finished if each.status] == []
    found = [json.loads(each.output)["commits"] for each in finished]
    return [[[commit[fact] for fact in FACTS] for commit in commits] for commits in found]


async def test_replicas_that_open_it_together_give_the_answers_that_the_release_gave(tmp_path, source, release):
    before = await answers(tmp_path, command=released.command(release))
    assert all(before[:4])
    assert await answers(tmp_path) == before


async def test_a_migration_that_is_killed_leaves_the_old_format_whole(tmp_path, source, release):
    before = await answers(tmp_path, ["reverts"], command=released.command(release))
    for statement in ("ALTER TABLE", "UPDATE alembic_version"):
        assert (await commitcast(tmp_path, statement, command=(sys.executable, "-c", DYING))).status == -signal.SIGKILL
    assert await answers(tmp_path, ["reverts"], command=released.command(release)) == before
    assert await answers(tmp_path, ["reverts"]) == before


async def test_a_backup_leaves_the_old_format_alone_and_is_migrated_when_restored(tmp_path, source, release):
    assert (await commitcast(tmp_path, "backup", "saved")).status == 0
    before = await answers(tmp_path, ["v1.0.0..v1.1.0"], command=released.command(release))
    assert (await commitcast(tmp_path, "restore", "saved", "--replace")).status == 0
    assert await answers(tmp_path, ["v1.0.0..v1.1.0"]) == before


async def test_doctor_leaves_the_old_format_to_a_release_that_still_runs(workspace, tmp_path, source, release):
    assert "older format" in (await commitcast(tmp_path, "doctor", variables=workspace.environment())).output
    assert await answers(tmp_path, ["reverts"], command=released.command(release))


async def test_queue_subscriptions_posts_and_digest_marks_carry_on(workspace, tmp_path, database_url, source, release):
    then, slot = time.time() - 3 * DAY, datetime.fromtimestamp(time.time() - DAY, UTC)
    repo = {"git": "source", "poll": "0.1s"}
    settings = {"database": database_url, "digest": {"day": f"{slot:%A}", "time": f"{slot:%H:%M:%S}"}}
    write_config(tmp_path, repo, **settings)
    old = released.command(release, 3 * DAY)
    async with Server(tmp_path, workspace, old, SLACK_APP_TOKEN=workspace.app_token) as server:
        await until(lambda: workspace.sockets)
        await workspace.command("subscribe /docs", "general")
        posted = source.commit("Vectorise", "cpu/a.c", when=then)
        (post,) = await until(lambda: workspace.posts("cpu"))
        workspace.retry_after = 600
        workspace.faults.append("rate-limit")
        composed = source.commit("Composed but unsent", "gpu/amd/a.c", when=then)
        await until(lambda: not workspace.faults)
        assert await server.stop() == 0
    queued = source.commit("Queued", "gpu/amd/a.c", "docs/a.md", when=then)
    assert (await commitcast(tmp_path, "sync", command=old)).status == 0
    assert (heard(workspace, "amd"), heard(workspace, "general")) == ([], [])

    meanwhile = source.commit("During the upgrade", "docs/a.md")
    async with running_bot(workspace, tmp_path, repo=repo, **settings) as bot:
        (digest,) = await until(lambda: workspace.posts("cpu", "commitcast_digest"), 60)
        await until(lambda: len(heard(workspace, "general")) > 1)
        await bot.settled()
        assert "Vectorise" in reading(digest)
        assert heard(workspace, "amd") == short(composed, queued)
        assert heard(workspace, "general") == short(queued, meanwhile)
        assert heard(workspace, "cpu") == short(posted)
        assert "docs" in reading(await workspace.command("subscriptions", "general"))

        source.commit('Revert "Vectorise"', "cpu/a.c", body=f"This reverts commit {posted}.")
        await until(lambda: post.edited)
        assert "reverted" in reading(post).lower()
    assert len(workspace.posts("cpu", "commitcast_digest")) == 1
