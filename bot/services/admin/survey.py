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
from bot.core.areas.codeowners import places
from bot.core.commits.commit import Commit
from bot.core.commits.hosts import Host, HostKind, named_kind, traced_kind
from bot.core.commits.records import parse_records
from bot.core.errors import InputError, SourceError
from bot.core.suggest.learn import suggest_areas
from bot.core.suggest.relocation import relocated
from bot.core.suggest.suggestion import Suggestion
from bot.sources.git import GitSource
from bot.sources.inspection import before_recent, files_at, origin_of, repository_around

_MOST_RECORD_FILES = 10_000
_TELLING_COMMITS = 100  # older ones may be from another host
_NAMES_OF_ANY_REPOSITORY = ("repo", "repository", "bare", ".bare")


@dataclass(frozen=True)
class Survey:
    name: str
    # One of these is set: a URL or an absolute path, or the absolute path of a folder or file of records.
    git: str | None = None
    inbox: str | None = None
    url: str | None = None
    areas: tuple[Suggestion, ...] = ()
    # Set if the address does not give the kind of host away, and the repository does.
    host: HostKind | None = None

    @property
    def is_host_unknown(self) -> bool:
        address = self.url or self.git
        return bool(address and Host.of(address).url and not (self.host or named_kind(address)))

    def as_repo(self) -> dict[str, Any]:
        """An entry of `repos` for `build_config`. It names no channel."""
        table = {"name": self.name, "git": self.git, "inbox": self.inbox, "url": self.url, "host": self.host}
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
        return _with_history(found, mirror, remote=url)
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
    found = _with_history(Survey(_name_from(url or folder.name), git=str(root), url=url), root)
    return replace(found, url=origin_url(root, found.host)) if found.host else found


def origin_url(root: Path, host: HostKind | None = None) -> str | None:
    """Where a local copy's commits can be browsed, if its origin tells."""
    return Host.of(re.sub(r"(?i)^(https?://)[^/]*@|[?#].*", r"\1", origin_of(root)), host).url


def _with_history(found: Survey, folder: Path, remote: str | None = None) -> Survey:
    with closing(GitSource(remote or folder, folder)) as source:
        refs = source.refs()
        if not refs.branches:
            return found
        tip = refs.branches[refs.default_branch or min(refs.branches)]
        commits = [commit for batch in source.commits(tip, before_recent(folder, tip)) for commit in batch]
        files, named = files_at(folder, tip), named_kind(found.url or remote or "")
        latest = sorted(commits, key=lambda commit: commit.landed)[-_TELLING_COMMITS:]
        traced = None if named else traced_kind((commit.message for commit in latest), files)
        host = named or traced or "github"
        codeowners = _codeowners(source, tip, [place for place in places(host) if place in files])
    return replace(found, host=traced, areas=tuple(suggest_areas(relocated(commits, files), files, codeowners, host)))


def _codeowners(source: GitSource, tip: str, present: list[str]) -> str:
    """Empty if there is no such file or its contents cannot be had."""
    try:
        return (source.file(tip, present[0]) or "") if present else ""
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
