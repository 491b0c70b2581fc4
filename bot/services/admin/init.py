"""The files that a new installation starts from: a commented configuration and the Slack app's manifest."""

import json
import re
import tempfile
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from bot.config import Config, build_config, load_config
from bot.core.areas.learn import Suggestion
from bot.core.errors import InputError
from bot.services.admin.survey import Survey, survey
from bot.slack.manifest import creation_link, manifest
from bot.sources.inspection import repository_around

MANIFEST_FILE = "slack-manifest.json"

_SETTINGS = """\
# commitcast's configuration. Relative paths start at this file.
# Nobody is notified until you remove the `#` before a `channels` or `fallback_channel` line.
#
# Secrets go in the environment, or in a .env file beside this one:
#   SLACK_BOT_TOKEN=xoxb-...
#   {secret}

database = "sqlite:///commitcast.db"  # or postgresql://USER@HOST/NAME
listen = "127.0.0.1:3000"
timezone = "UTC"                      # of digests, and of questions asked in a terminal

[digest]
day = "monday"
time = "09:00"
"""
_NO_SOURCE = """\
# Without a source, commits arrive only as pushed records. To follow a repository, set one of:
# git = "https://example.org/team/project"  # a git URL or a local path
# gitiles = "https://example.org/project"
# inbox = "records/"                        # a folder where record files appear"""
_OPTIONS = """\
# branches = ["main", "release/*"]  # default: the default branch
# fallback_channel = "#commits"     # for commits in no area
# public = true                     # guests and Slack Connect channels may see it
# token_env = "GIT_TOKEN"           # the variable that holds a private remote's token

# A commit belongs to every area whose prefixes, globs or tags it matches. With every kind of rule:
#
# [[repos.areas]]
# name = "Parser"
# aliases = ["syntax"]
# channels = ["#parser"]
# prefixes = ["src/parser"]     # from the root, whole segments
# globs = ["*.grammar"]         # gitignore syntax
# exclude = ["generated/"]      # files that never count
# tags = ["parser"]             # titles that start "[Parser]", "parser:" or "fix(parser):"
# notify = ["live", "weekly"]   # the default; "daily" too
"""


@dataclass(frozen=True)
class StarterReport:
    written: tuple[Path, ...]
    left_alone: tuple[Path, ...]
    areas: tuple[Suggestion, ...]
    creation_link: str


def write_starter(source: str | None, config_file: Path, public_url: str | None = None) -> StarterReport:
    """With no source, describes the repository around the working folder, or else none."""
    manifest(public_url)  # refuses a bad URL before the slow part
    folder = config_file.absolute().parent.resolve()
    if source is None and (root := repository_around(Path.cwd())):
        source = str(root)
    try:
        found = Survey("project") if source is None else _survey(source, config_file)
        text = _configuration(found, folder, public_url)
        repos = build_config(tomllib.loads(text), folder, {}).repos
        with suppress(InputError):  # where a configuration is kept, its links are the ones to unfurl
            repos = load_config(config_file).repos
        app = manifest(public_url, [urlsplit(repo.links.url or "").hostname or "" for repo in repos])
        files = {config_file: text, config_file.with_name(MANIFEST_FILE): json.dumps(app, indent=2) + "\n"}
        folder.mkdir(parents=True, exist_ok=True)
        written = tuple(file for file, content in files.items() if _create(file, content))
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"cannot describe {source} in {config_file}: {error}") from None
    return StarterReport(written, tuple(file for file in files if file not in written), found.areas, creation_link(app))


def _survey(source: str, config_file: Path) -> Survey:
    if not config_file.exists():
        return survey(source, config_file.absolute().parent / Config.model_fields["mirrors"].default)
    # An installation that is already here may have a mirror of the same name.
    with tempfile.TemporaryDirectory() as elsewhere:
        return survey(source, Path(elsewhere))


def _create(file: Path, text: str) -> bool:
    content = text.encode()
    try:
        with file.open("xb") as new:
            new.write(content)
    except FileExistsError:
        return False
    return True


def _configuration(found: Survey, folder: Path, public_url: str | None) -> str:
    secret = "SLACK_SIGNING_SECRET=..." if public_url else "SLACK_APP_TOKEN=xapp-..."
    lines = [_SETTINGS.format(secret=secret), "[[repos]]", f"name = {_quoted(found.name)}"]
    if location := found.git or found.inbox:
        lines.append(f"{'git' if found.git else 'inbox'} = {_quoted(_relative(location, folder))}")
    else:
        lines.append(_NO_SOURCE)
    if found.url:
        lines.append(f"url = {_quoted(found.url)}  # for links")
    lines.append(_OPTIONS)
    if found.areas:
        lines.append("# The areas below are suggestions from recent history. Keep, rename, join or delete them.\n")
    return "\n".join([*lines, *map(_area_table, found.areas)])


def _area_table(area: Suggestion) -> str:
    remark = area.rate + ("; in CODEOWNERS" if area.has_owners else "")
    lines = ["[[repos.areas]]", f"name = {_quoted(area.name)}  # {remark}"]
    lines.append(f"# channels = [{_quoted('#commits-' + area.name.lower())}]")
    lines += [_list(key, texts) for key, texts in (("prefixes", area.prefixes), ("tags", area.tags)) if texts]
    return "\n".join(lines) + "\n"


def _relative(location: str, folder: Path) -> str:
    """A source inside the configuration's folder moves with it."""
    if Path(location).is_relative_to(folder):
        location = "/".join([".", *Path(location).relative_to(folder).parts])
    return location + "/" if location[-1].isspace() else location  # the configuration strips spaces


def _list(key: str, texts: tuple[str, ...]) -> str:
    line = f"{key} = [{', '.join(map(_quoted, texts))}]"
    return line if len(line) <= 100 else "\n".join([f"{key} = [", *(f"    {_quoted(text)}," for text in texts), "]"])


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\u{ord(found[0]):04x}", text) + '"'
