"""What a channel's subscriptions amount to."""

from collections.abc import Iterable

from bot.config import Config, Repo
from bot.core.areas.branches import takes_branch
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import Filter, Term, names_branch, only, terms_of
from bot.core.query.schedule import Cadence
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.history.spelling import without_hidden
from bot.slack.ids import is_direct


def filters_of(scope: Scope, subscriptions: Iterable[Subscription], cadence: Cadence) -> list[Filter]:
    """Those of one cadence, without what is out of the scope's sight."""
    public = (only("repo", *sorted(scope.context.whole.public_repos)),)
    wanted = (subscription for subscription in subscriptions if subscription.cadence == cadence)
    filters = (each.filter + public if each.public_only else each.filter for each in wanted)
    return scope.following(without_hidden(scope, filters))


def own_branches(context: Context, subscription: Subscription, repo: str, branches: Iterable[str]) -> list[str]:
    """Those of a repository's branches that it names, by a term or through an area."""
    rules = (rule for name in terms_of(subscription.filter, "area") for rule in context.rules_named(name))
    of_areas, typed = (
        [r.branches for r in rules if r.repo == repo and r.branches],
        terms_of(subscription.filter, "branch"),
    )
    return [
        name
        for name in (branches if of_areas or typed else ())
        if any(takes_branch(each, name) for each in of_areas) or any(names_branch(each, name) for each in typed)
    ]


def keeps_to_branches(context: Context, subscription: Subscription, repo: str) -> bool:
    """Whether it can match nothing of a repository but on the branches that it names."""
    clauses = (terms for terms, negated in subscription.filter if not negated)
    return any(all(is_of_branches(context, term, repo) for term in terms) for terms in clauses)


def is_of_branches(context: Context, term: Term, repo: str) -> bool:
    """Whether it matches a repository's commits only on certain branches."""
    if term.kind == "area":
        return all(rule.branches for rule in context.rules_named(term.value) if rule.repo == repo)
    return term.kind == "branch"


def is_promised(subscription: Subscription, repo: str) -> bool:
    """Whether a repository's commits wait while the channel may not see them, or were never to go there."""
    if subscription.is_configured:
        return True
    was_in_sight = subscription.in_sight is None or repo in subscription.in_sight
    return was_in_sight and not (subscription.public_only or is_direct(subscription.address))


def known_to(context: Context, subscriptions: Iterable[Subscription], *also: str) -> Context:
    """Only the repositories that their channel has been shown or promised, so that a notice hints at no other."""
    whole = context.whole
    own = (each.in_sight or [repo.name for repo in repos_followed(whole.config, each)] for each in subscriptions)
    return whole.showing(whole.public_repos.union(also, *own))


def repos_followed(config: Config, subscription: Subscription) -> list[Repo]:
    """Those whose commits it could match, going by the repositories and areas that it names."""
    return [
        repo
        for repo in config.repos
        if (repo.public or not subscription.public_only)
        and all(negated or any(fits(repo, term) for term in terms) for terms, negated in subscription.filter)
    ]


def fits(repo: Repo, term: Term) -> bool:
    """False for another repository's name or area."""
    if term.kind == "area":
        wanted = term.value.casefold()
        return any(name.casefold() == wanted for area in repo.areas for name in (area.name, *area.aliases))
    return term.kind != "repo" or term.value == repo.name
