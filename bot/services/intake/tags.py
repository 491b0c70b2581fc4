"""Places a source's tags in the stored history."""

import time
from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import Connection

from bot.config import Repo
from bot.core.commits.landing import Parents, landing_order
from bot.services.intake.reading import Reading
from bot.sources.source import Tag
from bot.store.facts import ancestry, commits, repos
from bot.store.facts.repos import Ref

# A Gitiles server is asked about each tag that is off the followed branches, so progress is saved as it is made.
_AT_ONCE = 500
_MAX_OUTSIDE = 1000
_KNOWN_TAGS = 20


def changed_tags(
    reading: Reading, tags: Mapping[str, Tag], tips: Collection[str], last_read: float
) -> Iterator[dict[str, Ref]]:
    """Those that are new, have moved, or have had some of their own commits merged. Releases come first."""
    database, repo = reading.context.database, reading.repo
    with database.read() as connection:
        stored = repos.load_refs(connection, repo.name, "tag")
        merged = commits.ids_of(connection, repo.name, {sha for ref in stored.values() for sha in ref.outside}).keys()
    same = {name for name, tag in tags.items() if name in stored and stored[name].sha == tag.sha}
    changed = [name for name in tags if name not in same or not merged.isdisjoint(stored[name].outside)]
    changed.sort(key=lambda name: not repo.is_release(name))
    for start in range(0, len(changed), _AT_ONCE):
        placed = _placed(reading, {name: tags[name] for name in changed[start : start + _AT_ONCE]}, tips)
        # A tag is dated as a commit is: not before the last read that lacked it, nor in the future.
        yield {
            name: ref._replace(
                time=stored[name].time if name in same else int(min(max(ref.time, last_read), time.time()))
            )
            for name, ref in placed.items()
        }


def _placed(reading: Reading, tags: Mapping[str, Tag], tips: Collection[str]) -> dict[str, Ref]:
    database, repo = reading.context.database, reading.repo
    with database.read() as connection:
        ids = commits.ids_of(connection, repo.name, [tag.sha for tag in tags.values()])
    elsewhere = {tag.sha for tag in tags.values()} - ids.keys()
    graph: Parents = reading.source.graph(elsewhere, tips) if elsewhere else {}
    placed = {}
    with database.read() as connection:
        ids |= commits.ids_of(connection, repo.name, {sha for parents in graph.values() for sha in parents})
        graph = {sha: parents for sha, parents in graph.items() if sha not in ids}
        for name, tag in tags.items():
            own = [sha for sha, _ in landing_order(graph, tag.sha)]
            bases = {ids[sha] for sha in (tag.sha, *(parent for sha in own for parent in graph[sha])) if sha in ids}
            made = tag.time or max((commit.landed for commit in commits.by_id(connection, bases)), default=0)
            placed[name] = Ref(tag.sha, tuple(sorted(bases)), tuple(own[:_MAX_OUTSIDE]), made)
    return placed


def save_tags(connection: Connection, repo: Repo, tags: dict[str, Ref]) -> None:
    repos.save_refs(connection, repo.name, "tag", tags)
    releases = [ref for name, ref in tags.items() if repo.is_release(name)]
    ancestry.remember(connection, repo.name, {base for ref in releases for base in ref.bases})


def read_tagged_commits(reading: Reading, tips: Collection[str]) -> None:
    """Stores the commits that releases have and no followed branch does. They are where backports are found."""
    database, repo = reading.context.database, reading.repo
    with database.read() as connection:
        tags = repos.load_refs(connection, repo.name, "tag")
        apart = [ref for name, ref in tags.items() if ref.outside and repo.is_release(name)]
        stored = commits.ids_of(connection, repo.name, [ref.sha for ref in apart], off_branch=True)
    # The latest of a line first, since it has the earlier ones.
    for ref in sorted(apart, key=lambda ref: -len(ref.outside)):
        if ref.sha in stored:
            continue
        for batch in reading.source.commits(ref.sha, [*tips, *list(stored)[-_KNOWN_TAGS:]]):
            for commit in batch:
                commit.off_branch, commit.landed = True, min(commit.landed, ref.time or commit.landed)
            with reading.writing() as writer:
                writer.store(repo.name, batch, is_whole=False)
        with database.read() as connection:
            stored |= commits.ids_of(connection, repo.name, [ref.sha for ref in apart], off_branch=True)
