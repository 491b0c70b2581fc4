"""Works out the kinds and the links of commits, in the order in which they arrived."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import review_of, without_review
from bot.core.commits.kinds import Habits, kinds_of
from bot.core.links import proof
from bot.core.links.case import Case
from bot.core.links.copies import find_copies
from bot.core.links.fixes import find_fixes, find_mentions
from bot.core.links.ledger import Found, Ledger, Past, clue, sha_clue
from bot.core.links.link import LinkKind
from bot.core.links.relands import find_relands, may_be_reland
from bot.core.links.reverts import find_reverts

# Raise it with any change to what is found here. Every database then works out its links and kinds again.
VERSION = 3

# The strongest claim first: each finder sees what those before it have found.
FINDERS: dict[LinkKind, Callable[[Case], None]] = {
    "reverts": find_reverts,
    "relands": find_relands,
    "copies": find_copies,
    "fixes": find_fixes,
    "mentions": find_mentions,
}

_HASH_OR_VERSION = re.compile(
    r"\b(?=[a-f]*[0-9])[0-9a-f]{7,64}\b|(?<![a-z0-9])v?[0-9]+(?:\.[0-9]+)+(?:[-.+]?[a-z]+\.?[0-9]+)?"
)
# Far cheaper, and every subject is tried.
_HINT = re.compile(r"[0-9a-f](?:[0-9a-f]{6}|\.[0-9])")
_RECURRING = 5


class LinkSettings(NamedTuple):
    """All that one repository's configuration has to say in this."""

    habits: Habits
    slug: str | None


def examine(past: Past, batch: Sequence[Commit], settings: LinkSettings) -> Found:
    """The batch is of one repository, and follows the last of its commits that the past has findings for."""
    ledger = Ledger(past, batch)
    cases = [Case(ledger, commit) for commit in batch]
    shapes = {case: key for case in cases if (key := _shape_clue(case))}
    ledger.fetch_clues([*shapes.values(), *(key for case in cases for key in case.clues_wanted())])
    ledger.fetch_reverted({path for case in cases for path in case.commit.paths})
    for case in cases:
        _note(case, settings.habits)
    for case in cases:
        if case in shapes:
            _mark_if_recurring(case, shapes[case])
        _find(case, settings)
    again = _overtaken(past, ledger, cases)
    for commit in again:
        ledger.found.settled.append(commit.id)
        _find(Case(ledger, commit), settings)
        # Whatever undid it has put back what it is now known to have taken out.
        again += [each for each in ledger.sources(commit, "reverts") if each not in again]
    return ledger.found


def _note(case: Case, habits: Habits) -> None:
    ledger, commit = case.ledger, case.commit
    for kind in kinds_of(commit, habits):
        ledger.mark(commit.id, kind)
    ledger.note(sha_clue(commit.sha), commit)
    if review := review_of(commit):
        ledger.note(clue("review", review.number), commit)
    if review or not commit.is_merge:
        ledger.note(case.title_clue, commit)
    if case.blob_clue is not None:
        ledger.note(case.blob_clue, commit)


def _find(case: Case, settings: LinkSettings) -> None:
    if case.commit.is_merge:
        return
    case.resolve(settings.slug)
    for finder in FINDERS.values() if case.has_leads() or may_be_reland(case) else ():
        finder(case)
    if case.is_waiting:
        case.ledger.found.waiting[case.commit.id] = case.commit.landed


def _overtaken(past: Past, ledger: Ledger, cases: Sequence[Case]) -> list[Commit]:
    """Earlier arrivals that landed after one of these, and may have been about it."""
    on_branches = [case for case in cases if not case.commit.off_branch]
    if not on_branches:
        return []
    first = cases[0].commit.id
    ids = set(past.waiting_since(min(case.commit.landed for case in on_branches)))
    for case in on_branches:
        commit = case.commit
        later = (
            each for each in (case.same_blobs() if first > 1 else ()) if each.id < first and each.landed > commit.landed
        )
        ids.update(each.id for each in later if proof.is_inverse(each, commit))
    return sorted(ledger.commits(ids), key=lambda commit: (commit.landed, commit.id))


def _opening(commit: Commit) -> str:
    """More than the title, since a long hash often wraps to the second line."""
    return commit.message.lstrip()[:300].partition("\n\n")[0]


def _subject(commit: Commit) -> str:
    return without_review(" ".join(_opening(commit).split()[:40])).lower()


def _shape_clue(case: Case) -> int | None:
    """One for all subjects that differ only in their hashes and versions. None if it has neither."""
    commit = case.commit
    if commit.is_merge or case.undo or not _HINT.search(_opening(commit).lower()):
        return None
    shape, count = _HASH_OR_VERSION.subn("0", _subject(commit))
    return clue("shape", shape) if count else None


def _mark_if_recurring(case: Case, key: int) -> None:
    """The same title on the same file, again and again with another hash or version, moves a dependency."""
    ledger, commit = case.ledger, case.commit
    earlier = [each for each in ledger.others_with(key, commit) if not set(each.paths).isdisjoint(commit.paths)]
    # A series that lands together, such as one that drops old versions one by one, does not recur.
    landings = {each.brought_by or each.sha: _subject(each) for each in [*earlier, commit]}
    if len(set(landings.values())) < _RECURRING:
        ledger.note(key, commit)
        return
    for each in [*earlier, commit]:
        if "bump" not in ledger.kinds(each.id):
            ledger.mark(each.id, "bump")
