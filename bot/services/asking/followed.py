"""What a channel follows, as one asker may see it."""

from collections.abc import Sequence

from bot.core.errors import QuestionError
from bot.core.index.subscriptions import Subscription
from bot.core.query.query import Clause, Filter, Term, only
from bot.core.query.typed_question import OUT_OF_DATE, TypedQuestion, mark_of
from bot.services.history.scope import Scope
from bot.services.history.spelling import without_hidden
from bot.store.delivery.channels import Addresses


def subscriptions_of(scope: Scope, addresses: Sequence[str]) -> list[Subscription]:
    """All of the channel's, whether or not they are in sight. `addresses` begins with its id."""
    if not addresses:
        return []
    names = Addresses(scope.connection).of(addresses[0])
    return scope.context.subscriptions(scope.history).of([*addresses, *names])


def is_in_sight(scope: Scope, subscription: Subscription) -> bool:
    if subscription.in_sight and subscription.in_sight <= scope.repos.keys():
        return True
    return names_nothing_hidden(scope, subscription.filter, is_by_an_outsider=subscription.public_only)


def names_nothing_hidden(scope: Scope, clauses: Filter, is_by_an_outsider: bool = False) -> bool:
    """A member's word, path or name may come from a private repository, unless a commit in sight has it too."""

    def is_known(term: Term) -> bool:
        match term.kind:
            case "repo":
                return term.value in scope.repos
            case "area":
                return bool(scope.rules(term.value))
            case "flag":
                return True
            case _:
                return is_by_an_outsider or bool(scope.select((Clause((term,)),), scope.stored))

    return not scope.context.hidden or all(is_known(term) for clause in clauses for term in clause.terms)


def followed_filters(scope: Scope, addresses: Sequence[str], typed: TypedQuestion) -> list[Filter]:
    """What a question that names nothing is about: what the channel follows, or did when the button was made."""
    if typed.filters is None:
        in_view = [each for each in subscriptions_of(scope, addresses) if is_in_sight(scope, each)]
        wanted = [each for each in in_view if not each.is_of_a_change and typed.cadence in (None, each.cadence)]
        return scope.following(list(dict.fromkeys(subscription.filter for subscription in wanted))) or [()]
    public = (only("repo", *sorted(scope.context.whole.public_repos)),)
    marked = {
        mark_of(clauses): clauses
        for subscription in subscriptions_of(scope, addresses)
        for clauses in (subscription.filter, subscription.filter + public)
    }
    try:
        filters = [marked[each] if isinstance(each, str) else each for each in typed.filters]
    except KeyError:
        raise QuestionError(OUT_OF_DATE) from None
    if in_sight := without_hidden(scope, filters):
        return scope.following(in_sight)
    raise QuestionError("Nothing that this button asks for is open to you, or it is out of date. Ask again.")
