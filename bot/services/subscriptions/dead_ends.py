"""Subscriptions whose area, branch, folder, owner or repository is gone."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from bot.config import Repo
from bot.core.commits.paths import has_wildcard
from bot.core.errors import RebuildingError
from bot.core.index.subscriptions import Subscription, Subscriptions
from bot.core.query.query import Term, names_branch, terms_of
from bot.render import notices
from bot.services.context import Context
from bot.services.history.deleted_paths import Fate, PathFates
from bot.services.history.revisions import Revisions
from bot.services.history.scope import Scope
from bot.services.intake.sync import is_followed
from bot.services.subscriptions.filters import fits, known_to, repos_followed
from bot.store.delivery import outbox, watches

_TOPIC = "lapse "
_GONE = {
    "area": "there is no area “{}”",
    "repo": "there is no repository “{}”",
    "branch": "no followed branch is called “{}”",
    "owner": "CODEOWNERS does not name “{}”",
    "path": "“{}” has no file on the default branch any more",
}
# A push can take these away. Only a change of configuration takes the others.
_IN_THE_SOURCE = ("branch", "owner", "path")

# By repository, the kind of term and its value.
_Fates = Mapping[str, Mapping[str, Mapping[str, Fate]]]


class DeadEnd(NamedTuple):
    subscription: Subscription
    reason: str
    is_whole: bool  # it can never fire; otherwise only some of its alternatives are gone
    # A push can bring it about, and not only a change of configuration.
    is_about_the_source: bool = False


class _Finder:
    """Judges each distinct term, so that the subscriptions need be gone through only when a verdict changes."""

    def __init__(self, context: Context) -> None:
        self._paths = {repo: PathFates(repo) for repo in context.repos}
        self._subscriptions, self._values = Subscriptions([]), defaultdict[str, set[str]](set)
        self.stored: list[Subscription] = []

    def fates(self, scope: Scope) -> _Fates:
        if (subscriptions := scope.context.subscriptions(scope.history)) is not self._subscriptions:
            self._subscriptions = subscriptions
            self.stored = [each for each in subscriptions.all if not each.is_configured]
            self._values.clear()
            for term in (term for each in self.stored for term in _wanted(each)):
                self._values[term.kind].add(term.value)
        return {name: self._fates_in(scope, repo) for name, repo in scope.context.repos.items()}

    def _fates_in(self, scope: Scope, repo: Repo) -> dict[str, dict[str, Fate]]:
        try:
            paths = self._paths[repo.name].of(scope, self._values["path"])
        except RebuildingError:
            paths = dict.fromkeys(self._values["path"], "unknown")
        revisions = scope.repos[repo.name]
        return {
            "path": paths,
            "owner": {owner: _fate_of_owner(scope, repo, owner) for owner in self._values["owner"]},
            "branch": {
                name: "there" if _may_have_branch(revisions, repo, name) else "gone" for name in self._values["branch"]
            },
        }


def find_dead_ends(scope: Scope) -> list[DeadEnd]:
    """The dead ends among the stored subscriptions, by the scope's configuration, in force or not."""
    finder = _Finder(scope.context)
    fates = finder.fates(scope)
    return list(filter(None, (_dead_end(scope, each, fates) for each in finder.stored)))


def _wanted(subscription: Subscription) -> list[Term]:
    return [term for terms, negated in subscription.filter if not negated for term in terms]


