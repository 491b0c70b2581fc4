"""What a message's metadata says that it told. Commits go by SHA, since a restored database gives them other ids."""

import hashlib
from collections.abc import Iterable

from pyroaring import BitMap

from bot.core.commits.commit import Commit
from bot.core.index.postings import repo_label
from bot.services.history.scope import Scope
from bot.store.facts import commits

_SHA_LENGTH = 12
# Slack does not say how large metadata may be.
MOST_NAMED = 50


def of_words(*parts: str) -> str:
    """It gives nothing away, since anyone in the workspace can read metadata."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def of_commit(commit: Commit) -> str:
    return commit.sha[:_SHA_LENGTH]


def is_of_commit(token: str) -> bool:
    return token.isalnum() and len(token) <= _SHA_LENGTH


def of_each(what: str, told: Iterable[Commit]) -> str:
    """`what` is said of each: "gone", "back", or the cadence of the digest that it is in."""
    return " ".join(f"{what}/{of_commit(commit)}" for commit in told)


def said_of(scope: Scope, what: str, recalled: Iterable[str]) -> list[Commit]:
    """The stored commits of which these tokens say that."""
    return commits_with(scope, [token.partition("/")[2] for token in recalled if token.startswith(f"{what}/")])


def opposite(token: str) -> str | None:
    """The token that this one makes out of date."""
    what, _, sha = token.partition("/")
    return {"gone": f"back/{sha}", "back": f"gone/{sha}"}.get(what)


def of_ends(scope: Scope, ids: BitMap) -> dict[str, tuple[str, str]]:
    """For more commits than can be named: by repository, the first and the last to arrive."""
    by_repo = {name: own for name in scope.repos if (own := ids & scope.with_label(repo_label(name)))}
    ends = {name: commits.by_id(scope.connection, [own.min(), own.max()], False) for name, own in by_repo.items()}
    return {name: (of_commit(first), of_commit(last)) for name, (first, last) in ends.items()}


def commits_with(scope: Scope, tokens: Iterable[str]) -> list[Commit]:
    """Those that are stored."""
    matches = ([c for repo in scope.repos for c in commits.by_sha(scope.connection, repo, token)] for token in tokens)
    return [found[0] for found in matches if found]
