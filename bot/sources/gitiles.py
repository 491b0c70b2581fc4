"""A repository on a Gitiles server, read over `+refs` and `+log`."""

from collections.abc import Collection, Iterator

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from bot.core.commits import merges
from bot.core.commits.commit import Commit
from bot.core.commits.landing import Parents
from bot.core.commits.size import in_batches, weight_of
from bot.core.errors import SourceError
from bot.sources import gitiles_merges
from bot.sources.gitiles_client import GitilesClient, NotFoundError, TooLargeError
from bot.sources.gitiles_walk import Walk, log_page
from bot.sources.source import BATCH_SIZE, LARGEST_FILE, USUAL_DEFAULTS, FileTooLargeError, Refs, Tag
from bot.sources.spool import Spool

# Of history that is read silently. Each costs two requests, and a patch can be large.
_MERGES_EXPLAINED = 50
_SHA = r"^[0-9a-f]{40}([0-9a-f]{24})?$"


class _Ref(BaseModel):
    value: str = Field(pattern=_SHA)
    peeled: str | None = Field(default=None, pattern=_SHA)


_LISTING = TypeAdapter(dict[str, _Ref])


class GitilesSource:
    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        """`timeout` is how long one request may take, from start to end."""
        self._client = GitilesClient(url, token, timeout)
        self._last = Refs(None, {}, {})

    def probe(self) -> None:
        # Some hosts list refs to anyone, and show the log only after a sign-in.
        if tip := next(iter(self._list("heads", patient=False).values()), None):
            log_page(self._client, tip.value, {"n": 1, "name-status": 1}, patient=False)

    def tidy(self) -> None:
        """It keeps nothing on disk."""

    def close(self) -> None:
        self._client.close()

    def refs(self) -> Refs:
        branches = self._branches()
        default = self._last.default_branch if branches == self._last.branches else self._default_branch(branches)
        tags = {name: Tag(ref.peeled or ref.value, None, bool(ref.peeled)) for name, ref in self._list("tags").items()}
        self._last = Refs(default, branches, tags)
        return self._last

    def _branches(self) -> dict[str, str]:
        return {name: ref.value for name, ref in self._list("heads").items()}

    def _list(self, kind: str, patient: bool = True) -> dict[str, _Ref]:
        """Never all of `+refs`, which on a review server has every patch set."""
        try:
            listing = _LISTING.validate_python(self._client.get(f"+refs/{kind}", {}, patient))
        except ValidationError:
            raise SourceError("the answer to +refs is not a Gitiles list of refs") from None
        return {name.removeprefix(f"refs/{kind}/"): ref for name, ref in listing.items()}

    def _default_branch(self, branches: dict[str, str]) -> str | None:
        """Only the whole list names it, so it is told by being where HEAD is."""
        head = self.peel("HEAD")
        now = self._branches()  # a branch that moved in between could be mistaken for it
        preferred = [name for name in (self._last.default_branch, *USUAL_DEFAULTS) if name in branches]
        if head and now != branches and preferred:
            return preferred[0]
        at_head = (name for name in (*preferred, *branches) if now.get(name) == head)
        return next(at_head, next(iter(preferred), None))

    def before_the_cut(self, tip: str, known: Collection[str]) -> list[str]:
        return []

    def peel(self, sha: str) -> str | None:
        try:
            log = log_page(self._client, sha, {"n": 1}).commits
        except NotFoundError:
            return None
        return log[0].sha if log else None

    def file(self, commit_sha: str, path: str) -> str | None:
        try:
            return self._client.get_file(f"+/{commit_sha}/{path}", LARGEST_FILE).decode("utf-8-sig", "replace")
        except NotFoundError:
            return None
        except TooLargeError:
            raise FileTooLargeError(path) from None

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
                if found:  # otherwise the tip is gone, or no commit
                    raise
            parents |= found
        return parents

    def commits(self, tip: str, known: Collection[str], is_news: bool = False) -> Iterator[list[Commit]]:
        # The log comes newest first, so all of it is needed before the first commit can be given.
        spool = Spool()
        spool.extend((0, commit) for commit in Walk(self._client, tip, known, with_paths=True).commits())
        explained = {merge.sha: merge for merge in spool.last_merges(tip, len(spool) if is_news else _MERGES_EXPLAINED)}
        folders: dict[str, str] = {}
        for merge in explained.values():
            folders |= gitiles_merges.explain(self._client, merge)
        for batch in in_batches((explained.get(each.sha, each) for each in spool.landed_on(tip)), weight_of):
            merges.move(batch, folders)
            for start in range(0, len(batch), BATCH_SIZE):
                yield batch[start : start + BATCH_SIZE]
