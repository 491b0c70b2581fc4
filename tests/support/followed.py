"""A git repository, and a bot that reads it when told to."""

import time
from contextlib import ExitStack, closing

from bot.services.context import Context
from bot.services.intake import code, renames, sync
from tests.support.bot import make_config
from tests.support.gitiles import FakeGitiles
from tests.support.history import ask
from tests.support.posting import post_all
from tests.support.repository import Repository


class Followed(Repository):
    """A repository with one old commit, and a bot that reads it when told to."""

    def __init__(self, folder, workspace, database_url, kind, cleanup):
        super().__init__(folder / "source")
        self.root = self.commit("Begin", "cpu/a", when=1_000_000_000)
        location = cleanup.enter_context(FakeGitiles(self, page_cap=50)).url if kind == "gitiles" else str(self.folder)

        def configure(**keys):
            config = make_config(folder, workspace.environment(), {kind: location} | keys, database=database_url)
            self.context = cleanup.enter_context(Context.open(config))
            renames.claim_all(self.context)

        self.configure, self._workspace = configure, workspace
        configure()

    def read(self, on_stored=lambda _: None):
        (repo,) = self.context.config.repos
        with closing(sync.open_source(self.context.config, repo)) as source:
            assert sync.sync(self.context, repo, source, time.time(), on_stored)

    def read_code(self):
        """What the second process would."""
        (repo,) = self.context.config.repos
        with closing(sync.open_source(self.context.config, repo)) as source:
            return list(code.steps(self.context, repo, source))

    async def tell(self):
        self.read()
        await post_all(self.context)

    def found(self, question=None):
        question = question or f"repo:{self.context.config.repos[0].name}"
        return {entry.commit.sha: entry.commit for entry in ask(self.context, question, now=None).entries}

    def notices(self, channel="cpu"):
        return self._workspace.posts(channel, "commitcast_notice")


# Sources and stores do not affect each other, so two pairs cover all four.
PAIRS = ["git, sqlite", "gitiles, postgresql"]


def on_a_pair(request, folder, workspace, make=Followed):
    """The body of a fixture whose parameters are `PAIRS`."""
    kind, database = request.param.split(", ")
    url = "sqlite:///test.db" if database == "sqlite" else request.getfixturevalue("postgres").new_database()
    with ExitStack() as cleanup:
        yield make(folder, workspace, url, kind, cleanup)


def crash_after_a_batch(_):
    raise KeyboardInterrupt
