"""The few files of a repository that are read, as its default branch has them."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, delete, select, update

from bot.store.database.statements import among, fetch, upsert
from bot.store.schema.facts import repo_files, state

MAILMAP, SUBMODULES = ".mailmap", ".gitmodules"
# Wherever the repository keeps it.
CODEOWNERS = "CODEOWNERS"

_TEXTS = (
    select(repo_files.c.repo, repo_files.c.text)
    .where(repo_files.c.path == bindparam("path"), among(repo_files.c.repo, "repos"))
    .order_by(repo_files.c.repo)
)


def load(connection: Connection, path: str, repos: Collection[str]) -> dict[str, str]:
    """By repository. One that was looked for and is not there is empty."""
    return dict(fetch(connection, _TEXTS, path=path, repos=repos))


def save(connection: Connection, repo: str, texts: Mapping[str, str]) -> None:
    rows = [{"repo": repo, "path": path, "text": text.replace("\0", "")} for path, text in texts.items()]
    upsert(connection, repo_files, rows)
    connection.execute(update(state).values(refs_version=state.c.refs_version + 1))


def rename(connection: Connection, old: str, new: str) -> None:
    connection.execute(delete(repo_files).filter_by(repo=new))
    connection.execute(update(repo_files).filter_by(repo=old).values(repo=new))
