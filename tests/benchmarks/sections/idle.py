"""What a bot costs while nothing happens."""

import time

from tests.benchmarks.processes import cpu_seconds, memory
from tests.benchmarks.report import Row, megabytes

# One period of the default poll.
_SECONDS = 30


def measure(bench):
    with bench.indexed() as installation, installation.serving() as server:
        server.wait_until_quiet()
        before = cpu_seconds(server.pid)
        time.sleep(_SECONDS)
        share = (cpu_seconds(server.pid) - before) / _SECONDS
        yield Row("Idle", f"{share:.2%} of a core, {_memory_of(server)}", target="1% and 120 MB")
        for question in bench.questions:
            server.ask(question.text)
        yield Row(f"Idle after {len(bench.questions):,} questions", _memory_of(server))


def _memory_of(server):
    used = memory(server.pid)
    return f"{megabytes(used.resident)} ({megabytes(used.anonymous)} without mapped files)"
