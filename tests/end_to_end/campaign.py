"""Pushes commits at real servers while Slack fails and the servers are killed, then checks what each channel heard.

The seed fixes the commits, the order of the faults and the requests at which kills fall; timing is the machine's.
"""

import argparse
import asyncio
import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import aiohttp

from tests.support.bot import INGEST_TOKEN
from tests.support.observing import heard
from tests.support.postgres import Postgres
from tests.support.process import Server, write_config
from tests.support.records import record
from tests.support.workspace import FaultyWorkspace

CHANNELS = [f"team-{number}" for number in range(8)]
FAULTS = (
    "stored-drop", "stored-error", "stored-hang", "drop", "unavailable", "rate-limit", "refuse:fatal_error",
    "refuse:service_unavailable", "refuse:invalid_blocks", "refuse:not_in_channel", "refuse:invalid_auth",
)  # fmt: skip
_FAILING_SHARE = 0.2
_HISTORY_LAG_SECONDS = 1
_DRAIN_SECONDS = 180


@dataclass
class Result:
    commits: int
    replicas: int
    due: int = 0
    lost: int = 0
    repeated: int = 0
    out_of_order: int = 0
    misplaced: int = 0
    requests: int = 0
    retried: int = 0
    posts: int = 0
    seconds: float = 0
    has_drained: bool = False
    faults: Counter = field(default_factory=Counter)
    kills: Counter = field(default_factory=Counter)
    # Tracebacks in the log, and what the local Slack found wrong with a message.
    defects: list = field(default_factory=list)

    @property
    def is_clean(self):
        return self.has_drained and not (
            self.lost or self.repeated or self.out_of_order or self.misplaced or self.defects
        )

    def judge(self, wanted, got):
        """Counts one channel's faults."""
        place = {sha: number for number, sha in enumerate(wanted)}
        places = [place[sha] for sha in dict.fromkeys(got) if sha in place]
        self.due += len(wanted)
        self.lost += len(wanted) - len(places)
        self.repeated += len(got) - len(set(got))
        self.misplaced += len(set(got)) - len(places)
        self.out_of_order += sum(later < earlier for earlier, later in pairwise(places))

    def __str__(self):
        def counts(counter):
            return ", ".join(f"{name} {count}" for name, count in sorted(counter.items()))

        lines = [
            f"{self.commits:,} commits, due {self.due:,} times in {len(CHANNELS)} channels; "
            f"{self.replicas} replica{'s' * (self.replicas > 1)}; {self.seconds:.0f} s",
            f"requests: {self.requests:,}, of which {self.retried} had to be sent again",
            f"posts: {self.posts:,}, of which {self.faults.total()} failed ({counts(self.faults)})",
            f"SIGKILLs: {self.kills.total()} ({counts(self.kills)})",
            f"lost {self.lost}, repeated {self.repeated}, out of order {self.out_of_order}, "
            f"in the wrong channel {self.misplaced}",
            *([] if self.has_drained else ["the queue did not drain"]),
            *self.defects,
        ]
        return "\n".join(f"  {line}" for line in lines)


def _requests(rng, count):
    """Mostly a few commits at a time; now and then enough to need a thread."""
    prefixes = iter(rng.sample(range(1 << 28), count))
    parent, made = "0" * 39 + "1", 0
    while made < count:
        batch, is_large = [], rng.random() < 0.01
        focus = rng.choice(CHANNELS)
        for _ in range(min(count - made, 40 if is_large else rng.randint(1, 4))):
            teams = [focus] if is_large else rng.sample(CHANNELS, rng.choice((1, 1, 2, 3)))
            sha, made = f"{next(prefixes):07x}{rng.getrandbits(132):033x}", made + 1
            batch.append(record(f"Change {made}", *(f"{team}/file.c" for team in teams), parents=[parent], sha=sha))
            parent = sha
        yield batch


