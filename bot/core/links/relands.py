"""Finds the reverted change that a commit puts back, exactly or mended, whatever its title."""

import re

from bot.core.commits.commit import Commit
from bot.core.links import proof, statements
from bot.core.links.case import DAY, Case

# Past this, only the same blobs, the same title or a citation make a commit a reland.
_LIKELY_DAYS = 120


def find_relands(case: Case) -> None:
    ledger, commit, undo = case.ledger, case.commit, case.undo
    if case.has("revert") and not (undo and undo.is_reland):
        return
    if not ledger.targets(commit, "relands"):
        for original in _relanded(case):
            case.link("relands", ledger.original_of(original))
    is_linked = ledger.targets(commit, "relands") or ledger.targets(commit, "reverts")
    if undo and undo.is_reland and undo.is_plain and not is_linked:
        ledger.mark(commit.id, "reland")
        case.is_waiting = True


def may_be_reland(case: Case) -> bool:
    """For a commit with no leads."""
    return bool(_resembled(case))


def _relanded(case: Case) -> list[Commit]:
    commit = case.commit
    for other in case.same_blobs():
        if proof.is_same_change(commit, other) and _is_out(case, other):
            return [other]
    if named := [part for target in _named(case) for part in case.parts(target)]:
        return named
    for other in case.same_title():
        if proof.shared_files(commit, other) and _is_out(case, other) and not case.is_routine_title:
            return [other]
    alike = [other for other in _resembled(case) if _is_out(case, other)]
    return sorted(alike, key=lambda other: -proof.likeness(commit, other))[:1]


def _resembled(case: Case) -> list[Commit]:
    return [each for each in case.ledger.reverted_near(case.commit, _LIKELY_DAYS * DAY) if _is_alike(case, each)]


def _is_out(case: Case, other: Commit) -> bool:
    """Whether the last step of its change, on this commit's line of history, took it out."""
    ledger, commit = case.ledger, case.commit
    if ledger.is_removal(other) or not any(link.kind == "reverts" for link in ledger.links(other.id)):
        return False
    original = ledger.original_of(other)
    attempts = [original, *(each for each in ledger.sources(original, "relands") if ledger.precedes(each, commit))]
    last = max(attempts, key=lambda each: (each.landed, each.id))
    against = (link for link in ledger.links(last.id) if link.kind == "reverts" and link.target == last.id)
    reverts = [link.source for link in against if link.nuance != "partial"]
    return any(
        ledger.precedes(revert, commit) and not ledger.is_beside(revert, commit)
        for revert in ledger.commits(reverts)
        if revert.id != commit.id
    )


def _named(case: Case) -> list[Commit]:
    """What it cites as landing again, or what the revert that it cites took out."""
    ledger, commit, found = case.ledger, case.commit, []
    says_reland = case.undo is not None and case.undo.is_reland
    for citation, cited in case.cited:
        for target in ledger.targets(cited, "reverts") if ledger.is_removal(cited) else [cited]:
            if _is_out(case, target):
                is_said = says_reland or statements.speaks_of_reland(citation) or statements.says_again(commit)
                is_meant = is_said or _is_much_the_same(case, target)
            else:  # its revert may be one that nothing shows
                is_said = says_reland and (citation.is_in_title or statements.speaks_of_reland(citation))
                is_meant = is_said and target is cited and not ledger.is_beside(target, commit)
                is_meant = is_meant and (target.is_merge or proof.likeness(commit, target) >= 0.5)
            if is_meant and case.overlaps(target):
                found.append(target)
    return found


def _is_much_the_same(case: Case, other: Commit) -> bool:
    """For a reverted commit that it cites."""
    commit = case.commit
    is_soon = commit.landed - other.landed <= _LIKELY_DAYS * DAY
    return is_soon and len(other.paths) > 1 and proof.likeness(commit, other) >= 0.6 and not case.has("bump")


def _is_alike(case: Case, other: Commit) -> bool:
    commit, ledger = case.commit, case.ledger
    likeness = proof.likeness(commit, other)
    # What was put back calmly was meant to go, and nobody is waiting to try it again.
    if likeness < 0.3 or case.has("bump") or any(link.nuance == "calm" for link in ledger.links(other.id)):
        return False
    has_its_files = likeness >= 0.5 and len(other.paths) > 1
    if has_its_files and 2 * proof.repeated_files(commit, other) >= max(4, len(other.paths)):
        return True
    if statements.says_again(commit):
        return (likeness > 0.6 and has_its_files) or statements.resembles(case.title, other)
    if likeness < 0.6 or commit.author != other.author:
        return False
    is_next_part = re.findall("[0-9]+", case.title) != re.findall("[0-9]+", statements.bare_title(other))
    return not is_next_part and statements.resembles(case.title, other)
