"""What the release that wrote format 0002 was in the middle of, as today's code carries on with it."""

import time
from datetime import UTC, datetime

import aiohttp
import pytest

from handlers.preview.fake_slack import reading
from tests.support import released
from tests.support.bot import AREAS, INGEST_TOKEN, running_bot, until
from tests.support.history import DAY
from tests.support.observing import heard, short
from tests.support.process import Server, commitcast, write_config
from tests.support.records import record


async def push(server, *records):
    headers = {"Authorization": f"Bearer {INGEST_TOKEN}"}
    async with aiohttp.request("POST", f"{server.url}/repos/quill/records", json=records, headers=headers) as response:
        assert response.status == 200


@pytest.mark.parametrize("is_restored", [False, True])
async def test_queue_subscriptions_watches_posts_and_digests_carry_on(workspace, tmp_path, database_url, is_restored):
    released.check_out(release := tmp_path / "release", "0002")
    then = time.time() - 2 * DAY
    settings = {"database": database_url, "digest": {"time": f"{datetime.fromtimestamp(then + DAY / 2, UTC):%H:%M}"}}
    repo = {"areas": [AREAS[0], AREAS[1] | {"notify": ["live", "daily"]}]}
    write_config(tmp_path, repo, **settings)
    posted, waiting = record("Unroll (#10)", "cpu/a", when=then), record("Waiting", "gpu/amd/a", when=then)
    async with Server(tmp_path, workspace, command=released.command(release, 2 * DAY)) as server:
        await push(server, posted)
        await until(lambda: heard(workspace, "cpu"))
        await released.subscribe(
            tmp_path, release, workspace.channel("general").id, ("path", "docs/"), ("commit", "#10")
        )
        await until(lambda: workspace.channel("general").messages)
        workspace.channel("amd").archived = True
        await push(server, waiting)
        await server.stop()
    if is_restored:
        assert (await commitcast(tmp_path, "backup", "saved", command=released.command(release))).status == 0
        assert (await commitcast(tmp_path, "restore", "saved", "--replace")).status == 0
    # The upgrade also replaces the broken channel.
    repo["areas"][0] = AREAS[0] | {"channels": [workspace.add_channel("rocm").id]}
    async with running_bot(workspace, tmp_path, repo=repo, **settings) as bot:
        assert "Unroll" in reading(*await until(lambda: workspace.posts("cpu", "commitcast_digest")))
        await bot.push(revert := record("Undo (#11)", "docs/a", body=f"This reverts commit {posted['commit']}."))
        await until(lambda: len(workspace.posts("general", "commitcast_notice")) == 2)
        await bot.settled()
    assert heard(workspace, "rocm") == short(waiting)
    assert short(revert)[0] in heard(workspace, "general")
    assert [post.edited for post in workspace.posts("cpu")] == [True, False]
