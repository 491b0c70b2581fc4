"""Areas that the tree itself suggests, for the parts of a repository that no tag names.

The folders of one name make one unit. Units rank by how busy they are, and higher for each sign that people think of
them as one: titles that mention them, an owner, or a home in a folder such as `drivers/`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from bot.core.commits.robots import is_bot
from bot.core.suggest.fit import MAX_RULES
from bot.core.suggest.footprints import Footprints, Rule, found_by, union
from bot.core.suggest.path_words import as_name, folders_above, is_collected, is_fit, is_primary, stem_of, words_of

# With no other sign, a name that recurs more often is a layer of every component, such as `models/`.
_MAX_HOMES = 4
_MIN_NESTED = 5  # commits, or without any, files
_MIN_MENTIONS = 3
_MOST = 0.6
_SMALL = 12  # files


@dataclass(eq=False)
class Unit:
    """The folders of one name, or else its files."""

    name: str
    rules: list[Rule]
    homes: list[str]  # those that are not tests or docs
    commits: int
    mentions: int  # how many of its commits have its name in their title
    has_owners: bool
    is_collected: bool
    size: int  # in files
    activity: int  # its small commits by people

    @property
    def has_signs(self) -> bool:
        return self.mentions >= _MIN_MENTIONS or self.has_owners or self.is_collected

    @property
    def score(self) -> float:
        # Logarithms, so that a quiet back end can outrank a busy folder that nobody names.
        # A few mentions among very many commits are chance.
        mentions = self.mentions * min(1, 3 * self.mentions / (self.commits.bit_count() or 1))
        signs = math.log2(1 + mentions) + (3 if self.has_owners else 0)
        if self.is_collected:
            signs = 2 * signs + 2
        return (math.log2(2 + self.activity) if self.commits else math.sqrt(self.size)) * (1 + signs)

    def holds(self, other: "Unit") -> bool:
        insides = tuple(home + "/" for home in self.homes)
        return all(home.startswith(insides) for home in other.homes)


def units(footprints: Footprints, owned: Collection[str]) -> Iterator[Unit]:
    """The best first. `owned` are the files and folders that CODEOWNERS lists."""
    mentions = _mentions(footprints)
    commits = enumerate(footprints.commits)
    focused = union(1 << number for number, it in commits if len(it.paths) <= _SMALL and not is_bot(it.author))
    keys = [key for key in footprints.named if is_fit(key) and not key.startswith("template")]
    found = [_unit(footprints, key, mentions.get(key, 0), focused, owned) for key in keys]
    eligible = [unit for unit in found if unit]
    # Where nothing shows activity, the layout is all there is to go by.
    eligible = [unit for unit in eligible if unit.commits or unit.has_owners] or eligible
    eligible.sort(key=lambda unit: (-unit.score, min(home.count("/") for home in unit.homes), unit.name))
    sizes = footprints.primary_sizes
    chosen: list[Unit] = []
    for unit in eligible:
        is_most = sum(sizes[home] for home in unit.homes) > _MOST * sizes[""]
        # A wrapper such as `src/project/` would repeat the areas inside it.
        is_wrapper = is_most and not unit.is_collected and sum(map(unit.holds, eligible)) > 1
        if not is_wrapper and not any(_adds_nothing(unit, other) for other in chosen):
            chosen.append(unit)
            yield unit


def _mentions(footprints: Footprints) -> dict[str, int]:
    """The commits whose titles have each name, as one word or as two."""
    mentions: dict[str, int] = defaultdict(int)
    for number, commit in enumerate(footprints.commits):
        words = words_of(commit.title.casefold())
        for key in footprints.named.keys() & {*words, *map(str.__add__, words, words[1:])}:
            mentions[key] |= 1 << number
    return mentions


def _unit(footprints: Footprints, key: str, mentioning: int, focused: int, owned: Collection[str]) -> Unit | None:
    places = footprints.named[key]
    if not mentioning and footprints.sizes.keys().isdisjoint(places):
        return None
    folders = {place for place in places if place in footprints.sizes}
    is_folder = any(map(is_primary, folders))
    if is_folder:
        places = [it for it in places if it in folders and folders.isdisjoint(folders_above(it))]
    homes = list(filter(is_primary, places))
    if not homes:
        return None
    rules = list(map(footprints.prefix, places))
    commits = found_by(rules)
    name = as_name(Counter(map(stem_of, homes)).most_common(1)[0][0])
    mentions, has_owners = (mentioning & commits).bit_count(), any(place in owned for place in places)
    size = sum(footprints.sizes[home] for home in homes)
    collected = is_folder and any(map(is_collected, homes))
    unit = Unit(name, rules, homes, commits, mentions, has_owners, collected, size, (commits & focused).bit_count())
    if not is_folder:
        # A file is a component where its name in a title mostly means that file.
        is_meant = mentions >= max(2 * _MIN_MENTIONS, _MOST * mentioning.bit_count())
        return unit if is_meant and len(homes) <= _MAX_HOMES else None
    _gather(unit, footprints, mentioning)
    is_layer = len(places) > _MAX_HOMES and not (has_owners or unit.is_collected or mentions > commits.bit_count() / 4)
    # Of many homes, the busiest stand for the rest.
    unit.rules = sorted(unit.rules, key=lambda rule: -rule.commits.bit_count())[:MAX_RULES]
    return None if is_layer else unit


def _gather(unit: Unit, footprints: Footprints, mentioning: int) -> None:
    """A scattered unit becomes `*name*`, if the commits which that adds often mention it too."""
    if min(unit.mentions, (mentioning & ~unit.commits).bit_count()) < _MIN_MENTIONS:
        return
    for glob in (glob for glob in footprints.globs(unit.name.lower()) if "/" not in glob.text):
        added = glob.commits & ~unit.commits
        mentions = (added & mentioning).bit_count()
        if mentions >= max(_MIN_MENTIONS, added.bit_count() / 4):
            unit.rules = [rule for rule in unit.rules if not glob.holds(rule)] + [glob]
            unit.commits |= added
            unit.mentions += mentions


def _adds_nothing(unit: Unit, chosen: Unit) -> bool:
    """Whether it is only a corner of a unit already chosen, or nearly all of it."""
    if unit.has_signs or not chosen.holds(unit):
        return False
    part, whole = (it.commits.bit_count() if chosen.commits else it.size for it in (unit, chosen))
    return not _MIN_NESTED <= part <= _MOST * whole
