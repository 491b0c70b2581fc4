"""`suspects`, `notes` and `is X in V`, through Slack and on the command line."""

import re
from random import Random

from tests.benchmarks.installation import COMMITCAST
from tests.benchmarks.processes import timed
from tests.benchmarks.report import Row, duration, spread

_ASKED = 20
_ANSWERED = re.compile(rb'"action_id":"share|(Yes, it is|No, it is not) in ')


def measure(bench):
    jobs = list(_jobs(bench.repository, Random(bench.options.seed)))
    with bench.indexed() as installation:
        with installation.serving() as server:
            server.wait_until_quiet()
            server.ask("help")
            answers = {work: [server.ask(text) for text in texts] for work, texts, _ in jobs}
        for work, texts, target in jobs:
            if refused := [answer.text for answer in answers[work] if not _ANSWERED.search(answer.body)]:
                raise RuntimeError(f"{work} was answered with: {refused[0]}")
            command = duration(timed([COMMITCAST, "query", texts[0]], **installation.process_options))
            yield Row(work, f"{spread([answer.seconds for answer in answers[work]])}; `query` {command}", target=target)


def _jobs(repository, random):
    def ranges(size):
        """Each between two commits of the first-parent line, with about so many commits in all."""
        steps = max(1, size * len(line) // listed)
        ends = random.choices(range(len(line) - steps), k=_ASKED) if steps < len(line) else []
        return [f"{line[end + steps][:12]}..{line[end][:12]}" for end in ends]

    def symptom():
        title = random.choice(repository.sample).message.partition("\n")[0]
        return " ".join(["fails with", *re.findall(r"[A-Za-z]{3,}", title)])

    line = repository.git("rev-list", "--first-parent", "main").split()
    listed = int(repository.git("rev-list", "--count", "--no-merges", "main"))
    tags = repository.tags and random.choices(repository.tags, k=5 * _ASKED)
    jobs = [
        ("`suspects` over 200 commits", [f"suspects {each} {symptom()}" for each in ranges(200)], "25 ms"),
        ("`suspects` over 5,000 commits", [f"suspects {each} {symptom()}" for each in ranges(5000)], "250 ms"),
        ("`notes` over 1,000 commits", [f"notes {each}" for each in ranges(1000)], "100 ms"),
        ("`is X in V`", [f"is {c.sha[:12]} in {tag}" for c, tag in zip(repository.sample, tags, strict=False)], "5 ms"),
    ]
    return [job for job in jobs if job[1]]
