"""The one place that words a commit, a time or a filter."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from bot.config import Config
from bot.core.commits.commit import Commit
from bot.core.commits.conventions import paragraphs, review_of
from bot.core.commits.paths import has_wildcard
from bot.core.language.query import Filter
from bot.core.links.reverts import bare, is_partial, reason, undoing
from bot.core.reports.entry import Entry
from bot.core.reports.relevance import is_build_file, is_test, source_files
from bot.render.blocks import Inline, Json, clip, joined, prose, small_link, text
from bot.render.phrases import MAX_NAME, count, some
from bot.render.terms import FLAG_WORDS, describe_clause

_MAX_TITLE = 300
_NAMES_WIDTH = 70
_SUMMARY_LINES = 5
# As in "This does two things:" or "Part of #12.", which say nothing without what follows.
_ONLY_LEADS_IN = re.compile(r":$|^.{0,25}(?:#\d+|https?://\S+)\.?$")
_SENTENCE_END = re.compile(r"(?<=[a-z)`]{2}[.!?])(?= [A-Z`])|\n")
_REVIEW_OR_COMMIT_URL = re.compile(
    r"(?<!\S)(https://[\w./~-]{1,200}/(?:(?:pulls?|merge_requests|issues)/\d{1,9}|commit/[0-9a-f]{7,64}))(?=[.,;)]?(?!\S))"
)


def file_names(paths: Sequence[str], most: int = 3) -> str:
    """Source files by name; tests and build files as counts, unless there is nothing else."""
    tests = [path for path in paths if is_test(path) and not is_build_file(path)]
    sources = source_files(paths)
    if not sources:
        sources, tests = tests or list(paths), []
    names = list(dict.fromkeys(map(posixpath.basename, sources)))[:most]
    while len(names) > 1 and sum(map(len, names)) > _NAMES_WIDTH:
        names.pop()
    others = len(paths) - len(tests) - sum(posixpath.basename(path) in names for path in sources)
    rest = [count(len(tests), "test")] * bool(tests) + [f"{others:,} more"] * bool(others)
    return ", ".join([*(clip(name, 80) for name in names), *rest])


def opening(found: Sequence[str], most: int) -> str:
    """The first paragraph, ending on a whole sentence or item where it must be cut."""
    words = "\n".join(found[: 2 if found and _ONLY_LEADS_IN.search(found[0]) else 1])
    short = "\n".join(words.split("\n")[:_SUMMARY_LINES])
    if len(short) > most:
        ends = [end.start() for end in _SENTENCE_END.finditer(short, most // 3, most)]
        short = short[: ends[-1]] if ends else clip(short, most).removesuffix("…")
    if short.endswith(":") and "\n" in short:
        short = short.rpartition("\n")[0]
    return short if short == words else short + " …"


def author(commit: Commit) -> str:
    return clip(commit.author.name or commit.author.email, MAX_NAME) or "an unknown author"


def authors(entry: Entry) -> str:
    others = entry.people.co_authors(entry.commit)
    return author(entry.commit) + (f" with {some(others, 3)}" if others else "")


def reverted(revert: Commit, target: Commit) -> str:
    return "partly reverted" if is_partial(revert, target) else "reverted"


def title_of(commit: Commit) -> str:
    return clip(commit.title, _MAX_TITLE) or "(no message)"


class Wording:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._repos = {repo.name: repo for repo in config.repos}
        self.hosts = {repo.name: repo.links for repo in config.repos}
        self.has_several_repos = len(config.repos) > 1

    def filter(self, clauses: Filter) -> str:
        shown = [c for c in clauses if self.has_several_repos or c.negated or c.terms[0].kind != "repo"]
        return ", ".join(map(describe_clause, shown)).replace(", in ", " in ") or "all commits"

    def subject(self, filters: Iterable[Filter]) -> str:
        described = list(dict.fromkeys(map(self.filter, filters)))
        words = " + ".join(described[:4]) + (f" + {len(described) - 4} more" if len(described) > 4 else "")
        return (
            words.capitalize()
            if words in ("all commits", *FLAG_WORDS.values()) and words.islower()
            else clip(words, 400)
        )

    def url(self, commit: Commit) -> str | None:
        return self.hosts[commit.repo].commit(commit.sha)

    def review(self, commit: Commit) -> tuple[str, str | None] | None:
        review = review_of(commit)
        return review and (str(review), review.url or self.hosts[commit.repo].review(review.number))

    def reference(self, commit: Commit) -> Inline:
        """The shortest name that people know it by."""
        label, url = self.review(commit) or (commit.short_sha, None)
        return text(label, url or self.url(commit))

    def title(self, commit: Commit, linked: bool = False, **style: bool) -> Inline:
        """As typed. Its own review number links to the review, and is added where the title lacks it."""
        title, url = title_of(commit), self.url(commit) if linked else None
        label, review_url = self.review(commit) or ("", None)
        if not review_url:
            return prose(title, url, **style)
        before, found, after = title.rpartition(f"({label})")
        if found and len(after) < 2:
            return (
                prose(before.rstrip(), url, **style)
                + text(before[len(before.rstrip()) :] + "(")
                + text(label, review_url)
                + text(")" + after)
            )
        return prose(title, url, **style) + text(" ") + text("review" if label in title else label, review_url)

    def summary(self, commit: Commit, most: int = 300) -> Inline:
        """The first paragraph; for a revert, the reason."""
        if not self._repos[commit.repo].bodies:
            return []
        found = [reason(commit) or ""] if undoing(commit) else paragraphs(commit.body)
        found = [words for words in found[:4] if bare(words) != bare(commit.title)]
        parts = _REVIEW_OR_COMMIT_URL.split(opening(found, most), 6)
        return [element for place, part in enumerate(parts) for element in self._link(commit, part, place % 2 == 1)]

    def _link(self, commit: Commit, words: str, is_url: bool) -> Inline:
        """A link to a review or commit of the same repository is shortened as its host would show it."""
        if not (is_url and self.hosts[commit.repo].owns(words)):
            return prose(words)
        last = words.rpartition("/")[2]
        return text(f"#{last}" if len(last) < 10 and last.isdecimal() else last[:7], words)

    def merge_title(self, merge: Commit, **style: bool) -> Inline:
        """A host's own "Merge pull request" says nothing, but the next line is the request's title."""
        is_stock = merge.title.startswith(("Merge pull request", "Merge branch"))
        gist = paragraphs(merge.body)[:1] if is_stock and self._repos[merge.repo].bodies else []
        return self.title(merge, linked=True, **style) + (
            text(": ") + prose(clip(gist[0], 120), None, **style) if gist else []
        )

    def place(self, commit: Commit, branch: str | None = None) -> str:
        """Its repository and branch, where there are several."""
        patterns = self._repos[commit.repo].branches
        has_several = len(patterns) > 1 or any(has_wildcard(pattern) for pattern in patterns)
        names = [commit.repo] * self.has_several_repos + [clip(branch or "", 80)] * bool(branch and has_several)
        return " on ".join(names) if len(names) != 1 or self.has_several_repos else "on " + names[0]

    def fate(self, entry: Entry) -> Inline:
        """Whether it has been undone."""
        if entry.is_revert and entry.reverted_by:
            return text("relanded in ", bold=True) + self.reference(entry.reverted_by[-1])
        parts = [
            text(f"{reverted(c, entry.commit)} by ", bold=True) + self.reference(c) for c in entry.reverted_by[-1:]
        ]
        parts += [text("relanded in ", bold=True) + self.reference(c) for c in entry.relanded_by[-1:]]
        return joined(parts, ", ")

    def origin(self, entry: Entry) -> Inline:
        """What it undoes or redoes."""
        verb, targets = ("relands ", entry.relands) if entry.relands else ("reverts ", entry.reverts)
        shown = joined(map(self.reference, targets[-3:]), ", ")
        return text(verb) + shown + text(f" and {len(targets) - 3} more" * (len(targets) > 3)) if targets else []

    def row(self, entry: Entry, *notes: str, is_routine: bool = False) -> Inline:
        """A commit as one line of a list."""
        commit = entry.commit
        start = text(commit.short_sha, self.url(commit), code=True) + text(" ")
        start += self.title(commit, strike=entry.is_undone, italic=is_routine)
        start += text(" · " + " · ".join(filter(None, [author(commit), *notes])))
        return joined([start, self.origin(entry), self.fate(entry)]) if entry.has_links else start

    def sha_link(self, commit: Commit) -> Json:
        return small_link(commit.short_sha, self.url(commit))
