"""The first index: the whole `commitcast sync` process."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.installation import COMMITCAST
from tests.benchmarks.processes import LONGEST_RUN_SECONDS, Memory, median_time, repeated, timed_with_memory
from tests.benchmarks.report import Row, duration, megabytes, number


class _Run(NamedTuple):
    seconds: float
    peak: Memory
    pairing_seconds: float
    size: int


def measure(bench):
    repository = bench.repository
    git_seconds = median_time(["git", "-C", repository.path, "log", "-z", "--raw", "--no-renames"])
    seconds, peak, pairing_seconds, size = _median_run(bench)
    ratio, rate = f"{number(seconds / git_seconds)}× git's time", repository.commits / seconds
    yield Row("First index", duration(seconds), f"`git log --raw` {duration(git_seconds)}", ratio, "at most 2×")
    yield Row("First index, rate", f"{number(rate)} commits/s", *_against_pydriller(bench, rate), "30× PyDriller")
    memory = f"{megabytes(peak.resident)} ({megabytes(peak.anonymous)} without mapped files)"
    yield Row("First index, peak memory with git", memory, target="400 MB of its own at a million")
    if other := bench.other:
        other_rate = other.repository.commits / _median_run(other).seconds
        baseline = f"{duration(1000 / other_rate)} at {other.repository.commits:,}"
        yield Row(
            "First index, per 1,000 commits", duration(1000 / rate), baseline, f"{other_rate / rate:.2f}×", "linear"
        )
    yield Row("Pairs of words, which `serve` adds afterwards", duration(pairing_seconds))
    yield Row("Database", megabytes(size))


def _median_run(bench):
    def run():
        with bench.empty() as installation:
            seconds, peak = timed_with_memory([COMMITCAST, "sync"], **installation.process_options)
            return _Run(seconds, peak, bench.keep_index(installation), bench.databases.size(installation.database))

    runs = sorted(repeated(run, most=3, seconds=20))
    return runs[len(runs) // 2]


def _against_pydriller(bench, rate):
    python = bench.options.pydriller_python
    if subprocess.run([python, "-c", "import pydriller"], stderr=subprocess.DEVNULL).returncode:
        return "PyDriller is not installed", ""
    if not bench.repository.has_contents:
        return "PyDriller needs file contents", ""
    # It writes to a repository's configuration, so it gets a copy.
    with bench.empty() as installation:
        command = [python, Path(__file__).parents[1] / "baselines/pydriller_rate.py", installation.repo]
        theirs = float(subprocess.check_output(command, timeout=LONGEST_RUN_SECONDS))
    return f"PyDriller {number(theirs)} commits/s", f"{number(rate / theirs)}× faster"
