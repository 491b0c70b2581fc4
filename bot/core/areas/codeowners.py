"""Who owns which files by a CODEOWNERS file, as each host reads it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from bot.core.areas import owner_regex
from bot.core.areas.tree import and_above
from bot.core.commits.hosts import HostKind
from bot.core.commits.paths import PathPattern, folded, has_wildcard
from bot.core.query.query import owner_name

_WITH_REGEXES = ("gitea", "forgejo")
_FOLDERS: dict[HostKind, tuple[str, ...]] = {
    "gitlab": ("", "docs/", ".gitlab/"),
    "bitbucket": (".bitbucket/",),
    "gitea": ("", "docs/", ".gitea/"),
    "forgejo": ("", "docs/", ".gitea/", ".forgejo/"),
}
_ANY_FOLDER = (".github/", "", "docs/", ".gitlab/", ".bitbucket/", ".gitea/", ".forgejo/")

_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[[\d\s]*\])?([\s@].*)?")
_ENTRY = re.compile(r"((?:\\.|[^\s\\])+)(.*)")
_CHOICE_OF_REVIEWERS = re.compile(r":(?:all|random|least_busy)(?:\(\d*\))?$")  # Bitbucket's, after a group

_Names = Callable[[str], Iterable[tuple[str, str]]]


def places(host: HostKind) -> tuple[str, ...]:
    """In the order in which the host looks. Other hosts' follow for a mirror's sake, unless the syntax differs."""
    folders = _FOLDERS.get(host, ()) + (() if host in _WITH_REGEXES else _ANY_FOLDER)
    return tuple(f"{folder}CODEOWNERS" for folder in dict.fromkeys(folders))


class Line(NamedTuple):
    glob: str  # from the root after a `/`, else at any depth
    owners: tuple[str, ...]
    section: str
    is_exclusion: bool = False
    regex: str = ""  # if the glob is only its outline


def _lines(text: str, host: HostKind) -> list[Line]:
    rows = [row for raw in text.removeprefix("\ufeff").splitlines() if (row := raw.strip()) and row[0] != "#"]
    if host in _WITH_REGEXES:
        return list(_gitea_lines(rows))
    if host == "gitlab" or any(map(_SECTION.fullmatch, rows)):
        return sorted(_gitlab_lines(rows), key=lambda line: line.is_exclusion)  # no later line undoes an exclusion
    return list(_github_lines(rows))


def _unescaped(pattern: str) -> str:
    return re.sub(r"\\(.)", lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], pattern)


def _github_lines(rows: list[str]) -> Iterator[Line]:
    """Bitbucket's too. As gitignore, but with no `!`, no `[a-z]` and no `\\#` at the start."""
    for row in rows:
        if not row.startswith(("!", "\\#")) and (entry := _ENTRY.match(row)):
            glob = _unescaped(re.sub(r"(\\.)|\[", lambda found: found[1] or r"\[", entry[1]))
            owners = tuple(_CHOICE_OF_REVIEWERS.sub("", word) for word in entry[2].partition("#")[0].split())
            yield Line("/" + glob.lstrip("/") if "/" in glob.rstrip("/") else glob, owners, "")


def _gitlab_lines(rows: list[str]) -> Iterator[Line]:
    """There are no comments within a line: every name on it is an owner."""

    def named(words: str) -> tuple[str, ...]:
        return tuple(found[0] for word in words.split() if (found := re.match(r"[\w.+-]*@+[\w./-]*\w", word)))

    section, section_owners = "", named("")
    for row in rows:
        if heading := _SECTION.fullmatch(row):
            section, section_owners = folded(heading[1].strip()), named(heading[2] or "")
        elif entry := _ENTRY.match(row.removeprefix("!")):
            yield Line(_unescaped(entry[1]), named(entry[2]) or section_owners, section, row.startswith("!"))


def _gitea_lines(rows: list[str]) -> Iterator[Line]:
    """Every line that matches has its say, as if each were a section. Backslashes are undone before all else."""
    for number, row in enumerate(rows):
        words = takewhile("#".__ne__, re.findall(r"(?:\\.|[^\s\\#])+|#", row))
        regex, *owners = [re.sub(r"\\(.)", r"\1", word) for word in words] or [""]
        if not owners:
            continue
        regex = re.sub("^(!?)/", r"\1", regex)
        if regex == ".*" or re.fullmatch(r"(?:[\w-]+/)+\.\*", regex):  # the usual lines, which the index can answer
            yield Line("/" + regex.removesuffix(".*"), tuple(owners), str(number))
        else:
            glob = "*" if regex.startswith("!") else owner_regex.outline(regex)
            yield Line("/" + glob, tuple(owners), str(number), regex=regex or "$")


