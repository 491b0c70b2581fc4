"""A throw-away configuration for the preview: its own database, and channels for every area."""

import os
import re
import time
from pathlib import Path
from typing import Any, NamedTuple

from bot.config import Config, Repo, build_config, config_path, load_config
from bot.services.admin.survey import origin_url, survey
from bot.sources.inspection import repository_around
from handlers.preview.sample import SAMPLE_AREAS, write_sample

_ABOUT_THE_SOURCE = ("name", "git", "gitiles", "inbox", "token_env", "branches")


class Stage(NamedTuple):
    document: dict[str, Any]
    folder: Path
    # Those of private remotes, by variable.
    tokens: dict[str, str]
    note: str
    is_sample: bool

    def config(self, slack_variables: dict[str, str]) -> Config:
        return build_config(self.document, self.folder, self.tokens | slack_variables)


def prepare(source: str | None, config_file: Path | None, folder: Path) -> Stage:
    """Of the user's configuration it takes the rules, and never the database or Slack's secrets."""
    document: dict[str, Any] = {"mirrors": str(folder / "mirrors"), "listen": "127.0.0.1:0"}
    tokens = {}
    if is_sample := source is None and config_file is None:
        write_sample(folder / "quill.git", time.time())
        repos: list[dict[str, Any]] = [
            {"name": "quill", "git": "quill.git", "url": "https://example.com/quill", "areas": SAMPLE_AREAS}
        ]
        note = "Made-up sample data: an imaginary compiler and its imaginary authors."
    elif config_file or os.environ.get("COMMITCAST_CONFIG") or config_path(None).exists():
        theirs = load_config(config_file)
        chosen = theirs.repos if source is None else [_best_match(theirs, source)]
        repos = [_portable(theirs, repo) for repo in chosen]
        if source is not None and not _has_source(theirs, chosen[0], source):
            found = survey(source, folder / "mirrors").as_repo()
            rules = {key: value for key, value in repos[0].items() if key not in _ABOUT_THE_SOURCE}
            repos = [found | rules | {"areas": rules.get("areas") or found["areas"]}]
        tokens = {repo["token_env"]: theirs.secrets.require(repo["token_env"]) for repo in repos if "token_env" in repo}
        document |= {"timezone": theirs.timezone, "digest": theirs.digest.model_dump(by_alias=True)}
        note = f"With the rules of {config_path(config_file).name}. Nothing here reaches Slack."
    else:
        repos = [survey(source or "", folder / "mirrors").as_repo()]
        note = "With suggested areas, which commitcast init writes to a file. Nothing here reaches Slack."
    return Stage(document | {"repos": list(map(_with_channels, repos))}, folder, tokens, note, is_sample)


def _has_source(config: Config, repo: Repo, source: str) -> bool:
    return source in (repo.git, repo.gitiles) or bool(repo.git and _same_folder(config.location(repo.git), source))


def _same_folder(location: str | Path, source: str) -> bool:
    return isinstance(location, Path) and os.path.realpath(location) == os.path.realpath(source)


def _best_match(config: Config, source: str) -> Repo:
    name = source.rstrip("/").removesuffix(".git").rpartition("/")[2].casefold()
    return max(config.repos, key=lambda repo: (_has_source(config, repo, source), repo.name.casefold() == name))


def _portable(config: Config, repo: Repo) -> dict[str, Any]:
    """With absolute paths, since the preview runs in another folder."""
    table = repo.model_dump(exclude_defaults=True)
    table |= {"git": str(config.location(repo.git))} if repo.git else {}
    table |= {"inbox": str(config.path(repo.inbox))} if repo.inbox else {}
    if repo.site.url:
        return table | {"url": repo.site.url, "host": repo.site.kind}
    location = config.location(repo.git) if repo.git else None
    copy = repository_around(location) if isinstance(location, Path) and location.is_dir() else None
    return table | ({"url": url} if copy and (url := origin_url(copy)) else {})


def _with_channels(repo: dict[str, Any]) -> dict[str, Any]:
    areas = repo.get("areas", [])
    if any(area.get("channels") for area in areas):
        return repo
    named = [area | {"channels": [re.sub(r"[^\w-]+", "-", area["name"].lower())]} for area in areas]
    return {"fallback_channel": "#other-commits"} | repo | {"areas": named}
