"""Finds the original of a cherry-pick or a backport."""

import re

from bot.core.commits.commit import Commit
from bot.core.commits.conventions import review_of
from bot.core.links import proof
from bot.core.links.case import Case, Cited
from bot.core.links.statements import LINKING, bare_title

_PICK_OF = re.compile(rf"\b(?:cherry[ -]?pick(?:s|ed)?|back-?port(?:s|ed)?|upstream commit){LINKING}", re.IGNORECASE)
_PICK_AFTER = re.compile(r"upstream\b|\S* ?backport\]", re.IGNORECASE)
_GITS_SENTENCE = "(cherry picked from commit "


def find_copies(case: Case) -> None:
    ledger = case.ledger
    stated = [cited.target for cited in case.cited if _is_stated(case, cited)]
    for original in [part for target in stated for part in case.parts(target)] or _unstated(case):
        case.link("copies", original)
        # A picked revert takes out, on its own branch, what the original revert did.
        if ledger.is_removal(original) and not ledger.targets(case.commit, "reverts"):
            own = [link for link in ledger.links(original.id) if link.source == original.id and link.kind == "reverts"]
            for link in own:
                case.link("reverts", ledger.commit(link.target), link.nuance)
    if not stated and _GITS_SENTENCE in case.commit.message:
        case.is_waiting = True


def _is_stated(case: Case, cited: Cited) -> bool:
    (citation, target), commit = cited, case.commit
    if citation.line_before.lstrip() != _GITS_SENTENCE:
        is_said = _PICK_OF.search(citation.before) or _PICK_AFTER.match(citation.after)
        if not (is_said or (citation.is_in_title and bare_title(target) == case.title)) or not case.overlaps(target):
            return False
    # What is already on this line of history can be landed again or reverted, but not copied to it.
    return not case.ledger.are_linked(commit, target) and target.id not in case.ledger.ancestors(commit)


def _unstated(case: Case) -> list[Commit]:
    ledger, commit = case.ledger, case.commit
    if not commit.paths or case.has("reland"):
        return []
    same = [each for each in case.same_blobs() if each.id < commit.id and proof.is_same_change(commit, each)]
    titled = [] if case.is_routine_title and not review_of(commit) else case.same_title()
    for other in [*same, *(each for each in titled if _is_alike(case, each))]:
        if ledger.is_beside(other, commit) and not ledger.are_linked(commit, other):
            return ledger.targets(other, "copies") or [other]
    return []


def _is_alike(case: Case, other: Commit) -> bool:
    """For a commit with the same title."""
    commit, ours, theirs = case.commit, review_of(case.commit), review_of(other)
    if case.ledger.is_removal(other) != case.ledger.is_removal(commit) or not case.overlaps(other):
        return False
    if ours and ours == theirs:
        return True
    is_same_hand = commit.off_branch or commit.author == other.author
    return is_same_hand and not case.is_routine_title and proof.likeness(commit, other) >= 0.5
