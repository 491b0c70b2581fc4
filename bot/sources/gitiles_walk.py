"""Pages through what a tip reaches and the known tips do not, though Gitiles can exclude only one of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count

from bot.core.commits.commit import Commit
from bot.core.commits.records import RecordReader
from bot.core.errors import InputError, SourceError
from bot.sources.gitiles_client import GitilesClient, NotFoundError

# Most reads are short. Long ones take larger pages, since the server walks from the tip again for each.
_FIRST_PAGE = 100
_LARGEST_PAGE = 2000


@dataclass(frozen=True)
class Page:
    commits: list[Commit]
    next: str | None


class Walk:
    """One read of a log, which keeps track of the parents that have yet to come."""

    def __init__(self, client: GitilesClient, tip: str, known: Collection[str], with_paths: bool) -> None:
        self._client, self._tip, self._with_paths = client, tip, with_paths
        self._exclusions = list(dict.fromkeys(known))
        self._behind = set(known)  # known tips, and commits found to be their ancestors
        self._awaited = {tip} - self._behind  # parents of commits given so far, in no page yet
        self._given: set[str] = set()

    def commits(self) -> Iterator[Commit]:
        """Newest first. Some may be ancestors of a known tip other than the excluded one."""
        if not self._awaited:
            return
        revisions, page = self._first_page()
        starts = set()
        for number in count(1):
            yield from self._unknown(page.commits)
            if not page.next:
                break
            # This can cost a request for each known tip, so it is asked ever more rarely: after pages 1, 2, 4, 8…
            if len(self._exclusions) > 1 and number.bit_count() == 1:
                self._drop_awaited_that_are_known()
            if not self._awaited:
                return
            start = page.next
            page = self._page(revisions, min(_FIRST_PAGE << number, _LARGEST_PAGE), start)
            # Gitiles answers a start that it cannot place with an empty log, as if all were well.
            if start in starts or not page.commits or page.commits[0].sha != start:
                raise SourceError(f"the Gitiles log did not continue at {start[:7]}")
            starts.add(start)
        if self._awaited and revisions == self._tip:
            raise SourceError(f"the Gitiles log ended without commit {min(self._awaited)[:7]}")

    def _first_page(self) -> tuple[str, Page]:
        while self._exclusions:
            revisions = f"{self._exclusions[0]}..{self._tip}"
            try:
                return revisions, self._page(revisions, _FIRST_PAGE)
            except NotFoundError:
                del self._exclusions[0]  # a force push took it away
        return self._tip, self._page(self._tip, _FIRST_PAGE)

    def _unknown(self, commits: list[Commit]) -> Iterator[Commit]:
        for commit in commits:
            self._awaited.discard(commit.sha)
            if commit.sha in self._behind:
                self._behind.update(commit.parents)
                self._awaited.difference_update(commit.parents)
            elif commit.sha not in self._given:
                self._given.add(commit.sha)
                self._awaited.update(
                    sha for sha in commit.parents if sha not in self._given and sha not in self._behind
                )
                yield commit

    def _drop_awaited_that_are_known(self) -> None:
        """Stops at the first that is new, since the walk must then go on."""
        for sha in sorted(self._awaited):
            reaching = next((known for known in list(self._exclusions) if self._reaches(known, sha)), None)
            if not reaching:
                return
            self._exclusions.sort(key=lambda known: known != reaching)  # it probably reaches the others too
            self._awaited.remove(sha)
            self._behind.add(sha)

    def _reaches(self, known: str, sha: str) -> bool:
        try:
            return not log_page(self._client, f"{known}..{sha}", {"n": 1}).commits
        except NotFoundError:
            return False

    def _page(self, revisions: str, size: int, start: str | None = None) -> Page:
        query: dict[str, str | int] = {"n": size}
        if self._with_paths:
            query["name-status"] = 1
        if start:
            query["s"] = start
        return log_page(self._client, revisions, query)


def log_page(client: GitilesClient, revisions: str, query: dict[str, str | int], patient: bool = True) -> Page:
    with client.open(f"+log/{revisions}", query, patient) as body:
        try:
            reader = RecordReader(body, needs_files="name-status" in query)
            commits = [commit for _, commit in reader]
        except InputError as error:
            raise SourceError(f"cannot use the Gitiles log ({error}); follow the same URL with `git =`") from None
    if not reader.has_log:
        raise SourceError("the answer to +log is not a Gitiles log")
    return Page(commits, str(reader.next) if reader.next else None)
