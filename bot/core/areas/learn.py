"""Areas for a repository that has none yet, from its folders, its title tags and its CODEOWNERS.

Folders and tags of one name make one candidate. Candidates rank by how busy they are, and higher for each sign that
people think of them as a unit: a tag, an owner, or a home in a folder such as `drivers/`.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import is_bot, title_tags
from bot.core.commits.paths import PathPattern
from bot.core.language.timespans import WEEK
from bot.core.language.vocabulary import FILLER, KEYWORDS, NEGATED_FLAGS, NEGATIONS

MAX_AREAS = 30

# With no other sign, a name that recurs more often is a layer of every component, such as `models/`.
_MAX_UNSIGNED_HOMES = 4
_MIN_NESTED_COMMITS = 5
_MIN_TAG_USES = 3
_MOST = 0.6


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What is inside these belongs to an area elsewhere, or to none.
_SUPPORTING = _words(
    "test tests testing testdata unittests e2e spec specs fixtures mocks benchmarks doc docs documentation example"
    " examples sample samples thirdparty 3rdparty vendor external nodemodules buildtools"
)
# Each folder in these is a unit.
_COLLECTIONS = _words(
    "backend backends target targets driver drivers plugin plugins platforms arch packages crates services apps"
    " components providers extensions"
)
_GENERIC = _SUPPORTING | _words(
    "src source sources lib libs include inc internal pkg cmd bin main java kotlin com org util utils common base misc"
    " shared helpers impl detail scripts tools build cmake bazel dist out resources assets static public private"
    " experimental modules backends target targets drivers plugins platforms packages crates services apps components"
)
_KINDS_OF_CHANGE = _words(
    "feat feature fix fixes fixup bug bugfix hotfix chore refactor style perf ci deps depsdev nfc nfci wip rfc revert"
    " reland reapply merge bump update cleanup minor skipci ciskip integrate"
)
_QUERY_WORDS = frozenset([*KEYWORDS, *FILLER, *NEGATIONS, *NEGATED_FLAGS]) | _words("area repo branch by or my from")
_UNFIT = _GENERIC | _KINDS_OF_CHANGE | _QUERY_WORDS
_VERSION_OR_SHA = re.compile(r"v\d+|[0-9a-f]{7,}")


@dataclass(frozen=True)
class Suggestion:
    name: str
    prefixes: tuple[str, ...]
    tags: tuple[str, ...]
    commits_per_week: float
    has_owners: bool

    @property
    def rate(self) -> str:
        number = "under 0.1" if self.commits_per_week < 0.1 else f"{self.commits_per_week:.1f}"
        return f"{number} commits a week"


@dataclass(eq=False)
class _Candidate:
    homes: list[str] = field(default_factory=list)
    spellings: Counter[str] = field(default_factory=Counter)  # of its tag
    touched_by: set[str] = field(default_factory=set)
    tagged_by: set[str] = field(default_factory=set)
    has_owners: bool = False

    @property
    def commits(self) -> set[str]:
        return self.touched_by | self.tagged_by

    @property
    def is_collected(self) -> bool:
        return any(_key(_name_of(home.rpartition("/")[0])) in _COLLECTIONS for home in self.homes if _is_primary(home))

    @property
    def is_a_unit(self) -> bool:
        return len(self.tagged_by) >= _MIN_TAG_USES or self.has_owners or self.is_collected

    @property
    def score(self) -> float:
        # Logarithms, so that a quiet back end can outrank a busy folder that nobody names.
        signs = math.log2(1 + len(self.tagged_by & self.touched_by)) + 3 * self.has_owners + 3 * self.is_collected
        return math.log2(2 + len(self.commits)) * (1 + signs)

    @property
    def name(self) -> str:
        names = Counter(_name_of(home) for home in self.homes if _is_primary(home)) or self.spellings
        return re.sub(r"[\W_]+", lambda gap: gap[0] if gap[0] == "_" else "-", names.most_common(1)[0][0]).strip("-_")

    def holds(self, other: "_Candidate") -> bool:
        insides = tuple(home + "/" for home in self.homes)
        return bool(other.homes) and all(home.startswith(insides) for home in other.homes if _is_primary(home))


def suggest_areas(commits: Iterable[Commit], files: Collection[str], owned: Iterable[str] = ()) -> list[Suggestion]:
    """The busiest first. `files` are those that exist now; `owned` are patterns from `owned_paths`."""
    changes = [commit for commit in commits if not commit.is_merge]
    sizes = Counter(folder for file in files for folder in _folders_above(file))
    candidates = _candidates(changes, files, sizes, owned)
    eligible = [candidate for key, candidate in candidates.items() if _is_fit(key) and _is_plausible(candidate)]
    # Where nothing shows activity, as in a clone of depth 1, the layout is all there is to go by.
    eligible = [candidate for candidate in eligible if candidate.commits or candidate.has_owners] or eligible
    eligible.sort(key=lambda it: (-it.score, min((home.count("/") for home in it.homes), default=0), it.name))

    chosen: list[_Candidate] = []
    for candidate in eligible:
        is_most = sum(sizes[home] for home in candidate.homes) > _MOST * len(files)
        # A wrapper such as `src/project/` would repeat the areas inside it.
        is_wrapper = is_most and not candidate.is_collected and sum(map(candidate.holds, eligible)) > 1
        if not is_wrapper and not any(_adds_nothing(candidate, other) for other in chosen):
            chosen.append(candidate)
        if len(chosen) == MAX_AREAS:
            break

    times = [commit.landed for commit in changes] or [0]
    weeks = max(1, (max(times) - min(times)) / WEEK)
    areas = [Suggestion(it.name, tuple(it.homes), _tags(it), len(it.commits) / weeks, it.has_owners) for it in chosen]
    return sorted(areas, key=lambda area: (-area.commits_per_week, area.name.lower()))


def _candidates(
    commits: Sequence[Commit], files: Iterable[str], folders: Iterable[str], owned: Iterable[str]
) -> dict[str, _Candidate]:
    candidates: dict[str, _Candidate] = defaultdict(_Candidate)
    touching: dict[str, set[str]] = defaultdict(set)
    for commit in commits:
        for path in {above for file in commit.paths for above in (file, *_folders_above(file))}:
            touching[path].add(commit.sha)
        for tag in () if is_bot(commit.author) else title_tags(commit.title):
            if re.fullmatch(r"[\w .-]+", tag):
                candidates[_key(tag)].spellings[tag] += 1
                candidates[_key(tag)].tagged_by.add(commit.sha)

    for folder in sorted(filter(_can_be_prefix, folders)):
        homes = candidates[_key(_name_of(folder))].homes
        if not any(folder.startswith(home + "/") for home in homes):
            homes.append(folder)
    # In a flat repository, what a tag names is a file.
    folderless = {key for key, candidate in candidates.items() if not candidate.homes}
    for file in sorted(files) if folderless else ():
        if (key := _key(_name_of(file))) in folderless and _can_be_prefix(file):
            candidates[key].homes.append(file)

    for pattern in map(PathPattern, owned):
        if candidate := candidates.get(_key(_name_of(pattern.name))):
            candidate.has_owners |= any(pattern.matches(home.lower()) for home in candidate.homes)
    for candidate in candidates.values():
        candidate.touched_by.update(*(touching[home] for home in candidate.homes))
    return candidates


def _is_fit(key: str) -> bool:
    """Whether it can be an area's name, which a question must not read as anything else."""
    return 1 < len(key) <= 30 and key[0].isalpha() and key not in _UNFIT and not _VERSION_OR_SHA.fullmatch(key)


