"""A repository is known by its source, so one that is renamed in the configuration keeps all that it has."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from bot.config import Config, Repo
from bot.services.context import Context
from bot.services.intake.reading import Reading
from bot.sources.source import Refs, Source
from bot.store.delivery import channels
from bot.store.derived.writer import CommitWriter
from bot.store.facts import commits, renaming, repos

# In the place of a fingerprint, until the first read of it.
_ANOTHER_SOURCE = "another source"


def source_of(config: Config, repo: Repo) -> str | None:
    """The same for each way of spelling one place."""
    if place := config.location(repo.git) if repo.git else repo.gitiles:
        return str(place.resolve()) if isinstance(place, Path) else place.rstrip("/").removesuffix(".git")
    return f"inbox {config.path(repo.inbox).resolve()}" if repo.inbox else None


def claim_all(context: Context) -> None:
    """For a process that starts to write or to post: its configuration is in force, also when that is a rollback."""
    wanted = {repo.name: source_of(context.config, repo) for repo in context.config.repos}
    with context.database.read() as connection:
        states = {name: repos.load(connection, name) for name in wanted}
    if any(state.source != wanted[name] or state.renamed_to for name, state in states.items()):
        with context.writing() as writer:
            _rename(writer, _new_names(writer.connection, wanted), wanted)
            for name, source in wanted.items():
                _note_source(writer.connection, name, source)
    for repo in context.config.repos:
        _move_mirror(context, repo)


def is_ours(context: Context, repo: Repo) -> bool:
    """False once another configuration has renamed it, or has given its name to another source."""
    with context.database.read() as connection:
        own = repos.load(connection, repo.name)
    if own.source is None and not own.renamed_to:
        claim_all(context)
    return own.source in (None, source_of(context.config, repo)) and not own.renamed_to


def _new_names(connection: Connection, wanted: Mapping[str, str | None]) -> dict[str, str]:
    """By the old one, for each stored source that is wanted under another name. That must be free, or about to be."""
    stored = {name: each.source for name, each in repos.load_all(connection).items() if not each.renamed_to}
    leaving = {source: name for name, source in stored.items() if source and wanted.get(name) != source}
    new_names = {
        leaving.pop(source): name for name, source in wanted.items() if source in leaving and stored.get(name) != source
    }
    occupied = {new for new in new_names.values() if renaming.has_commits(connection, new)}
    while taken := [old for old, new in new_names.items() if new in occupied and new not in new_names]:
        del new_names[taken[0]]
    return new_names


def _rename(writer: CommitWriter, new_names: Mapping[str, str], wanted: Mapping[str, str | None]) -> None:
    """By way of names that no configuration can have, since two repositories may have swapped theirs."""
    for old in new_names:  # with no space, since lists of names are stored with spaces between them
        _move(writer, old, f"({old})")
    for old, new in new_names.items():
        _move(writer, f"({old})", new)
        if old not in wanted:
            problem = "a newer configuration has renamed it; restart this process with that configuration"
            repos.save(writer.connection, old, source=wanted[new], renamed_to=new, problem=problem)


def _move(writer: CommitWriter, old: str, new: str) -> None:
    writer.rename(old, new)
    channels.rename_repo(writer.connection, old, new)
    renaming.rename(writer.connection, old, new)


def _note_source(connection: Connection, name: str, source: str | None) -> None:
    own = repos.load(connection, name)
    if own.renamed_to:
        renaming.forget(connection, name)
    elif own.source not in (None, source):
        repos.save(connection, name, fingerprint=_ANOTHER_SOURCE)
    repos.save(connection, name, source=source)


def begin_afresh_if_unrelated(reading: Reading) -> None:
    """A name that now stands for another project has had no force push, and that project's history is no news."""
    repo, source = reading.repo.name, reading.source
    with reading.context.database.read() as connection:
        state = repos.load(connection, repo)
        if state.fingerprint != _ANOTHER_SOURCE or state.followed is None or not state.seen:
            return
        (oldest,) = commits.by_id(connection, [state.seen.min()], with_paths=False)
    refs, tips = source.refs(), reading.stored_refs("branch")
    # A shallow clone may be of the same project and have none of its commits.
    if refs.cuts or any(_reaches(source, refs, sha) for sha in [*(tip.sha for tip in tips.values()), oldest.sha]):
        return
    with reading.writing() as writer:
        repos.save_refs(writer.connection, repo, "branch", {}, list(tips))
        repos.save(writer.connection, repo, followed=None, fingerprint=None)


def _reaches(source: Source, refs: Refs, sha: str) -> bool:
    tips = [refs.branches[name] for name in sorted(refs.branches, key=lambda name: name != refs.default_branch)]
    return bool(source.peel(sha)) and not source.graph([sha], tips)


def _move_mirror(context: Context, repo: Repo) -> None:
    """Each replica has mirrors of its own. One that cannot be moved is fetched again."""
    with context.database.read() as connection:
        former = [name for name, state in repos.load_all(connection).items() if state.renamed_to == repo.name]
    mirror = context.config.mirror(repo)
    for old in (context.config.mirror(repo.model_copy(update={"name": name})) for name in former):
        with suppress(OSError):
            if not mirror.exists():
                old.rename(mirror)
            elif not old.samefile(mirror):  # as names that differ in case can be
                shutil.rmtree(old)
