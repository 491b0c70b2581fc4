"""Turns a URL or a path into a repository's configuration, with suggested areas."""

import logging
import re
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from bot.config import GIT_REMOTE, build_config
from bot.core.areas.codeowners import PLACES
from bot.core.commits.commit import Commit
from bot.core.commits.hosts import Host
from bot.core.commits.records import parse_records
from bot.core.errors import InputError, SourceError
from bot.core.suggest.learn import suggest_areas
from bot.core.suggest.relocation import relocated
from bot.core.suggest.suggestion import Suggestion
from bot.sources.git import GitSource
from bot.sources.inspection import before_recent, files_at, origin_of, repository_around

_MOST_RECORD_FILES = 10_000
_NAMES_OF_ANY_REPOSITORY = ("repo", "repository", "bare", ".bare")


@dataclass(frozen=True)
class Survey:
    name: str
    # One of these is set: a URL or an absolute path, or the absolute path of a folder or file of records.
    git: str | None = None
    inbox: str | None = None
    url: str | None = None
    areas: tuple[Suggestion, ...] = ()

    def as_repo(self) -> dict[str, Any]:
        """An entry of `repos` for `build_config`. It names no channel."""
        table = {"name": self.name, "git": self.git, "inbox": self.inbox, "url": self.url}
        areas = [{"name": area.name, **area.rules} for area in self.areas]
        return {key: value for key, value in table.items() if value} | {"areas": areas}


def survey(source: str, mirrors: Path) -> Survey:
    """A remote is left mirrored in `mirrors`, under the repository's name."""
    if not source.strip() or not source.isprintable():
        raise InputError("the source is empty, or has a character that a configuration cannot hold")
    try:
        path = Path(source).expanduser().resolve()
        if GIT_REMOTE.match(source) and ("://" in source or not path.exists()):
            return _survey_remote(source, mirrors)
        if not path.exists():
            raise InputError(f"{source} does not exist; give a git URL, a repository, or a folder or file of records")
        return _survey_path(path)
    except OSError as error:
        raise InputError(f"{error.filename or source}: {error.strerror}") from None
    except SourceError as error:
        raise InputError(str(error)) from None
    except RuntimeError as error:  # an unknown `~user`, or a loop of links
        raise InputError(f"{source}: {error}") from None


def _survey_remote(url: str, mirrors: Path) -> Survey:
    found = Survey(_name_from(url), git=url)
    # Refuses a URL with credentials before git sees it.
    build_config({"repos": [found.as_repo()]}, mirrors, {})
    mirror = mirrors / f"{found.name}.git"
    is_new = not mirror.exists()
    try:
        return replace(found, areas=_areas_in_git(mirror, url, remote=url))
    except SourceError:
        if is_new:
            shutil.rmtree(mirror, ignore_errors=True)
        raise


def _survey_path(path: Path) -> Survey:
    root = repository_around(path) if path.is_dir() else None
    if root is None:
        return _survey_records(path, "**/*")
    if root != path:
        # A checkout may hold a folder of records, but any other folder there stands for the repository.
        with suppress(InputError):
            return _survey_records(path, "*")
    url = origin_url(root)
    folder = root.parent if root.name.removesuffix(".git") in _NAMES_OF_ANY_REPOSITORY else root
    return Survey(_name_from(url or folder.name), git=str(root), url=url, areas=_areas_in_git(root, url))


def origin_url(root: Path) -> str | None:
    """Where a local copy's commits can be browsed, if its origin tells."""
    return Host.of(re.sub(r"(?i)^(https?://)[^/]*@|[?#].*", r"\1", origin_of(root))).url


def _areas_in_git(folder: Path, url: str | None, remote: str | None = None) -> tuple[Suggestion, ...]:
    with closing(GitSource(remote or folder, folder)) as source:
        refs = source.refs()
        if not refs.branches:
            return ()
        tip = refs.branches[refs.default_branch or min(refs.branches)]
        commits = [commit for batch in source.commits(tip, before_recent(folder, tip)) for commit in batch]
        codeowners = _codeowners(source, tip)
    files = files_at(folder, tip)
    return tuple(suggest_areas(relocated(commits, files), files, codeowners, Host.of(url).kind == "gitlab"))


def _codeowners(source: GitSource, tip: str) -> str:
    """Empty if there is no such file or its contents cannot be had."""
    try:
        return next(filter(None, (source.file(tip, place) for place in PLACES)), "")
    except SourceError as error:
        logging.getLogger(__name__).warning("suggesting areas without CODEOWNERS: %s", error)
        return ""


def _survey_records(path: Path, pattern: str) -> Survey:
    """Goes by the files that parse, as an inbox does."""
    inside = filter(_starts_like_json, islice(path.glob(pattern), _MOST_RECORD_FILES))
    commits: dict[str, Commit] = {}
    complaints = []
    for file in [path] if path.is_file() else sorted(inside):
        try:
            commits |= {commit.sha: commit for commit in parse_records(file.read_bytes())}
        except InputError as error:
            complaints.append(f"{file.name}: {error}")
    if not commits:
        raise InputError("; ".join([f"{path} is not a git repository and holds no records", *complaints[:1]]))
    areas = suggest_areas(commits.values(), {file for commit in commits.values() for file in commit.paths})
    return Survey(_name_from(path.stem if path.is_file() else path.name), inbox=str(path), areas=tuple(areas))


def _starts_like_json(file: Path) -> bool:
    """Records are saved under any name, and in any of JSON's encodings."""
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(64).lstrip(b" \t\r\n\0\xef\xbb\xbf\xfe\xff").startswith((b")", b"{", b"["))


def _name_from(location: str) -> str:
    last = re.split(r"[/:]", location.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.-]+", "-", last).strip(".-")[:64] or "repo"
