"""The files that a new installation starts from: a commented configuration and the Slack app's manifest."""

import json
import tempfile
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from bot.config import Config, Repo, build_config, load_config
from bot.core.errors import InputError
from bot.services.admin import starter
from bot.services.admin.survey import Survey, survey
from bot.slack.manifest import creation_link, manifest
from bot.sources.inspection import repository_around

MANIFEST_FILE = "slack-manifest.json"

# Slack gives a domain to one app, so claiming one of these would end the previews of everyone else's repositories.
_SHARED_HOSTS = (
    "github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gitea.com", "gitee.com", "sr.ht", "dev.azure.com",
    "googlesource.com", "gerrithub.io", "sourceforge.net", "sf.net", "launchpad.net", "kernel.org",
    "gitlab.freedesktop.org", "gitlab.gnome.org", "invent.kde.org", "salsa.debian.org", "opendev.org", "amazonaws.com",
)  # fmt: skip


@dataclass(frozen=True)
class StarterReport:
    written: tuple[Path, ...]
    left_alone: tuple[Path, ...]
    found: Survey
    creation_link: str
    # Shared hosts that the manifest does not claim.
    unclaimed: tuple[str, ...]


def write_starter(
    source: str | None, config_file: Path, public_url: str | None = None, *, unfurl: bool = False
) -> StarterReport:
    """With no source, describes the repository around the working folder, or else none."""
    manifest(public_url)  # refuses a bad URL before the slow part
    folder = config_file.absolute().parent.resolve()
    try:
        found = survey_for(source, config_file) or Survey("project")
        text = starter.configuration(found, folder, public_url)
        repos = build_config(tomllib.loads(text), folder, {}).repos
        with suppress(InputError):  # where a configuration is kept, its links are the ones to unfurl
            repos = load_config(config_file).repos
        hosts = _hosts(repos)
        unclaimed = tuple(host for host in hosts if _is_shared(host) and not unfurl)
        app = manifest(public_url, [host for host in hosts if host not in unclaimed])
        files = {config_file: text, config_file.with_name(MANIFEST_FILE): json.dumps(app, indent=2) + "\n"}
        folder.mkdir(parents=True, exist_ok=True)
        written = tuple(file for file, content in files.items() if _create(file, content))
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"cannot describe {source or 'this repository'} in {config_file}: {error}") from None
    left_alone = tuple(file for file in files if file not in written)
    return StarterReport(written, left_alone, found, creation_link(app), unclaimed)


def survey_for(source: str | None, config_file: Path) -> Survey | None:
    """With no source, of the repository around the working folder, if there is one."""
    if source is None:
        root = repository_around(Path.cwd())
        return survey_for(str(root), config_file) if root else None
    if not config_file.exists():
        return survey(source, config_file.absolute().parent / Config.model_fields["mirrors"].default)
    # An installation that is already here may have a mirror of the same name.
    with tempfile.TemporaryDirectory() as elsewhere:
        return survey(source, Path(elsewhere))


def _hosts(repos: Iterable[Repo]) -> list[str]:
    return list(dict.fromkeys(host for repo in repos if (host := urlsplit(repo.site.url or "").hostname)))


def _is_shared(host: str) -> bool:
    return any(f".{host.rstrip('.')}".endswith(f".{shared}") for shared in _SHARED_HOSTS)


def _create(file: Path, text: str) -> bool:
    content = text.encode()
    try:
        with file.open("xb") as new:
            new.write(content)
    except FileExistsError:
        return False
    return True
