"""The names that people give commits: title tags and scopes, and the teams of CODEOWNERS."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from bot.core.areas.codeowners import Codeowners
from bot.core.commits.conventions import title_tags
from bot.core.commits.paths import PathPattern, folded
from bot.core.commits.robots import is_bot
from bot.core.query.query import owner_name
from bot.core.suggest.footprints import Footprints
from bot.core.suggest.path_words import can_be_tag, is_fit, key_of

_TAG = re.compile(r"[\w .:/@`-]+")
# A file is named with and without its extension.
_EXTENSION = re.compile(r"\.[a-z]{1,2}$")
_NEARLY_ALWAYS = 0.85


@dataclass(eq=False)
class Label:
    """A name, and the commits that bear it."""

    commits: int = 0
    spellings: Counter[str] = field(default_factory=Counter)
    # The whole tags that it was read from, as an area's `tags` would list them.
    tags: Counter[str] = field(default_factory=Counter)
    # For a team, its name in CODEOWNERS and the files and folders that it has there.
    owner: str | None = None
    places: list[str] = field(default_factory=list)

    @property
    def spelling(self) -> str:
        return self.spellings.most_common(1)[0][0]


def tag_labels(footprints: Footprints) -> list[Label]:
    """`[Engine:Sound Mixer]` bears `Engine`, `Sound Mixer`, `Sound`, `Mixer` and the whole."""
    labels: dict[str, Label] = defaultdict(Label)
    is_path = cache(lambda tag: "/" in tag and bool(footprints.homes(_bare(tag))))
    for number, commit in enumerate(footprints.commits):
        tags = [] if is_bot(commit.author) else [tag for tag in title_tags(commit.title) if _TAG.fullmatch(tag)]
        # `net/http/cookies` names one place, and neither `http` nor any other `cookies`.
        for tag in list(filter(is_path, tags)) or tags:
            for name in dict.fromkeys([tag, *re.split(r"\s*:+\s*", tag), *re.split(r"[\s:]+", tag)]):
                name = _bare(name)
                if can_be_tag(key := key_of(name)):
                    label = labels[key]
                    label.commits |= 1 << number
                    label.spellings[name] += 1
                    label.tags[folded(tag)] += 1
    keys = {key for key, it in labels.items() if not _is_fragment(key, it)}
    return [it for key, it in labels.items() if key in keys and not _only_joins(it.spelling, keys, footprints)]


def _bare(tag: str) -> str:
    return _EXTENSION.sub("", tag.strip("`@"))


def _is_fragment(key: str, label: Label) -> bool:
    """A word that never stands alone, and nearly always in one longer tag, says no more than that tag."""
    wholes = Counter(key_of(_bare(tag)) for tag in label.tags.elements())
    return key not in wholes and max(wholes.values()) >= _NEARLY_ALWAYS * wholes.total()


def _only_joins(name: str, keys: set[str], footprints: Footprints) -> bool:
    """Whether it is several other labels side by side, and no place of its own."""
    parts = re.split(r"[\s:/]+", name)
    return len(parts) > 1 and keys.issuperset(map(key_of, parts)) and not footprints.homes(name)


def owners_of(footprints: Footprints, owned: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """The owners of each file and folder that CODEOWNERS lists itself, in the order of its lines."""
    by_name = defaultdict(list)
    for place in footprints.places if owned else ():
        by_name[folded(place.rpartition("/")[2])].append(place)
    owners: dict[str, Sequence[str]] = {}
    for text, names in owned.items():
        pattern = PathPattern(text)
        fitting = [pattern.name] if pattern.name in by_name else filter(pattern.matches_name, by_name)
        for place in [place for name in fitting for place in by_name[name] if pattern.matches(folded(place))]:
            owners.pop(place, None)
            owners[place] = names
    return owners


def team_labels(footprints: Footprints, codeowners: Codeowners, owners: Mapping[str, Sequence[str]]) -> list[Label]:
    """The commits to the files of each `@org/team` that has some now. A person is no area."""
    teams = {
        owner: Label(spellings=Counter([name]), owner=written)
        for owner, written in codeowners.of_parts.items()
        if "/" in owner and is_fit(key_of(name := written.rpartition("/")[2]))
    }
    for place, names in owners.items():
        for owner in teams.keys() & map(owner_name, names):
            teams[owner].places.append(place)
    with_files = set[str]()
    for file in footprints.tried if teams else ():
        for owner in teams.keys() & codeowners.of(file):
            teams[owner].commits |= footprints.of_file.get(file, 0)
            if file in footprints.present:
                with_files.add(owner)
    return [team for owner, team in teams.items() if owner in with_files]
