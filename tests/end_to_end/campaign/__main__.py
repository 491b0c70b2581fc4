"""Runs seeds of the fault campaign. A seed fixes the commits, the changes and the failures, but not their timing."""

import argparse
import asyncio
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.end_to_end.campaign.run import run
from tests.end_to_end.campaign.verdict import FAULTS
from tests.support.postgres import Postgres


async def _seed(postgres, seed, turns):
    async with turns:
        folder, began = Path(tempfile.mkdtemp(prefix=f"commitcast-campaign-{seed}-")), time.monotonic()
        verdict = await run(folder, postgres.new_database() if postgres else f"sqlite:///{folder}/campaign.db", seed)
    print(f"{'postgresql' if postgres else 'sqlite'}, seed {seed}, {time.monotonic() - began:.0f} s: {verdict}")
    if verdict.is_clean:
        shutil.rmtree(folder)
    else:
        print(f"    the diary and the logs are in {folder}")
    return verdict


async def _campaign(databases, seeds, at_once):
    turns = asyncio.Semaphore(at_once)
    with ExitStack() as stack:
        servers = {name: stack.enter_context(Postgres()) if name == "postgresql" else None for name in databases}
        verdicts = await asyncio.gather(*(_seed(servers[name], seed, turns) for seed in seeds for name in databases))
    for place, name in enumerate(databases):
        own = verdicts[place :: len(databases)]
        print(f"\n{name}: {sum(verdict.is_clean for verdict in own)} of {len(own)} seeds are clean")
        tally = sum((verdict.tally for verdict in own), Counter())
        faults = [(kind, sum(len(verdict.faults[kind]) for verdict in own)) for kind in FAULTS]
        for what, count in [*sorted(tally.items()), *faults]:
            print(f"{count:8,} {what}")
    return all(verdict.is_clean for verdict in verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=range(1, 21), help="default: 1 to 20")
    parser.add_argument("--database", choices=("sqlite", "postgresql"), help="default: both")
    parser.add_argument("--at-once", type=int, default=4, help="how many seeds run side by side")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    databases = [options.database] if options.database else ["sqlite", "postgresql"]
    sys.exit(0 if asyncio.run(_campaign(databases, options.seeds, options.at_once)) else 1)


if __name__ == "__main__":
    main()
