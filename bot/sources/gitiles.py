"""A repository on a Gitiles server, read over `+refs` and `+log`."""

import pickle
import tempfile
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from bot.core.commits.commit import Commit
from bot.core.commits.landing import Parents, landing_order
from bot.core.errors import SourceError
from bot.sources.gitiles_client import GitilesClient, NotFoundError
from bot.sources.gitiles_walk import Walk
from bot.sources.source import BATCH_SIZE, USUAL_DEFAULTS, Refs, Tag

_SHA = r"^[0-9a-f]{40}([0-9a-f]{24})?$"


class _Ref(BaseModel):
    value: str | None = Field(default=None, pattern=_SHA)
    peeled: str | None = Field(default=None, pattern=_SHA)
    target: str = ""


_LISTING = TypeAdapter(dict[str, _Ref])


class GitilesSource:
    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        """`timeout` is how long one request may take, from start to end."""
        self._client = GitilesClient(url, token, timeout)

    def probe(self) -> None:
        # Some hosts list refs to anyone, and show the log only after a sign-in.
        if tip := next(iter(self._refs(patient=False).branches.values()), None):
            self._client.get(f"+log/{tip}", {"n": 1, "name-status": 1}, patient=False)

    def close(self) -> None:
        self._client.close()

    def refs(self) -> Refs:
        return self._refs(patient=True)

    def _refs(self, patient: bool) -> Refs:
        try:
            listing = _LISTING.validate_python(self._client.get("+refs", {}, patient))
        except ValidationError:
            raise SourceError("the answer to +refs is not a Gitiles list of refs") from None
        branches = _under("refs/heads/", listing)
        head = listing.get("HEAD", _Ref()).target.removeprefix("refs/heads/")
        default = next((name for name in (head, *USUAL_DEFAULTS) if name in branches), None)
        return Refs(default, branches, {name: Tag(sha, None) for name, sha in _under("refs/tags/", listing).items()})

    def graph(self, tips: Collection[str], known: Collection[str]) -> Parents:
        parents: dict[str, tuple[str, ...]] = {}
        for tip in tips:
            if tip in parents:
                continue
            found: dict[str, tuple[str, ...]] = {}
            try:
                for commit in Walk(self._client, tip, known, with_paths=False).commits():
                    found[commit.sha] = commit.parents
            except NotFoundError:
                if found:  # otherwise a tag of a tree or a blob, which `+refs` does not give away
                    raise
            parents |= found
        return parents

    def commits(self, tip: str, known: Collection[str]) -> Iterator[list[Commit]]:
        try:
            # The log comes newest first, so all of it is needed before the first commit can be given.
            with tempfile.TemporaryFile() as file:
                spool = _Spool(file)
                for commit in Walk(self._client, tip, known, with_paths=True).commits():
                    spool.add(commit)
                landed = spool.in_landing_order(tip)
                while batch := list(islice(landed, BATCH_SIZE)):
                    yield batch
        except OSError as error:
            raise SourceError(f"cannot keep the Gitiles log in a temporary file: {error.strerror}") from None


class _Spool:
    """Commits on disk, with only their graph in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._parents: dict[str, tuple[str, ...]] = {}
        self._offsets: dict[str, int] = {}

    def add(self, commit: Commit) -> None:
        self._parents[commit.sha], self._offsets[commit.sha] = commit.parents, self._file.tell()
        pickle.dump(commit, self._file)

    def in_landing_order(self, tip: str) -> Iterator[Commit]:
        merge = None
        for sha, head in landing_order(self._parents, tip):
            commit = self._read(sha)
            if head != sha:
                merge = merge if merge and merge.sha == head else self._read(head)
                commit.landed, commit.brought_by = merge.landed, head
            yield commit

    def _read(self, sha: str) -> Commit:
        self._file.seek(self._offsets[sha])
        commit: Commit = pickle.load(self._file)
        return commit


def _under(prefix: str, listing: dict[str, _Ref]) -> dict[str, str]:
    return {
        name.removeprefix(prefix): ref.peeled or ref.value
        for name, ref in listing.items()
        if name.startswith(prefix) and ref.value
    }
