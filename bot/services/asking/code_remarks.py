"""Says what of the code a question cannot go by: none at all, what is yet to be read, and what was skipped."""

from collections.abc import Callable, Iterator

from pyroaring import BitMap

from bot.core.errors import QuestionError
from bot.core.index.postings import union
from bot.core.query.query import CODE_KINDS, Filter, Query, Term, goes_by_code, has_kind, only, terms_of
from bot.render.phrases import count
from bot.services.history.code import Code
from bot.services.history.scope import Scope
from bot.store.derived.derivations import CODE


def _codes_asked(scope: Scope, clauses: Filter) -> list[Code]:
    of_areas = [rule.repo for name in terms_of(clauses, "area") for rule in scope.rules(name)]
    asked = terms_of(clauses, "repo") or of_areas or scope.repos
    return [Code(scope.history, name) for name in scope.repos if name in asked]


def _lack(scope: Scope, code: Code) -> str | None:
    """Why it has no code to answer from."""
    repo = scope.context.repos[code.repo]
    if code.is_usable:
        return None
    if code.derivation:
        done = 100 - 100 * len(code.unread) // max(1, len(scope.history.commits_of(repo.name))) if code.unread else 0
        return f"I have not read the code of {repo.name} yet ({min(done, 99)}% done)."
    why = scope.history.lags.wanted(CODE, repo.name).problem if repo.has_code else None
    why = why or ("its configuration has code = false" if repo.git else "it is not read through git")
    return f"I have no code of {repo.name}: {why}."


def refuse_without_code(scope: Scope, query: Query, may_wait: bool) -> None:
    """`may_wait`: it is enough that the code will be read."""
    if not has_kind(query.filter, *CODE_KINDS):
        return
    codes = _codes_asked(scope, query.filter)
    if not any(code.derivation if may_wait else code.is_usable for code in codes):
        term = next(term for clause in query.filter for term in clause.terms if term.kind in CODE_KINDS)
        instead = term.value.rpartition(":")[0] if term.kind == "line" else f'"{term.value.strip("*-_")}"'
        raise QuestionError(
            " ".join(_lack(scope, code) or "" for code in codes[:3]), instead if instead != '""' else "help"
        )


def on_the_code(scope: Scope, query: Query, candidates: Callable[[Filter], BitMap]) -> list[str]:
    """`candidates` gives the commits of the question's time that match a filter."""
    is_of_names = has_kind(query.filter, *CODE_KINDS)
    if not (goes_by_code(query.filter) or query.verb in ("notes", "digest", "suspects")):
        return []
    codes = _codes_asked(scope, query.filter)
    lacks = [lack for code in codes if (code.derivation or goes_by_code(query.filter)) and (lack := _lack(scope, code))]
    if lacks and not is_of_names:
        lacks.append("Without it I go by messages alone.")
    usable = [code for code in codes if code.is_usable]
    unread = union([code.unread for code in usable])
    skipped = union([scope.history.code_progress(code.repo).incomplete for code in usable])
    if unread or skipped:
        asked = candidates(tuple(clause for clause in query.filter if not goes_by_code((clause,))))
        if unread := unread & asked:
            lacks.append(f"I have yet to read the code of {count(len(unread), 'new commit')}.")
        if (skipped := skipped & asked) and goes_by_code(query.filter):
            lacks.append(f"In {count(len(skipped), 'commit')} I could not read a file that is missing or too large.")
    return (lacks + [said for code in usable for said in _comebacks(scope, code, query.filter)])[-5:]


def _comebacks(scope: Scope, code: Code, clauses: Filter) -> Iterator[str]:
    """A removal alone would suggest that the name is gone."""
    for name in terms_of(clauses, "removed"):
        if "*" not in name and name not in terms_of(clauses, "added"):
            line = scope.repos[code.repo].main_line & scope.commits
            added, removed = (code.matching(Term(kind, name), line) & line for kind in ("added", "removed"))
            if added and removed and added.max() > removed.max():
                yield f"{name} has since come back into the code of {code.repo}."


def on_finding_nothing(scope: Scope, clauses: Filter) -> Iterator[str]:
    """Of each name or line that no commit at all matches."""

    def has(term: Term) -> bool:
        return bool(scope.select((only(term.kind, term.value),), scope.stored | scope.tagged))

    for terms, negated in clauses:
        kind, value = terms[0]
        if negated or not all(term.kind in CODE_KINDS for term in terms) or any(map(has, terms)):
            continue
        if kind == "line":
            yield f"No file named {value.rpartition(':')[0]} has a line {value.rpartition(':')[2]} now."
        elif kind == "removed" and has(Term("added", value)):
            yield f"{value} is still in the code."
        elif kind == "function":
            yield f"I know no function named {value}."
        elif has(Term("code", value)):
            yield f"Changed lines have had {value}, but I did not see it come into a source file or leave the last."
        else:
            yield f"No changed line has had {value}. I keep no name from a generated file, nor one like a secret."
