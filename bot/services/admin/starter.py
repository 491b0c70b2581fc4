"""The text that `init` writes: a commented configuration, or one more repository for it."""

import re
from pathlib import Path

from bot.core.areas.learn import Suggestion
from bot.services.admin.survey import Survey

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


def configuration(found: Survey, folder: Path, public_url: str | None) -> str:
    secret = "SLACK_SIGNING_SECRET=..." if public_url else "SLACK_APP_TOKEN=xapp-..."
    return "\n".join([_SETTINGS.format(secret=secret), *_repo_keys(found, folder), _OPTIONS, *_area_tables(found)])


def repository(found: Survey, folder: Path) -> str:
    return "\n".join([*_repo_keys(found, folder), "", *_area_tables(found)])


def _repo_keys(found: Survey, folder: Path) -> list[str]:
    lines = ["[[repos]]", f"name = {_quoted(found.name)}"]
    if location := found.git or found.inbox:
        lines.append(f"{'git' if found.git else 'inbox'} = {_quoted(_relative(location, folder))}")
    else:
        lines.append(_NO_SOURCE)
    if found.url:
        lines.append(f"url = {_quoted(found.url)}  # for links")
    return lines


def _area_tables(found: Survey) -> list[str]:
    if not found.areas:
        return []
    heading = "# The areas below are suggestions from recent history. Keep, rename, join or delete them.\n"
    return [heading, *map(_area_table, found.areas)]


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