class _Campaign:
    def __init__(self, workspace, http, servers, seed, faults, result):
        self._workspace, self._http, self._servers, self._result = workspace, http, servers, result
        self._rng, self._fault_rng = random.Random(f"{seed} kills"), random.Random(f"{seed} faults")
        self._faults, self._deck = faults, []
        self._on_post = None
        workspace.pick_fault = self._pick_fault

    def _pick_fault(self):
        self._result.posts += 1
        if self._on_post:
            self._on_post()
        if not self._deck:
            sound = round(len(self._faults) * (1 / _FAILING_SHARE - 1))
            self._deck = [*self._faults, *[None] * sound]
            self._fault_rng.shuffle(self._deck)
        if fault := self._deck.pop():
            self._result.faults[fault] += 1
        return fault

    async def push(self, batch):
        body, headers = json.dumps(batch[::-1]), {"Authorization": f"Bearer {INGEST_TOKEN}"}
        self._result.requests += 1
        async with asyncio.timeout(_DRAIN_SECONDS):
            for attempt in range(sys.maxsize):
                self._result.retried += attempt == 1
                if url := self._servers[(self._result.requests + attempt) % len(self._servers)].url:
                    with suppress(aiohttp.ClientError):
                        async with self._http.post(f"{url}/repos/quill/records", data=body, headers=headers) as answer:
                            if answer.status == 200:
                                return
                await asyncio.sleep(0.05)

    async def kill(self):
        """Chance alone would seldom hit the worst moment, so every other kill waits for Slack to be taking a post."""
        server, hit = self._rng.choice(self._servers), asyncio.Event()
        delay = self._rng.uniform(0, 0.03)

        def strike():
            self._on_post = None
            server.send(signal.SIGKILL)
            hit.set()

        if self._result.kills.total() % 2:
            self._on_post, delay = strike, 2
        with suppress(TimeoutError):
            await asyncio.wait_for(hit.wait(), delay)
        self._result.kills["as Slack took a post" if hit.is_set() else "at a random moment"] += 1
        strike()
        if await server.ended() != -signal.SIGKILL:
            self._result.defects.append("a server ended by itself")
        await server.start()

    async def drain(self):
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                while not self._result.has_drained:
                    await asyncio.sleep(0.25)
                    async with self._http.get(f"{self._servers[0].url}/metrics") as answer:
                        self._result.has_drained = "\ncommitcast_queue_depth 0.0" in await answer.text()


async def run(folder, database_url, seed=1, commits=2000, kills=24, faults=FAULTS, pause=0.2):
    """`pause` is the mean time between requests."""
    rng, began = random.Random(seed), time.monotonic()
    result = Result(commits, replicas=1 if database_url.startswith("sqlite") else 2)
    requests = list(_requests(rng, commits))
    fatal = set(rng.sample(range(len(requests)), kills))
    areas = [{"name": name, "channels": [name], "prefixes": [name], "notify": ["live"]} for name in CHANNELS]
    write_config(folder, {"areas": areas}, database=database_url)
    async with AsyncExitStack() as stack:
        workspace = await stack.enter_async_context(FaultyWorkspace())
        workspace.history_lag = _HISTORY_LAG_SECONDS
        for name in CHANNELS:
            workspace.add_channel(name)
        http = await stack.enter_async_context(aiohttp.ClientSession())
        servers = [await stack.enter_async_context(Server(folder, workspace)) for _ in range(result.replicas)]
        campaign = _Campaign(workspace, http, servers, seed, faults, result)
        async with asyncio.TaskGroup() as tasks:
            killing = None
            for number, batch in enumerate(requests):
                if number in fatal:
                    if killing:
                        await killing
                    killing = tasks.create_task(campaign.kill())
                await campaign.push(batch)
                await asyncio.sleep(rng.uniform(0, 2 * pause))
        await campaign.drain()
    for name in CHANNELS:
        wanted = [each["commit"][:7] for batch in requests for each in batch if f"{name}/" in str(each["tree_diff"])]
        result.judge(wanted, heard(workspace, name))
    result.defects += workspace.violations + [line for each in servers for line in each.log if "Traceback" in line]
    result.seconds = time.monotonic() - began
    return result


async def _report(database, **options):
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="commitcast-campaign-")))
        url = f"sqlite:///{folder}/campaign.db"
        if database == "postgresql":
            url = stack.enter_context(Postgres(durable=True)).new_database()
        result = await run(folder, url, **options)
    print(f"{database}, seed {options['seed']}\n{result}", flush=True)
    return result.is_clean


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=("sqlite", "postgresql"), help="default: each in turn")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--commits", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=24)
    options = vars(parser.parse_args())
    if not 0 <= options["kills"] <= options["commits"] // 10:
        parser.error("allow at least ten commits for each kill")
    chosen = options.pop("database")
    outcomes = [asyncio.run(_report(name, **options)) for name in ([chosen] if chosen else ["sqlite", "postgresql"])]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
