"""What the page offers a newcomer to try."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

from bot.config import Config
from bot.core.commits.conventions import review_of
from bot.core.query.timespans import WEEK
from bot.services.history.scope import Scope
from bot.store.facts import commits
from handlers.preview.fake_slack import Workspace
from handlers.preview.fake_slack.model import Json

_FAILURE = (
    "Made-up failure: attention_unaligned on gfx950 ```FAILED attention, sequence length 100: wrong results\n"
    "BufferLoads.cpp:11: gather_to_lds is out of bounds```"
)


class Stop(NamedTuple):
    """A place in the sample that shows one feature, and what to do on arriving there."""

    label: str
    channel: str
    thread: str | None = None
    command: str | None = None
    # The `ts` of a message on which to run Find suspects.
    symptom: str | None = None
    # Words of the message to scroll to.
    words: str | None = None


def suggestions(scope: Scope) -> list[str]:
    """Questions that have answers."""
    rule = next((rule for rule in scope.rules() if scope.in_area(rule, scope.commits)), None)
    area = rule.name if rule else ""
    (latest,) = scope.timeline.newest(scope.in_area(rule, scope.commits) if rule else scope.commits, 1)
    landed = scope.timeline.landed[latest]
    (newest,) = commits.by_id(scope.connection, scope.timeline.newest(scope.commits, 1))
    releases = list(scope.repos[rule.repo if rule else newest.repo].releases.of(None))
    if landed > time.time() - WEEK:
        questions = [f"{area} last 7d", f"digest {area}"]
    else:
        questions = [area, f"digest {area} since {datetime.fromtimestamp(landed - 4 * WEEK, UTC).date()}"]
    questions += [f"notes {area} in {release}" for release in releases[1:][-1:]]
    questions += [f"who {area}", "reverts", str(review_of(newest) or newest.short_sha), "areas", "help"]
    return [" ".join(text.split()) for text in questions if text]


def topic(config: Config, address: str) -> str:
    """What the configuration sends to a channel."""
    followed = [area.name for repo in config.repos for area in repo.areas if address in area.channels]
    if any(repo.fallback_channel == address for repo in config.repos):
        followed.append("commits in no area")
    return f"Follows {', '.join(dict.fromkeys(followed))}" if followed else ""


async def stage_sample(workspace: Workspace) -> tuple[list[Json], list[Stop]]:
    """Has imaginary people report a failure and ask the bot about it. Gives what they wrote, and the tour."""
    rocdl, spirv, general = map(workspace.channel, ("quill-rocdl", "quill-spirv", "general"))
    failure = await workspace.write(_FAILURE, rocdl, workspace.add_user("Imaginary CI"))
    question = "@commitcast what changed with DMA in the last week?"
    mention = await workspace.write(question, rocdl, workspace.add_user("Bo Madeup"), failure["ts"])
    return [failure, mention], [
        Stop("A mention in a thread", rocdl.id, thread=failure["ts"]),
        Stop("Suspects for a failure", rocdl.id, symptom=failure["ts"]),
        Stop("A flag that was renamed", general.id, command="what happened to --rocdl-chip"),
        Stop("What an upgrade breaks", general.id, command="what will break if I upgrade from 1.0.0 to 1.1.0"),
        Stop("Release notes", general.id, command="notes ROCDL in v1.1.0"),
        Stop("A folder that moved", spirv.id, words="has moved"),
    ]
