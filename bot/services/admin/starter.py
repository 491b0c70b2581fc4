"""The text that `init` writes: a commented configuration, or one more repository for it."""

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from bot.core.suggest.fit import Fit
from bot.core.suggest.suggestion import Suggestion, overall_check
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
UNKNOWN_HOST = (
    "The kind of server could not be told, so links and CODEOWNERS follow GitHub. If it is another, set host to"
    " gitea, forgejo, gitlab, bitbucket, gitiles or azure."
)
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
    if found.host:
        lines.append(f"host = {_quoted(found.host)}  # by its files and messages; for links and CODEOWNERS")
    elif found.is_host_unknown:
        lines += [f"# {line}" for line in textwrap.wrap(UNKNOWN_HOST, 110)] + ['# host = "gitea"']
    return lines


def _area_tables(found: Survey) -> list[str]:
    if not found.areas:
        return []
    remarks = ["The areas below are suggestions from recent history. Keep, rename, join or delete them."]
    remarks += textwrap.wrap(verdict(found.areas) or "", 110)
    return ["".join(f"# {remark}\n" for remark in remarks), *map(_area_table, found.areas)]


def _area_table(area: Suggestion) -> str:
    lines = ["[[repos.areas]]", f"name = {_quoted(area.name)}  # {rate(area)}; {evidence(area)}"]
    if area.check:
        lines.append(f"# Paths learnt without the newest commits found {_shares(area.check, 'later tagged ones')}.")
    lines.append(f"# channels = [{_quoted('#commits-' + area.name.lower())}]")
    return "\n".join([*lines, *(_list(key, texts) for key, texts in area.rules.items())]) + "\n"


def rate(area: Suggestion) -> str:
    if not area.commits_per_week:
        return "no recent commits"
    return f"{'under 0.1' if area.commits_per_week < 0.1 else f'{area.commits_per_week:.1f}'} commits a week"


def evidence(area: Suggestion) -> str:
    """Where it comes from, and how well its paths fit."""
    match area.origin:
        case "tag" if area.fit and area.fit.found:
            return f"its paths find {_shares(area.fit, 'tagged commits')}"
        case "tag":
            return "by its tag alone: no few paths fit those commits"
        case "team":
            return "a team in CODEOWNERS"
        case "layout":
            return "from the layout, and in CODEOWNERS" if area.has_owners else "from the layout"


def verdict(areas: Sequence[Suggestion]) -> str | None:
    """How the method did on commits that it had not seen."""
    if not any(area.origin == "tag" and area.fit for area in areas):
        return None
    meaning = "Precision is among tagged commits, so it is low where work in an area often bears another tag."
    if (check := overall_check(areas)) is None:
        return f"Too few commits are tagged to check the paths on later ones. {meaning}"
    checked = f"Enough commits are tagged to check {sum(bool(area.check) for area in areas)} of these {len(areas)}."
    found = _shares(check, "later tags")
    return f"{checked} Paths learnt without the newest quarter of commits found {found}. {meaning}"


def _shares(fit: Fit, things: str) -> str:
    precision = f", at {fit.both / fit.found:.0%} precision" if fit.found else ""
    return f"{fit.both} of {fit.named} {things}{precision}"


def _relative(location: str, folder: Path) -> str:
    """A source inside the configuration's folder moves with it."""
    if Path(location).is_relative_to(folder):
        location = "/".join([".", *Path(location).relative_to(folder).parts])
    return location + "/" if location[-1].isspace() else location  # the configuration strips spaces


def _list(key: str, texts: Sequence[str]) -> str:
    line = f"{key} = [{', '.join(map(_quoted, texts))}]"
    return line if len(line) <= 100 else "\n".join([f"{key} = [", *(f"    {_quoted(text)}," for text in texts), "]"])


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\u{ord(found[0]):04x}", text) + '"'
