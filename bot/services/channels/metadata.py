"""What a message's metadata says that it told. Commits go by SHA, since a restored database gives them other ids.

SHA                 it lists the commit
FIRST..LAST         it sums up these commits
gone/SHA, back/SHA  a force push took the commit, or returned it
weekly/SHA          that digest has the commit; likewise daily
weekly:SLOT:LAST    that digest, too long to name them, has the commits up to this one
a hash              of what any other notice is about
"""

from collections.abc import Iterable

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.index.postings import repo_label
from bot.services.history.scope import Scope
from bot.store.facts import commits

_SHA_LENGTH = 12
# Slack does not say how large metadata may be.
MOST_NAMED = 50


def of_commit(commit: Commit) -> str:
    return commit.sha[:_SHA_LENGTH]


def of_each(what: str, told: Iterable[Commit]) -> str:
    return " ".join(f"{what}/{of_commit(commit)}" for commit in told)


def opposite(token: str) -> str | None:
    """The token that this one makes out of date."""
    what, _, sha = token.partition("/")
    return {"gone": f"back/{sha}", "back": f"gone/{sha}"}.get(what)


def of_ends(scope: Scope, ids: BitMap) -> dict[str, tuple[str, str]]:
    """For more commits than can be named: by repository, the first and the last to arrive."""
    by_repo = {name: own for name in scope.repos if (own := ids & scope.with_label(repo_label(name)))}
    ends = {name: commits.by_id(scope.connection, [own.min(), own.max()], False) for name, own in by_repo.items()}
    return {name: (of_commit(first), of_commit(last)) for name, (first, last) in ends.items()}


def commits_with(scope: Scope, sha: str) -> list[Commit]:
    """The stored commit with this start of a SHA, from each repository that has it."""
    found = (c for repo in scope.repos for c in commits.by_sha(scope.connection, repo, sha)) if sha else ()
    return [commit for commit in found if not commit.off_branch]
