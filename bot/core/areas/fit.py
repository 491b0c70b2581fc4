"""Chooses the few rules that best tell one label's commits from the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.core.areas.footprints import Footprints, Rule, found_by
from bot.core.areas.names import is_primary, key_of, stem_of

MAX_RULES = 6
_MAX_HOMES = 4
_MIN_HITS = 3
_MIN_PRECISION = 0.3
# A place that has the label's name is its main home if this share of the label's commits touch it, well above chance.
_MAIN_SHARE, _MAIN_LIFT = 0.4, 1.5
# A commit that a channel misses is worse than one too many. This is the F score's beta, squared.
_RECALL_WEIGHT = 1.5
# What a rule must add to that score. A label of few commits pays more for a rule that does not have its name.
_HOME_PRICE, _PRICE, _SMALL_SAMPLE = 0.002, 0.01, 0.3


class Fit(NamedTuple):
    """Of the labelled commits: how many bear the name, how many the rules find, and how many do both."""

    named: int
    found: int
    both: int

    @classmethod
    def of(cls, rules: Iterable[Rule], named: int, among: int) -> "Fit":
        found = found_by(rules) & among
        return cls((named & among).bit_count(), found.bit_count(), (found & named).bit_count())

    @property
    def f1(self) -> float:
        return 2 * self.both / (self.named + self.found or 1)


@dataclass(frozen=True)
class Lesson:
    """The labelled commits to learn from. Those that are also `recent` count thrice, because code and habits drift."""

    among: int
    recent: int

    def weight(self, commits: int) -> int:
        commits &= self.among
        return commits.bit_count() + 2 * (commits & self.recent).bit_count()


class Learner:
    """Finds the rules of one label. The places that have its name come first; any other rule must earn its keep."""

    def __init__(self, footprints: Footprints, name: str, named: int, other_names: Iterable[str]) -> None:
        self._footprints, self._named, self._key = footprints, named, key_of(name.rpartition("/")[2])
        self._homes = [footprints.prefix(place) for place in footprints.homes(name)]
        own = {self._key, *(name.lower().replace(" ", gap) for gap in "_-")}
        globs = [glob for word in sorted(own) for glob in footprints.globs(word)]
        # Another label's name may narrow a folder, but all over the tree it is that other label.
        globs += [glob for word in other_names for glob in footprints.globs(word) if "/" in glob.text]
        rules = [*footprints.prefixes_in(named), *globs]
        self._candidates = [rule for rule in rules if (rule.commits & named).bit_count() >= _MIN_HITS]

    def has_the_name(self, rule: Rule) -> bool:
        return rule in self._homes or self._key in key_of(rule.text if rule.is_glob else stem_of(rule.text))

    def rules(self, lesson: Lesson) -> list[Rule]:
        """From the homes, adds the best rule for as long as that pays."""
        if not (total := lesson.weight(self._named)):
            return []
        chosen = self._true_homes(lesson)
        prices = self._prices(lesson, chosen)
        options = list(prices)
        prices |= dict.fromkeys(chosen, _HOME_PRICE)

        def worth(rules: Sequence[Rule]) -> float:
            found = found_by(rules)
            hits = lesson.weight(found & self._named)
            score = (1 + _RECALL_WEIGHT) * hits / (_RECALL_WEIGHT * total + lesson.weight(found))
            return score - sum(map(prices.__getitem__, rules))

        options = sorted(options, key=lambda rule: -worth(_with(chosen, rule)))[:40]
        while True:
            steps = [_with(chosen, rule) for rule in options if not any(it.holds(rule) for it in chosen)]
            # A later rule may make an earlier one needless.
            steps += [[it for it in chosen if it != gone] for gone in chosen if gone not in self._homes]
            best = max((rules for rules in steps if len(rules) <= MAX_RULES), key=worth, default=chosen)
            if worth(best) <= worth(chosen):
                return chosen
            chosen = best

    def _true_homes(self, lesson: Lesson) -> list[Rule]:
        """The places of this name, less those that the commits show to be only namesakes."""
        total, everything = lesson.weight(self._named), lesson.weight(lesson.among)
        homes: list[Rule] = []
        enough = _MIN_PRECISION
        for rule in sorted(self._homes, key=lambda rule: -lesson.weight(rule.commits & self._named)):
            hits, found = lesson.weight(rule.commits & self._named), lesson.weight(rule.commits)
            is_main = hits >= _MAIN_SHARE * total and hits * everything >= _MAIN_LIFT * total * found
            is_quiet_folder = not found and rule.text in self._footprints.sizes and is_primary(rule.text)
            if is_main and not homes:
                # Where a tag is often left off even at home, its other homes need only come close.
                enough = min(enough, 0.75 * hits / found)
            is_true = is_quiet_folder or hits > enough * found
            if is_true and not any(home.holds(rule) for home in homes):
                homes = _with(homes, rule)
        return homes[:_MAX_HOMES]

    def _prices(self, lesson: Lesson, homes: Sequence[Rule]) -> dict[Rule, float]:
        """Files and tests cost more than folders of code, and so do globs and long paths, slightly."""
        named = self._named & lesson.among
        labelled_share = lesson.among.bit_count() / len(self._footprints.commits)
        prices = {}
        for rule in self._candidates:
            hits = rule.commits & named
            if hits.bit_count() < _MIN_HITS or any(home.holds(rule) for home in homes):
                continue
            price = _PRICE
            if not self.has_the_name(rule):
                # A build file may be touched by few labelled commits, and by a great many others.
                is_thoroughfare = hits.bit_count() < _MIN_PRECISION / 2 * labelled_share * rule.commits.bit_count()
                if is_thoroughfare or lesson.weight(hits) < _MIN_PRECISION * lesson.weight(rule.commits):
                    continue
                price += _SMALL_SAMPLE / named.bit_count()
            if not (rule.is_glob or rule.text in self._footprints.sizes):
                price *= 1.5
            if not is_primary(rule.text + "/"):
                price *= 1.5
            prices[rule] = price + 0.0005 * rule.text.count("/") + 0.004 * rule.is_glob
        return prices


def _with(rules: Iterable[Rule], added: Rule) -> list[Rule]:
    return [*(rule for rule in rules if not added.holds(rule)), added]
