"""Who owns which files by a CODEOWNERS file, in GitHub's, GitLab's or Bitbucket's dialect."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from bot.core.areas.tree import and_above
from bot.core.commits.paths import PathPattern, folded, has_wildcard
from bot.core.query.query import owner_name

# In the order in which the hosts look.
PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS", ".bitbucket/CODEOWNERS")

_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[[\d\s]*\])?([\s@].*)?")
_ENTRY = re.compile(r"((?:\\.|[^\s\\])+)(.*)")


class Line(NamedTuple):
    written: str  # without escapes, or the `!` of an exclusion
    owners: tuple[str, ...]
    section: str
    is_exclusion: bool


def _lines(text: str) -> list[Line]:
    lines, section, section_owners = [], "", list[str]()
    for raw in text.removeprefix("\ufeff").splitlines():
        line = re.split(r"(?:^|\s)#", raw, maxsplit=1)[0].strip()
        if heading := _SECTION.fullmatch(line):
            section, section_owners = folded(heading[1].strip()), (heading[2] or "").split()
        elif entry := _ENTRY.match(line.removeprefix("!")):
            owners = tuple(entry[2].split() or section_owners)
            lines.append(Line(re.sub(r"\\(.)", r"\1", entry[1]), owners, section, line.startswith("!")))
    return lines


class Rule:
    """One line, ready to be matched."""

    def __init__(self, line: Line, is_gitlab: bool) -> None:
        self.owners, self.is_exclusion = frozenset(map(owner_name, line.owners)), line.is_exclusion
        self.section = line.section
        path = line.written.strip("/")
        # GitHub ties a pattern to the root by a slash anywhere but at its end, as gitignore does.
        is_rooted = line.written.startswith("/") or ("/" in path and not is_gitlab)
        self.pattern = PathPattern(("/" if is_rooted else "") + path)  # for the index, which ignores case
        self._as_written = PathPattern(("/" if is_rooted else "") + path, minds_case=True)
        segments = [*self._as_written.folders, self._as_written.name]
        # Every path that it matches has these segments, and lies under this folder.
        self.segments = [segment for segment in segments if not has_wildcard(segment)]
        self.top = "/".join(takewhile(self.segments.__contains__, segments)) if is_rooted else ""
        self.is_everything = path in ("", "**", "**/*") or line.written == "*"
        self._files_only = line.written.endswith("/*") and not line.written.endswith("**/*")
        self._folders_only = line.written.endswith(("/", "/**")) and (not is_rooted or has_wildcard(path))

    def is_exact(self, names: Callable[[str], Iterable[tuple[str, str]]]) -> bool:
        """Whether it matches all that `pattern` covers. `names` finds file names by a part, folded and as written."""
        if self._files_only or self._folders_only:
            return False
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


class Codeowners:
    """In each section the last line that matches a file decides, and every section has its say."""

    def __init__(self, text: str = "", is_gitlab: bool = False) -> None:
        lines = _lines(text)
        is_gitlab = is_gitlab or any(line.section for line in lines)
        # GitHub skips an exclusion. In GitLab no later line undoes one.
        lines = sorted(
            (line for line in lines if is_gitlab or not line.is_exclusion), key=lambda line: line.is_exclusion
        )
        self.rules = [Rule(line, is_gitlab) for line in lines]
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


def owned_paths(text: str) -> dict[str, list[str]]:
    """The owners of each path, written as a `PathPattern` reads it: from the root after a `/`, else anywhere.

    File types (`*.md`) give none.
    """
    paths: dict[str, list[str]] = {}
    for line in _lines(text):
        path = re.sub(r"(?:/\**)+$", "", line.written)
        if line.owners and not line.is_exclusion and path and not path.rpartition("/")[2].startswith("*"):
            path = "/" + path.lstrip("/") if "/" in line.written.rstrip("/") else path
            paths.pop(path, None)  # a later line wins, so order matters
            paths[path] = list(line.owners)
    return paths
