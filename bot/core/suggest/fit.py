"""Chooses the few rules that best tell one label's commits from the others."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.core.suggest.footprints import Footprints, Rule, found_by
from bot.core.suggest.path_words import is_fit, is_primary, key_of

MAX_RULES = 6
_MAX_HOMES = 4
# How many of the label's commits a rule must find: with the label's name, and without.
_MIN_HITS, _MIN_HITS_UNNAMED = 3, 4
_MIN_PRECISION = 0.3
# A place that has the label's name is its main home if this share of the label's commits touch it, well above chance.
_MAIN_SHARE, _MAIN_LIFT = 0.4, 1.5
# A commit that a channel misses is worse than one too many. This is the F score's beta, squared.
_RECALL_WEIGHT = 1.5
# What a rule must add to that score. A label of few commits pays more for a rule that does not have its name.
_HOME_PRICE, _PRICE, _SMALL_SAMPLE = 0.0025, 0.01, 0.3
# A glob of the label's own name is cheap, because it also finds the files that are yet to be written.
_OWN_GLOB_PRICE, _GLOB_PRICE = 0.006, 0.014


class Fit(NamedTuple):
    """Of the labelled commits: how many bear the name, how many the rules find, and how many do both."""

    named: int
    found: int
    both: int

    @classmethod
    def of(cls, found: int, named: int, among: int) -> "Fit":
        found &= among
        return cls((named & among).bit_count(), found.bit_count(), (found & named).bit_count())

    @property
    def f1(self) -> float:
        return 2 * self.both / (self.named + self.found or 1)


class Learner:
    """Finds the rules of one label. The places that have its name come first; any other rule must earn its keep."""

    def __init__(self, footprints: Footprints, name: str, named: int, other_names: Iterable[str]) -> None:
        self._footprints, self._named, self._key = footprints, named, key_of(name.rpartition("/")[2])
        self._homes = [footprints.prefix(place) for place in footprints.homes(name)]
        own = {self._key, *(name.lower().replace(" ", gap) for gap in "_-")}
        self._own_globs = [glob for word in sorted(own) for glob in footprints.globs(word)]
        # Another label's name may narrow a folder, but all over the tree it is that other label.
        globs = [glob for word in other_names for glob in footprints.globs(word) if "/" in glob.text]
        rules = [*footprints.prefixes_in(named), *self._own_globs, *globs]
        self._candidates = [rule for rule in rules if (rule.commits & named).bit_count() >= _MIN_HITS]

    def has_the_name(self, rule: Rule) -> bool:
        return rule in self._homes or self._key in key_of(rule.text.rpartition("/")[2])

    def rules(self, among: int) -> list[Rule]:
        """From the homes, adds the best rule for as long as that pays. Only the commits `among` count."""
        if not self._named & among:
            return []
        chosen = self._true_homes(among)
        prices = self._prices(among, chosen)
        options = list(prices)
        prices |= {rule: _HOME_PRICE * (1 if rule.text in self._footprints.sizes else 2) for rule in chosen}
        # The main folder stays a prefix even where a glob holds it, because only a prefix follows a move.
        main = [rule for rule in chosen if rule.text in self._footprints.sizes and is_primary(rule.text)][:1]

        def with_one_more(added: Rule) -> list[Rule]:
            return [*(it for it in chosen if not added.holds(it) or (added.is_glob and it in main)), added]

        def worth(rules: Sequence[Rule]) -> float:
            named, found, both = Fit.of(found_by(rules), self._named, among)
            return (1 + _RECALL_WEIGHT) * both / (_RECALL_WEIGHT * named + found) - sum(map(prices.__getitem__, rules))

        options = sorted(options, key=lambda rule: -worth(with_one_more(rule)))[:40]
        while True:
            steps = [with_one_more(rule) for rule in options if not any(it.holds(rule) for it in chosen)]
            # A later rule may make an earlier one needless.
            steps += [[it for it in chosen if it != gone] for gone in chosen if gone not in self._homes]
            best = max((rules for rules in steps if len(rules) <= MAX_RULES), key=worth, default=chosen)
            if worth(best) <= worth(chosen):
                return chosen
            chosen = best

    def _true_homes(self, among: int) -> list[Rule]:
        """The places of this name, less those that the commits show to be only namesakes."""
        homes: list[Rule] = []
        enough = _MIN_PRECISION
        for rule in sorted(self._homes, key=lambda rule: -(rule.commits & self._named & among).bit_count()):
            named, found, both = Fit.of(rule.commits, self._named, among)
            is_folder, is_code = rule.text in self._footprints.sizes, is_primary(rule.text)
            if not (is_folder or is_code):
                continue  # among tests and docs many a file has the name, so each must earn its keep
            if not homes and both >= _MAIN_SHARE * named and both * among.bit_count() >= _MAIN_LIFT * named * found:
                # Where a tag is often left off even at home, its other homes need only come close.
                enough = min(enough, 0.75 * both / found)
            # A folder of code starts with one commit in its favour, and a file is more often touched in passing.
            credit = is_folder and is_code and is_fit(self._key)
            is_true = both + credit > enough * (found + credit) * (1 if is_folder else 0.6)
            if is_true and not any(home.holds(rule) for home in homes):
                homes = [*(home for home in homes if not rule.holds(home)), rule]
        return homes[:_MAX_HOMES]

    def _prices(self, among: int, homes: Sequence[Rule]) -> dict[Rule, float]:
        """Files and tests cost more than folders of code, and so do long paths, slightly."""
        labelled_share = among.bit_count() / len(self._footprints.commits)
        prices = {}
        for rule in self._candidates:
            named, found, both = Fit.of(rule.commits, self._named, among)
            if both < _MIN_HITS or any(home.holds(rule) for home in homes):
                continue
            price = _OWN_GLOB_PRICE if rule in self._own_globs else _GLOB_PRICE if rule.is_glob else _PRICE
            if not self.has_the_name(rule):
                # A build file may be touched by few labelled commits, and by a great many others.
                departures = max(found, labelled_share * rule.commits.bit_count() / 2)
                if both < max(_MIN_HITS_UNNAMED, _MIN_PRECISION * departures):
                    continue
                price += _SMALL_SAMPLE / named
            if not (rule.is_glob or rule.text in self._footprints.sizes):
                price *= 2
            if not is_primary(rule.text + "/"):
                price *= 1.5
            prices[rule] = price + (0.002 if rule.is_glob else 0.0005) * rule.text.count("/")
        return prices
