"""An area for each label that holds up: its rules are learnt from the older commits and checked on the newest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bot.core.query.timespans import WEEK
from bot.core.suggest.fit import MAX_RULES, Fit, Learner
from bot.core.suggest.footprints import Footprints, Rule, found_by, members, union
from bot.core.suggest.labels import Label
from bot.core.suggest.path_words import folders_above, is_fit, is_fixture, key_of, stem_of
from bot.core.suggest.suggestion import Origin

# A commit to more files says little about where its tag belongs.
_SWEEP = 30
_MOST_LABELS = 80
_MIN_USES = 3
# A tag that names no place must be a habit: this many uses, over this long.
_HABIT_USES, _HABIT_TIME = 8, 4 * WEEK
_MIN_CHECKED = 5
_MIN_F1 = 0.35
# A generic word such as `util` is a name only where it is a habit that fits this well.
_GENERIC_F1 = 0.25


@dataclass
class Draft:
    """A possible area."""

    name: str
    origin: Origin
    rules: list[Rule]
    tags: list[str] = field(default_factory=list)
    # What the paths that were learnt without the newest commits find. None where too few commits bear its tag.
    foreseen: int | None = None
    owner: str | None = None
    # Places that have its name explain half its commits.
    is_at_home: bool = False

    def named(self, footprints: Footprints) -> int:
        """The commits that its tags route."""
        return union(footprints.of_tag[tag] for tag in self.tags)


def in_use(footprints: Footprints, labels: Iterable[Label]) -> dict[str, Label]:
    """By their keys, the most used first."""
    lately = _newest(max(len(footprints.commits) // 2, 100))
    usual = [label for label in labels if label.commits.bit_count() >= _MIN_USES and label.commits & lately]
    usual.sort(key=lambda label: (-label.commits.bit_count(), -len(label.spelling), label.spelling))
    return {key_of(label.spelling): label for label in usual}


def tag_drafts(footprints: Footprints, labels: Sequence[Label], tagged: int) -> Iterator[Draft]:
    """A habit that no paths explain gives a draft without rules. `tagged` are the commits that bear any label."""
    lesson = tagged & union(1 << number for number, it in enumerate(footprints.commits) if len(it.paths) <= _SWEEP)
    later = newest_quarter(footprints)
    earlier = lesson & ~later
    names = sorted({label.spelling.lower() for label in labels[:30]})
    for label in labels[:_MOST_LABELS]:
        named = label.commits
        learner = Learner(footprints, label.spelling, named & lesson, names)
        rules = learner.rules(lesson)
        fit, check, foreseen = Fit.of(found_by(rules), named, tagged), None, None
        if min((named & part).bit_count() for part in (later, earlier)) >= _MIN_CHECKED:
            foreseen = found_by(learner.rules(earlier))
            check = Fit.of(foreseen, named, tagged & later)
        is_at_home = 2 * (found_by(filter(learner.has_the_name, rules)) & named).bit_count() >= fit.named
        is_habit = _is_habit(footprints, label) and not is_fixture(label.spelling + "/")
        fits = is_habit and (fit.f1 + (check or fit).f1) / 2 >= _MIN_F1
        is_a_name = is_fit(key_of(label.spelling)) or (is_habit and fit.f1 >= _GENERIC_F1)
        if fits or (is_at_home and is_a_name):
            yield Draft(_name(label, rules), "tag", rules, tags_of(label), foreseen, is_at_home=is_at_home)
        elif is_habit and is_a_name:
            yield Draft(label.spelling, "tag", [], tags_of(label))


def team_drafts(footprints: Footprints, labels: Iterable[Label]) -> Iterator[Draft]:
    """The busiest first. A team's area names it as the owner; its paths only tell it apart from other drafts."""
    for label in sorted(labels, key=lambda label: -label.commits.bit_count()):
        listed = set(label.places)
        prefixes = [footprints.prefix(place) for place in label.places if listed.isdisjoint(folders_above(place))]
        # Later lines take files away, and a line such as `*.ts` gives files in no one place.
        rules = [Rule(rule.text, rule.commits & label.commits) for rule in prefixes]
        if elsewhere := label.commits & ~found_by(rules):
            rules.append(Rule(label.spelling, elsewhere, is_glob=True))
        yield Draft(label.spelling, "team", rules, owner=label.owner)


def newest_quarter(footprints: Footprints) -> int:
    return _newest(len(footprints.commits) // 4)


def _newest(count: int) -> int:
    return (1 << count) - 1


def _is_habit(footprints: Footprints, label: Label) -> bool:
    times = [footprints.commits[number].landed for number in members(label.commits)]
    history = footprints.commits[0].landed - footprints.commits[-1].landed
    return len(times) >= _HABIT_USES and max(times) - min(times) >= min(_HABIT_TIME, history / 4)


def _name(label: Label, rules: Iterable[Rule]) -> str:
    """As its folder or file spells it, where it has one."""
    stems = (stem_of(rule.text) for rule in rules if not rule.is_glob)
    return next((stem for stem in stems if key_of(stem) == key_of(label.spelling)), label.spelling)


def tags_of(label: Label) -> list[str]:
    """The name's own spellings, and the longer tags that often hold it."""
    own = key_of(label.spelling)
    return [tag for tag, uses in label.tags.most_common() if key_of(tag) == own or uses >= _MIN_USES][:MAX_RULES]
