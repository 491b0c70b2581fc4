"""`subscribe #123`: what such a subscription names."""

from bot.core.errors import QuestionError
from bot.core.language.phrases import word_set
from bot.core.query.query import Filter, Query, Term, only, terms_of
from bot.core.query.timespans import Window
from bot.services.history.references import lookup, number_in
from bot.services.history.scope import Scope

# A watch tells of all these anyway, so "tell me when #12 is reverted or released" asks for nothing more.
_EVENTS = word_set("""
    revert reverts reverted reland relands relanded fix fixes fixed backport backports backported copied picked
    cherry-picked release released releases ship ships shipped land lands landed merged until happens
""")
_SHA_DIGITS = 12


def watches_asked_for(scope: Scope, query: Query) -> list[Filter]:
    """One for each change, which names it and its repository. A number may be that of a review yet to land."""
    for clause in query.filter:
        others = [term for term in clause.terms if not _belongs(term)]
        if clause.negated or others:
            raise QuestionError("A watch is of a whole change, so it takes no other terms but a repository.")
    if query.window != Window() or query.count or query.cadence not in (None, "live"):
        raise QuestionError("A watch of one change tells as things happen, so it takes no time, count or cadence.")
    return list(dict.fromkeys(_watch(scope, text, query.filter) for text in terms_of(query.filter, "commit")))


def _belongs(term: Term) -> bool:
    return term.kind in ("commit", "repo") or (term.kind in ("flag", "text") and term.value.casefold() in _EVENTS)


def _watch(scope: Scope, reference: str, clauses: Filter) -> Filter:
    hosts = {name: scope.hosts[name] for name in terms_of(clauses, "repo") or scope.hosts}
    found = [commit for commit in lookup(scope.history, hosts, reference) if scope.sees(commit.id)]
    numbers = {name: number for name, host in hosts.items() if (number := number_in(name, host, reference)) is not None}
    repos = list(dict.fromkeys(commit.repo for commit in found)) or list(numbers)
    if not repos:
        raise QuestionError(f"I know no commit “{reference}”, so nothing is watched.")
    if repos[1:]:
        raise QuestionError(f"Say which repository {reference} is of, as in “subscribe {reference} repo:{repos[0]}”.")
    if (number := numbers.get(repos[0])) is None and len({commit.sha for commit in found}) > 1:
        raise QuestionError(f"“{reference}” names several commits. Give the whole SHA of one.")
    name = found[0].sha[:_SHA_DIGITS] if number is None else f"#{number}"
    return (only("commit", name), only("repo", repos[0]))