def _is_plausible(candidate: _Candidate) -> bool:
    if not any(map(_is_primary, candidate.homes)):
        return len(candidate.tagged_by) >= _MIN_TAG_USES
    return candidate.is_a_unit or len(candidate.homes) <= _MAX_UNSIGNED_HOMES


def _adds_nothing(candidate: _Candidate, chosen: _Candidate) -> bool:
    """Whether it is only a corner of an area already chosen, or nearly all of it."""
    if candidate.is_a_unit or not chosen.holds(candidate):
        return False
    return not _MIN_NESTED_COMMITS <= len(candidate.commits) <= _MOST * len(chosen.commits)


def _tags(candidate: _Candidate) -> tuple[str, ...]:
    return tuple(sorted({tag.lower() for tag in candidate.spellings}))


def _key(name: str) -> str:
    """`SPIR-V` and `spirv` are one."""
    return re.sub(r"[\W_]", "", name).casefold()


def _name_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _is_primary(path: str) -> bool:
    return _SUPPORTING.isdisjoint(map(_key, path.split("/")[:-1]))


def _can_be_prefix(path: str) -> bool:
    """Not hidden, and nothing that the configuration would refuse or change."""
    return len(path) <= 300 and path == path.strip() and not re.search(r"[*?\\]|(?:^|/)\.", path)
