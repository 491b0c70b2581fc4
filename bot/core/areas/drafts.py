"""An area for each label that holds up: its rules are learnt from the older commits and checked on the newest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bot.core.areas.fit import MAX_RULES, Fit, Learner, Lesson
from bot.core.areas.footprints import Footprints, Rule, members, union
from bot.core.areas.labels import Label
from bot.core.areas.names import folders_above, is_fixture, key_of, stem_of
from bot.core.areas.suggestion import Origin
from bot.core.language.timespans import WEEK

# A commit to more files says little about where its tag belongs.
SWEEP = 60
_MOST_LABELS = 80
_MIN_USES = 3
# A tag that names no place must be a habit: this many uses, over this long.
_HABIT_USES, _HABIT_TIME = 8, 4 * WEEK
_MIN_CHECKED = 5
_MIN_F1 = 0.35


@dataclass
class Draft:
    """A possible area."""

    name: str
    origin: Origin
    rules: list[Rule]
    named: int = 0
    tags: list[str] = field(default_factory=list)
    fit: Fit | None = None
    check: Fit | None = None
    owner: str | None = None


def tag_drafts(footprints: Footprints, labels: Sequence[Label]) -> Iterator[Draft]:
    """The most used first. A habit that no paths explain gives a draft without rules."""
    count = len(footprints.commits)
    tagged = union(label.commits for label in labels)
    lesson = _lesson(footprints, tagged)
    later = _newest(count // 4)
    earlier = Lesson(lesson.among & ~later, _newest(count // 2))
    in_use = _newest(max(count // 2, 100))
    usual = [label for label in labels if label.commits.bit_count() >= _MIN_USES and label.commits & in_use]
    usual.sort(key=lambda it: (-it.commits.bit_count() - lesson.weight(it.commits), -len(it.spelling), it.spelling))
    names = sorted({label.spelling.lower() for label in usual[:30]})
    for label in usual[:_MOST_LABELS]:
        learner = Learner(footprints, label.spelling, label.commits & lesson.among, names)
        rules = learner.rules(lesson)
        fit, check = Fit.of(rules, label.commits, tagged), None
        if min((label.commits & part).bit_count() for part in (later, earlier.among)) >= _MIN_CHECKED:
            check = Fit.of(learner.rules(earlier), label.commits, tagged & later)
        at_home = Fit.of(filter(learner.has_the_name, rules), label.commits, tagged)
        is_habit = _is_habit(footprints, label) and not is_fixture(label.spelling + "/")
        if at_home.both >= at_home.named / 2 or (is_habit and (fit.f1 + (check or fit).f1) / 2 >= _MIN_F1):
            yield Draft(_name(label, rules), "tag", rules, label.commits, _tags(label), fit, check)
        elif is_habit:
            yield Draft(label.spelling, "tag", [], label.commits, _tags(label))


def team_drafts(footprints: Footprints, labels: Iterable[Label]) -> Iterator[Draft]:
    """The busiest first. A team's area names it as the owner; its paths only tell it apart from other drafts."""
    for label in sorted(labels, key=lambda label: -label.commits.bit_count()):
        listed = set(label.places)
        rules = [footprints.prefix(place) for place in label.places if listed.isdisjoint(folders_above(place))]
        yield Draft(label.spelling, "team", rules, owner=label.owner)


def _newest(count: int) -> int:
    return (1 << count) - 1


def _lesson(footprints: Footprints, labelled: int) -> Lesson:
    sweeps = union(1 << number for number, commit in enumerate(footprints.commits) if len(commit.paths) > SWEEP)
    return Lesson(labelled & ~sweeps, _newest(len(footprints.commits) // 3))


def _is_habit(footprints: Footprints, label: Label) -> bool:
    times = [footprints.commits[number].landed for number in members(label.commits)]
    history = footprints.commits[0].landed - footprints.commits[-1].landed
    return len(times) >= _HABIT_USES and max(times) - min(times) >= min(_HABIT_TIME, history / 4)


def _name(label: Label, rules: Iterable[Rule]) -> str:
    """As its folder or file spells it, where it has one."""
    stems = (stem_of(rule.text) for rule in rules if not rule.is_glob)
    return next((stem for stem in stems if key_of(stem) == key_of(label.spelling)), label.spelling)


def _tags(label: Label) -> list[str]:
    """The name's own spellings, and the longer tags that often hold it."""
    own = key_of(label.spelling)
    return [tag for tag, uses in label.tags.most_common() if key_of(tag) == own or uses >= _MIN_USES][:MAX_RULES]
