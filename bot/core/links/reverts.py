"""Finds what a commit undoes: by proof, then by a stated SHA, then by a number, then by wording."""

import re

from bot.core.commits.citations import Citation
from bot.core.commits.commit import Commit
from bot.core.links import proof, statements
from bot.core.links.case import DAY, Case, Cited
from bot.core.links.link import Nuance

# An exact inverse of something older is ordinary upkeep, unless it says otherwise.
_UNSTATED_DAYS = 30
# A commit that a merge brought is dated by the merge, which may have been long after it was written.
_MERGED_DAYS = 120
_RECENT_COMMITS = 500
# A fork or an earlier tracker has the same numbers, so one that is this old needs more than a file in common.
_NUMBER_DAYS = 730
_SQUASHED = re.compile(r"^\* ", re.MULTILINE)


def find_reverts(case: Case) -> None:
    undo = case.undo
    says_revert = undo is not None and undo.says_revert
    stated = [cited.target for cited in case.cited if _is_stated(case, cited)]
    exact = _exactly_undone(case, stated, says_revert)
    if exact:
        # Proof outranks what is stated, which stays only where the files agree with it too.
        stated = [each for each in stated if any(proof.restored_files(case.commit, part) for part in case.parts(each))]
    targets = {part.id: part for target in [*filter(None, [exact]), *stated] for part in case.parts(target)}
    if not exact and (says_revert or (not stated and "revert" in case.commit.title.lower())):
        targets |= {each.id: each for each in _unwound(case, is_sure=says_revert and not stated)}
    if not targets and says_revert:
        targets = {part.id: part for target in _described(case) for part in case.parts(target)}
    for target in targets.values():
        _link(case, target, _nuance(case, target, is_stated=bool(stated)))
    if undo and says_revert and not targets:
        case.is_waiting = True
        if undo.is_plain or re.search(r"(?m)^This reverts commit [0-9a-f]{7}", case.commit.message):
            case.ledger.mark(case.commit.id, "revert")
    elif not targets and "This reverts commit" in case.commit.message:
        case.is_waiting = True


def _is_stated(case: Case, cited: Cited) -> bool:
    (citation, target), commit, undo = cited, case.commit, case.undo
    says_revert = undo is not None and undo.says_revert
    if citation.is_in_title and undo and undo.is_quoted:
        # A quoted title can hold the numbers of a whole chain; the last link is the one meant.
        in_title = [other.target for other in case.cited if other.citation.is_in_title]
        is_named = says_revert and target is max(in_title, key=lambda each: (each.landed, each.id))
        is_named = is_named and case.ledger.is_removal(target) == undo.is_reland
        is_named = is_named and (statements.resembles(undo.subject, target) or target.is_merge)
        return is_named and not any(statements.states_revert(each.citation) for each in case.cited)
    if not (says_revert or "ever" in commit.message or "ack" in commit.message):
        return False
    restored = sum(proof.restored_files(commit, part) for part in case.parts(target))
    if restored < proof.repeated_files(commit, target):  # the files say that it goes the other way
        return False
    is_ancient = citation.form != "sha" and commit.landed - target.landed > _NUMBER_DAYS * DAY
    if is_ancient and not restored and all(proof.likeness(commit, part) < 0.5 for part in case.parts(target)):
        return False
    if statements.states_revert(citation):
        # A squashed branch lists its own commits, each after a star, and may have undone its own revert since.
        # A bump quotes the messages of another repository.
        if not says_revert and (case.has("bump") or _SQUASHED.search(commit.body)):
            return restored > 0
        return case.overlaps(target) or (
            citation.form == "sha" and citation.line_before.startswith(("This", "Reverts"))
        )
    is_titled = (
        undo is not None
        and citation.is_in_title
        and (statements.resembles(undo.subject, target) or _is_source(citation))
    )
    if says_revert and (is_titled or statements.speaks_of_revert(citation) or citation.line_before.startswith("Refs:")):
        return case.overlaps(target)
    is_about_reverting = "revert" in commit.title.lower() or says_revert or statements.speaks_of_revert(citation)
    return is_about_reverting and restored > 0 and 2 * proof.shared_files(commit, target) >= len(target.paths)


