"""One repository's branches, tags and releases, as sets of commits."""

import difflib
import re
from collections.abc import Sequence

from pyroaring import BitMap

from bot.config import Repo
from bot.core.errors import QuestionError
from bot.core.index.postings import NOTHING, repo_label, union
from bot.core.language.query import LAST_RELEASE, RELEASE_BEFORE, names_branch
from bot.store import ancestry, commits, repos
from bot.store.index import History
from bot.store.repos import Ref, RepoState


def _version(name: str) -> tuple[int, ...]:
    """So that 3.10 is v3.10.0."""
    found = re.search(r"[0-9]{1,9}(?:\.[0-9]{1,9})+", name)
    numbers = list(map(int, found[0].split(".") if found else re.findall(r"[0-9]{1,9}", name)))
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return tuple(numbers)


class Revisions:
    def __init__(self, history: History, repo: Repo, as_of: int | None) -> None:
        self._history, self._repo, self._as_of = history, repo, as_of

    @property
    def state(self) -> RepoState:
        name = self._repo.name
        return self._history.memo(("state", name), lambda: repos.load(self._history.connection, name))

    @property
    def branches(self) -> dict[str, Ref]:
        return self._refs("branch")

    def _refs(self, kind: repos.RefKind) -> dict[str, Ref]:
        name = self._repo.name
        return self._history.memo((kind, name), lambda: repos.load_refs(self._history.connection, name, kind))

    @property
    def releases(self) -> dict[str, Ref]:
        """The lowest version first."""

        def find() -> dict[str, Ref]:
            found = [item for item in self._refs("tag").items() if self._repo.is_release(item[0])]
            ordered = sorted(found, key=lambda item: (_version(item[0]), item[1].time, item[0]))
            return {name: ref for name, ref in ordered if self._as_of is None or ref.time <= self._as_of}

        return self._history.memo(("releases", self._repo.name, self._as_of), find)

    def reach(self, ref: Ref) -> BitMap:
        history, name = self._history, self._repo.name
        return history.memo(ref.bases, lambda: ancestry.ancestors(history.connection, name, ref.bases))

    def first_release(self, commit_id: int) -> str | None:
        return next((name for name, ref in self.releases.items() if commit_id in self.reach(ref)), None)

    def on_branches(self, pattern: str) -> dict[str, BitMap]:
        return {name: self.reach(ref) for name, ref in self.branches.items() if names_branch(pattern, name)}

    def resolve(self, name: str, branches: Sequence[str] = ()) -> tuple[str, Ref] | None:
        """A tag, branch, SHA or number as typed, with its proper name. The last release is that of `branches`."""
        lowered = name.lower()
        if name == LAST_RELEASE:
            on_them = union(ids for pattern in branches for ids in self.on_branches(pattern).values())
            latest_first = reversed(self.releases.items())
            return next((item for item in latest_first if not branches or BitMap(item[1].bases) <= on_them), None)
        if re.fullmatch(r"#[0-9]{1,9}", name):
            found = commits.by_review(self._history.connection, self._repo.name, int(name[1:]))
            return (name, Ref(found[-1].sha, (found[-1].id,))) if found else None
        if lowered == "head":
            name = self.state.default_branch or name
        for refs in (self._refs("tag"), self.branches):
            if name in refs:
                return name, refs[name]
        if re.fullmatch(r"[0-9a-f]{7,64}", lowered):
            found = commits.by_sha(self._history.connection, self._repo.name, lowered)
            if len(found) == 1 and found[0].id not in self.state.gone:
                return found[0].short_sha, Ref(found[0].sha, (found[0].id,))
        if re.fullmatch(r"v?[0-9]+(\.[0-9]+)*", lowered):
            for release, ref in self.releases.items():
                if _version(release) == _version(name):
                    return release, ref
        named = [*self._refs("tag").items(), *self.branches.items()]
        return next((item for item in named if item[0].lower() == lowered), None)

    def span(self, text: str, branches: Sequence[str]) -> tuple[str, BitMap] | None:
        """A `FROM..TO` range spelt out, and its commits; None if this repository lacks one of its ends."""
        start_name, _, end_name = text.partition("..")
        end = self.resolve(end_name, branches) if end_name else None
        if start_name == RELEASE_BEFORE:
            earlier = [item for item in self.releases.items() if end and _version(item[0]) < _version(end[0])]
            start_name = earlier[-1][0] if earlier else ""
        start = self.resolve(start_name, branches) if start_name else None
        if (start_name and not start) or (end_name and not end) or not (start or end):
            return None
        if end:
            included = self.reach(end[1])
        else:
            # Records are on no branch, and count as newer than any tag that they do not precede.
            default = self.branches.get(self.state.default_branch or "")
            others = union(map(self.reach, self.branches.values())) - self.reach(default) if default else NOTHING
            included = self._history.term(repo_label(self._repo.name)) - (NOTHING if branches else others)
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
    releases = [name for repo in repos for name in repo.releases]
    close = difflib.get_close_matches(unknown[0], releases, 3, 0.5) or releases[-3:]
    kinds = "a time, tag, branch or commit" if text.endswith("..") else "a tag, branch or commit"
    message = f"“{unknown[0]}”" + (f" in “{text}”" if len(ends) > 1 else "") + f" is not {kinds} that I know."
    return QuestionError(message + (f" Releases include {', '.join(close)}." if close else ""))
