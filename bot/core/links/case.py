"""One commit under examination, with what every finder wants to know about it."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.core.commits.citations import Citation, citations
from bot.core.commits.commit import Commit
from bot.core.commits.conventions import review_of
from bot.core.links import proof
from bot.core.links.ledger import Ledger, blob_clue, clue, sha_clue
from bot.core.links.link import Link, LinkKind, Nuance
from bot.core.links.statements import bare_title, resembles, undoing

DAY = 86_400
_MOST_WITH_A_TITLE = 12
_LONGEST_QUOTE = 400
# A number below this is more often an item of a list than a review, unless the repository is young.
_SMALL_NUMBER = 30


class Cited(NamedTuple):
    """A citation, and the stored commit that it names."""

    citation: Citation
    target: Commit


class Case:
    """What the finders are given. They record what they find with `link`."""

    __slots__ = ("blob_clue", "citations", "cited", "commit", "is_waiting", "ledger", "title", "title_clue", "undo")

    def __init__(self, ledger: Ledger, commit: Commit) -> None:
        self.ledger, self.commit = ledger, commit
        self.undo, self.title = undoing(commit.title), bare_title(commit)
        self.title_clue = clue("title", self.title)
        self.blob_clue = blob_clue(commit) if commit.has_blob_ids else None
        # A merge's message repeats or lists those of its commits.
        self.citations = [] if commit.is_merge else citations(commit)
        self.cited: list[Cited] = []
        # Set by a finder whose target may be yet to arrive.
        self.is_waiting = False

    def clues_wanted(self) -> Iterator[int]:
        yield self.title_clue
        if self.blob_clue is not None:
            yield self.blob_clue
        for each in self.citations:
            yield sha_clue(each.value) if each.form == "sha" else clue("review", int(each.value))

    def resolve(self, own_slug: str | None) -> None:
        self.cited = [Cited(each, target) for each in self.citations if (target := self._target(each, own_slug))]

    def _target(self, citation: Citation, own_slug: str | None) -> Commit | None:
        ledger, commit = self.ledger, self.commit
        if citation.form == "sha":
            return ledger.by_sha(commit, citation.value)
        own, number = review_of(commit), int(citation.value)
        if own and own.number == number:
            return None
        numbered = [
            each for each in ledger.by_review(commit, number) if (r := review_of(each)) and citation.can_mean(r)
        ]
        # A copy may keep its original's number.
        target = next((each for each in numbered if "backport" not in ledger.kinds(each.id)), None)
        if not target or (citation.form == "#" and number < _SMALL_NUMBER and own and own.number > 20 * _SMALL_NUMBER):
            return None
        return target if self._is_ours(citation, target, own_slug) else None

    def _is_ours(self, citation: Citation, target: Commit, own_slug: str | None) -> bool:
        """Repositories get renamed, so another name counts once the files or a quoted title bear it out."""
        ledger, commit, slug = self.ledger, self.commit, citation.slug
        if slug is None or slug == own_slug or ledger.others_with(clue("slug", slug), commit, 1):
            return True
        if proof.is_inverse(commit, target) and citation.line_before == "Reverts ":
            ledger.note(clue("slug", slug), commit)
            return True
        is_quoted = self.undo is not None and self.undo.is_quoted and resembles(self.undo.subject, target)
        return is_quoted or any(proof.continues_from(commit, part) for part in [target, *ledger.brought_by(target)])

    def has_leads(self) -> bool:
        """False for most commits, of which only a likeness to a reverted one could make anything."""
        ledger, message = self.ledger, self.commit.message
        return bool(
            self.cited
            or self.undo
            or "evert" in message
            or "cherry" in message
            or len(ledger.ids_with(self.title_clue)) > 1
            or (self.blob_clue is not None and len(ledger.ids_with(self.blob_clue)) > 1)
        )

    @property
    def is_routine_title(self) -> bool:
        """Whether so many commits have it that it tells nothing, as with "Update the docs"."""
        return len(self.ledger.ids_with(self.title_clue)) > _MOST_WITH_A_TITLE or len(self.title.split()) < 2

    def same_title(self) -> list[Commit]:
        """The earlier commits with its bare title, the latest first."""
        found = self.ledger.others_with(self.title_clue, self.commit, 8)
        return [each for each in found if bare_title(each) == self.title and self.ledger.precedes(each, self.commit)]

    def same_blobs(self) -> list[Commit]:
        """The commits that may be the same change or its inverse, the latest first."""
        return [] if self.blob_clue is None else self.ledger.others_with(self.blob_clue, self.commit, 8)

    def parts(self, target: Commit) -> list[Commit]:
        """The commit; for a merge, also those of its commits whose files this one touches."""
        return [*(each for each in self.ledger.brought_by(target) if proof.shared_files(self.commit, each)), target]

    def overlaps(self, target: Commit) -> bool:
        return any(proof.shared_files(self.commit, part) for part in self.parts(target))

    def has(self, kind: str) -> bool:
        return kind in self.ledger.kinds(self.commit.id)

    def link(self, kind: LinkKind, target: Commit, nuance: Nuance = "", cited_as: Citation | None = None) -> None:
        quote = cited_as.sentence[:_LONGEST_QUOTE] if cited_as else ""
        self.ledger.add(Link(self.commit.id, kind, target.id, nuance, quote))
