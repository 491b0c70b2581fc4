"""Answers while the bot has heavy work of its own."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle

from tests.benchmarks.areas import with_changed_rules
from tests.benchmarks.client import Connection, request
from tests.benchmarks.processes import LONGEST_RUN_SECONDS, wait_for
from tests.benchmarks.report import Row, duration, spread

_SECONDS_APART = 0.02


def measure(bench):
    # A range's ends are unknown until the index reaches them.
    questions = [question for question in bench.questions if question.kind != "range"]
    with bench.empty() as installation, installation.serving() as server:
        yield _answers_until("a first index", server, questions, _has_read_the_source)


def measure_reloads(bench):
    def is_in_force(alias, connection):
        answer = server.ask(f"area:{alias} no bots", connection)
        return answer.count is not None and b"% done)" not in answer.body

    changes = (
        ("a change of every area's rules", "changed", {}),
        ("a rebuild of links", "rebuilt", {"bots": ["made-up"]}),
    )
    with bench.indexed() as installation, installation.serving() as server:
        for work, alias, settings in changes:
            server.wait_until_quiet()
            installation.configure(with_changed_rules(bench.areas, alias), **settings)
            server.reload()
            yield _answers_until(work, server, bench.questions, partial(is_in_force, alias))


def _has_read_the_source(connection):
    return re.search(rb"source_lag_seconds\{.*\} \d", connection.exchange(request("GET", "/metrics")))


def _answers_until(work, server, questions, is_done):
    answers, began = [], time.monotonic()
    with ThreadPoolExecutor(1) as watcher, Connection(server.port) as connection:
        done = watcher.submit(wait_for, lambda: is_done(connection), work, LONGEST_RUN_SECONDS, pause=0.1)
        for question in cycle(questions):
            answers.append(server.ask(question.text))
            time.sleep(_SECONDS_APART)
            if done.done():
                break
        done.result()
    declined = sum(answer.count is None for answer in answers)
    figure = f"{spread([answer.seconds for answer in answers])}, {declined} declined"
    return Row(
        f"Answers during {work} ({duration(time.monotonic() - began)})", figure, target="p99 100 ms, none declined"
    )
