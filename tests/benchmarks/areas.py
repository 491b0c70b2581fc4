"""The areas that the bot is given: a configuration's, or some made from the repository's busiest folders."""

import re
import tomllib
from collections import Counter

from tests.benchmarks.questions import folders_of

_DERIVED = 12
# Each has a channel to itself, so that a timed post never waits for Slack's one message a second.
PROBES = [f"benchmark-probe-{number}" for number in range(16)]
PROBE_AREAS = [{"name": probe, "channels": [probe], "prefixes": [probe]} for probe in PROBES]


def configured(file):
    """Those of its first repository."""
    return tomllib.loads(file.read_text())["repos"][0]["areas"]


def derived(sample):
    busy = Counter(folder for commit in sample for folder in folders_of(commit))
    deep = [folder for folder, _ in busy.most_common() if "/" in folder]
    return [area_for(number, folder) for number, folder in enumerate((deep or list(busy) or ["src"])[:_DERIVED])]


def area_for(number, folder):
    word = re.sub(r"\W", "", folder.rpartition("/")[2]).lower() or "src"
    area = {"name": f"Area{number}", "channels": [f"area-{number}"], "prefixes": [folder], "tags": [word]}
    return area | ({"globs": [f"{word}*"], "exclude": ["*.md"]} if number % 3 == 0 else {})


def with_channel_names(areas):
    """The local Slack makes its own ids, so a channel given by id becomes one of that name."""
    return [
        area | {"channels": [channel.removeprefix("#").lower() for channel in _listed(area.get("channels", []))]}
        for area in areas
    ]


def with_changed_rules(areas, alias):
    """The first then answers to the alias, which shows that they are in force."""
    first, *rest = (area | {"globs": [*_listed(area.get("globs", [])), "*benchmark-change*"]} for area in areas)
    return [first | {"aliases": [alias]}, *rest]


def _listed(value):
    return [value] if isinstance(value, str) else value
