"""Subscriptions whose area, branch, owner or repository is gone."""

import json
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection

from bot.config import Config, Repo
from bot.core.areas.codeowners import Codeowners
from bot.core.commits.paths import has_wildcard
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import Term, names_branch
from bot.render import notices
from bot.render.wording import Wording
from bot.services.context import Context
from bot.services.intake.sync import is_followed
from bot.services.subscriptions.filters import fits, repos_followed
from bot.store.delivery import outbox
from bot.store.delivery import subscriptions as stored_subscriptions
from bot.store.facts import repo_files, repos

_TOPIC = "lapse "
_GONE = {
    "area": "there is no area “{}”",
    "repo": "there is no repository “{}”",
    "branch": "no followed branch is called “{}”",
    "owner": "CODEOWNERS does not name “{}”",
}


class DeadEnd(NamedTuple):
    subscription: Subscription
    reason: str
    is_whole: bool  # it can never fire; otherwise only some of its alternatives are gone
    # A push can bring it about, and not only a change of configuration.
    is_about_the_source: bool = False


def find_dead_ends(config: Config, connection: Connection) -> list[DeadEnd]:
    """Of the stored subscriptions, under any configuration: it need not be the one in force."""

    @cache
    def may_have(repo: str, term: Term) -> bool:
        return _IN_THE_SOURCE[term.kind](connection, config.repo(repo), term.value)

    found = (_dead_end(config, each, may_have) for each in stored_subscriptions.load(connection))
    return list(filter(None, found))


def _dead_end(config: Config, subscription: Subscription, may_have: Callable[[str, Term], bool]) -> DeadEnd | None:
    followed = repos_followed(config, subscription)

    def is_gone(term: Term) -> bool:
        if term.kind in _IN_THE_SOURCE:
            return bool(followed) and not any(may_have(repo.name, term) for repo in followed)
        return not any(fits(repo, term) for repo in config.repos)

    clauses = [terms for terms, negated in subscription.filter if not negated]
    if gone := [term for terms in clauses for term in terms if is_gone(term)]:
        reason = ", and ".join(_GONE[term.kind].format(term.value) for term in gone)
        is_whole = not followed or any(set(terms) <= set(gone) for terms in clauses)
        return DeadEnd(subscription, reason, is_whole, all(term.kind in _IN_THE_SOURCE for term in gone))
    if not followed:
        which = "public repository" if subscription.public_only else "repository"
        return DeadEnd(subscription, f"no {which} has all that it names", is_whole=True)
    return None


def _may_have_branch(connection: Connection, repo: Repo, pattern: str) -> bool:
    if not repo.is_polled:
        return False
    state = repos.load(connection, repo.name)
    stored = repos.load_refs(connection, repo.name, "branch")
    if any(names_branch(pattern, name) and is_followed(name, repo.branches, state.default_branch) for name in stored):
        return True
    if state.followed is None and not repo.branches:
        return True  # which branch is the default is not known yet
    # A pattern can match a branch that is yet to be made, and one that is newly followed has not been read.
    is_open = has_wildcard(pattern) or state.followed is None or json.loads(state.followed) != repo.branches
    return is_open and (
        is_followed(pattern, repo.branches, state.default_branch)
        or any(names_branch(pattern, wanted) for wanted in repo.branches)
    )


def _may_have_owner(connection: Connection, repo: Repo, owner: str) -> bool:
    state = repos.load(connection, repo.name)
    if repo.is_polled and (state.followed is None or state.lacks_evidence or state.warning):
        return True  # the file may be yet to be read
    return (
        owner in Codeowners(repo_files.load(connection, repo_files.CODEOWNERS, [repo.name]).get(repo.name, "")).owners
    )


_IN_THE_SOURCE = {"branch": _may_have_branch, "owner": _may_have_owner}


def tell_dead_ends(context: Context, wording: Wording, is_start: bool) -> None:
    """Queues one notice for each. Areas and repositories are judged only when a process starts.

    A subscription that is made later may name one that only a newer replica knows.
    """
    with context.database.read() as connection:
        dead_ends = [
            each for each in find_dead_ends(context.config, connection) if is_start or each.is_about_the_source
        ]
    if not (dead_ends or is_start):
        return
    by_topic = {f"{_TOPIC}{dead_end.subscription.id} {dead_end.reason}": dead_end for dead_end in dead_ends}
    with context.database.write() as connection:
        if is_start:
            outbox.forget_topics(connection, _TOPIC, but=by_topic)
        for topic, (subscription, reason, is_whole, _) in by_topic.items():
            content = notices.dead_end_notice(wording.filter(subscription.filter), reason, is_whole)
            is_public = subscription.public_only or subscription.made_while_shared
            discreet = notices.discreet_dead_end_notice(is_whole)
            outbox.tell_once(connection, subscription.address, topic, content, [] if is_public else None, discreet)
