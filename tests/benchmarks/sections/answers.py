"""Counted questions as whole HTTP round trips, against the same questions to git."""

import sys
import time
from collections import Counter
from statistics import geometric_mean, median

from tests.benchmarks.baselines.git_answers import ask_git, verdict
from tests.benchmarks.questions import KINDS
from tests.benchmarks.report import Row, duration, number, spread

# Git gets at least this many of each kind, and more only while that kind has taken it less than this long.
_FEWEST_FOR_GIT, _GIT_SECONDS = 3, 15
_TARGET = "at a million, p99 50 ms (PostgreSQL 100 ms)"


def measure(bench):
    with bench.indexed() as installation:
        yield from _measure(bench, installation)


def _measure(bench, installation):
    with installation.serving() as server:
        server.wait_until_quiet()
        # The bot looks up who is asking once, and that is Slack's time.
        server.ask("help")
        first, again = ({question: server.ask(question.text) for question in bench.questions} for _ in range(2))
    gits, ratios = {}, []
    for kind in KINDS:
        if not (asked := [question for question in first if question.kind == kind]):
            continue
        gits |= (answers := _from_git(bench, asked))
        row = Row(f"Question: {kind}", spread([first[question].seconds for question in asked]))
        if answers:
            ratios.append(geometric_mean(git.seconds / first[question].seconds for question, git in answers.items()))
            baseline = f"git p50 {duration(median(git.seconds for git in answers.values()))} (n={len(answers)})"
            row = row._replace(baseline=baseline, ratio=f"{number(ratios[-1])}× faster")
        yield row
    yield Row("**Questions, first time**", spread([answer.seconds for answer in first.values()]), target=_TARGET)
    yield Row("Questions, repeated", spread([answer.seconds for answer in again.values()]))
    if ratios:
        ratio = f"{number(geometric_mean(ratios))}× faster"
        yield Row(
            "**Questions against git**",
            "geometric mean over kinds, first time",
            "git",
            ratio,
            "100× on IREE, 200× from 35,000 commits",
        )
    slowest = sorted(first, key=lambda question: -first[question].seconds)[:3]
    yield Row("Slowest questions", ", ".join(f"`{each.text}` {duration(first[each].seconds)}" for each in slowest))
    yield _agreement(bench.repository, installation, first, gits)


def _from_git(bench, questions):
    answers, deadline = {}, time.monotonic() + _GIT_SECONDS
    for question in questions[: bench.options.git_questions]:
        if len(answers) >= _FEWEST_FOR_GIT and time.monotonic() > deadline:
            break
        answers[question] = ask_git(bench.repository, question)
    return answers


def _agreement(repository, installation, answers, gits):
    tally = Counter()
    for question, answer in answers.items():
        if answer.count is None:
            tally["declined"] += 1
            print(f"declined: {question.text}: {answer.text}", file=sys.stderr)
        elif git := gits.get(question):
            tally[found := verdict(repository, installation, question, answer.count, git.count)] += 1
            if found == "wrong":
                print(f"wrong: {question.text}: {answer.text}, but git counts {git.count:,}", file=sys.stderr)
    figure = f"{tally['equal']} equal, {tally['by design']} different by design, {tally['wrong']} wrong"
    return Row("Counts against git's", f"{figure}, {tally['declined']} declined", target="none wrong or declined")
