"""The one place that words a commit or a filter."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from bot.config import Config
from bot.core.commits.commit import Commit
from bot.core.commits.conventions import plain_title, review_of, without_review
from bot.core.commits.explanation import explanation
from bot.core.commits.files import is_build_file, is_test, source_files
from bot.core.commits.packed import packed
from bot.core.commits.paths import has_wildcard
from bot.core.commits.prose import without_marks
from bot.core.commits.stock_merges import has_stock_title, own_title, request_title
from bot.core.links.link import LINKS, Link, LinkKind
from bot.core.links.statements import own_body
from bot.core.query.query import Filter
from bot.core.reports.entry import Entry
from bot.render import code
from bot.render.blocks import Inline, Json, clip, joined, prose, small_link, text
from bot.render.phrases import MAX_NAME, count, dotted, some
from bot.render.terms import FLAG_WORDS, describe_filter

_MAX_TITLE = 300
_NAMES_WIDTH = 70
_SUMMARY_LINES = 5
# As in "This does two things:" or "Part of #12.", which say nothing without what follows.
_ONLY_LEADS_IN = re.compile(r":$|^.{0,25}(?:#\d+|https?://\S+)\.?$")
_SENTENCE_END = re.compile(r"(?<=[a-z)`]{2}[.!?])(?= [A-Z`])|\n")
_URL = re.compile(r"(?<!\S)(https://[\w./~+-]{1,300}\w)(?=[.,;)]?(?!\S))")
_SHAS_SHOWN = 10


def file_names(paths: Sequence[str], most: int = 3) -> str:
    """Source files by name; tests and build files as counts, unless there is nothing else."""
    tests = packed(path for path in paths if is_test(path) and not is_build_file(path))
    sources = source_files(paths)
    if not sources:
        sources, tests = tests or paths, []
    names: list[str] = []
    for name in map(posixpath.basename, sources):
        if len(names) == most:
            break
        names += [name] * (name not in names)
    while len(names) > 1 and sum(map(len, names)) > _NAMES_WIDTH:
        names.pop()
    others = len(paths) - len(tests) - sum(posixpath.basename(path) in names for path in sources)
    parts = [clip(name, 80) for name in names]
    if tests:
        parts.append(count(len(tests), "test"))
    if others:
        parts.append(f"{others:,} more")
    return ", ".join(parts)


def _opening(found: Sequence[str], most: int) -> str:
    """The first paragraph, ending on a whole sentence or item where it must be cut."""
    words = "\n".join(found[: 2 if found and _ONLY_LEADS_IN.search(found[0]) else 1])
    short = "\n".join(words.split("\n")[:_SUMMARY_LINES])
    if len(short) > most:
        ends = [end.start() for end in _SENTENCE_END.finditer(short, most // 3, most)]
        short = short[: ends[-1]] if ends else clip(short, most).removesuffix("…")
    if short.endswith(":") and "\n" in short:
        short = short.rpartition("\n")[0]
    return short if short == words else short + " …"


def author(entry: Entry) -> str:
    return clip(entry.author, MAX_NAME)


def authors(entry: Entry) -> str:
    others = entry.people.co_authors(entry.commit)
    return author(entry) + (f" with {some(others, 3)}" if others else "")


def passive(link: Link) -> str:
    """As in "reverted by"."""
    return {"partial": "partly reverted by", "calm": "undone by", "": LINKS[link.kind].passive}[link.nuance]


def passive_of(entry: Entry, link: Link) -> str:
    """Of a step of this commit's story. Beside a revert, "reverted by" would read as the revert of that revert."""
    is_again = link.kind == "reverts" and entry.tells_of_target(link)
    return passive(link).replace(" by", " again by") if is_again else passive(link)


def active(link: Link) -> str:
    return {"partial": "partly reverts", "calm": "undoes", "": LINKS[link.kind].active}[link.nuance]


def title_of(commit: Commit) -> str:
    return clip(own_title(commit), _MAX_TITLE) or "(no message)"