def _is_source(citation: Citation) -> bool:
    """As in "Revert the new default from #12"."""
    return citation.is_in_title and citation.before.endswith((" from ", " of ", " introduced in ", " added in "))


def _exactly_undone(case: Case, stated: list[Commit], says_revert: bool) -> Commit | None:
    commit, ledger = case.commit, case.ledger
    inverses = [each for each in case.same_blobs() if proof.is_inverse(commit, each) and ledger.precedes(each, commit)]
    if len(inverses) > 1:  # a change and its copies: the one on this line of history
        inverses.sort(key=lambda each: ledger.is_beside(each, commit))
    for target in inverses[:1]:
        days = _MERGED_DAYS if commit.brought_by or target.brought_by else _UNSTATED_DAYS
        if says_revert or stated or commit.landed - target.landed <= days * DAY:
            return target
    return None


def _unwound(case: Case, is_sure: bool) -> list[Commit]:
    """Recent commits whose edits it takes back, whether it names them or not."""
    commit = case.commit
    found = proof.unwound(commit, case.ledger.recent(commit, _RECENT_COMMITS)) if commit.has_blob_ids else []
    mostly = [target for target, files in found if files == len(target.paths) or 3 * files > 2 * len(target.paths)]
    partly = [target for target, files in found if 2 * files >= len(commit.paths)]
    if undo := case.undo:
        is_sure = is_sure and undo.is_plain
    return mostly or (partly if is_sure and len(partly) == 1 else [])


def _described(case: Case) -> list[Commit]:
    """By the title that it quotes or repeats, or by a commit that it cites and partly restores."""
    undo, ledger = case.undo, case.ledger
    if not undo:
        return []
    titled = [each for each in case.same_title() if ledger.is_removal(each) == undo.is_reland and case.overlaps(each)]
    if titled:
        return ([each for each in titled if not ledger.is_beside(each, case.commit)] or titled)[:1]
    if undo.is_quoted:
        nearby = [*(cited.target for cited in case.cited), *ledger.recent(case.commit, _RECENT_COMMITS)]
        alike = (each for each in nearby if proof.likeness(case.commit, each) >= 0.5)
        fitting = (each for each in alike if ledger.is_removal(each) == undo.is_reland)
        return [each for each in fitting if statements.resembles(undo.subject, each)][:1]
    alike = (cited.target for cited in case.cited if proof.likeness(case.commit, cited.target) > 0.6)
    return [each for each in alike if proof.restored_files(case.commit, each)][:1]


def _nuance(case: Case, target: Commit, is_stated: bool) -> Nuance:
    commit = case.commit
    if proof.is_inverse(commit, target):
        is_calm = not statements.tells_of_trouble(commit) and not (is_stated and "This reverts" in commit.message)
        return "calm" if is_calm and not commit.title.startswith("Revert") else ""
    if target.paths and proof.restored_files(commit, target) == len(target.paths):
        return ""
    files = {path for part in [target, *case.ledger.brought_by(target)] for path in part.paths}
    touched = len(files.intersection(commit.paths))
    sentences = [cited.citation.before for cited in case.cited if cited.target.id == target.id]
    is_said = any(map(statements.says_partly, [commit.title, *sentences]))
    # Naming one thing of a commit, with none of its files put back whole, is no sign that all of it is gone.
    is_said |= not proof.restored_files(commit, target) and any(
        _is_source(cited.citation) and not statements.speaks_of_revert(cited.citation)
        for cited in case.cited
        if cited.target.id == target.id
    )
    return "partial" if is_said or 0 < 2 * touched < len(files) else ""


def _link(case: Case, target: Commit, nuance: Nuance) -> None:
    ledger = case.ledger
    case.link("reverts", target, nuance)
    if not ledger.is_removal(target):
        if nuance != "partial":
            ledger.note_reverted(target)
    elif nuance != "partial":  # undoing a revert lands its target again, whatever the title says
        ledger.mark(case.commit.id, "reland")
        for undone in ledger.targets(target, "reverts"):
            case.link("relands", ledger.original_of(undone))
