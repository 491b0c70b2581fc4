"""A repository is known by its source, so one that is renamed in the configuration keeps all that it has."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from bot.config import Config, Repo
from bot.core.errors import SourceError
from bot.services.context import Context
from bot.sources import inbox
from bot.sources.source import Source
from bot.store import channels, renaming, repos
from bot.store.repos import RepoState
from bot.store.writer import CommitWriter

# Beyond three polls. A name that nobody has read under for so long has no process left.
_PATIENCE_SECONDS = 60


def source_of(config: Config, repo: Repo) -> str | None:
    """The same for each way of spelling one place."""
    if place := config.location(repo.git) if repo.git else repo.gitiles:
        return str(place.resolve()) if isinstance(place, Path) else place.rstrip("/").removesuffix(".git")
    return f"inbox {config.path(repo.inbox).resolve()}" if repo.inbox else None


def claim_all(context: Context) -> None:
    """For a process that starts to write: its configuration is the newest, also when that is a rollback."""
    for repo in context.config.repos:
        claim(context, repo, is_starting=True)


def claim(context: Context, repo: Repo, is_starting: bool = False) -> bool:
    """Makes what is stored from this repository's source go by its name. False while it goes by a newer one.

    In a rolling deploy the process with the old name stands aside, or it would read and post everything a second time.
    """
    source = source_of(context.config, repo)
    with context.database.read() as connection:
        own = repos.load(connection, repo.name)
    if own.source != source or own.renamed_to:
        with context.writing() as writer:
            states = repos.load_all(writer.connection)
            own = states.get(repo.name, RepoState())
            if own.renamed_to and own.source == source and not is_starting and _is_in_use(repo, own, states):
                return False
            if old := _former_name(context, writer, repo, states):
                _rename(writer, old, repo.name, source)
            elif own.renamed_to:
                renaming.forget(writer.connection, repo.name)
            repos.save(writer.connection, repo.name, source=source)
    elif not is_starting:
        return True
    _move_mirror(context, repo)
    return True


def _is_in_use(repo: Repo, left: RepoState, states: dict[str, RepoState]) -> bool:
    heir = states.get(left.renamed_to or "", RepoState())
    return any(abs(time.time() - (state.tried_at or 0)) < 3 * repo.poll + _PATIENCE_SECONDS for state in (left, heir))


def _former_name(context: Context, writer: CommitWriter, repo: Repo, states: dict[str, RepoState]) -> str | None:
    source = source_of(context.config, repo)
    names = [name for name, state in states.items() if source and state.source == source and not state.renamed_to]
    if repo.inbox and not repo.is_polled:
        # Format 0001 noted no source, but a file's stamp is as good.
        with suppress(SourceError):
            stamps = {(name, file.stamp) for name, file in inbox.list_files(context.config.path(repo.inbox)).items()}
            names += [name for name in renaming.with_inbox_files(writer.connection, stamps) if name not in states]
    old = next((name for name in names if name not in context.repos), None)
    return old if old and not renaming.has_commits(writer.connection, repo.name) else None


def claim_by_history(context: Context, repo: Repo, source: Source) -> None:
    """Format 0001 noted no source. There, a name that is gone passes to a new one whose history holds its tip."""
    with context.database.read() as connection:
        unclaimed = {
            name: tips.get(state.default_branch or "") or next(iter(tips.values()))
            for name, state in repos.load_all(connection).items()
            if state.source is None and name not in context.repos
            if (tips := repos.load_refs(connection, name, "branch"))
        }
    if not unclaimed:
        return
    refs = source.refs()
    tips_now = [refs.branches[name] for name in sorted(refs.branches, key=lambda name: name != refs.default_branch)]
    for old, tip in unclaimed.items():
        if source.peel(tip.sha) and not source.graph([tip.sha], tips_now):
            with context.writing() as writer:
                is_free = repos.load(writer.connection, old).source is None
                if is_free and not renaming.has_commits(writer.connection, repo.name):
                    _rename(writer, old, repo.name, source_of(context.config, repo))
            _move_mirror(context, repo)
            return


def _rename(writer: CommitWriter, old: str, new: str, source: str | None) -> None:
    writer.rename(old, new)
    channels.rename_repo(writer.connection, old, new)
    renaming.rename(writer.connection, old, new)
    repos.save(writer.connection, new, source=source)
    problem = "a newer configuration has renamed it; restart this process with that configuration"
    repos.save(writer.connection, old, source=source, renamed_to=new, tried_at=time.time(), problem=problem)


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
