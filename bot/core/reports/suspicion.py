"""How likely each commit of a range is to have caused a symptom, from its message, its paths and its diff."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.commits.files import is_build_file, is_document, is_test
from bot.core.commits.paths import folded
from bot.core.commits.words import parts_of, tokens, words_of
from bot.core.language.faults.symptom import forms_of, stem
from bot.core.reports.suspect_code import NearLine, SymptomFile, nearest_lines, singled_out

# What each signal adds to the logarithm of a commit's odds. docs/jobs.md says how they were chosen.
WEIGHTS = {
    "words": 0.3,
    "message": 3.0,
    "title": 1.5,
    "paths": 1.5,
    "file name": 2.0,
    "names": 4.0,
    "near line": 3.0,
    "named file": 2.5,
    "precedent": 0.5,
    "size": 0.3,
    "explanation": 0.25,
    "recency": 1.5,
    "cancelled": -1.0,
}
# These count by how near a commit comes to the best of the range, which must itself be worth more than this.
_RELATIVE = ("message", "title", "paths", "file name", "names")
_WEAK_MATCH = 3.0
_MOST_PATHS = 200
_LARGE = 30
# A name of this rarity, which one commit in twenty has, weighs 1. Commoner ones are hardly worth telling.
_COMMON_NAME = 3.0
_FEW_FILES = 10
_LONG = 3000
_RECENT = 30
_LATEST = 10
# A precedent counts e times less for each so much by which it matches worse than the best.
_PRECEDENT_SCALE = 3.0


class SymptomWord(NamedTuple):
    """A word of the symptom, and the commits that have it in any form."""

    text: str
    rarity: float
    in_message: BitMap
    in_path: BitMap


class SymptomName(NamedTuple):
    """A name or word as the symptom spells it, and the range's commits that have it on a changed line."""

    text: str
    rarity: float
    on_lines: BitMap


class Evidence(NamedTuple):
    """What the history has of a symptom."""

    words: Sequence[SymptomWord]
    names: Sequence[SymptomName]
    files: Sequence[SymptomFile]
    # The earlier commits that match it best, each with how well.
    precedents: Sequence[tuple[Commit, float]]


@dataclass(slots=True)
class Suspicion:
    """What speaks against one commit."""

    commit_id: int
    score: float = 0.0
    signals: dict[str, float] = field(default_factory=dict)
    # The symptom's words that it has, the rarest first.
    in_title: list[str] = field(default_factory=list)
    in_body: list[str] = field(default_factory=list)
    in_paths: list[str] = field(default_factory=list)
    on_lines: list[str] = field(default_factory=list)
    near_line: NearLine | None = None
    # Its files that the symptom names; the one whose name is most like it; one that commits with its words changed.
    named_files: list[str] = field(default_factory=list)
    like_file: str | None = None
    precedent_file: str | None = None
    is_recent: bool = False

    @property
    def is_tied_to_symptom(self) -> bool:
        has_words = self.in_title or self.in_body or self.in_paths or self.on_lines
        return bool(has_words or self.named_files or self.precedent_file)


def weigh(
    commits: Sequence[Commit], newer: Mapping[int, int], evidence: Evidence, cancelled: BitMap
) -> list[Suspicion]:
    """The likeliest first. `newer` says how many of the range came after each commit.

    The `cancelled` ones went in and out again within the range, or took such a change out.
    """
    reader = _Reader(evidence, sum(len(commit.message) for commit in commits) / max(1, len(commits)))
    found = [reader.read(commit) for commit in commits]
    for name in _RELATIVE:
        best = max((each.signals[name] for each in found), default=0)
        for each in found:
            each.signals[name] /= best + _WEAK_MATCH
    for each, commit in zip(found, commits, strict=True):
        code = islice(filter(_is_code, commit.paths[:_MOST_PATHS]), _LARGE)
        each.signals["size"] = math.log1p(len(list(code)))
        each.signals["explanation"] = math.log1p(min(len(commit.message), _LONG))
        # A fault is mostly noticed soon, but when it is not, any age is as likely as another.
        each.signals["recency"] = math.log1p(_RECENT / (newer[commit.id] + 3))
        each.is_recent = newer[commit.id] < min(_LATEST, len(commits) / 4)
        each.signals["cancelled"] = float(commit.id in cancelled)
    _add_precedents(found, commits, evidence.precedents, reader.is_a_namesake)
    _add_named_files(found, commits, evidence.files)
    for each in found:
        each.score = sum([WEIGHTS[name] * value for name, value in each.signals.items()])
    return sorted(found, key=lambda each: (-each.score, newer[each.commit_id]))


def share_of_the_odds(ranked: Sequence[Suspicion], first: int) -> float:
    """How much of all the suspicion falls on so many of the first."""
    odds = [math.exp(each.score - ranked[0].score) for each in ranked]
    return sum(odds[:first]) / sum(odds) if odds else 0.0


@lru_cache(1 << 14)
def _is_code(path: str) -> bool:
    return not (is_test(path) or is_build_file(path) or is_document(path))


