"""The real `commitcast` command, in processes of its own."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.support import quick
from tests.support.bot import AREAS, INGEST_TOKEN, URL, WEBHOOK_SECRET, until

_COMMAND = (Path(sys.executable).with_name("commitcast"),)
_QUICK_COMMAND = sys.executable, "-P", quick.__file__


def write_config(folder, repo=None, **settings):
    """What `make_config` gives, as commitcast.toml."""

    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
        return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)

    document = {"listen": "127.0.0.1:0", "repos": [{"name": "quill", "url": URL, "areas": AREAS} | (repo or {})]}
    lines = [f"{key} = {toml(value)}\n" for key, value in (document | settings).items()]
    (folder / "commitcast.toml").write_text("".join(lines))


def _start(folder, command, variables):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(("SLACK_", "COMMITCAST_")) or name.lower().endswith("_proxy"))
    }
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process compiles the whole bot
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    return asyncio.create_subprocess_exec(*command, cwd=folder, env=inherited | variables, **pipes)


class Finished(NamedTuple):
    status: int
    output: str
    errors: str


async def commitcast(folder, *arguments, feed=b"", variables=None, command=_COMMAND):
    process = await _start(folder, [*command, *arguments], variables or {})
    try:
        output, errors = await process.communicate(feed)
    except asyncio.CancelledError:
        process.kill()
        raise
    return Finished(process.returncode, output.decode(), errors.decode())


class Server:
    """`commitcast serve`, which an `async with` starts and at the end kills. `log` has the lines of all its lives."""

    def __init__(self, folder, workspace, command=_QUICK_COMMAND, **variables):
        secrets = {"COMMITCAST_INGEST_TOKEN": INGEST_TOKEN, "COMMITCAST_WEBHOOK_SECRET": WEBHOOK_SECRET}
        self._folder, self.variables = folder, workspace.environment() | secrets | variables
        self._command, self.log, self.url, self.process = command, [], None, None

    async def __aenter__(self):
        try:
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        if self.process:
            await self.stop(signal.SIGKILL)

    async def start(self):
        """Returns once it is serving, or has ended."""
        self.url, self.process = None, await _start(self._folder, [*self._command, "serve"], self.variables)
        self._reader = asyncio.create_task(self._read_log())
        await until(lambda: self.url or self._reader.done(), 180)

    async def _read_log(self):
        async for line in self.process.stderr:
            self.log.append(line.decode())
            if b'"event": "serving"' in line:
                self.url = json.loads(line)["url"]

    def send(self, number):
        # `send_signal` would reap a process that has just died, and asyncio would then not learn its status.
        with suppress(ProcessLookupError):
            if self.process.returncode is None:
                os.kill(self.process.pid, number)

    async def ended(self):
        """Its exit status."""
        async with asyncio.timeout(90):
            status = await self.process.wait()
            await asyncio.shield(self._reader)
        return status

    async def stop(self, number=signal.SIGTERM):
        self.send(number)
        return await self.ended()
