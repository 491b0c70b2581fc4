"""The configuration file, and the secrets that come from the environment."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from bot.core.areas.rules import AreaRule, check_glob
from bot.core.commits.hosts import Host, HostKind
from bot.core.commits.kinds import Habits
from bot.core.commits.paths import folded
from bot.core.commits.releases import is_final
from bot.core.errors import InputError
from bot.core.language.query import owner_name
from bot.core.language.schedule import WEEKDAYS, Cadence, Schedule
from bot.core.language.vocabulary import VERBS

_CHANNEL_ID = re.compile(r"[CGD][A-Z0-9]{8,}")
GIT_REMOTE = re.compile(r"[A-Za-z][\w+.-]*://|[^/]+:")


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _channel(text: str) -> str:
    """An id as it is; a name as `#name`."""
    if _CHANNEL_ID.fullmatch(text):
        return text
    if not re.fullmatch(r"#?[^\s#@<>,]{1,80}", text):
        raise ValueError(f"{text!r} is neither a channel's name nor its id")
    return "#" + text.removeprefix("#").lower()


def _channel_id(text: str) -> str:
    if text.startswith("#") or not _CHANNEL_ID.fullmatch(text.upper()) or (text.islower() and text.isalpha()):
        raise ValueError(f"{text!r} is not a channel's id, such as 'C0123456789'; a name can pass to another channel")
    return text.upper()


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not (found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*", value.lower())):
        raise ValueError(f"{value!r} is not a duration like '30s', '5m' or '1h'")
    return float(found[1]) * {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}[found[2]]


def _regex(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


def _prefix(text: str) -> str:
    if "*" in text or "?" in text:
        raise ValueError(f"{text!r} has a wildcard; move it to globs")
    return "/".join(part for part in text.replace("\\", "/").split("/") if part not in ("", "."))


def _owner(text: str) -> str:
    if not re.fullmatch(r"[^\s,]*[^\s,@]", text):
        raise ValueError(f"{text!r} is not one owner, such as '@org/team', '@user' or an address")
    return owner_name(text)


def _branch_pattern(text: str) -> str:
    if not (pattern := text.removeprefix("!").strip()):
        raise ValueError("'!' needs a branch's name or a pattern after it")
    return "!" + pattern if text.startswith("!") else pattern


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        close = difflib.get_close_matches(name.lower(), zones, 1)
        raise ValueError(f"unknown time zone {name!r}; did you mean {zones[close[0]] if close else 'UTC'!r}?")
    return zones[name.lower()]


def _no_credentials(location: str) -> str:
    parts = urlsplit(location)
    if parts.password or (parts.username and parts.scheme in ("http", "https")):
        raise ValueError("the URL holds credentials; put the token in a variable and name that in token_env")
    return location


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s<>|]{1,300}", url, re.IGNORECASE):
        raise ValueError("expected an http or https URL")
    return _no_credentials(url).rstrip("/")


def _listen(text: str) -> str:
    port = text.rpartition(":")[2]
    if ":" not in text or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{text!r} is not an address like '127.0.0.1:3000'")
    return text


def _database(url: str) -> str:
    if not re.match(r"sqlite:///[^:]|postgres(ql)?(\+psycopg)?://", url):
        raise ValueError("expected sqlite:///FILE or postgresql://USER@HOST/NAME")
    return url


def _clock(value: object) -> object:
    return "0" + value.strip() if isinstance(value, str) and re.match(r"\s*\d:", value) else value


def _local(clock: time) -> time:
    if clock.tzinfo:
        raise ValueError("leave out the offset, and set timezone instead")
    return clock.replace(microsecond=0)


def _one_word(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError(f"{name!r} must be one word of letters, digits, '.', '_' or '-'")
    return name


_Word = Annotated[str, Field(min_length=1, max_length=300)]
_Name = Annotated[str, Field(min_length=1, max_length=64)]
_Words = Annotated[list[_Word], BeforeValidator(_listed)]
_Channel = Annotated[str, AfterValidator(_channel)]
_Globs = Annotated[list[Annotated[_Word, AfterValidator(check_glob)]], BeforeValidator(_listed)]
_Branches = Annotated[list[Annotated[_Word, AfterValidator(_branch_pattern)]], BeforeValidator(_listed)]
_Regex = Annotated[_Word, AfterValidator(_regex)]
_Duration = Annotated[float, BeforeValidator(_seconds), Field(ge=0.05, le=366 * 86400)]
_Url = Annotated[str, AfterValidator(_web_address)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, str_strip_whitespace=True, defer_build=True)


class Area(_Table):
    name: _Name
    aliases: Annotated[list[_Name], BeforeValidator(_listed)] = []
    channels: Annotated[list[_Channel], BeforeValidator(_listed)] = []
    prefixes: Annotated[list[Annotated[_Word, AfterValidator(_prefix)]], BeforeValidator(_listed)] = []
    globs: _Globs = []
    exclude: _Globs = []
    owners: Annotated[list[Annotated[_Word, AfterValidator(_owner)]], BeforeValidator(_listed)] = []
    branches: _Branches = []
    tags: _Words = []
    keywords: _Words = []
    shared: bool = False
    releases: Annotated[str, Field(max_length=300)] | None = None
    notify: Annotated[list[Annotated[Cadence, BeforeValidator(_lower)]], BeforeValidator(_listed)] = ["live", "weekly"]

    @model_validator(mode="after")
    def _can_be_used(self) -> Self:
        if verbs := [name for name in (self.name, *self.aliases) if name.casefold() in VERBS]:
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
    name: Annotated[str, AfterValidator(_one_word)]
    git: Annotated[str, Field(min_length=1), AfterValidator(_no_credentials)] | None = None
    gitiles: _Url | None = None
    inbox: _Word | None = None
    url: _Url | None = None
    host: Annotated[HostKind, BeforeValidator(_lower)] | None = None
    branches: _Branches = []
    poll: _Duration = 30
    timeout: _Duration = 120
    fallback_channel: _Channel | None = None
    public: bool = False
    share_with: Annotated[list[Annotated[str, AfterValidator(_channel_id)]], BeforeValidator(_listed)] = []
    token_env: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")] | None = None
    release_pattern: _Regex | None = None
    bots: _Words = []
    bumps: Annotated[list[_Regex], BeforeValidator(_listed)] = []
    bodies: bool = True
    mute_authors: _Words = []
    mute_titles: Annotated[list[_Regex], BeforeValidator(_listed)] = []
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
    def links(self) -> Host:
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


class Digest(_Table):
    day: Annotated[
        Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"], BeforeValidator(_lower)
    ] = "monday"
    at: Annotated[time, BeforeValidator(_clock), AfterValidator(_local)] = Field(time(9), alias="time")


class Secrets:
    """Reads variables by name; nothing here prints a value."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = {name: SecretStr(value.strip()) for name, value in variables.items() if value.strip()}

    def get(self, name: str) -> str | None:
        if name not in self._variables:
            return None
        value = self._variables[name].get_secret_value()
        if not value.isprintable():
            raise InputError(f"{name} holds a line break or another control character")
        return value

    def require(self, name: str) -> str:
        if (value := self.get(name)) is None:
            raise InputError(f"{name} is not set; put it in the environment or in .env beside the configuration")
        return value


