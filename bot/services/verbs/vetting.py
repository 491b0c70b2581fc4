"""Whether a subscription can be saved as it was understood."""

from bot.core.commits.kinds import KINDS
from bot.core.errors import QuestionError
from bot.core.language.typed_text import joined
from bot.core.query.query import Clause, Filter, Query, Term, has_kind, names_branch, terms_of
from bot.core.query.timespans import WEEK, Window
from bot.core.reports.subscription_list import Doubt
from bot.services.asking import corrections
from bot.services.asking.question import Question
from bot.services.history.scope import Scope
from bot.services.history.spelling import spelt_out

_WEEKS_LOOKED_BACK = 12
# In a shorter history, a path that no commit has touched is no sign of a mistake.
_COMMITS_TO_JUDGE_BY = 50


def refuse_the_impossible(question: Question, query: Query) -> None:
    scope = question.scope
    if not query.filter:
        verb = "subscribe me to" if query.is_personal else "subscribe"
        example = next((rule.name for rule in scope.rules()), "docs/")
        everything = " ".join([verb, *(f"repo:{name}" for name in list(scope.repos)[:10])])
        raise QuestionError(f"Say what to follow, as in “{verb} {example}”, or “{everything}” for everything.")
    if query.is_of_some:
        raise QuestionError("A subscription follows every commit that matches, so it takes no count or order.")
    if query.has_period or has_kind(query.filter, "commit"):
        raise QuestionError(
            "A subscription follows what lands from now on, so it takes no time or range, and leaves out no one commit."
        )
    if has_kind(query.filter, "line"):
        raise QuestionError("A line's number does not last. Follow its function, as in function:NAME.")
    if any(term.kind == "flag" and KINDS[term.value].is_hindsight for clause in query.filter for term in clause.terms):
        raise QuestionError("No commit is reverted yet when it lands. Follow “reverts” instead.", "subscribe reverts")


def doubt_about(question: Question, query: Query) -> Doubt | None:
    """A word that was left over, or a filter that may never fire."""
    scope = question.scope
    never_matched = corrections.unmatched(scope, query.filter)
    unmatched = tuple(clause for clause in never_matched if _is_suspect(scope, clause, query.loose))
    is_contradictory = _rules_itself_out(scope, query.filter) or _never_met(scope, query.filter)
    if not (query.loose or query.set_aside or unmatched or is_contradictory):
        return None
    mended = corrections.correction(question, unmatched) if unmatched else None
    suggestions = tuple(filter(None, [mended, _without_loose_words(question, query)]))
    spelt, rate = spelt_out(scope, query.filter), per_week(question, query.filter)
    return Doubt(
        question.typed.text, spelt, rate, query.loose, query.set_aside, unmatched, is_contradictory, suggestions
    )


def per_week(question: Question, clauses: Filter) -> float:
    recent = question.scope.within(Window(question.now - _WEEKS_LOOKED_BACK * WEEK))
    return len(question.scope.select(clauses, recent)) / _WEEKS_LOOKED_BACK


def _is_suspect(scope: Scope, never_matched: Clause, loose: tuple[str, ...]) -> bool:
    def is_suspect(term: Term) -> bool:
        match term.kind:
            case "text":  # quotes say that it is meant
                return term.value in loose
            case "author":
                return bool(scope.commits)
            case "branch":
                followed = [pattern for name in scope.repos for pattern in scope.context.repos[name].branches]
                return not any(names_branch(each, term.value) or names_branch(term.value, each) for each in followed)
            case _:
                return len(scope.commits) >= _COMMITS_TO_JUDGE_BY

    return all(map(is_suspect, never_matched.terms))


def _rules_itself_out(scope: Scope, clauses: Filter) -> bool:
    """As `docs/ not docs/` does, or an area in a repository that has none of that name."""
    ruled_out = {term for clause in clauses if clause.negated for term in clause.terms}
    repos = {name for name in terms_of(clauses, "repo") or scope.repos if Term("repo", name) not in ruled_out}

    def can_match(term: Term) -> bool:
        is_elsewhere = term.kind == "area" and repos.isdisjoint(rule.repo for rule in scope.rules(term.value))
        return term not in ruled_out and not is_elsewhere

    return not repos or not all(any(map(can_match, clause.terms)) for clause in clauses if not clause.negated)


def _never_met(scope: Scope, clauses: Filter) -> bool:
    """Each clause has matched commits, but never the same one. An area may simply have had no revert yet."""
    lasting = tuple(clause for clause in clauses if clause.terms[0].kind not in ("flag", "added", "removed"))
    has_each_matched = len(lasting) > 1 and all(scope.select((each,), scope.commits) for each in lasting)
    return has_each_matched and not scope.select(lasting, scope.commits)


def _without_loose_words(question: Question, query: Query) -> str | None:
    kept = [word for word in question.words if word.is_quoted or word.text not in query.loose]
    try:
        is_of_use = kept != question.words and bool(question.parse(kept).filter)
    except QuestionError:
        return None
    return joined(kept).rstrip(",") if is_of_use else None