class _Reader:
    """Finds the words of a symptom in one commit after another."""

    def __init__(self, evidence: Evidence, mean_length: float) -> None:
        words = evidence.words
        self._words = [(word, stem(word.text), forms_of(word.text)) for word in sorted(words, key=lambda w: -w.rarity)]
        self._by_form = {form: word for word, _, forms in self._words for form in forms}
        self._names = sorted(evidence.names, key=lambda name: -name.rarity)
        self._named_paths = {file.path for file in evidence.files}
        self._file_names = {file.name for file in evidence.files}
        self._mean_length = max(1.0, mean_length)
        self._likeness: dict[str, float] = {}

    def read(self, commit: Commit) -> Suspicion:
        found = Suspicion(commit.id, signals=dict.fromkeys(("words", *_RELATIVE), 0.0))
        signals, number = found.signals, commit.id
        if said := [each for each in self._words if number in each[0].in_message]:
            self._read_message(commit, said, found)
        paths, alike = commit.paths[:_MOST_PATHS], set[str]()
        for word, root, _ in self._words:
            if number in word.in_path:
                having = [path for path in paths if root in path.casefold()]
                signals["paths"] += word.rarity * math.sqrt(len(having) / len(paths))
                found.in_paths.append(word.text)
                alike.update(having)
            if number in word.in_path or number in word.in_message:
                signals["words"] += word.rarity / math.sqrt(len(self._words))
        names = (path.rpartition("/")[2] for path in paths if path in alike and not self.is_a_namesake(path))
        if (name := max(names, key=self._likeness_of, default=None)) and self._likeness_of(name):
            signals["file name"], found.like_file = self._likeness_of(name), name
        self._read_names(commit, found)
        return found

    def is_a_namesake(self, path: str) -> bool:
        """Whether the symptom names another file of its name."""
        return (path := folded(path)).rpartition("/")[2] in self._file_names and path not in self._named_paths

    def _read_names(self, commit: Commit, found: Suspicion) -> None:
        """One rare name says more than many common ones, and a wide commit has many by chance."""
        names = [name for name in self._names if commit.id in name.on_lines]
        weight = sum([(name.rarity / _COMMON_NAME) ** 3 for name in names])
        found.signals["names"] = weight / math.sqrt(1 + len(commit.paths) / _FEW_FILES)
        found.on_lines = [name.text for name in names if name.rarity >= _COMMON_NAME or len(name.on_lines) == 1]

    def _read_message(
        self, commit: Commit, said: Iterable[tuple[SymptomWord, str, set[str]]], found: Suspicion
    ) -> None:
        message = commit.message.casefold()
        title = {word for token in tokens(commit.title[:300]) for word in words_of(token)}
        # As in BM25: repeats count for less and less, and for less in a long message.
        saturation = 0.3 + 0.9 * len(message) / self._mean_length
        for word, root, forms in said:
            uses = max(1, message.count(root)) if len(root) > 2 else 1
            found.signals["message"] += word.rarity * uses / (uses + saturation)
            if title.isdisjoint(forms):
                found.in_body.append(word.text)
            else:
                found.signals["title"] += word.rarity
                found.in_title.append(word.text)

    def _likeness_of(self, name: str) -> float:
        """The weight of the symptom's words in a file's name, by the share of the name that they make up."""
        if name not in self._likeness:
            parts = [part for token in tokens(name.lstrip(".").partition(".")[0]) for part in parts_of(token)]
            known = [self._by_form[part] for part in parts if part in self._by_form]
            weight = sum({word.text: word.rarity for word in known}.values())
            self._likeness[name] = weight * len(known) / max(1, len(parts))
        return self._likeness[name]


def _add_precedents(
    found: Sequence[Suspicion],
    commits: Sequence[Commit],
    precedents: Sequence[tuple[Commit, float]],
    is_ruled_out: Callable[[str], bool],
) -> None:
    """Earlier commits tell which files a word is about, though no file is named after it."""
    best = max((match for _, match in precedents), default=0)
    bearing: dict[str, float] = defaultdict(float)
    for precedent, match in precedents:
        for path in precedent.paths if len(precedent.paths) <= _MOST_PATHS else ():
            bearing[path] += math.exp((match - best) / _PRECEDENT_SCALE) / len(precedent.paths)
    touched = [[path for path in commit.paths if path in bearing and not is_ruled_out(path)] for commit in commits]
    changes = Counter(path for paths in touched for path in paths)
    closest = [max(((bearing[p] / math.sqrt(changes[p]), p) for p in paths), default=(0.0, "")) for paths in touched]
    total = sum(value for value, _ in closest)
    for each, (value, path) in zip(found, closest, strict=True):
        times_the_mean = value and value * len(found) / total
        each.signals["precedent"] = math.log1p(times_the_mean)
        each.precedent_file = path.rpartition("/")[2] if times_the_mean > 2 else None


def _add_named_files(found: Sequence[Suspicion], commits: Sequence[Commit], files: Sequence[SymptomFile]) -> None:
    named, shares, nearest = {file.path for file in files}, singled_out(files), nearest_lines(files)
    for each, commit in zip(found, commits, strict=True):
        paths = (path for path in commit.paths if folded(path) in named) if commit.id in shares else ()
        each.named_files = list(dict.fromkeys(path.rpartition("/")[2] for path in paths))
        each.near_line = nearest.get(commit.id)
        each.signals["named file"] = 0.0 if each.near_line else shares.get(commit.id, 0.0)
        each.signals["near line"] = each.near_line.nearness if each.near_line else 0.0
