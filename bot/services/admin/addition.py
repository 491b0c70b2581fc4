"""`init --add`: one more repository at the end of a configuration, whose other bytes stay as they are."""

import fcntl
import os
import tomllib
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from bot.config import Config, Repo, build_config
from bot.core.commits.hosts import Host
from bot.core.errors import InputError
from bot.services.admin import starter
from bot.services.admin.init import survey_for
from bot.services.admin.survey import Survey


@dataclass(frozen=True)
class Addition:
    found: Survey
    # The file gives every repository areas, so the suggested ones were not written.
    has_common_areas: bool


def add_repository(source: str | None, config_file: Path) -> Addition:
    """Writes only what makes a valid configuration, and in place, so that links, mounts and permissions hold."""
    if (found := survey_for(source, config_file)) is None:
        raise InputError("there is no repository here; give --add a git URL, a repository or a folder of records")
    try:
        with config_file.open("r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            addition, text = _plan(found, file.read().decode("utf-8-sig"), config_file.absolute().parent.resolve())
            _append(file, text.encode())
    except OSError as error:
        raise InputError(f"cannot write {config_file}: {error.strerror}") from None
    except (InputError, ValueError, RecursionError) as error:
        raise InputError(f"left {config_file} alone: {error}") from None
    return addition


def _plan(found: Survey, saved: str, folder: Path) -> tuple[Addition, str]:
    """The text to append, once the whole has been seen to load."""
    document = tomllib.loads(saved)
    # With a stand-in for the new repository, a file that has only common settings so far loads too.
    stand_in = {"name": "_" * 64}
    repos = document.get("repos", [])
    config = build_config(document | {"repos": [*repos, stand_in] if isinstance(repos, list) else repos}, folder, {})
    sources = _sources(config, Repo.model_validate(replace(found, areas=()).as_repo()))
    if same := next((repo for repo in config.repos[:-1] if sources & _sources(config, repo)), None):
        raise InputError(f"it has this source already, as {same.name!r}")

    found = replace(found, name=_free_name(found.name, config))
    has_common_areas = _has_common_areas(document)
    gap = "\n" if saved.endswith("\n") else "\n\n"
    text = gap + starter.repository(replace(found, areas=()) if has_common_areas else found, folder)
    if "\r\n" in saved:
        text = text.replace("\n", "\r\n")
    try:
        build_config(tomllib.loads(saved + text), folder, {})
    except tomllib.TOMLDecodeError:
        raise InputError("its repos are one inline list; write each as a [[repos]] table") from None
    return Addition(found, has_common_areas), text


def _has_common_areas(document: dict[str, Any]) -> bool:
    return bool(document.get("areas") or document.get("defaults", {}).get("areas"))


def _sources(config: Config, repo: Repo) -> set[str]:
    """Spelt so that a checkout, its SSH remote and its web address are one."""
    places = [config.location(repo.git) if repo.git else None, config.path(repo.inbox) if repo.inbox else None]
    addresses = [repo.url, repo.gitiles, *(place for place in places if isinstance(place, str))]
    folders = {os.path.realpath(place).removesuffix("/.git") for place in places if isinstance(place, Path)}
    return folders | {(Host.of(address).url or address).rstrip("/").lower() for address in addresses if address}


def _free_name(name: str, config: Config) -> str:
    taken = {repo.name.casefold() for repo in config.repos}
    numbered = (f"{name[:58]}-{number}" for number in count(2))
    return next(it for it in numbered if it.casefold() not in taken) if name.casefold() in taken else name


def _append(file: BinaryIO, content: bytes) -> None:
    end = file.tell()
    try:
        while content:
            content = content[file.write(content) :]
        os.fsync(file.fileno())
    except BaseException:
        file.truncate(end)
        raise
