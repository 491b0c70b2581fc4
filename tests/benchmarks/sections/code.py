"""Reading all code, questions about it, and a push's post with its functions."""

import re
import statistics
import time
from itertools import cycle, islice
from random import Random

from handlers.preview.fake_slack import reading
from tests.benchmarks import git
from tests.benchmarks.areas import PROBES
from tests.benchmarks.installation import COMMITCAST
from tests.benchmarks.processes import timed, timed_with_memory
from tests.benchmarks.report import Row, duration, megabytes, number, spread

_ASKED, _ASKED_OF_GIT, _PUSHES = 50, 3, 20


def measure(bench):
    repository = bench.repository
    if not repository.has_contents:
        yield Row("Code", "the repository has no file contents")
        return
    with bench.indexed() as installation:
        # Git stops at a blob that is missing, so its time is then too short.
        git_seconds = timed(["sh", "-c", 'git -C "$0" log -p -U0; true', repository.path])
        size = bench.databases.size(installation.database)
        installation.configure(bench.areas, code=True, public=True)
        seconds, peak = timed_with_memory([COMMITCAST, "sync"], **installation.process_options)
        ratio, grown = f"{number(seconds / git_seconds)}× git's time", bench.databases.size(installation.database)
        yield Row("Reading all code", duration(seconds), f"`git log -p -U0` {duration(git_seconds)}", ratio, "2×")
        memory = f"{megabytes(peak.resident)} ({megabytes(peak.anonymous)} without mapped files)"
        yield Row("Reading all code, peak memory with git", memory, target="400 MB")
        yield Row("Database", megabytes(grown), f"{megabytes(size)} without code", f"{grown / size:.1f}×", "3×")
        with installation.serving() as server:
            server.wait_until_quiet()
            yield from _questions(bench, installation, server)
            yield Row("A push rung in to its post, with functions", spread(_pushes(bench, installation, server)))


def _questions(bench, installation, server):
    repository, random = bench.repository, Random(bench.options.seed)
    shas = "".join(f"{each.sha}\n" for each in repository.sample[:600] if len(each.paths) < 20)
    patch = repository.git("diff-tree", "--stdin", "-r", "-p", "-U0", feed=shas)
    changed = sorted(set(re.findall(r"\b[a-z]+(?:_[a-z]+|[A-Z][a-z]+){2,}\b", patch)))
    names = random.sample(changed, min(len(changed), 4 * _ASKED))
    files = re.findall(r"(?m)^[\w/.-]+\.(?:c|cpp|rs|py|go|ts)$", repository.git("ls-tree", "-r", "--name-only", "main"))
    texts = {
        "`code:NAME`": [f"code:{name}" for name in names[0::4]],
        "`added:NAME`": [f"when was {name} added" for name in names[1::4]],
        "`removed:NAME`": [f"what happened to {name}" for name in names[2::4]],
        "`removed:PREFIX*`": [f"removed:{name[:6]}*" for name in names[3::4]],
        "`code:*PART*`": [f"code:*{name[2:9]}*" for name in names[:10]],
        "`who changed FILE:LINE`": [
            f"who changed /{path}:20" for path in random.sample(files, min(len(files), _ASKED))
        ],
    }
    server.ask("help")
    pickaxe = ["sh", "-c", 'git -C "$0" log --format=%H -S"$1"; true', repository.path]
    git_seconds = statistics.median(timed([*pickaxe, name]) for name in names[:_ASKED_OF_GIT])
    for work, some in filter(lambda item: item[1], texts.items()):
        seconds = [server.ask(text).seconds for text in some]
        against = f"`git log -S` {duration(git_seconds)}", f"{number(git_seconds / statistics.median(seconds))}× faster"
        yield Row(work, spread(seconds), *(against if "NAME" in work else ("", "")), "1,000×, p99 50 ms")
    command = [COMMITCAST, "query", texts["`code:NAME`"][0]]
    yield Row("`code:NAME` by `query`", duration(timed(command, **installation.process_options)))


def _pushes(bench, installation, server):
    delays = []
    for push, probe in enumerate(islice(cycle(PROBES), len(PROBES) + _PUSHES)):
        git.add_commit(installation.repo, f"{probe}/probe.c", "Tune", f"int tune_probe() {{\n  return {push};\n}}\n")
        delays.append(bench.slack.time_to_post(probe, server.ring))
        if "tune_probe" not in reading(bench.slack.workspace.channel(probe).messages[-1]):
            raise RuntimeError("a post lacked its function")
        time.sleep(0.5)
    # The first post to a channel also finds and joins it.
    return delays[len(PROBES) :]
