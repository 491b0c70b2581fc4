"""Which areas a commit belongs to: by prefix, glob or title tag, less excluded files, ignoring case."""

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
VERSION = 2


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
    """All but `repo` and `name` are in lower case."""

    repo: str
    name: str
    aliases: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    shared: bool = False
    # Its label in the index. A changed rule has a new one, so what the old rule matched is never served.
    key: str = field(init=False)
    glob_spec: GitIgnoreSpec = field(init=False)
    exclude_spec: GitIgnoreSpec = field(init=False)

    def __post_init__(self) -> None:
        matching = repr((VERSION, self.repo, self.prefixes, self.globs, self.exclude, self.tags))
        self.key = "area:" + hashlib.sha256(matching.encode()).hexdigest()[:20]
        self.glob_spec, self.exclude_spec = map(GitIgnoreSpec.from_lines, (self.globs, self.exclude))

    def keyword_in(self, text: str) -> bool:
        """Whether a word of the text starts with one of its keywords."""
        starts = "|".join(map(re.escape, self.keywords))
        return bool(starts and re.search(f"(?<![a-z0-9])(?:{starts})", folded(text)))

    def tag_in(self, title: str) -> str | None:
        return next((tag for tag in title_tags(title) if folded(tag) in self.tags), None)


class Areas:
    """The rules of one repository."""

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
        self._clues = [(longest_literal(glob), rule) for rule in self.rules for glob in rule.globs if glob[0] != "!"]
        self._under = lru_cache(1 << 12)(self._match_prefixes)
        self.of_path = lru_cache(1 << 14)(self._match_path)

    def _match_prefixes(self, path: str) -> frozenset[AreaRule]:
        above = self._under(path.rpartition("/")[0]) if path else frozenset[AreaRule]()
        return above.union(self._by_prefix[path]) if path in self._by_prefix else above

    def _match_path(self, path: str) -> tuple[AreaRule, ...]:
        path = folded(path)
        found = self._match_prefixes(path)
        for clue, rule in self._clues:
            if clue in path and rule not in found and rule.glob_spec.match_file(path):
                found |= {rule}
        return tuple([rule for rule in found if not (rule.exclude and rule.exclude_spec.match_file(path))])

    def of_title(self, title: str) -> list[AreaRule]:
        return [rule for tag in title_tags(title) for rule in self._by_tag.get(folded(tag), ())] if self._by_tag else []

    def of(self, commit: Commit) -> list[AreaRule]:
        """In the configuration's order. An empty merge is in none."""
        if commit.is_empty_merge:
            return []
        found = set(self.of_title(commit.title)).union(*map(self.of_path, commit.paths))
        return [rule for rule in self.rules if rule in found]

    def files(self, commit: Commit, rules: Iterable[AreaRule]) -> list[str]:
        wanted = set(rules)
        return [path for path in commit.paths if not wanted.isdisjoint(self.of_path(path))]
