"""Records coming in: one at a time, from many clients, and from a file."""

import json
import subprocess
import sys
import time
from functools import partial
from itertools import cycle, islice

from tests.benchmarks.areas import PROBES
from tests.benchmarks.client import load
from tests.benchmarks.installation import COMMITCAST, connect, records_request
from tests.benchmarks.processes import timed_with_memory
from tests.benchmarks.records import records_like
from tests.benchmarks.report import Row, duration, megabytes, number, spread
from tests.support.postgres import free_port
from tests.support.records import record

# Far enough apart to stay within the pace at which the bot asks Slack whether channels are shared.
_POSTS, _SECONDS_APART = 24, 2.5
_CLIENTS, _MOST_REQUESTS, _LOAD_SECONDS = 32, 30_000, 5
_INGESTED = 100_000


def measure_latency(bench):
    delays = []
    with bench.indexed() as installation, installation.serving() as server:
        server.wait_until_quiet()
        for probe in islice(cycle(PROBES), len(PROBES) + _POSTS):
            message = records_request(record("Tune the probe", f"{probe}/Probe.cpp", body="It was slow."))
            delays.append(bench.slack.time_to_post(probe, partial(server.connection.exchange, message)))
            time.sleep(_SECONDS_APART)
    # The first post to a channel also finds and joins it.
    yield Row("Record sent to Slack called", spread(delays[len(PROBES) :]), target="p50 10 ms")


def measure_throughput(bench):
    messages = list(map(records_request, records_like(bench.repository.sample, _MOST_REQUESTS)))
    empty_rate = _empty_handlers_rate(messages)
    with bench.indexed() as installation, installation.serving() as server:
        server.wait_until_quiet()
        answers, rate = load(server.port, messages, _CLIENTS, _LOAD_SECONDS)
    if any(json.loads(answer)["new"] != 1 for answer in answers):
        raise RuntimeError("a new record was not stored as new")
    baseline, ratio = f"empty handler {number(empty_rate)}/s", f"{rate / empty_rate:.1%}"
    yield Row(f"`/records`, {_CLIENTS} clients", f"{number(rate)} requests/s", baseline, ratio, "1,000/s and 5%")


def _empty_handlers_rate(messages):
    port = free_port()
    with subprocess.Popen([sys.executable, "-m", "tests.benchmarks.baselines.empty_server", str(port)]) as process:
        try:
            with connect(process, port):
                return load(port, messages * 5, _CLIENTS, _LOAD_SECONDS)[1]
        finally:
            process.kill()


def measure_ingest(bench):
    for options in ([], ["--history"]):
        with bench.empty() as installation:
            file = installation.folder / "records.jsonl"
            with file.open("w") as lines:
                lines.writelines(json.dumps(each) + "\n" for each in records_like(bench.repository.sample, _INGESTED))
            seconds, peak = timed_with_memory([COMMITCAST, "ingest", file, *options], **installation.process_options)
            work = f"`{' '.join(['ingest', *options])}` of {_INGESTED:,} records ({megabytes(file.stat().st_size)})"
        yield Row(work, f"{duration(seconds)}, {megabytes(peak.resident)}")
