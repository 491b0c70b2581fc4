"""The tables of the configuration file, and their keys."""

import re
from collections.abc import Iterator
from datetime import time
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, model_validator

from bot.config.secrets import Secrets
from bot.config.values import (
    AnyCase,
    Branches,
    Channel,
    ChannelId,
    Clock,
    Database,
    Duration,
    Globs,
    Listen,
    Location,
    Name,
    OneWord,
    Owner,
    Prefix,
    Regex,
    Some,
    Url,
    Word,
    Words,
    Zone,
)
from bot.core.areas.rules import AreaRule
from bot.core.commits.hosts import Host, HostKind
from bot.core.commits.kinds import Habits
from bot.core.commits.paths import folded
from bot.core.commits.releases import is_final
from bot.core.errors import InputError
from bot.core.language.keywords import RESERVED_NAMES
from bot.core.query.schedule import WEEKDAYS, Cadence, Schedule

GIT_REMOTE = re.compile(r"[A-Za-z][\w+.-]*://|[^/]+:")


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, str_strip_whitespace=True, defer_build=True)


class Area(_Table):
    """`[[repos.areas]]` or `[[areas]]`: a part of the code, and the channels that hear of it."""

    name: Name
    aliases: Some[Name] = []
    channels: Some[Channel] = []
    prefixes: Some[Prefix] = []
    globs: Globs = []
    exclude: Globs = []
    owners: Some[Owner] = []
    branches: Branches = []
    tags: Words = []
    keywords: Words = []
    shared: bool = False
    releases: Annotated[str, Field(max_length=300)] | None = None
    notify: Some[AnyCase[Cadence]] = ["live", "weekly"]

    @model_validator(mode="after")
    def _can_be_used(self) -> Self:
        if verbs := [name for name in (self.name, *self.aliases) if name.casefold() in RESERVED_NAMES]:
            raise ValueError(f"{verbs[0]!r} is a verb of /commits, so nobody could ask for this area; rename it")
        if not (self.prefixes or self.globs or self.owners or self.tags):
            raise ValueError(f"area {self.name!r} can match nothing; give it prefixes, globs, owners or tags")
        return self

    def rule(self, repo: str) -> AreaRule:
        lists = self.model_dump(include={"aliases", "prefixes", "globs", "exclude", "owners", "tags", "keywords"})
        lowered = {key: tuple(map(folded, texts)) for key, texts in lists.items()}
        return AreaRule(repo, self.name, branches=tuple(self.branches), shared=self.shared, **lowered)


def _check_names(areas: list[Area]) -> None:
    owners: dict[str, Area] = {}
    for area in areas:
        for name in (area.name, *area.aliases):
            if (owner := owners.setdefault(name.casefold(), area)) is not area:
                raise ValueError(f"areas {owner.name!r} and {area.name!r} both answer to {name!r}; rename one")


class Repo(_Table):
    """`[[repos]]`, with the defaults and the common areas filled in."""

    name: OneWord
    git: Location | None = None
    gitiles: Url | None = None
    inbox: Word | None = None
    url: Url | None = None
    host: AnyCase[HostKind] | None = None
    branches: Branches = []
    poll: Duration = 30
    timeout: Duration = 120
    fallback_channel: Channel | None = None
    public: bool = False
    share_with: Some[ChannelId] = []
    readers: Some[Channel] = []
    token_env: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")] | None = None
    release_pattern: Regex | None = None
    bots: Words = []
    bumps: Some[Regex] = []
    bodies: bool = True
    code: bool = True
    mute_authors: Words = []
    mute_titles: Some[Regex] = []
    areas: list[Area] = []

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        if self.git and self.gitiles:
            raise ValueError("git and gitiles are both set; keep one")
        _check_names(self.areas)
        return self

    @property
    def is_polled(self) -> bool:
        return bool(self.git or self.gitiles)

    @property
    def has_code(self) -> bool:
        """Whether its diffs are to be read."""
        return bool(self.git and self.code)

    @property
    def is_for_everyone(self) -> bool:
        """`readers = ["everyone"]`, which is read as a channel's name. One that is called so goes by its id."""
        return "#everyone" in self.readers

    @property
    def site(self) -> Host:
        """Where its commits can be browsed."""
        return Host.of(self.url or self.gitiles or self.git, self.host or ("gitiles" if self.gitiles else None))

    def is_release(self, tag: str) -> bool:
        return bool(re.fullmatch(self.release_pattern, tag)) if self.release_pattern else is_final(tag)

    @property
    def habits(self) -> Habits:
        return Habits(frozenset(map(str.casefold, self.bots)), tuple(self.bumps))

    def channels(self) -> Iterator[str]:
        for area in self.areas:
            yield from area.channels
        if self.fallback_channel:
            yield self.fallback_channel


class Common(_Table):
    """What every repository inherits, checked once under its own place in the file."""

    defaults: Repo
    areas: list[Area] = []

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        _check_names(self.areas)
        return self


class Digest(_Table):
    """`[digest]`: when digests are due."""

    day: AnyCase[Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]] = "monday"
    at: Clock = Field(time(9), alias="time")


class Config(_Table):
    """The whole file. Relative paths in it are from its folder."""

    database: Database = Field("sqlite:///commitcast.db", repr=False)
    listen: Listen = "127.0.0.1:3000"
    timezone: Zone = "UTC"
    mirrors: Word = ".commitcast/mirrors"
    digest: Digest = Field(default_factory=lambda: Digest.model_validate({}))
    # The common ones, which each repository has among its own.
    areas: list[Area] = []
    repos: list[Repo] = Field(min_length=1)
    _folder: Path = PrivateAttr()
    _secrets: Secrets = PrivateAttr()

    @model_validator(mode="after")
    def _has_distinct_repos(self) -> Self:
        names = [repo.name.casefold() for repo in self.repos]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"repos: two are named {repeated[0]!r}; rename one")
        return self

    def is_common(self, area: Area) -> bool:
        """Whether it is one of those at the top of the file, whatever a repository has changed in it."""
        return any(common.name.casefold() == area.name.casefold() for common in self.areas)

    @property
    def channels(self) -> list[str]:
        """The address of each that any repository names, once."""
        return list(dict.fromkeys(address for repo in self.repos for address in repo.channels()))

    @property
    def area_count(self) -> int:
        return len(self.areas) + sum(not self.is_common(area) for repo in self.repos for area in repo.areas)

    @property
    def secrets(self) -> Secrets:
        return self._secrets

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def schedule(self) -> Schedule:
        return Schedule(WEEKDAYS.index(self.digest.day), self.digest.at, self.zone)

    @property
    def database_url(self) -> str:
        file = self.database.removeprefix("sqlite:///")
        return self.database if file == self.database else f"sqlite:///{self.path(file)}"

    def path(self, text: str) -> Path:
        return self._folder / Path(text).expanduser()

    def mirror(self, repo: Repo) -> Path:
        return self.path(self.mirrors) / f"{repo.name}.git"

    def location(self, git: str) -> str | Path:
        """A remote's URL, or the path of a local repository."""
        return git if GIT_REMOTE.match(git) else self.path(git)

    def repo(self, name: str) -> Repo:
        for repo in self.repos:
            if repo.name.casefold() == name.casefold():
                return repo
        raise InputError(f"no repository is named {name!r}; there is {', '.join(repo.name for repo in self.repos)}")
