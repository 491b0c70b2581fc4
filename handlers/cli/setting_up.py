"""`init`."""

from pathlib import Path

from bot.config import config_path
from bot.services.admin.init import MANIFEST_FILE, write_starter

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


def init(source: str | None, config_file: Path | None, public_url: str | None) -> None:
    config = config_path(config_file)
    report = write_starter(source, config, public_url)
    for file in report.written:
        print(f"Wrote {file}")
    for file in report.left_alone:
        print(f"Left {file} alone: it exists already")
    if report.areas:
        width = max(len(area.name) for area in report.areas)
        print("\nSuggested areas:" if config in report.written else "\nSuggested areas, which were not written:")
        print(*(f"  {area.name:{width}}  {area.rate}" for area in report.areas), sep="\n")
    files = {"config": config, "env": config.with_name(".env"), "manifest": config.with_name(MANIFEST_FILE)}
    print(_NEXT_STEPS.format(**files, secret=_SIGNING_SECRET if public_url else _APP_TOKEN, link=report.creation_link))
