"""A repository's name, in what is kept of its source and in the subscriptions that spell it."""

from sqlalchemy import Connection, delete, select, update

from bot.core.query.query import Term, dump_filter, load_filter
from bot.store.schema.facts import commits, state
from bot.store.schema.requests import subscriptions
from bot.store.schema.sources import dropped, inbox_files, refs, repos, unannounced

_NAMES = (repos.c.name, refs.c.repo, dropped.c.repo, inbox_files.c.repo, unannounced.c.repo)


def has_commits(connection: Connection, repo: str) -> bool:
    return connection.scalar(select(commits.c.id).filter_by(repo=repo).limit(1)) is not None


def forget(connection: Connection, repo: str) -> None:
    for column in _NAMES:
        connection.execute(delete(column.table).where(column == repo))


def rename(connection: Connection, old: str, new: str) -> None:
    forget(connection, new)
    for column in (*_NAMES, repos.c.renamed_to):
        connection.execute(update(column.table).where(column == old).values({column.name: new}))

    def renamed(term: Term) -> Term:
        return Term("repo", new) if term.kind == "repo" and term.value.casefold() == old.casefold() else term

    for row in connection.execute(select(subscriptions)).all():
        clauses = tuple(clause._replace(terms=tuple(map(renamed, clause.terms))) for clause in load_filter(row.filter))
        in_sight = row.in_sight and " ".join(new if name == old else name for name in row.in_sight.split())
        connection.execute(
            update(subscriptions).filter_by(id=row.id).values(filter=dump_filter(clauses), in_sight=in_sight)
        )
    versions = state.c.refs_version, state.c.subscriptions_version
    connection.execute(update(state).values({column: column + 1 for column in versions}))