class Wording:
    """Words commits as one configuration links and names them."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._repos = {repo.name: repo for repo in config.repos}
        self.hosts = {repo.name: repo.site for repo in config.repos}
        self.has_several_repos = len(config.repos) > 1

    def filter(self, clauses: Filter) -> str:
        shown = [c for c in clauses if self.has_several_repos or c.negated or c.terms[0].kind != "repo"]
        return describe_filter(shown)

    def subject(self, filters: Iterable[Filter]) -> str:
        described = list(dict.fromkeys(map(self.filter, filters)))
        words = " + ".join(described[:4]) + (f" + {len(described) - 4} more" if len(described) > 4 else "")
        is_ours = words in ("all commits", *FLAG_WORDS.values())
        return words.capitalize() if is_ours and words.islower() else clip(words, 400)

    def url(self, commit: Commit) -> str | None:
        return self.hosts[commit.repo].commit(commit.sha)

    def review(self, commit: Commit) -> tuple[str, str | None] | None:
        review = review_of(commit)
        return review and (str(review), review.url or self.hosts[commit.repo].review(review.number))

    def reference(self, commit: Commit, beside: Commit | None = None) -> Inline:
        """The shortest name that people know it by, and that tells it from `beside`: a copy may keep a number."""
        review = self.review(commit)
        label, url = review if review and not (beside and review == self.review(beside)) else (commit.short_sha, None)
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
        if stock := re.fullmatch(rf"(Merge pull request ){re.escape(label)}( from .*)", title):
            return text(stock[1], url, **style) + text(label, review_url) + text(stock[2], url, **style)
        return prose(title, url, **style) + text(" ") + text("review" if label in title else label, review_url)

    def summary(self, commit: Commit, most: int = 300) -> Inline:
        """The start of its explanation; for a revert, the reason."""
        if not self._repos[commit.repo].bodies:
            return []
        return self._with_links(commit, _opening(explanation(commit, own_body(commit)), most))

    def _with_links(self, commit: Commit, words: str) -> Inline:
        parts = _URL.split(words, 6)
        return [element for place, part in enumerate(parts) for element in self._link(commit, part, place % 2 == 1)]

    def _link(self, commit: Commit, words: str, is_url: bool) -> Inline:
        """A link to a review or commit of the same repository is shortened as its host would show it."""
        match self.hosts[commit.repo].parse(words) if is_url else None:
            case ("review" | "issue", number):
                return text(f"#{number}", words)
            case ("commit", sha):
                return text(sha[:7], words)
            case _:
                return prose(words)

    def quote(self, commit: Commit, sentence: str) -> Inline:
        """A sentence of the commit's message."""
        if not self._repos[commit.repo].bodies:
            return []
        return self._with_links(commit, clip(without_marks(sentence), 240))

    def gist(self, merge: Commit) -> str | None:
        """A host's own "Merge pull request" says nothing, but the next line is the request's title."""
        if not has_stock_title(merge):
            return without_review(plain_title(own_title(merge)))
        title = request_title(merge) if self._repos[merge.repo].bodies else None
        return clip(title, 120) if title else None

    def merge_title(self, merge: Commit, **style: bool) -> Inline:
        return self._telling_title(merge, True, style)

    def _telling_title(self, commit: Commit, linked: bool, style: dict[str, bool]) -> Inline:
        """With the request's title after a host's own, which the pick of a merge keeps too."""
        gist = self.gist(commit) if has_stock_title(commit) else None
        return self.title(commit, linked, **style) + (text(": ") + prose(gist, None, **style) if gist else [])

    def merge_name(self, merge: Commit) -> Inline:
        gist = self.gist(merge)
        return self.reference(merge) + (text(": ") + prose(clip(gist, _MAX_TITLE)) if gist else [])

    def place(self, commit: Commit, branch: str | None = None) -> str:
        """Its repository and branch, where there are several."""
        patterns = self._repos[commit.repo].branches
        has_several = len(patterns) > 1 or any(has_wildcard(pattern) for pattern in patterns)
        on_branch = f"on {clip(branch, 80)}" if branch and has_several else ""
        return " ".join(filter(None, [self.repo(commit.repo), on_branch]))

    def repo(self, name: str) -> str:
        """Its name, where there are several."""
        return name if self.has_several_repos else ""

    def fate(self, entry: Entry) -> Inline:
        """The last two things that happened to it, and its latest fix."""
        links = [step.link for step in entry.sequel if step.link and LINKS[step.link.kind].is_news]
        fixes = [k for k in links if k.kind == "fixes" and entry.is_standing and k.source not in entry.undone_fixes]
        shown = [link for link in links if link.kind != "fixes"][-2:] + fixes[-1:]
        if entry.shipping and entry.shipping.decided_by and shown == [entry.shipping.decided_by.link]:
            return []  # the answer about the release has just said so
        steps = (text(passive_of(entry, k) + " ", bold=True) + self.reference(entry.related[k.source]) for k in shown)
        return joined(steps, ", ")

    def origin(self, entry: Entry) -> Inline:
        """What it redoes, undoes, copies or fixes."""
        kinds: tuple[LinkKind, ...] = ("relands", "reverts", "copies", "fixes")
        return next((self.targets(entry, links) for kind in kinds if (links := entry.outgoing(kind))), [])

    def targets(self, entry: Entry, links: Sequence[Link]) -> Inline:
        """Of links of one kind. A merge stands for the commits that it brought."""
        merges = {entry.related[link.target].sha for link in links}
        links = [link for link in links if entry.related[link.target].brought_by not in merges]
        shown = joined((self.reference(entry.related[link.target], entry.commit) for link in links[-3:]), ", ")
        verb = active(min(links, key=lambda link: link.nuance == "partial"))
        return text(verb + " ") + shown + text(f" and {len(links) - 3} more" if links[3:] else "")

    def shipping(self, entry: Entry) -> Inline:
        """The answer to "is it in this release?"."""
        if not (found := entry.shipping):
            return []
        said = text(f"{'Yes, it is' if found.has_it else 'No, it is not'} in {clip(found.release, 80)}", bold=True)
        if found.decided_by:
            link, by = found.decided_by.link, self.reference(entry.related[found.decided_by.commit_id], entry.commit)
            if link and link.kind == "reverts":
                said += text(f": it was {passive(link)} ") + by + text(" before that")
            else:
                role = {"relands": "its reland", "copies": "its copy"}[link.kind] if link else "the original"
                said += text(f", as {role} ") + by
        if found.has_it and found.partial_reverts:
            said += text(", though partly reverted by ") + self.reference(entry.related[found.partial_reverts[-1]])
        if found.missing_fixes:
            said += text(", but without its follow-up ") + joined(map(self.reference, found.missing_fixes[:5]), ", ")
        return said

    def row(self, entry: Entry, *notes: str, is_routine: bool = False, is_alone: bool = False) -> Inline:
        """A commit as one line of a list. `is_alone`: no heading names the merge that brought it."""
        commit = entry.commit
        start = text(commit.short_sha, self.url(commit), code=True) + text(" ")
        start += self._telling_title(commit, False, {"strike": entry.is_undone, "italic": is_routine})
        if is_alone and (merge := entry.reviewed_merge) and (review := self.review(merge)):
            start += text(" ") + text(*review)
        released = entry.release and f"first released in {clip(entry.release, 80)}"
        start += text(" · " + dotted(author(entry), *notes, released))
        if not (entry.links or entry.sequel or entry.shipping or entry.code):
            return start
        return joined([start, code.names(entry), self.shipping(entry), self.origin(entry), self.fate(entry)])

    def rows(self, entries: Sequence[Entry], notes: Callable[[Entry], Sequence[str]]) -> list[Inline]:
        """The lines of an answer. Commits that one review brought share a line, unless there is more to say of one."""

        def series(entry: Entry) -> int:
            merge, is_asked_about = entry.reviewed_merge, entry.shipping or entry.release or code.names(entry)
            if not merge or is_asked_about or self.origin(entry) or self.fate(entry):
                return entry.commit.id
            return merge.id

        runs = [list(run) for _, run in groupby(entries, series)]
        lines = [
            self.series(run, *notes(run[0])) if run[1:] else self.row(run[0], *notes(run[0]), is_alone=True)
            for run in runs
        ]
        if any(entry.is_provisional for entry in entries):
            lines.append(text("Reverts and fixes are being worked out again, so none is marked here.", italic=True))
        return lines

    def series(self, entries: Sequence[Entry], *notes: str) -> Inline:
        """Commits that one merge brought, as one line."""
        oldest_first = sorted((entry.commit for entry in entries), key=lambda commit: commit.id)
        merge = entries[0].merge or oldest_first[0]
        people = some(list(dict.fromkeys(map(author, entries))), 2)
        shas = [text(commit.short_sha, self.url(commit), code=True) for commit in oldest_first[:_SHAS_SHOWN]]
        facts = dotted(people, *notes, count(len(entries), "commit"))
        title = clip(self.gist(merge) or title_of(oldest_first[0]), _MAX_TITLE)
        name = self.reference(merge) + text(" ") + prose(title)
        return name + text(f" · {facts}: ") + joined(shas, " ") + text(" …" if oldest_first[_SHAS_SHOWN:] else "")

    def sha_link(self, commit: Commit) -> Json:
        return small_link(commit.short_sha, self.url(commit))
