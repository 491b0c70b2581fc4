"""The kinds of commit: what each is called, and how it is known."""

import re
from collections.abc import Callable
from typing import NamedTuple

from bot.core.commits.breaking import breakage
from bot.core.commits.commit import Commit, Identity
from bot.core.commits.conventions import (
    TYPES,
    heading,
    plain_title,
)
from bot.core.commits.files import is_lock_file
from bot.core.commits.robots import is_bot

# NFC is also a radio, as in "nfc: fix the reader" and "Add NFC support".
_NFC = re.compile(
    r"(?-i:\bNFCI?\b(?! [a-z])|^NFCI?\b)|[\[(]nfci?[\]),]|\bnfci?\.?(?: \(#\d+\))?$|\bno functional change"
    r"|^style[:(]|\bclang-format\b|^(?:re)?format code",
    re.IGNORECASE,
)
_BUMP_FORMS = (
    r"integrates?/",
    r"integrates? (?:\S+ ){0,3}?(?:at|to|@|up ?to)[ @]?\S*(?:[0-9a-f]{7}|\d\.\d)",
    r"integrates? (?:llvm|\S+@|\S*[-/]project)",
    r"[^\s:]+[ -]integrate\b(?! \w+ \w)",
    r"bump(?:ing)? (?:\S+ )?(?:version )?(?:to|from) \S*\d\.\d[\d.]*+(?![a-z]{1,2}\b)",
    r"bump(?:ing)? (?:\S+ ){0,2}?(?:to|from) \S*(?:[0-9a-f]{7}|head\b|latest\b)",
    r"bump(?:ing)? (?:(?:the )?\S+ group|llvm|(?:various )?third.party|\S+@[0-9a-f]{7}|\S+/\S+ from )",
    r"bump(?:ing)? \S+(?: and \S+| version| requirements)?(?:\.? ?\(#\d+\)|\.?$)",
    r"roll (?!back|forward).{1,80}?(?:(?:from|to|\.\.) ?[0-9a-f]{7}|dependencies)",
    r"(?:update|bump|synchronize|upgrade) (?:(?:\S+ ){0,2}(?:submodules?|lock ?file)"
    r"|(?:(?:all|the|nightly|dev|python|npm|pip|go|cargo|third.party) )*dependenc(?:y|ies))"
    r"(?:\.? ?\(#\d+\)|\.?$| to )",
)
_BUMP = re.compile(
    r"(?:\[[^\[\]]{1,80}\]\s*)*+(?:(?:\w+\(deps(?:-dev)?\)|deps):|(?:\w+(?:\([^()]{1,40}\))?: )?(?:"
    + "|".join(_BUMP_FORMS)
    + "))",
    re.IGNORECASE,
)


def is_nfc(title: str) -> bool:
    """Whether it says that it changes no behaviour."""
    lowered = title.lower()
    return any(map(lowered.__contains__, ("nfc", "functional", "style", "format"))) and bool(_NFC.search(title))


def is_bump(title: str) -> bool:
    """Whether it moves a dependency: a bump, a roll or an integrate."""
    return _BUMP.match(title, 0, 300) is not None


_SAYS_FIX = re.compile(
    r"(?:\[[^\[\]]{1,80}\]:?\s*|\S{1,60}: )*?\[?(?:bug ?|hot)?fix(?:es|ed|ing)?\b(?!-)", re.IGNORECASE
)


class Habits(NamedTuple):
    """What a repository's configuration adds to what is recognised."""

    bots: frozenset[str] = frozenset()  # names and addresses, in lower case
    bumps: tuple[str, ...] = ()

    def is_bot(self, who: Identity) -> bool:
        return is_bot(who) or bool(self.bots and not self.bots.isdisjoint(map(str.casefold, who)))


def _moves_a_dependency(commit: Commit, habits: Habits) -> bool:
    paths = commit.paths
    if paths and len(paths) < 50 and all(path in commit.submodules or is_lock_file(path) for path in paths):
        return True
    return is_bump(commit.title) or any(re.search(form, commit.title[:500], re.IGNORECASE) for form in habits.bumps)


def says_fix(title: str) -> bool:
    return "fix" in title.lower() and (heading(title).type == "fix" or bool(_SAYS_FIX.match(plain_title(title))))


class Kind(NamedTuple):
    """A kind of commit. Its name is stored in the index and in subscriptions, so it never changes."""

    name: str
    wording: str
    # What people type for it; the first is the manual's.
    spellings: tuple[str, ...] = ()
    # Words that mean it only after "no" or "without".
    negated_spellings: tuple[str, ...] = ()
    # None where it is known from other commits alone: see `bot.core.links`.
    test: Callable[[Commit, Habits], bool] | None = None
    # Whether a commit becomes one only after it has landed, so that no subscription can fire for it.
    is_hindsight: bool = False


KINDS = {
    kind.name: kind
    for kind in (
        Kind("revert", "reverts", ("reverts", "revert", "rollbacks")),
        Kind("reland", "relands", ("relands", "reland", "relanded", "reapplies")),
        Kind("reverted", "reverted commits", ("reverted",), is_hindsight=True),
        Kind("still reverted", "still reverted", ("still reverted",), is_hindsight=True),
        Kind("backport", "backports", ("backports", "cherry-picks"), ("backport",)),
        Kind("fix", "fixes", ("fixes", "bugfixes", "bug fixes"), test=lambda commit, _: says_fix(commit.title)),
        Kind("breaking", "breaking changes", ("breaking",), test=lambda commit, _: breakage(commit) is not None),
        Kind("bot", "bots", ("bots",), ("bot",), lambda commit, habits: habits.is_bot(commit.author)),
        Kind("nfc", "NFC", ("nfc", "nfcs"), test=lambda commit, _: is_nfc(commit.title)),
        Kind("bump", "bumps", ("bumps", "integrates"), ("bump", "integrate"), _moves_a_dependency),
        Kind("merge", "merges", (), ("merges",), lambda commit, _: commit.is_merge),
        Kind("unrouted", "outside every area"),
        *(Kind(f"type:{name}", f"type:{name}", (f"type:{name}",)) for name in dict.fromkeys(TYPES.values())),
    )
}
_TESTS = [(kind.name, kind.test) for kind in KINDS.values() if kind.test]


def kinds_of(commit: Commit, habits: Habits) -> list[str]:
    """Those that a commit shows by itself."""
    found = [name for name, test in _TESTS if test(commit, habits)]
    return [*found, f"type:{name}"] if (name := heading(commit.title).type) else found
