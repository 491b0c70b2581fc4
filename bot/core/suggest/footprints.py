"""Which commits each possible rule would find. A set of commits is a number, with a bit for each, the newest lowest."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, islice
from operator import or_
from typing import NamedTuple

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import title_tags
from bot.core.commits.paths import folded
from bot.core.suggest.path_words import can_be_prefix, folders_above, is_fixture, is_primary, key_of, stem_of

# What a glob reads as itself.
_GLOB_WORD = re.compile(r"[a-z0-9_-]{2,50}")
_GLOB_FOLDER = re.compile(r"(?:[\w@][\w/.@-]{0,200})?")
_STRAYS = 0.1
_SAMPLE = 10_000


class Rule(NamedTuple):
    """A prefix or a glob, and the commits that it finds."""

    text: str
    commits: int
    is_glob: bool = False

    def holds(self, other: "Rule") -> bool:
        """Whether it matches every file that the other does."""
        if not self.is_glob:
            return f"{other.text}/".startswith(f"{self.text}/")
        folder, _, word = self.text.rpartition("**/")
        # `*word*` holds `word*`, and not the other way round.
        start = word.strip("*") if word.startswith("*") else "/" + word.strip("*")
        return other.text.startswith(folder) and start in "/" + other.text[len(folder) :].lower()


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def found_by(rules: Iterable[Rule]) -> int:
    return union([rule.commits for rule in rules])


def members(commits: int) -> Iterator[int]:
    while commits:
        yield (newest := (commits & -commits).bit_length() - 1)
        commits ^= 1 << newest


class Footprints:
    """Recent commits, newest first, over the tree as it is now."""

    def __init__(self, commits: Sequence[Commit], files: Collection[str]) -> None:
        self.commits = commits
        # How many files each folder holds, at any depth. The root is "".
        self.sizes: Counter[str] = Counter()
        self.primary_sizes: Counter[str] = Counter()
        for folder, count in Counter(file.rpartition("/")[0] for file in files).items():
            above = dict.fromkeys([*folders_above(folder + "/"), ""], count)
            self.sizes.update(above)
            self.primary_sizes.update(above if is_primary(folder + "/") else {})
        self.of_file: dict[str, int] = defaultdict(int)
        for number, commit in enumerate(commits):
            bit = 1 << number
            for file in commit.paths:
                self.of_file[file] |= bit
        self.of_tag: dict[str, int] = defaultdict(int)
        for number, commit in enumerate(commits):
            for tag in title_tags(commit.title):
                self.of_tag[folded(tag)] |= 1 << number
        self._touching: dict[str, int] = defaultdict(int, self.of_file)
        for file, touching in self.of_file.items():
            for folder in folders_above(file):
                self._touching[folder] |= touching
        # The files and folders that can be a prefix, and those of each name.
        folders = {folder for folder in self.sizes if can_be_prefix(folder) and not is_fixture(folder + "/")}
        inside = {file for file in files if file.rpartition("/")[0] in folders and can_be_prefix(file)}
        self.places = (folders - {""}) | inside
        self.named: dict[str, list[str]] = defaultdict(list)
        for place in sorted(self.places):
            self.named[key_of(stem_of(place))].append(place)
        # A pattern is tried on the files that commits touch, and on a sample of the others.
        sample = islice(sorted(files), 0, None, 1 + len(files) // _SAMPLE)
        self.tried = list(dict.fromkeys([*sample, *self.of_file]))
        # One search of all their paths is far quicker than one of each.
        paths = [folded(file) + "\n" for file in self.tried]
        self._listing, self._ends = "".join(paths), list(accumulate(map(len, paths)))
        self.present = set(files)
        self._globs: dict[str, list[Rule]] = {}

    def prefix(self, place: str) -> Rule:
        return Rule(place, self._touching.get(place, 0))

    def prefixes_in(self, commits: int) -> list[Rule]:
        """The files of these commits that are still there, and their folders."""
        files = {file for number in members(commits) for file in self.commits[number].paths} & self.present
        places = files.union(*map(folders_above, files))
        return [self.prefix(place) for place in sorted(places & self.places)]

    def homes(self, name: str) -> list[str]:
        """The places that are called so. A name may span folders: `Sound Mixer` is `sound/mixer` too."""
        key = key_of(name)
        ends = [place for start in range(len(key)) for place in self.named.get(key[start:], ())]
        return [place for place in ends if key in _keys_of_ends(place)]

    def globs(self, word: str) -> list[Rule]:
        """`*word*` and `word*`, anywhere and within each folder, where that is several files and few are strays."""
        if word not in self._globs:
            files = list(self._files_with(word)) if _GLOB_WORD.fullmatch(word) else []
            within = list(self._find_globs(word, "*", files)) if len(word) > 2 else []
            self._globs[word] = [*within, *self._find_globs(word, "", files)]
        return self._globs[word]

    def _files_with(self, word: str) -> Iterator[str]:
        start = 0
        while (found := self._listing.find(word, start)) >= 0:
            number = bisect_right(self._ends, found)
            yield self.tried[number]
            start = self._ends[number]

    def _find_globs(self, word: str, before: str, files: Iterable[str]) -> Iterator[Rule]:
        commits: dict[str, int] = defaultdict(int)
        present: Counter[str] = Counter()
        strays: Counter[str] = Counter()
        as_a_word = re.compile(rf"(?:(?<![A-Za-z.])|(?=[A-Z]))(?i:{word})(?:s?[^a-z]|s?$)")
        text = word if before else "/" + word
        for file in files:
            path = "/" + folded(file)
            if (first := path.find(text)) < 0:
                continue
            up_to_name = path[: path.find("/", first + 1) + 1] or path
            # A stray has the word by chance or as its extension, or is a fixture that borrows the name.
            is_stray = not as_a_word.search(file) or is_fixture(up_to_name)
            for folder in ("", *folders_above(file[: path.rfind(text)])):
                commits[folder] |= self.of_file.get(file, 0)
                if file in self.present:
                    (strays if is_stray else present)[folder] += 1
        for folder, count in sorted(present.items()):
            is_plain = _GLOB_FOLDER.fullmatch(folder) and word not in folded(folder) and not is_fixture(folder + "/")
            if is_plain and count > 1 and strays[folder] <= _STRAYS * count:
                yield Rule(f"{folder}/**/{before}{word}*" if folder else f"{before}{word}*", commits[folder], True)


def _keys_of_ends(place: str) -> Iterator[str]:
    """Of its name, of that with its folder's, and so on."""
    names = [stem_of(place), *reversed(place.split("/")[:-1])]
    return accumulate(map(key_of, names), lambda end, folder: folder + end)
