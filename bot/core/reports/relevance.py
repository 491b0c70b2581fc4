"""What a commit is to one channel: which of its files matter there, and whether it is routine."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.core.areas.atlas import Atlas
from bot.core.areas.rules import AreaRule
from bot.core.commits.commit import Commit
from bot.core.commits.packed import packed
from bot.core.query.query import Filter, terms_of

Routine = Literal["bump", "bot", "sweep", "nfc", "muted"]

# A sweep has under this share of its files here, and is NFC, or large, or in many areas.
_SWEEP_SHARE = 0.25
_SWEEP_FILES = 30
_SWEEP_AREAS = 4


@dataclass(frozen=True)
class Relevance:
    """What a commit is to one channel. Its areas are `here` if the channel follows them."""

    files: Sequence[str]
    here: list[str]
    elsewhere: list[str]
    tag: str | None
    is_named: bool  # the title speaks of one of the channel's areas
    routine: Routine | None
    kinds: Collection[str]


def relevance(
    commit: Commit,
    kinds: Collection[str],
    areas: Atlas,
    filters: Sequence[Filter],
    in_time: Callable[[Iterable[str]], Iterable[str]] = iter,
) -> Relevance:
    """`filters` are those of the channel's that the commit matches. `in_time` can stop a question that is late."""
    wanted = {name.casefold() for clauses in filters for name in terms_of(clauses, "area")}
    places = [text for clauses in filters for text in terms_of(clauses, "path")]
    owners = {owner for clauses in filters for owner in terms_of(clauses, "owner")}
    everywhere = areas.of(commit)
    here = [rule for rule in everywhere if rule.name.casefold() in wanted]
    files: Sequence[str] = commit.paths
    if filters and all(any(terms_of(clauses, kind) for kind in ("area", "path", "owner")) for clauses in filters):
        rules = set(here)
        files = packed(
            path
            for path in in_time(commit.paths)
            if areas.has_file(rules, path, commit.id)
            or any(areas.is_at(place, path, commit.id) for place in places)
            or (owners and not owners.isdisjoint(areas.codeowners.of(path)))
        )
    tag = next(filter(None, (rule.tag_of(commit) for rule in here)), None)
    is_named = bool(tag) or any(_names(commit.title, rule) for rule in here)

    routine: Routine | None = None
    if not tag and {"revert", "reland", "breaking"}.isdisjoint(kinds):
        is_wide = len(commit.paths) >= _SWEEP_FILES or sum(not rule.shared for rule in everywhere) >= _SWEEP_AREAS
        if "bump" in kinds:
            routine = "bump"
        elif "bot" in kinds:
            routine = "bot"
        elif not is_named and len(files) < _SWEEP_SHARE * len(commit.paths) and (is_wide or "nfc" in kinds):
            routine = "sweep"
    elsewhere = [rule.name for rule in everywhere if rule not in here]
    return Relevance(files, [rule.name for rule in here], elsewhere, tag, is_named, routine, kinds)


def _names(title: str, rule: AreaRule) -> bool:
    whole = [re.escape(name) + "(?![a-z])" for name in (rule.name.lower(), *rule.aliases, *rule.tags)]
    return bool(re.search(f"(?<![a-z0-9])(?:{'|'.join(whole)})", title.lower())) or rule.keyword_in(title)


@dataclass(frozen=True)
class Muting:
    """The authors and titles that a repository's configuration keeps out of its posts."""

    authors: Sequence[str]
    titles: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.authors or self.titles)

    def mutes(self, commit: Commit) -> bool:
        who = {commit.author.name.casefold(), commit.author.email.casefold()}
        return any(author.casefold() in who for author in self.authors) or any(
            re.search(pattern, commit.title[:500], re.IGNORECASE) for pattern in self.titles
        )
