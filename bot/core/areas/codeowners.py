"""Who owns which files by a CODEOWNERS file, in GitHub's, GitLab's or Bitbucket's dialect."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple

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
        path = line.written.strip("/")
        # GitHub ties a pattern to the root by a slash anywhere but at its end, as gitignore does.
        is_rooted = line.written.startswith("/") or ("/" in path and not is_gitlab)
        self.pattern = PathPattern(("/" if is_rooted else "") + path)  # for the index, which ignores case
        self._as_written = PathPattern(("/" if is_rooted else "") + path, minds_case=True)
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
        self._sections: dict[str, list[Rule]] = defaultdict(list)
        # The owners of something less than everything, each as it is written.
        self.of_parts: dict[str, str] = {}
        for line in lines:
            if is_gitlab or not line.is_exclusion:  # GitHub skips such a line
                self._sections[line.section].append(rule := Rule(line, is_gitlab))
                self.of_parts |= {owner_name(owner): owner for owner in line.owners if not rule.is_everything}
        for rules in self._sections.values():
            rules.sort(key=lambda rule: rule.is_exclusion)  # no later line undoes one
        self.owners = frozenset(owner for rules in self._sections.values() for rule in rules for owner in rule.owners)
        # A cache of a method would make a cycle, and old versions would stay until a full collection.
        self.of = lru_cache(1 << 14)(partial(_owners_of, self._sections.values()))

    def grants(self, owner: str) -> list[tuple[Rule, bool]]:
        """The lines that bear on an owner, each with whether it gives files or takes them, a section at a time."""
        found: list[tuple[Rule, bool]] = []
        for rules in self._sections.values():
            gives = [(rule, owner in rule.owners and not rule.is_exclusion) for rule in rules]
            found += gives[next((place for place, (_, does) in enumerate(gives) if does), len(gives)) :]
        return found


def _owners_of(sections: Iterable[list[Rule]], path: str) -> frozenset[str]:
    last = (next((r for r in reversed(rules) if r.matches(path)), None) for rules in sections)
    return frozenset(owner for rule in last if rule and not rule.is_exclusion for owner in rule.owners)


def owned_paths(text: str) -> dict[str, list[str]]:
    """Each with its owners, and as a `PathPattern` reads it: from the root after a `/`, else anywhere.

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
