"""The `serve` processes, each with a configuration of its own, and their wall clock."""

import asyncio
import json
import signal
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import aiohttp

from tests.support.bot import INGEST_TOKEN, until
from tests.support.process import Server, commitcast, write_config

# Only a stall takes so long, however busy the machine is.
PATIENCE_SECONDS = 240


class Configuration(NamedTuple):
    settings: dict
    consent: dict  # by the key of each repository that it has, the ids in its `share_with`


class Clock:
    """How far the wall clock of the bot's processes is from Slack's and the committers'."""

    def __init__(self, folder):
        self._file, self.offset, self.furthest = folder / "clock", 0, 0
        self._file.write_bytes(bytes(8))
        self.variables = {"CAMPAIGN_CLOCK": str(self._file), "PYTHONPATH": str(Path(__file__).with_name("clock"))}

    def set(self, offset):
        self.offset, self.furthest = offset, max(offset, self.furthest)
        with self._file.open("r+b") as file:
            file.write(struct.pack("q", offset))


class Replica:
    def __init__(self, folder, workspace, clock):
        folder.mkdir()
        self.folder, self.server = folder, Server(folder, workspace, **clock.variables)
        self.in_force, self.is_up = [], False  # two configurations while it changes from one to the other

    def configure(self, configuration):
        self.in_force.append(configuration)
        write_config(self.folder, **configuration.settings)

    async def start(self):
        self.in_force = self.in_force[-1:]
        await self.server.start()
        assert self.server.url, f"serve did not start: {self.server.log[-3:]}"
        self.is_up = True

    async def stop(self, number):
        self.is_up = False
        status = await self.server.stop(number)
        assert status == (0 if number == signal.SIGTERM else -number), f"serve ended with {status}"

    async def reload(self):
        log, before = self.server.log, len(self.server.log)
        self.server.send(signal.SIGHUP)
        said = await until(lambda: [line for line in log[before:] if "reload" in line], PATIENCE_SECONDS)
        assert "configuration reloaded" in said[0], said[0]
        self.in_force = self.in_force[-1:]

    async def run(self, *arguments):
        """Another command, with this replica's configuration and clock."""
        finished = await commitcast(self.folder, *arguments, variables=self.server.variables)
        assert finished.status == 0, f"{arguments[0]} failed: {finished.errors}"
        return finished.output


class Fleet:
    def __init__(self, folder, workspace, http):
        self.clock, self._http, self._requests = Clock(folder), http, 0
        self.replicas = [Replica(folder / f"replica-{number}", workspace, self.clock) for number in range(2)]

    def consents(self, key, channel_id):
        """Whether any running configuration lets the channel hear of the repository."""
        return any(channel_id in each.consent.get(key, ()) for replica in self.replicas for each in replica.in_force)

    def knows(self, key):
        return any(replica.is_up and key in replica.in_force[0].consent for replica in self.replicas)

    async def push(self, repo, records):
        """Tries the replicas in turn until one has accepted them, as a sender must."""
        body, headers = json.dumps(records), {"Authorization": f"Bearer {INGEST_TOKEN}"}
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                self._requests += 1
                if (replica := self.replicas[self._requests % len(self.replicas)]).is_up:
                    with suppress(aiohttp.ClientError):
                        url = f"{replica.server.url}/repos/{repo}/records"
                        async with self._http.post(url, data=body, headers=headers) as answer:
                            if answer.status == 200:
                                return
                await asyncio.sleep(0.05)

    async def close(self):
        for replica in self.replicas:
            await replica.server.__aexit__()
