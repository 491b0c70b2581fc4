"""The process that `serve` starts for a rebuild: when it runs, and what its end or its parent's does."""

import os
import signal
import sys
from pathlib import Path

import pytest

from bot.render.blocks import as_text
from bot.services.context import Context
from bot.store.derived import derivations, writer
from handlers.timers import upkeep
from tests.support.bot import make_config, running_bot, until
from tests.support.history import reply_to, store
from tests.support.observing import heard, short
from tests.support.process import Server, write_config
from tests.support.records import record


def work(count):
    return [record(f"Work on part {n} (#{n})", "cpu/a.c") for n in range(count)]


def is_derived(context):
    with context.reading() as history:
        return not history.lags.behind()


def said(context, text):
    return as_text(reply_to(context, text, now=None))


@pytest.mark.parametrize(
    ("end", "words"), [("os.kill(os.getpid(), 9)", "was killed"), ("print('MemoryError'); exit(1)", "(MemoryError)")]
)
async def test_status_tells_of_its_failure_until_another_try_works(workspace, tmp_path, monkeypatch, end, words):
    monkeypatch.setattr(derivations, "SMALL_LAG", 3)
    monkeypatch.setattr(writer, "SEAL_AT", 2)
    with Context.open(make_config(tmp_path)) as context:
        store(context, *work(20))
    real = upkeep.COMMAND
    monkeypatch.setattr(upkeep, "COMMAND", (sys.executable, "-c", f"import os; {end}"))
    async with running_bot(workspace, tmp_path) as bot:
        await until(lambda: words in said(bot.context, "status"))
        assert "0% done" in said(bot.context, "status")
        await bot.push([pushed := record("Meanwhile", "gpu/amd/a.c")])
        monkeypatch.setattr(upkeep, "COMMAND", real)
        await until(lambda: is_derived(bot.context) and "⚠" not in said(bot.context, "status"), 60)
        await until(lambda: heard(workspace, "amd") == short(pushed))


async def test_a_push_is_stored_without_it(workspace, tmp_path, monkeypatch):
    started = tmp_path / "started"
    monkeypatch.setattr(upkeep, "COMMAND", ("touch", str(started)))
    async with running_bot(workspace, tmp_path) as bot:
        store(bot.context, *work(20))
        await until(lambda: is_derived(bot.context))
    assert not started.exists()


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="children are found in /proc")
async def test_it_ends_with_a_parent_that_is_killed(workspace, tmp_path):
    def state_and_parent(folder):
        try:
            return (folder / "stat").read_text().rpartition(")")[2].split()[:2]
        except OSError:
            return ["Z", ""]

    write_config(tmp_path)
    with Context.open(make_config(tmp_path)) as context:
        store(context, *work(derivations.SMALL_LAG + 1))
        async with Server(tmp_path, workspace) as server:
            parent = str(server.process.pid)
            child, *_ = await until(
                lambda: [f for f in Path("/proc").glob("[0-9]*") if state_and_parent(f)[1] == parent]
            )
            await until(lambda: b"deriver" in (child / "cmdline").read_bytes())
            os.kill(int(child.name), signal.SIGSTOP)
            # With the lock taken it cannot end by finishing its work.
            with context.database.write():
                server.send(signal.SIGKILL)
                os.kill(int(child.name), signal.SIGCONT)
                await until(lambda: state_and_parent(child)[0] == "Z")