class Rule:
    """One line, ready to be matched."""

    def __init__(self, line: Line) -> None:
        self.owners, self.is_exclusion = frozenset(map(owner_name, line.owners)), line.is_exclusion
        self.section = line.section
        self._as_written = PathPattern(line.glob, minds_case=True)
        segments = [*self._as_written.folders, self._as_written.name]
        # Every path that it matches has these segments, and lies under this folder.
        self.segments = [segment for segment in segments if not has_wildcard(segment)]
        self.top = "/".join(takewhile(self.segments.__contains__, segments)) if line.glob.startswith("/") else ""
        self.pattern = PathPattern(line.glob)  # for the index, which ignores case
        self.is_everything = line.glob.strip("/") in ("", "**", "**/*") or line.glob == "*"
        self._files_only = line.glob.endswith("/*") and not line.glob.endswith("**/*")
        self._folders_only = line.glob.endswith(("/", "/**"))

    def is_exact(self, names: _Names, folders: Container[str]) -> bool:
        """Whether it matches all that `pattern` covers.

        `names` finds file names by a part, folded and as written. `folders` are the tops that never were a file.
        """
        if self._files_only or (self._folders_only and not (self.pattern.place and self.top in folders)):
            return self.is_everything
        for segment in (*self._as_written.folders, self._as_written.name):
            loose, strict = PathPattern(segment), PathPattern(segment, minds_case=True)
            alike = names(loose.literal) if segment.strip("*") else ()
            if any(loose.matches_name(name) and not strict.matches_name(written) for name, written in alike):
                return False
        return True

    def matches(self, path: str) -> bool:
        if self.is_everything:
            return True
        if self._as_written.literal not in path:
            return False
        if self._files_only:
            return self._as_written.matches(path)
        return self._as_written.covers(path.rpartition("/")[0] if self._folders_only else path)


class RegexRule(Rule):
    """After a `!`, it matches every other file. One that cannot be compiled matches none."""

    def __init__(self, line: Line) -> None:
        super().__init__(line)
        self.pattern = PathPattern(f"/{self.top}" if self.top else max(self.segments, key=len, default="*"))
        self.is_everything, self._regex = False, line.regex
        self._search: Callable[[str], object] | None = None

    def is_exact(self, names: _Names, folders: Container[str]) -> bool:
        return False

    def matches(self, path: str) -> bool:
        if self._as_written.literal not in path:
            return False
        is_negated = self._regex.startswith("!")
        if self._search is None:  # most lines of a large file are never tried
            try:
                self._search = owner_regex.matcher(self._regex.removeprefix("!"))
            except ValueError:
                self._search = lambda _: is_negated
        return bool(self._search(path)) != is_negated


class Codeowners:
    """In each section the last line that matches a file decides, and every section has its say."""

    def __init__(self, text: str = "", host: HostKind = "github") -> None:
        lines, self._host = _lines(text, host), host
        self.rules = [RegexRule(line) if line.regex else Rule(line) for line in lines]
        self._look_like_regexes = any(re.search(r"(?:^/?|/)\.[*+]", line.glob) for line in lines)
        self.owners = frozenset(owner for rule in self.rules for owner in rule.owners)
        # The owners of something less than everything, each as it is written.
        self.of_parts = {
            owner_name(owner): owner
            for line, rule in zip(lines, self.rules, strict=True)
            if not rule.is_everything
            for owner in line.owners
        }
        # Each rule's number is filed under its rarest segment, so that a path is tried against only a few.
        uses = Counter(segment for rule in self.rules for segment in rule.segments)
        by_segment: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(self.rules):
            by_segment[min(rule.segments, key=uses.__getitem__, default="")].append(number)
        # A cache of a method would make a cycle, and old versions would stay until a full collection.
        self.of = lru_cache(1 << 14)(partial(_owners_of, self.rules, by_segment))
        self.grants = lru_cache(1 << 10)(partial(_grants, self.rules))

    def advice(self, owner: str) -> str:
        """What to do about an owner who has no file."""
        if not self.rules:
            return f"no line was found in any of {', '.join(places(self._host))}"
        if owner_name(owner) not in self.owners:
            return "check its spelling"
        if self._host in _WITH_REGEXES:
            return (
                f"on {self._host} a pattern is a regular expression for the whole path, such as docs/.* (no lookahead)"
            )
        if self._look_like_regexes:
            return 'its patterns look like regular expressions; on Gitea or Forgejo, set host = "gitea" or "forgejo"'
        return "check the paths of its lines, and whether later lines take their files"


def _owners_of(rules: list[Rule], by_segment: dict[str, list[int]], path: str) -> frozenset[str]:
    numbers = [number for segment in {"", *path.split("/")} for number in by_segment.get(segment, ())]
    last: dict[str, Rule] = {}
    for rule in map(rules.__getitem__, sorted(numbers, reverse=True)):
        if rule.section not in last and rule.matches(path):
            last[rule.section] = rule
    return frozenset(owner for rule in last.values() if not rule.is_exclusion for owner in rule.owners)


def _grants(rules: list[Rule], owner: str) -> list[tuple[Rule, bool]]:
    """The lines that give an owner files (True), and the later ones that may take some of those away (False)."""
    found: list[tuple[Rule, bool]] = []
    tops: dict[str, set[str]] = defaultdict(set)  # by section, of the lines so far that give
    above: dict[str, set[str]] = defaultdict(set)
    for rule in rules:
        if owner in rule.owners and not rule.is_exclusion:
            found.append((rule, True))
            tops[rule.section].add(rule.top)
            above[rule.section].update(["", *and_above(rule.top)])
        elif rule.top in above[rule.section] or not tops[rule.section].isdisjoint(["", *and_above(rule.top)]):
            found.append((rule, False))
    return found


def owned_paths(text: str, host: HostKind = "github") -> dict[str, list[str]]:
    """The owners of each path, written as a `PathPattern` reads it: from the root after a `/`, else anywhere.

    File types (`*.md`) give none.
    """
    paths: dict[str, list[str]] = {}
    for line in _lines(text, host):
        path = re.sub(r"(?:/\**)+$", "", line.glob)
        if line.owners and not line.is_exclusion and path and not path.rpartition("/")[2].startswith("*"):
            paths.pop(path, None)  # a later line wins, so order matters
            paths[path] = list(line.owners)
    return paths