def _dead_end(scope: Scope, subscription: Subscription, fates: _Fates, unseen: Collection[str] = ()) -> DeadEnd | None:
    """What the `unseen` repositories have or have lost does not count."""
    config = scope.context.config
    followed, branches = repos_followed(config, subscription), terms_of(subscription.filter, "branch")
    seen = [repo.name for repo in followed if repo.name not in unseen]
    defaults = [scope.repos[name].state.default_branch or "" for name in seen if branches]
    is_on_default = not branches or any(names_branch(pattern, name) for pattern in branches for name in defaults)

    def fates_of(term: Term) -> set[Fate]:
        """The term's fate in each followed repository that has ever had it."""
        if term.kind not in _IN_THE_SOURCE:
            return {"there" if any(fits(repo, term) for repo in config.repos) else "gone"}
        if term.kind == "path" and not is_on_default:
            return set()
        return {fates[name][term.kind][term.value] for name in seen} - {"never there"}

    found = {term: fates_of(term) for term in _wanted(subscription)}
    if gone := [term for term in _wanted(subscription) if found[term] and found[term] <= {"gone", "elsewhere"}]:
        reason = ", and ".join(_GONE[term.kind].format(term.value) for term in gone)
        clauses = (terms for terms, negated in subscription.filter if not negated)
        is_whole = not followed or any(all(found[term] == {"gone"} for term in terms) for terms in clauses)
        return DeadEnd(subscription, reason, is_whole, all(term.kind in _IN_THE_SOURCE for term in gone))
    if not followed:
        which = "public repository" if subscription.public_only else "repository"
        return DeadEnd(subscription, f"no {which} has all that it names", is_whole=True)
    return None


def _may_have_branch(revisions: Revisions, repo: Repo, pattern: str) -> bool:
    if not repo.is_polled:
        return False
    state, stored = revisions.state, revisions.branches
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


def _fate_of_owner(scope: Scope, repo: Repo, owner: str) -> Fate:
    state = scope.repos[repo.name].state
    if repo.is_polled and (state.followed is None or state.lacks_evidence or state.warning):
        return "unknown"  # the file may be yet to be read
    return "there" if owner in scope.history.codeowners(repo.name).owners else "gone"


class DeadEndNotices:
    """Queues one notice for each dead end, and lets one that has been mended be told again."""

    def __init__(self, context: Context) -> None:
        self._context, self._finder = context, _Finder(context)
        self._judged: object = None

    def look(self, cleared: Mapping[Subscription, Collection[str]] | None = None) -> list[Subscription]:
        """Gives those whose verdict turns on what their channel may see. If any, look again with that as `cleared`.

        Only the first look judges areas and repositories: a later subscription may name a newer replica's.
        """
        finder, is_first, cleared = self._finder, self._judged is None, cleared or {}
        with self._context.reading() as history:
            scope = Scope(self._context, history)
            fates = finder.fates(scope)
            if (judged := (fates, history.versions.subscriptions_version)) == self._judged:
                return []
            by_topic, in_doubt = {}, []
            for each in finder.stored:
                unseen = scope.repos.keys() - known_to(self._context, [each], *cleared.get(each, ())).repos.keys()
                if found := _dead_end(scope, each, fates, unseen):
                    by_topic[f"{_TOPIC}{each.id} {found.reason}"] = found
                if unseen and each not in cleared and found != _dead_end(scope, each, fates):
                    in_doubt.append(each)
            if in_doubt:
                return in_doubt
            told = set[str]().union(*watches.known(history.connection, _TOPIC).values())
        unsure = {str(each.id) for each in finder.stored if told and _is_unsure(each, fates)}
        standing = {topic for topic in told if topic in by_topic or topic.split()[1] in unsure}
        new = {t: each for t, each in by_topic.items() if t not in told and (is_first or each.is_about_the_source)}
        if new or standing != told:
            with self._context.database.write() as connection:
                outbox.forget_topics(connection, _TOPIC, but=standing | by_topic.keys())
                for topic, (subscription, reason, is_whole, _) in new.items():
                    terms = known_to(self._context, [subscription]).wording.filter(subscription.filter)
                    content = notices.dead_end_notice(terms, reason, is_whole)
                    discreet = notices.discreet_dead_end_notice(is_whole)
                    outbox.tell_once(
                        connection, subscription.address, topic, content, subscription.in_sight or None, discreet
                    )
        self._judged = judged
        return []


def _is_unsure(subscription: Subscription, fates: _Fates) -> bool:
    terms = (term for term in _wanted(subscription) if term.kind in _IN_THE_SOURCE)
    return any(of_repo[term.kind][term.value] == "unknown" for term in terms for of_repo in fates.values())
