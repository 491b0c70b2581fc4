"""`init`."""

import textwrap
from pathlib import Path

from bot.config import config_path
from bot.services.admin import starter
from bot.services.admin.addition import add_repository
from bot.services.admin.init import MANIFEST_FILE, write_starter
from bot.services.admin.survey import Survey

_NEXT_STEPS = """
1. Create the Slack app with the link below, or from {manifest}, and install it.
2. Put its secrets in {env}:
     SLACK_BOT_TOKEN=xoxb-...  (OAuth & Permissions > Bot User OAuth Token)
     {secret}
3. Name each area's channels in {config}. `commitcast preview --config {config}` shows the result.
4. Run `commitcast doctor`, then `commitcast serve`.

{link}"""
_APP_TOKEN = "SLACK_APP_TOKEN=xapp-...  (Basic Information > App-Level Tokens: make one with connections:write)"
_SIGNING_SECRET = "SLACK_SIGNING_SECRET=...  (Basic Information > Signing Secret)"
_UNCLAIMED = """
Links to {hosts} will not unfurl. Slack gives a domain to one app, so claiming a shared host
would end the previews of its other repositories. To claim it anyway, use the link that --unfurl prints."""


def init(
    source: str | None, config_file: Path | None, public_url: str | None, *, add: bool = False, unfurl: bool = False
) -> None:
    config = config_path(config_file)
    if add and config.exists():
        _add(source, config)
        if public_url or unfurl:
            print("\n--add leaves the Slack app as it is. Change its URL or unfurl domains in the app's settings.")
        return
    report = write_starter(source, config, public_url, unfurl=unfurl)
    for file in report.written:
        print(f"Wrote {file}")
    for file in report.left_alone:
        hint = "; --add appends a repository to it" if file == config else ""
        print(f"Left {file} alone: it exists already{hint}")
    _print_areas(report.found, were_written=config in report.written)
    if report.unclaimed:
        print(_UNCLAIMED.format(hosts=" and ".join(report.unclaimed)))
    files = {"config": config, "env": config.with_name(".env"), "manifest": config.with_name(MANIFEST_FILE)}
    print(_NEXT_STEPS.format(**files, secret=_SIGNING_SECRET if public_url else _APP_TOKEN, link=report.creation_link))


def _add(source: str | None, config: Path) -> None:
    addition = add_repository(source, config)
    print(f"Added {addition.found.name} to {config}")
    if addition.has_common_areas:
        print("It has the areas that the file gives every repository.")
    _print_areas(addition.found, were_written=not addition.has_common_areas)


def _print_areas(found: Survey, *, were_written: bool) -> None:
    if found.is_host_unknown:
        print("\n" + textwrap.fill(starter.UNKNOWN_HOST, 110))
    if not found.areas:
        if were_written and (found.git or found.inbox):
            print("\nNo tag, team or folder suggests an area. Write your own, or set fallback_channel.")
        return
    width = max(len(area.name) for area in found.areas)
    print("\nSuggested areas:" if were_written else "\nSuggested areas, which were not written:")
    for area in found.areas:
        print(f"  {area.name:{width}}  {starter.rate(area):>24}  {starter.evidence(area)}")
    if verdict := starter.verdict(found.areas):
        print("\n" + textwrap.fill(verdict, 110))
