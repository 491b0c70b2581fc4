"""People, areas and ranges by the names that one scope knows them by."""

from collections.abc import Iterable

from pyroaring import BitMap

from bot.core.commits.people import Person
from bot.core.index.postings import author_label, union
from bot.core.query.query import Filter, Term
from bot.services.history.scope import Scope


def without_hidden(scope: Scope, filters: Iterable[Filter]) -> list[Filter]:
    """Without the areas and repositories that are out of sight, whose very names may be private."""

    def is_in_sight(term: Term) -> bool:
        if term.kind == "area":
            return bool(scope.rules(term.value))
        return term.kind != "repo" or term.value in scope.repos

    pruned = [[c._replace(terms=tuple(filter(is_in_sight, c.terms))) for c in clauses] for clauses in filters]
    possible = [clauses for clauses in pruned if all(clause.terms or clause.negated for clause in clauses)]
    return list(dict.fromkeys(tuple(clause for clause in clauses if clause.terms) for clauses in possible))


def spelt_out(scope: Scope, clauses: Filter) -> Filter:
    """With the people and the ends of ranges that were meant, for showing to the asker."""

    def spell(term: Term) -> list[Term]:
        if term.kind == "author":
            names = [person.name for person in find_people(scope, term.value)]
            return [Term("author", name) for name in names] or [term]
        if term.kind == "range":
            return [Term("range", label) for label, _ in scope.spans(term.value, clauses)]
        return [term]

    return tuple(
        clause._replace(terms=tuple(dict.fromkeys(new for term in clause.terms for new in spell(term))))
        for clause in clauses
    )


def written_by(scope: Scope, person: Person) -> BitMap:
    return scope.commits & union(scope.with_label(author_label(number)) for number in person.author_ids)


def find_people(scope: Scope, name: str) -> list[Person]:
    return sorted(
        (person for person in scope.people.find(name) if written_by(scope, person)), key=lambda person: person.name
    )
