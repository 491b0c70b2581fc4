"""One repository's branches and tags, as sets of commits."""

import difflib
import re
from collections.abc import Iterable, Sequence

from pyroaring import BitMap

from bot.config import Repo
from bot.core.errors import QuestionError
from bot.core.index.postings import NOTHING, OFF_BRANCH, repo_label, union
from bot.core.query.query import LAST_RELEASE, RELEASE_BEFORE, names_branch
from bot.services.history.releases import Releases
from bot.store.derived.cache import cached, cached_while
from bot.store.derived.index import History
from bot.store.facts import ancestry, commits, repos
from bot.store.facts.repos import Ref, RepoState

_BARE_VERSION = re.compile(r"v?[0-9]+(?:\.[0-9]+)*")


class Revisions:
    """What a name such as `v1.2`, `main` or `#12` stands for in one repository, and what that reaches."""

    def __init__(self, history: History, repo: Repo, as_of: int | None) -> None:
        self._history, self._repo, self._as_of = history, repo, as_of
        self.caches, self.cache_key = history.caches, (repo.name, as_of)

    @property
    def state(self) -> RepoState:
        return self._history.repo_state(self._repo.name)

    @property
    def branches(self) -> dict[str, Ref]:
        return self._refs("branch")

    @property
    def tags(self) -> dict[str, Ref]:
        return self._refs("tag")

    @cached
    def _refs(self, kind: repos.RefKind) -> dict[str, Ref]:
        return repos.load_refs(self._history.connection, self._repo.name, kind)

    @property
    @cached_while(lambda self: self.tags)
    def releases(self) -> Releases:
        return Releases(self._repo, {name: ref for name, ref in self.tags.items() if self.exists(ref)})

    def exists(self, tag: Ref) -> bool:
        return self._as_of is None or tag.time <= self._as_of

    def reach(self, ref: Ref) -> BitMap:
        # A branch or a record has no time, and its ancestors may be yet to arrive.
        return self._reach_of_tag(ref) if ref.time else self._reach_of_tip(ref.bases)

    @property
    @cached
    def off_branch(self) -> BitMap:
        return self._history.label(OFF_BRANCH)

    def _ancestors(self, ids: Sequence[int]) -> BitMap:
        self._history.check_time()
        return ancestry.ancestors(self._history.connection, self._repo.name, ids)

    @cached
    def _reach_of_tip(self, bases: tuple[int, ...]) -> BitMap:
        return self._ancestors(bases)

    @cached_while(lambda self, ref: len(self.off_branch) if ref.outside else 0)
    def _reach_of_tag(self, ref: Ref) -> BitMap:
        found = self._ancestors(ref.bases)
        if ref.outside:
            connection, name = self._history.connection, self._repo.name
            own = commits.ids_of(connection, name, [ref.sha], off_branch=True)
            # Some of its own commits may have landed on a branch since, and are stored again there.
            bases = [commit.sha for commit in commits.by_id(connection, ref.bases, with_paths=False)]
            landed = commits.ids_of(connection, name, bases, off_branch=True)
            found |= (self._ancestors([*own.values()]) - self._ancestors([*landed.values()])) & self.off_branch
        found.run_optimize()
        return found

    @property
    @cached
    def main_line(self) -> BitMap:
        """The default branch, and records, which are on no branch."""
        default = self.branches.get(self.state.default_branch or "")
        others = union(map(self.reach, self.branches.values())) - self.reach(default) if default else NOTHING
        return self._on_any_branch() - others

    def _on_any_branch(self) -> BitMap:
        return self._history.label(repo_label(self._repo.name)) - self.off_branch - self.state.gone

    @property
    def removed_but_tagged(self) -> BitMap:
        """What a force push took off the branches has shipped all the same, if a tag has it."""
        if not (gone := self.state.gone):
            return NOTHING
        keeping = (ref for ref in self.tags.values() if self.exists(ref) and gone.intersect(BitMap(ref.bases)))
        return gone & union(map(self.reach, keeping))

    def on_branches(self, pattern: str) -> dict[str, BitMap]:
        return {name: self.reach(ref) for name, ref in self.branches.items() if names_branch(pattern, name)}

    def default_first(self, branches: Iterable[str]) -> list[str]:
        return sorted(branches, key=lambda name: (name != self.state.default_branch, name))

    def branch_with(self, commit_id: int) -> str | None:
        having = (name for name in self.default_first(self.branches) if commit_id in self.reach(self.branches[name]))
        return next(having, None)

    def resolve(self, name: str, branches: Sequence[str] = (), series: str | None = None) -> tuple[str, Ref] | None:
        """A tag, branch, SHA or number as typed, with its proper name.

        The last release is that of `branches`. It and a bare version are of `series`, or else of the main one.
        """
        lowered = name.lower()
        if name == LAST_RELEASE:
            on_them = union(ids for pattern in branches for ids in self.on_branches(pattern).values())
            latest_first = reversed(self.releases.of(series).items())
            return next((item for item in latest_first if not branches or BitMap(item[1].bases) <= on_them), None)
        if re.fullmatch(r"#[0-9]{1,9}", name):
            found = [c for c in self._history.findings().by_review(self._repo.name, int(name[1:])) if not c.off_branch]
            return (name, Ref(found[-1].sha, (found[-1].id,))) if found else None
        if lowered == "head":
            name = self.state.default_branch or name
        is_floating = name in self.tags and name not in self.releases.all
        is_version = series is not None and not is_floating and _BARE_VERSION.fullmatch(lowered)
        if is_version and (release := self.releases.numbered(name, series)):
            return release
        for refs in (self.tags, self.branches):
            if name in refs and (refs is self.branches or not name[0].isdecimal() or not self.releases.numbered(name)):
                return name, refs[name]
        if re.fullmatch(r"[0-9a-f]{7,64}", lowered):
            found = commits.by_sha(self._history.connection, self._repo.name, lowered)
            if len({commit.sha for commit in found}) == 1:
                commit = min(found, key=lambda commit: commit.off_branch)
                if commit.id not in self.state.gone or commit.id in self.removed_but_tagged:
                    return commit.short_sha, Ref(commit.sha, (commit.id,))
        named = [*self.tags.items(), *self.branches.items()]
        return self.releases.numbered(name) or next(
            (item for item in named if item[0].lower() in (lowered, "v" + lowered)), None
        )

    def span(self, text: str, branches: Sequence[str], series: str | None = None) -> tuple[str, BitMap] | None:
        """A `FROM..TO` range spelt out, and its commits; None if this repository lacks one of its ends."""
        start_name, _, end_name = text.partition("..")
        end = self.resolve(end_name, branches, series) if end_name else None
        if start_name == RELEASE_BEFORE:
            start_name = (end and self.releases.before(*end, self.reach)) or ""
            start = (start_name, self.tags[start_name]) if start_name else None
        else:
            start = self.resolve(start_name, branches, series) if start_name else None
        if (start_name and not start) or (end_name and not end) or not (start or end):
            return None
        # Records count as newer than any tag that they do not precede.
        included = self.reach(end[1]) if end else self._on_any_branch() if branches else self.main_line
        label = f"{start[0] if start else ''}..{end[0] if end else ''}"
        return label, included - (self.reach(start[1]) if start else NOTHING)


def unknown_range(text: str, repos: Sequence[Revisions], branches: Sequence[str]) -> QuestionError:
    """Says why none of the repositories has this range."""
    ends = [end for end in text.split("..") if end not in ("", RELEASE_BEFORE)]
    unknown = [end for end in ends if not any(repo.resolve(end, branches) for repo in repos)]
    if LAST_RELEASE in unknown:
        return QuestionError("There is no release yet: no tag looks like a final version.")
    if not unknown:
        return QuestionError(f"“{text}” is not a range: it needs two ends in one repository, as in v1.0..v1.1.")
    releases = [name for repo in repos for name in repo.releases.all]
    close = difflib.get_close_matches(unknown[0], releases, 3, 0.5) or releases[-3:]
    kinds = "a time, tag, branch or commit" if text.endswith("..") else "a tag, branch or commit"
    message = f"“{unknown[0]}”" + (f" in “{text}”" if len(ends) > 1 else "") + f" is not {kinds} that I know."
    return QuestionError(message + (f" Releases include {', '.join(close)}." if close else ""))
