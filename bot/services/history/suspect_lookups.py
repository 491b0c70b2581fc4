"""Looks up a symptom's words, names and files among the commits of a range."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyroaring import BitMap

from bot.core.code.names import NamePattern
from bot.core.code.summary import FileSummary
from bot.core.commits.paths import folded, path_pattern
from bot.core.index.postings import IN_A_PATH, union
from bot.core.index.ranking import rarity
from bot.core.language.faults.places import Place, closest, shared_end
from bot.core.language.faults.symptom import forms_of
from bot.core.reports.suspect_code import SymptomFile
from bot.core.reports.suspicion import SymptomName, SymptomWord
from bot.services.history.code import Code
from bot.services.history.scope import Scope
from bot.store.derived.cache import cached

# Among fewer commits than these, no word could show that it is rare.
_LONG_HISTORY = 1000


class Lookups:
    """Every count is taken among the commits in sight, so neither a later fix nor a hidden repository has a say."""

    def __init__(self, scope: Scope, found: BitMap) -> None:
        self._scope, self._found = scope, found
        self.known = (scope.commits | found) & BitMap(range(1, found.max() + 1))
        self._codes = [
            code for code in scope.codes if code.is_usable and found.intersect(scope.history.commits_of(code.repo))
        ]
        self._paths: dict[str, list[str]] = {}

    @property
    def has_code(self) -> bool:
        return bool(self._codes)

    def has_word(self, word: str) -> bool:
        self._scope.check_time()
        return any(self._found.intersect(self._scope.with_label(label)) for label in (word, IN_A_PATH + word))

    def has_name(self, name: str) -> bool:
        return self.name(name) is not None

    def end_of(self, path: str) -> str | None:
        meant = self._paths_meant(path)
        return "/".join(path.split("/")[-shared_end(path, meant[0]) :]) if meant else None

    def word(self, word: str) -> SymptomWord | None:
        self._scope.check_time()
        in_message, in_path = (
            self.known & union(self._scope.with_label(prefix + form) for form in forms_of(word))
            for prefix in ("", IN_A_PATH)
        )
        having = in_message.union_cardinality(in_path)
        return SymptomWord(word, self._rarity(having), in_message, in_path) if having else None

    def name(self, name: str) -> SymptomName | None:
        self._scope.check_time()
        having = self.known & union([_with_name(code, name) for code in self._codes])
        in_range = having & self._found
        return SymptomName(name, self._rarity(len(having)), in_range) if in_range else None

    def _rarity(self, having: int) -> float:
        return rarity(having, max(len(self.known), _LONG_HISTORY))

    def files(self, places: Iterable[Place]) -> list[SymptomFile]:
        lines: dict[str, list[int]] = defaultdict(list)
        for reported, line in places:
            for path in self._paths_meant(reported):
                lines[path] += [line] if line else []
        return [SymptomFile(path, lines[path], self._found & self._scope.history.at(path), {}) for path in lines]

    def with_diffs(self, files: Sequence[SymptomFile], among: BitMap) -> list[SymptomFile]:
        diffs: dict[str, dict[int, FileSummary]] = {file.path: {} for file in files if file.lines}
        # One at a time, since a summary may have thousands of files.
        for number in self._scope.history.in_time(among & union([file.changed_by for file in files if file.lines])):
            for summary in (each for code in self._codes for each in code.stored.summaries([number]).values()):
                for diff in summary.files:
                    diffs.get(folded(diff.path), {})[number] = diff
        return [file._replace(diffs=diffs.get(file.path, {})) for file in files]

    def _paths_meant(self, reported: str) -> list[str]:
        """Of all that there have been, since the file that is meant may be one that the range leaves alone."""
        if reported not in self._paths:
            history = self._scope.history
            history.check_time()
            left, meant = history.paths_matching(path_pattern(reported.rpartition("/")[2])), list[str]()
            while not meant and (best := closest(reported, left)):
                left -= set(best)
                meant = [path for path in history.in_time(best) if self.known.intersect(history.at(path))]
            self._paths[reported] = meant
        return self._paths[reported]


@cached
def _with_name(code: Code, name: str) -> BitMap:
    """The commits that have it on a changed line, in just this case."""
    pattern = NamePattern(name)
    pages = list(code.stored.pages("code", pattern.low, pattern.high))
    return union([BitMap(list(postings[::2])) for page in pages for _, postings in page.having(name.encode().__eq__)])
