"""What the rules of areas match as they are written: prefixes, globs and title tags, less excluded files."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from pathspec import GitIgnoreSpec

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import title_tags
from bot.core.commits.paths import folded, longest_literal

# Raise it with any change to what a rule matches, or to how a title's tags are read.
VERSION = 3

_ALL_BELOW = re.compile(r"(?:/\*\*(?:/\*)?)*/*$")
# No rule names this file.
_ANY_FILE = "\0"


def check_glob(pattern: str) -> str:
    try:
        (compiled,) = GitIgnoreSpec.from_lines([pattern]).patterns
    except (ValueError, re.error):
        raise ValueError(f"{pattern!r} is not a gitignore pattern") from None
    if compiled.include is None or re.search(r"(?<!\\)\[[^\]]*$", pattern):
        raise ValueError(f"{pattern!r} can match nothing; close each '[', and write a leading '#' as '\\#'")
    return pattern


@dataclass(eq=False)
class AreaRule:
    """All but `repo`, `name` and `branches` are in lower case."""

    repo: str
    name: str
    aliases: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    shared: bool = False
    # Its label in the index. A changed rule has a new one, so what the old rule matched is never served.
    key: str = field(init=False)
    glob_spec: GitIgnoreSpec = field(init=False)
    exclude_spec: GitIgnoreSpec = field(init=False)

    def __post_init__(self) -> None:
        matching = repr((VERSION, self.prefixes, self.globs, self.exclude, self.tags))
        self.key = f"{self.repo}/{hashlib.sha256(matching.encode()).hexdigest()[:20]}"
        self.glob_spec, self.exclude_spec = map(GitIgnoreSpec.from_lines, (self.globs, self.exclude))

    def keyword_in(self, text: str) -> bool:
        """Whether a word of the text starts with one of its keywords."""
        starts = "|".join(map(re.escape, self.keywords))
        return bool(starts and re.search(f"(?<![a-z0-9])(?:{starts})", folded(text)))

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self.exclude_spec.match_file(folded(path))

    def tag_of(self, commit: Commit) -> str | None:
        """The tag of its title that routes it here. None does where most of its files are excluded."""
        tag = next((tag for tag in title_tags(commit.title) if folded(tag) in self.tags), None)
        return None if tag and self.exclude and 2 * sum(map(self.excludes, commit.paths)) > len(commit.paths) else tag


def _name_literal(glob: str) -> str:
    """Text in the name of each file or folder that it matches by itself, and not for a folder above."""
    return longest_literal(_ALL_BELOW.sub("", glob.strip().removeprefix("!")).rpartition("/")[2])


class Areas:
    """The rules of one repository, as they are written. An `Atlas` adds moves, owners and branches."""

    def __init__(self, rules: Iterable[AreaRule]) -> None:
        self.rules = tuple(rules)
        self._by_prefix: dict[str, list[AreaRule]] = defaultdict(list)
        self._by_tag: dict[str, list[AreaRule]] = defaultdict(list)
        for rule in self.rules:
            for prefix in rule.prefixes:
                self._by_prefix[prefix].append(rule)
            for tag in rule.tags:
                self._by_tag[tag].append(rule)
        # Looking for a glob's literal text first is far cheaper than running it.
        self._literals = [(longest_literal(glob), rule) for rule in self.rules for glob in rule.globs if glob[0] != "!"]
        self._last_names = {prefix.rpartition("/")[2] for prefix in self._by_prefix}
        self._name_literals = {_name_literal(glob) for rule in self.rules for glob in (*rule.globs, *rule.exclude)}
        self._under = lru_cache(1 << 12)(self._match_prefixes)
        self.of_folder = lru_cache(1 << 13)(self._match_folder)
        self.of_path = lru_cache(1 << 14)(self._match_path)

    def may_name(self, name: str) -> bool:
        """False if a file or folder of this name, in lower case, is in just the areas of the folder that has it."""
        return name in self._last_names or any(map(name.__contains__, self._name_literals))

    def _match_prefixes(self, path: str) -> frozenset[AreaRule]:
        above = self._under(path.rpartition("/")[0]) if path else frozenset[AreaRule]()
        return above.union(self._by_prefix[path]) if path in self._by_prefix else above

    def _match_path(self, path: str) -> tuple[AreaRule, ...]:
        folder, _, name = (path := folded(path)).rpartition("/")
        return self._match(path) if self.may_name(name) else self.of_folder(folder)

    def _match_folder(self, folder: str) -> tuple[AreaRule, ...]:
        """The areas of those files of a folder that no rule names. The folder is given in lower case."""
        return self._match(f"{folder}/{_ANY_FILE}" if folder else _ANY_FILE)

    def _match(self, path: str) -> tuple[AreaRule, ...]:
        found = self._match_prefixes(path)
        for literal, rule in self._literals:
            if literal in path and rule not in found and rule.glob_spec.match_file(path):
                found |= {rule}
        return tuple([rule for rule in found if not rule.excludes(path)])

    def by_tag(self, commit: Commit) -> list[AreaRule]:
        tags = title_tags(commit.title) if self._by_tag else ()
        named = [rule for tag in tags for rule in self._by_tag.get(folded(tag), ())]
        return [rule for rule in named if not rule.exclude or rule.tag_of(commit)]
