"""What every service works with: the configuration, compiled, and the open store."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Self

from bot.config import Config, Repo
from bot.core.areas.rules import AreaRule, Areas
from bot.core.index.subscriptions import Subscription, Subscriptions
from bot.core.links.examine import LinkSettings
from bot.core.query.query import only
from bot.core.reports.relevance import Muting
from bot.render.wording import Wording
from bot.store.database.connections import Database
from bot.store.database.leases import Leases
from bot.store.database.upgrade import upgrade
from bot.store.delivery import feeds
from bot.store.delivery import subscriptions as stored_subscriptions
from bot.store.derived import upkeep
from bot.store.derived.derivations import Recipe
from bot.store.derived.index import History
from bot.store.derived.memory import IndexCache
from bot.store.derived.writer import CommitWriter
from bot.store.facts import repos


class Context:
    """One configuration, compiled, and the database that it names. Every thread of a process shares one.

    All that it holds is built here, never on first use: two threads could each build their own.
    """

    def __init__(self, config: Config, database: Database) -> None:
        self.areas: dict[str, Areas] = {
            repo.name: Areas(area.rule(repo.name) for area in repo.areas) for repo in config.repos
        }
        self.muting = {repo.name: Muting(repo.mute_authors, repo.mute_titles) for repo in config.repos}
        self.whole, self._views = self, lru_cache(256)(self._view)
        self._show(config)
        configured = {repo.name: list(_configured_subscriptions(repo)) for repo in config.repos}
        self._configured = [subscription for own in configured.values() for subscription in own]
        self.feeds = {repo: {feeds.key_of(each, repo) for each in own} for repo, own in configured.items()}
        self._subscriptions = -1, Subscriptions([])
        self.database, self.leases = database, Leases(database)
        link_settings = {repo.name: LinkSettings(repo.habits, repo.site.slug) for repo in config.repos}
        host_kinds = {name: host.kind for name, host in self.hosts.items()}
        with_code = {repo.name for repo in config.repos if repo.has_code}
        self.cache = IndexCache(Recipe(self.areas, link_settings, host_kinds, with_code))

    def _show(self, config: Config) -> None:
        self.config, self.wording = config, Wording(config)
        self.repos = {repo.name: repo for repo in config.repos}
        self.hidden = frozenset(self.whole.repos.keys() - self.repos.keys())
        self.hosts = {repo.name: repo.site for repo in config.repos}
        self.areas = {name: self.whole.areas[name] for name in self.repos}
        self.public_repos = frozenset(repo.name for repo in config.repos if repo.public)
        self.rules_by_name: dict[str, list[AreaRule]] = defaultdict(list)
        for rule in (rule for areas in self.areas.values() for rule in areas.rules):
            for name in {rule.name.casefold(), *map(str.casefold, rule.aliases)}:
                self.rules_by_name[name].append(rule)

    def showing(self, repos: Iterable[str]) -> "Context":
        """The same, as if the configuration had only these of its repositories. It can only get narrower."""
        shown = frozenset(self.repos.keys() & repos)
        return self if len(shown) == len(self.repos) else self.whole._views(shown)

    def _view(self, repos: frozenset[str]) -> "Context":
        view = copy.copy(self)
        view._show(self.config.model_copy(update={"repos": [each for each in self.config.repos if each.name in repos]}))
        return view

    @classmethod
    def open(cls, config: Config, catches_up: bool = True) -> Self:
        """Creates or migrates the database. A server leaves catching up to its second process."""
        database = Database(config.database_url)
        upgrade(database)
        context = cls(config, database)
        if catches_up:
            context.catch_up()
        return context

    def catch_up(self) -> None:
        """Works out here and now whatever is derived from the stored commits."""
        upkeep.catch_up(self.database, self.cache)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.leases.close()
        self.database.close()

    @contextmanager
    def reading(self, seconds: float = math.inf) -> Iterator[History]:
        with self.database.read() as connection:
            yield History(self.cache, connection, seconds)

    @contextmanager
    def writing(self) -> Iterator[CommitWriter]:
        with self.database.write() as connection:
            yield CommitWriter(self.cache, connection)

    def check_store(self, by_writing: bool = False) -> None:
        """Raises `StoreError` unless commits could be stored now. After any failure it finds out by writing."""
        if by_writing or self.database.is_failing:
            with self.database.write() as connection:
                repos.prove_writable(connection)
            self.database.is_failing = False
        with self.database.read() as connection:
            self.cache.recipe.versions(connection)

    def rules_named(self, name: str) -> list[AreaRule]:
        return self.rules_by_name.get(name.casefold(), [])

    def subscriptions(self, opened: History | CommitWriter) -> Subscriptions:
        """The store counts changes to subscriptions, so another replica's take effect at once."""
        if self is not self.whole:
            return self.whole.subscriptions(opened)
        (known, subscriptions), version = self._subscriptions, opened.versions.subscriptions_version
        if known != version:
            subscriptions = Subscriptions(self._configured + stored_subscriptions.load(opened.connection))
            self._subscriptions = version, subscriptions
        return subscriptions


def _configured_subscriptions(repo: Repo) -> Iterator[Subscription]:
    in_repo = only("repo", repo.name)
    for area in repo.areas:
        for channel in dict.fromkeys(area.channels):
            for cadence in dict.fromkeys(area.notify):
                yield Subscription(channel, (only("area", area.name), in_repo), cadence)
    if repo.fallback_channel:
        in_no_area = (only("flag", "unrouted"), in_repo)
        yield Subscription(repo.fallback_channel, in_no_area, "live")
        yield Subscription(repo.fallback_channel, in_no_area, "weekly")
