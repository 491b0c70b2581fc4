"""Routing one commit among many areas and subscriptions. This alone runs in process: nothing outside shows it."""

import json
import time
from itertools import cycle
from random import Random

from bot.config import build_config
from bot.core.commits.records import parse_records
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.services.context import Context
from bot.services.intake import ingest
from bot.services.subscriptions import routing
from bot.store.delivery import subscriptions
from tests.benchmarks import questions
from tests.benchmarks.areas import area_for
from tests.benchmarks.installation import REPO
from tests.benchmarks.records import records_like
from tests.benchmarks.report import Row, spread

_AREAS, _SUBSCRIPTIONS, _COMMITS = 500, 2000, 500


def measure(bench):
    random, sample = Random(bench.options.seed), bench.repository.sample
    folders = questions.draw_values(random, sample, questions.folders_of, _AREAS) or ["src"]
    areas = [area_for(number, folder) for number, folder in zip(range(_AREAS), cycle(folders))]
    commits = parse_records(json.dumps(list(records_like(sample, len(sample) + _COMMITS))).encode())
    for place, commit in enumerate([*commits[_COMMITS:], *commits[:_COMMITS]]):
        commit.landed -= len(commits) - place  # a revert with no target is examined again for each commit of its second
    history, arriving = commits[_COMMITS:], commits[:_COMMITS]
    with bench.empty() as installation:
        document = {"database": installation.database, "repos": [{"name": REPO, "areas": areas}]}
        with Context.open(build_config(document, installation.folder, {})) as context:
            # A subscription to a person needs their earlier commits.
            ingest.ingest(context, [ingest.Shipment(REPO, history)], is_news=False)
            with context.writing() as writer:
                for number, clauses in zip(range(_SUBSCRIPTIONS), _filters(random, sample, areas), strict=False):
                    subscriptions.add(writer.connection, Subscription(f"D{number // 2:010}", clauses, "live"))
            # The first commit compiles the subscriptions.
            _, *seconds = [_route(context, commit) for commit in arriving]
    work = f"Routing a commit, {_AREAS} areas and {_SUBSCRIPTIONS:,} subscriptions"
    yield Row(work, spread(seconds), target="p99 5 ms")


def _filters(random, sample, areas):
    """Equal shares of areas, folders, globs, people and phrases; a quarter also rule something out."""

    def drawn(values_of):
        return questions.draw_values(random, sample, values_of, _SUBSCRIPTIONS // 5)

    choices = [
        [only("area", area["name"]) for area in areas],
        [only("path", f"/{folder}") for folder in drawn(questions.folders_of)],
        [only("path", glob) for glob in drawn(questions.globs_of)],
        [only("author", author) for author in drawn(questions.authors_of)],
        [only("text", phrase) for phrase in drawn(questions.phrases_of)],
    ]
    exclusions = (
        only("flag", "bot", negated=True),
        only("flag", "nfc", negated=True),
        only("path", "test/", negated=True),
    )
    for clauses in cycle(filter(None, choices)):
        yield (random.choice(clauses), *random.sample(exclusions, random.random() < 0.25))


def _route(context, commit):
    """With queueing it for its channels, but not storing it."""
    context.catch_up()  # as `serve` does within a second, or each pass would work out all the earlier commits again
    ingest.ingest(context, [ingest.Shipment(REPO, [commit])])
    began = time.monotonic()
    routing.route_all(context)
    return time.monotonic() - began