class Config(_Table):
    database: Annotated[str, AfterValidator(_database)] = Field("sqlite:///commitcast.db", repr=False)
    listen: Annotated[str, AfterValidator(_listen)] = "127.0.0.1:3000"
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"
    mirrors: _Word = ".commitcast/mirrors"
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


def config_path(given: Path | None) -> Path:
    return given or Path(os.environ.get("COMMITCAST_CONFIG") or "commitcast.toml")


def load_config(file: Path | None = None) -> Config:
    file = config_path(file)
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        saved = dotenv_values(file.with_name(".env"), encoding="utf-8-sig", interpolate=False)
    except FileNotFoundError:
        raise InputError(f"{file} does not exist; `commitcast init` writes one") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} or its .env is not UTF-8; save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from None
    variables = {name: value for name, value in [*saved.items(), *os.environ.items()] if value}
    try:
        return build_config(document, file.absolute().parent, variables)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def build_config(document: dict[str, Any], folder: Path, variables: Mapping[str, str]) -> Config:
    secrets = Secrets(variables)
    overrides = {key: value for key in ("database", "listen") if (value := secrets.get(f"COMMITCAST_{key.upper()}"))}
    try:
        _Common.model_validate(_common(document))
        config = Config.model_validate(_spelt_out(document) | overrides)
    except ValidationError as error:
        raise InputError("\n".join(_explain(problem) for problem in error.errors())) from None
    config._folder, config._secrets = folder, secrets
    return config


class _Common(_Table):
    """What every repository inherits, checked once under its own place in the file."""

    defaults: Repo
    areas: list[Area] = []

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        _check_names(self.areas)
        return self


def _common(document: dict[str, Any]) -> dict[str, Any]:
    defaults = document.get("defaults", {})
    if isinstance(defaults, dict) and "name" in defaults:
        raise InputError("defaults.name: each repository needs a name of its own")
    named = defaults | {"name": "any"} if isinstance(defaults, dict) else defaults
    return {"defaults": named, "areas": document.get("areas", [])}


def _spelt_out(document: dict[str, Any]) -> dict[str, Any]:
    """With the defaults and the common areas in each repository. What is malformed is left for validation."""
    rest = {key: value for key, value in document.items() if key != "defaults"}
    if not isinstance(repos := document.get("repos"), list):
        return rest
    defaults, common = document.get("defaults", {}), document.get("areas", [])
    return rest | {"repos": [_inheriting(repo, defaults, common) if isinstance(repo, dict) else repo for repo in repos]}


def _inheriting(repo: dict[str, Any], defaults: dict[str, Any], common: list[dict[str, Any]]) -> dict[str, Any]:
    sources = {"git", "gitiles"}
    repo = {key: value for key, value in defaults.items() if key not in sources or sources.isdisjoint(repo)} | repo
    if not isinstance(own := repo.get("areas", []), list):
        return repo

    def name_of(area: dict[str, Any]) -> str:
        return str(area.get("name")).strip().casefold()

    unused = {name_of(area): area for area in common}
    # Its own come first, so that their places in an error are those in the file.
    areas = [unused.pop(name_of(area), {}) | area if isinstance(area, dict) else area for area in own]
    return repo | {"areas": [*areas, *unused.values()]}


def _explain(problem: ErrorDetails) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        *tables, key = (part for part in problem["loc"] if isinstance(part, str))
        model: Any = _Common if tables[:1] == ["defaults"] else Config
        for table in tables:
            annotation = model.model_fields[table].annotation
            model = (get_args(annotation) or [annotation])[0]
        keys = [field.alias or name for name, field in model.model_fields.items()]
        keys += [] if tables else ["defaults"]
        close = difflib.get_close_matches(key.lower(), keys, 1)
        message = "unknown key; " + (f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(keys)}")
    return f"{place}: {message}" if place else message
