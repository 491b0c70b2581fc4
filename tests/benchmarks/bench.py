"""What every section works with: a repository, its areas and questions, and fresh installations."""

import hashlib
import os
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import bot
from bot.config import build_config
from bot.services.context import Context
from bot.store.database.connections import Database
from bot.store.derived.upkeep import pairs_step
from tests.benchmarks import areas, questions
from tests.benchmarks.databases import databases_of
from tests.benchmarks.installation import COMMITCAST, REPO, Installation
from tests.benchmarks.processes import timed
from tests.benchmarks.repository import Repository
from tests.benchmarks.slack import local_slack


class Bench:
    def __init__(self, options, repository, repo_areas, databases, slack):
        self.options, self.repository, self.databases, self.slack = options, repository, databases, slack
        self.areas = repo_areas
        # The bench of --compare.
        self.other = None

    @cached_property
    def questions(self):
        return questions.draw(self.repository, self.options.seed, self.options.questions)

    @contextmanager
    def empty(self):
        with self._installed(self.databases.empty()) as installation:
            yield installation

    @contextmanager
    def indexed(self):
        """With a copy of the index, so that no section sees what another wrote."""
        if not self._kept_index.exists():
            with self.empty() as installation:
                timed([COMMITCAST, "sync"], **installation.process_options)
                self.keep_index(installation)
        with self._installed(self.databases.copy_of(self._kept_index)) as installation:
            yield installation

    def keep_index(self, installation):
        """With the pairs of words, so that no server is busy with them. Gives the time that they took."""
        seconds = _pair_words(installation)
        unfinished = self._kept_index.with_suffix(".unfinished")
        unfinished.unlink(missing_ok=True)
        self.databases.keep(installation.database, unfinished)
        for outdated in self.repository.folder.glob(f"index-*{self.databases.suffix}"):
            outdated.unlink()
        unfinished.rename(self._kept_index)
        return seconds

    @cached_property
    def _kept_index(self):
        """Named for the areas and the migrations, so that a change of either builds a new one."""
        migrations = sorted(Path(bot.__file__).parent.glob("store/migrations/*/*.py"))
        inputs = repr([self.areas, *(file.read_text() for file in migrations)])
        name = f"index-{hashlib.sha256(inputs.encode()).hexdigest()[:8]}{self.databases.suffix}"
        return self.repository.folder / name

    @contextmanager
    def _installed(self, database):
        with tempfile.TemporaryDirectory(dir=self.repository.folder) as folder:
            installation = Installation(Path(folder), self.repository, database, self.areas, self.slack)
            # The bot's first fsync would otherwise wait for the copy to reach the disk.
            os.sync()
            try:
                yield installation
            finally:
                self.databases.drop(database)


def _pair_words(installation):
    config = build_config({"database": installation.database, "repos": [{"name": REPO}]}, installation.folder, {})
    with Context(config, Database(config.database_url)) as context:
        began = time.monotonic()
        while pairs_step(context.database, context.cache):
            pass
        return time.monotonic() - began


@contextmanager
def open_bench(options):
    with ExitStack() as stack:
        if options.work:
            options.work.mkdir(parents=True, exist_ok=True)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="scratch-", dir=options.work))).resolve()
        work = options.work.resolve() if options.work else scratch
        databases = stack.enter_context(databases_of(options.database, scratch))

        def bench_for(repository):
            found = areas.configured(options.config) if options.config else areas.derived(repository.sample)
            found = areas.with_channel_names(found)
            channels = [channel for area in found + areas.PROBE_AREAS for channel in area["channels"]]
            return Bench(options, repository, found, databases, stack.enter_context(local_slack(channels)))

        if options.repo:
            bench = bench_for(Repository.borrowed(work, options.repo, options.seed))
        else:
            bench = bench_for(Repository.generated(work, options.generate, options.seed))
        if options.compare:
            bench.other = bench_for(Repository.generated(work, options.compare, options.seed))
        yield bench
