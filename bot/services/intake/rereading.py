"""Reads stored commits again, silently, where the source now knows better than the store."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from pyroaring import BitMap

from bot.config import Repo
from bot.core.commits.commit import Commit
from bot.services.context import Context
from bot.services.intake.ingest import store_records
from bot.services.intake.pacing import leaving_room
from bot.services.intake.reading import Reading, last_on_mainline
from bot.sources.source import Source
from bot.store.derived.writer import CommitWriter
from bot.store.facts import ancestry, batches, commits, repos
from bot.store.facts.repos import Ref

# Amending holds the write lock, and new commits must not wait long for it.
_AT_ONCE = 2000


def lacks_evidence(context: Context, repo: Repo) -> bool:
    with context.database.read() as connection:
        return repos.load(connection, repo.name).lacks_evidence


def gain_evidence(context: Context, repo: Repo, source: Source) -> bool:
    """Gives history of format 0001 its blob ids and its merges' paths. False if another process is at it.

    It has a lease of its own, so that new commits are read meanwhile.
    """
    reading = Reading(context, repo, source, f"reread {repo.name}")
    return not lacks_evidence(context, repo) or context.leases.run(reading.lease, lambda: _gain_evidence(reading))


def _gain_evidence(reading: Reading) -> None:
    if not lacks_evidence(reading.context, reading.repo):  # the last holder of the lease has just finished
        return
    repo, listed = reading.repo.name, reading.source.refs()
    cursors = reading.stored_refs("reread")
    for name, tip in reading.stored_refs("branch").items():
        # After a force push the stored tip may be gone, and what is left of its history is under the new one.
        if not (sha := reading.source.peel(tip.sha) or listed.branches.get(name)):
            continue
        known = [cursors[each].sha for each in sorted(cursors, key=lambda each: each != name)]
        for batch in leaving_room(_in_pieces(reading.source.commits(sha, known))):
            with reading.writing() as writer:
                _amend(writer, repo, batch)
                if sha == tip.sha:  # what is not stored is history that a shallow clone lacked then
                    store_records(writer, repo, batch)
                if reached := last_on_mainline(batch):
                    cursors[name] = Ref(reached)
                    repos.save_refs(writer.connection, repo, "reread", {name: cursors[name]})
    with reading.writing() as writer:
        _rework(writer, repo, is_whole=not listed.cuts)
        repos.save_refs(writer.connection, repo, "reread", {}, list(cursors))
        repos.save(writer.connection, repo, lacks_evidence=False, fingerprint="to be settled again")


def _in_pieces(read: Iterable[list[Commit]]) -> Iterator[list[Commit]]:
    return (batch[start : start + _AT_ONCE] for batch in read for start in range(0, len(batch), _AT_ONCE))


def deepen(reading: Reading, cuts: frozenset[str]) -> None:
    """Reads behind each commit at which a shallow clone used to end. `cuts` are those at which it ends now."""
    repo, noted = reading.repo.name, reading.stored_refs("cut").keys()
    if cuts == noted:
        return
    with reading.context.database.read() as connection:
        changed = commits.by_id(connection, commits.ids_of(connection, repo, cuts ^ noted).values())
        stored = commits.ids_of(connection, repo, {sha for commit in changed for sha in commit.parents})
    lacking = [each for each in changed if not (each.paths and each.parents and stored.keys() >= set(each.parents))]
    readable = [commit.sha for commit in lacking if reading.source.peel(commit.sha)]
    for sha in readable:
        for batch in reading.source.commits(sha, []):
            with reading.writing() as writer:
                _amend(writer, repo, [commit for commit in batch if commit.sha == sha])
                store_records(writer, repo, batch)
    # A clone that has dropped a commit may fetch it again, with what is behind it.
    awaited = cuts | ({commit.sha for commit in lacking} - set(readable))
    with reading.writing() as writer:
        if readable:
            _rework(writer, repo, is_whole=not cuts)
        repos.save_refs(writer.connection, repo, "cut", {sha: Ref(sha) for sha in awaited}, noted - awaited)


def read_around_the_cut(reading: Reading, tip: str, known: Collection[str]) -> None:
    """Stores, as history, the old commits that a merge draws into a shallow clone."""
    repo, behind = reading.repo.name, list(known)
    for older in reading.source.before_the_cut(tip, known):
        for batch in reading.source.commits(older, behind):
            with reading.writing() as writer:
                store_records(writer, repo, batch)
                ids = commits.ids_of(writer.connection, repo, [commit.sha for commit in batch])
                repos.save(
                    writer.connection, repo, seen=repos.load(writer.connection, repo).seen | BitMap(ids.values())
                )
        behind.append(older)


def correct_times(reading: Reading, tips: Collection[str], step: int) -> None:
    """After the clock was set back by `step` seconds, moves what it had dated ahead.

    The committer's time is the witness. If that too is in the future, it is the clock that is wrong now.
    """
    repo, now = reading.repo.name, int(time.time())
    with reading.context.database.read() as connection:
        ids = batches.landed_after(connection, repo, now)
        ahead = {commit.sha: commit for commit in commits.by_id(connection, ids, with_paths=False)}
    behind = {sha for commit in ahead.values() for sha in commit.parents} - ahead.keys()
    for tip in tips if ahead else ():
        for batch in reading.source.commits(tip, behind):
            corrected = [
                replace(commit, landed=min(max(commit.landed, ahead.pop(commit.sha).landed - step), now))
                for commit in batch
                if commit.sha in ahead and commit.landed <= now
            ]
            if corrected:
                with reading.writing() as writer:
                    _amend(writer, repo, corrected, with_times=True)
                    writer.rederive(repo)


def _amend(writer: CommitWriter, repo: str, fresh: Sequence[Commit], with_times: bool = False) -> None:
    """A shallow clone's edge has no paths, and takes none away."""
    by_sha = {commit.sha: commit for commit in fresh}
    amended = []
    for stored in commits.whole(writer.connection, commits.ids_of(writer.connection, repo, by_sha).values()):
        new = by_sha[stored.sha]
        files = new if new.paths else stored
        better = replace(
            stored, parents=new.parents, paths=files.paths, blobs=files.blobs, submodules=files.submodules,
            landed=new.landed if with_times else stored.landed,
        )  # fmt: skip
        if better != stored:
            amended.append(better)
    if amended:
        writer.amend(repo, amended)


def _rework(writer: CommitWriter, repo: str, is_whole: bool) -> None:
    ancestry.relink(writer.connection, repo, is_whole)
    repos.save_refs(writer.connection, repo, "branch", {})  # makes every process drop the ancestry that it holds
    writer.rederive(repo)
