"""Sources are read on threads of their own, which all reach for what the process shares at the same moment."""

import asyncio

from tests.support.bot import until
from tests.support.observing import heard, short
from tests.support.process import Server, commitcast, write_config
from tests.support.repository import Repository


async def test_sync_ends_and_serve_reads_every_source(workspace, tmp_path, database_url):
    sources = {f"repo{number}": Repository(tmp_path / f"repo{number}") for number in range(6)}
    for name, source in sources.items():
        source.commit(f"Begin {name}", "a.c")
    repos = [{"name": name, "git": name, "poll": "0.2s", "fallback_channel": "general"} for name in sources]
    write_config(tmp_path, repos=repos, database=database_url)
    finished = await asyncio.wait_for(commitcast(tmp_path, "sync"), 60)
    assert (finished.status, finished.output.count(": 1 new commit")) == (0, 6)

    news = [source.commit(f"Go on with {name}", "a.c") for name, source in sources.items()]
    async with Server(tmp_path, workspace):
        await until(lambda: len(heard(workspace, "general")) >= len(news), 60)
    assert sorted(heard(workspace, "general")) == sorted(short(*news))
