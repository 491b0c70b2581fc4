"""An inverted index of some commits: for each label and each path, the ids of those that have it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from pyroaring import BitMap

from bot.core.areas.rules import Areas
from bot.core.commits.commit import Commit
from bot.core.commits.paths import PathPattern, folded
from bot.core.commits.words import MAX_WORD_LENGTH, tokens, words_of

# Raise it with any change to the labels that a commit gets. Every database then indexes its commits again.
VERSION = 1

# Bitmaps are shared between labels, caches and threads, so none is ever changed in place.
NOTHING = BitMap()


def union(bitmaps: Iterable[BitMap]) -> BitMap:
    listed = list(bitmaps)
    return listed[0] if len(listed) == 1 else BitMap.union(NOTHING, *listed)


# A word of a message is its own label. Words have no punctuation, so the other labels cannot clash with one.
IN_A_PATH = "/"
# A merge with no paths of its own is in no list: the commits that it brought are.
EMPTY_MERGE = "is:merge"
# Any other merge is listed only for what it changes.
MERGE_WITH_PATHS = "is:merge-with-paths"
OFF_BRANCH = "is:off-branch"


def extension_label(extension: str) -> str:
    return f".{extension[:MAX_WORD_LENGTH]}"


def repo_label(repo: str) -> str:
    return f"repo:{repo}"


def author_label(author_id: int) -> str:
    return f"by:{author_id}"


@dataclass(frozen=True)
class Postings:
    """Ids are in plain lists, with repeats: most are never looked up."""

    labels: dict[str, list[int]]
    # Every file and folder, in lower case.
    paths: dict[str, list[int]]
    # Their last segments, as written.
    names: Collection[str] = ()

    @classmethod
    def of(cls, commits: Sequence[Commit]) -> Self:
        """Work is done per distinct token and path, not per use of it: that is what makes indexing quick."""
        by_token: dict[str, list[int]] = defaultdict(list)
        by_label: dict[str, list[int]] = defaultdict(list)
        for commit in commits:
            number = commit.id
            for token in tokens(commit.message):
                by_token[token].append(number)
            by_label[repo_label(commit.repo)].append(number)
            by_label[author_label(commit.author_id)].append(number)
            if commit.is_merge:
                by_label[MERGE_WITH_PATHS if commit.paths else EMPTY_MERGE].append(number)
            if commit.off_branch:
                by_label[OFF_BRANCH].append(number)
        paths: dict[str, list[int]] = {}
        by_name: dict[str, list[int]] = defaultdict(list)
        for path, numbers in _with_folders(_by_file(commits)).items():
            by_name[path.rpartition("/")[2]] += numbers
            key = folded(path)
            paths[key] = paths[key] + numbers if key in paths else numbers
        by_name_token: dict[str, list[int]] = defaultdict(list)
        for name, numbers in by_name.items():
            for token in tokens(name):
                by_name_token[token] += numbers
            if "." in name:
                by_label[extension_label(folded(name.rpartition(".")[2]))] += numbers
        for prefix, found in (("", by_token), (IN_A_PATH, by_name_token)):
            while found:
                token, numbers = found.popitem()
                for word in words_of(token):
                    by_label[prefix + word] += numbers
        return cls(by_label, paths, list(by_name))

    def plus(self, other: "Postings") -> "Postings":
        return Postings(merged(self.labels, other.labels), merged(self.paths, other.paths))

    def label(self, label: str) -> BitMap:
        return BitMap(self.labels[label]) if label in self.labels else NOTHING

    def at(self, place: str) -> BitMap:
        return BitMap(self.paths.get(place))

    def path(self, pattern: PathPattern, check_time: Callable[[], None] = lambda: None) -> BitMap:
        if pattern.place:
            return self.at(pattern.place)
        found = BitMap()
        for path in [path for path in self.paths if pattern.literal in path]:
            check_time()
            if pattern.matches(path):
                found.update(self.paths[path])
        return found


def merged(old: dict[str, list[int]], new: dict[str, list[int]]) -> dict[str, list[int]]:
    return {**old, **{key: old[key] + ids if key in old else ids for key, ids in new.items()}}


def _by_file(commits: Iterable[Commit]) -> dict[str, list[int]]:
    by_file: dict[str, list[int]] = defaultdict(list)
    for commit in commits:
        number = commit.id
        for path in commit.paths:
            by_file[path].append(number)
    return by_file


def _with_folders(by_file: dict[str, list[int]]) -> dict[str, list[int]]:
    levels: dict[int, dict[str, list[int]]] = defaultdict(dict)
    for path, numbers in by_file.items():
        levels[path.count("/")][path] = numbers
    for depth in range(max(levels, default=0), 0, -1):
        folders: dict[str, set[int]] = defaultdict(set)
        for path, numbers in levels[depth].items():
            folders[path.rpartition("/")[0]].update(numbers)
        above = levels[depth - 1]
        for folder, members in folders.items():
            above[folder] = [*above.get(folder, ()), *members]
    return {path: numbers for level in levels.values() for path, numbers in level.items()}


def area_members(areas: Areas, commits: Sequence[Commit]) -> dict[str, list[int]]:
    """For the key of each rule that matches any of these commits of its repository, their ids."""
    members: dict[str, list[int]] = defaultdict(list)
    if areas.rules:
        commits = [commit for commit in commits if commit.repo == areas.rules[0].repo and not commit.is_empty_merge]
        for path, numbers in _by_file(commits).items():
            for rule in areas.of_path(path):
                members[rule.key] += numbers
        for commit in commits:
            for rule in areas.by_tag(commit):
                members[rule.key].append(commit.id)
    return dict(members)
