"""Reads the diffs of stored commits from their source."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from pyroaring import BitMap
from sqlalchemy import Connection

from bot.config import Repo
from bot.core.code.patches import FileDiff
from bot.core.code.reader import Place, Reader
from bot.core.commits.commit import Commit
from bot.core.errors import SourceError
from bot.services.context import Context
from bot.sources.git import GitSource
from bot.sources.git_diffs import Diffs, NoContentsError, Pair
from bot.sources.source import Source
from bot.store.derived import derivations
from bot.store.derived.code import StoredCode
from bot.store.derived.code_steps import LARGEST_SEGMENT, Step
from bot.store.derived.derivations import CODE, Derivation
from bot.store.derived.index import History
from bot.store.facts import ancestry, commits, repos

# A mirror fetches the blobs of so many commits at once.
_PLANNED_AT_ONCE = 25_000
_MOST_SUMMARIES = 10_000

log = logging.getLogger(__name__)


class _Planned(NamedTuple):
    place: Place
    # From its base to its first parent, and from there to itself.
    gap: Pair | None
    own: Pair | None


def behind(context: Context) -> list[Repo]:
    """Those with diffs to read, the nearest to its end first."""
    with context.reading() as history:
        names = [name for name in context.repos if history.is_code_behind(name) and _is_ready(history, name)]
        return [context.repos[name] for name in sorted(names, key=lambda name: len(history.lags.unread_code(name)))]


def _is_ready(history: History, repo: str) -> bool:
    """Not before its commits are: the default branch is not known, and all might have to be read again."""
    state = history.repo_state(repo)
    return state.read_at is not None and not state.lacks_evidence


def read_briefly(context: Context, repo: Repo, source: Source, most_commits: int, seconds: float) -> None:
    """If no more than so many are unread. What this leaves, for whatever reason, the second process reads."""
    try:
        with context.reading() as history:
            is_short = 0 < len(history.lags.unread_code(repo.name)) <= most_commits
        deque(steps(context, repo, source, seconds) if is_short else (), 0)
    except Exception as error:  # no post may wait for it
        log.info("the code of %s is left for later: %s", repo.name, type(error).__name__)


def retire_unwanted(context: Context) -> None:
    """Nothing is kept of a repository that is set to `code = false`, or by another version."""
    with context.reading() as history:
        wanted = {history.lags.wanted(CODE, name).id for name in context.cache.recipe.with_code}
        stored = derivations.live(history.connection)
    unwanted = [each for each in stored if each.part == CODE and each.repo in context.repos and each.id not in wanted]
    for each in unwanted:
        with context.database.write() as connection:
            derivations.retire(connection, each)


def steps(context: Context, repo: Repo, source: Source, seconds: float = math.inf) -> Iterator[int]:
    """Reads to the end, and gives how many commits each step has stored. One that had no contents is tried again."""
    deadline = time.monotonic() + seconds
    while repo.has_code and isinstance(source, GitSource) and time.monotonic() < deadline:
        with context.reading() as history:
            derivation = history.lags.wanted(CODE, repo.name)
            if not (_is_ready(history, repo.name) and (lag := history.lags.lag(derivation))):
                return
            # Those after it are records, which the clone may yet get.
            last_read = history.last_from_the_source(repo.name)
        if not derivation.id:
            with context.database.write() as connection:
                derivations.begin(connection, derivation)
            continue
        try:
            with source.diffs(deadline - time.monotonic()) as diffs:
                with context.database.read() as connection:
                    plan = deque(_Planner(connection, derivation, lag[:_PLANNED_AT_ONCE], diffs).plan())
                while plan and plan[-1].place.is_lost and plan[-1].place.id > last_read:
                    plan.pop()
                if not plan:
                    return
                yield from _read(context, derivation, plan, diffs, deadline)
        except NoContentsError as error:
            with context.database.write() as connection:
                derivations.advance(connection, derivation, derivation.done_to, str(error))
            return


def _read(
    context: Context, derivation: Derivation, plan: deque[_Planned], diffs: Diffs, deadline: float
) -> Iterator[int]:
    pairs = [pair for each in plan for pair in (each.gap, each.own) if pair]
    with closing(diffs.of(pairs, is_first=not derivation.done_to)) as read:

        def files(pair: Pair | None) -> Iterator[FileDiff]:
            for file in next(read) if pair else ():
                if time.monotonic() > deadline:
                    raise SourceError("the diffs took too long")
                yield file

        while plan:
            with context.database.read() as connection:
                reader = Reader(step := Step(connection, derivation))
                while plan and not _is_full(reader):
                    place, gap, own = plan.popleft()
                    reader.read(place, files(gap), files(own))
                if not (advanced := step.store(context.database, reader)):
                    return
            derivation = advanced
            yield len(reader.summaries)


def _is_full(reader: Reader) -> bool:
    """A merge is kept with its commits if it can be, since only then is it known which of them did what."""
    fill = max(reader.size / LARGEST_SEGMENT, len(reader.summaries) / _MOST_SUMMARIES)
    return fill >= (1.5 if reader.awaits_a_merge else 1)


class _Node(NamedTuple):
    id: int
    parents: tuple[str, ...]
    is_brought: bool


class _Planner:
    """Decides what each commit is compared with."""

    def __init__(self, connection: Connection, derivation: Derivation, ids: BitMap, diffs: Diffs) -> None:
        self._connection, self._repo, self._diffs = connection, derivation.repo, diffs
        self._on_lines = StoredCode(connection, derivation.id).progress().on_lines
        pages = (commits.by_id(connection, ids[start : start + 1000], False) for start in range(0, len(ids), 1000))
        self._commits = [(each.sha, _node(each)) for page in pages for each in page]
        self._earlier: dict[str, _Node] = {}
        self._present = diffs.present({sha for own, node in self._commits for sha in (own, *node.parents[:1])})

    def plan(self) -> Iterator[_Planned]:
        default = self._default_branch()
        for sha, node in self._commits:
            parent = next(iter(node.parents), None)
            own = Pair(parent, sha) if sha in self._present and (not parent or parent in self._present) else None
            if node.is_brought and node.parents[1:]:  # what it brings is other commits' work, and is read there
                yield _Planned(Place(node.id, None), None, None)
            elif node.is_brought or sha not in self._present:
                yield _Planned(Place(node.id, None, is_lost=not own), None, own)
            else:
                base, base_sha = self._base(parent)
                start = parent if own else sha
                gap = Pair(base_sha, start) if start and start != base_sha else None
                yield _Planned(Place(node.id, base, node.id in default, is_lost=not own), gap, own)
                self._on_lines.add(node.id)
            self._earlier[sha] = node

    def _base(self, sha: str | None) -> tuple[int, str | None]:
        while sha and (node := self._earlier.get(sha) or self._stored(sha)):
            if node.id in self._on_lines:  # a shallow clone may have dropped it
                return (node.id, sha) if sha in self._present or self._diffs.present({sha}) else (0, None)
            sha = next(iter(node.parents), None)
        return 0, None

    def _stored(self, sha: str) -> _Node | None:
        found = commits.by_sha(self._connection, self._repo, sha)
        return max(map(_node, found), key=lambda node: node.id in self._on_lines, default=None)

    def _default_branch(self) -> BitMap:
        """With what a read that is under way has stored of it. A wrong guess only makes later steps slower."""
        connection, repo = self._connection, self._repo
        tips = repos.load_refs(connection, repo, "branch") | repos.load_refs(connection, repo, "cursor")
        tip = tips.get(repos.load(connection, repo).default_branch or "") or next(iter(tips.values()), None)
        return ancestry.ancestors(connection, repo, commits.ids_of(connection, repo, [tip.sha] if tip else []).values())


def _node(commit: Commit) -> _Node:
    return _Node(commit.id, commit.parents, commit.brought_by is not None)
