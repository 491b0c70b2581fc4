"""From the terms of a sentence, and the words between them, to a filter."""

from dataclasses import dataclass, field

from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import CHANGE_VERBS, DETERMINERS, PLURAL_NOUNS, PREPOSITIONS
from bot.core.language.sentence import Sentence
from bot.core.query.query import RELEASE_BEFORE, Clause, Filter, Term, TermKind

# A commit has one author and one repository, and several areas or branches mean any of them.
_ANY_OF: frozenset[TermKind] = frozenset(("area", "owner", "author", "repo", "branch", "commit"))
_CONJUNCTIONS = ("or", "nor", "and", "plus", ",")
_OPENING_A_LIST = ("except", "excluding", "exclude", "without")
# "Dma and tiling" is a list, but commits "mentioning dma and tiling" have both, and "tile and fuse" is one thing.
_HAVING = ("mention", "mentions", "mentioning", "containing", "contain", "contains", "words")
# They may stand inside a list.
_WITHIN_A_LIST = DETERMINERS | PLURAL_NOUNS | {*_CONJUNCTIONS, "'s", "also", "folder", "file", "files", "either"}


@dataclass
class _Group:
    """The terms of one list, as in `a, b or c`."""

    terms: list[Term]
    # The word that rules them out, if any.
    negation: str
    conjunctions: set[str] = field(default_factory=set)

    @property
    def negated(self) -> bool:
        return bool(self.negation)


def filter_of(sentence: Sentence) -> Filter:
    groups: list[_Group] = []
    between: list[str] = []
    negation = ""
    for at, token in enumerate(sentence.tokens):
        key = sentence.keys[at]
        if key == "NOT":
            negation = token.text
        elif key == "TIME" and negation:
            raise QuestionError(f"“{negation}” cannot rule out a time. Try “before” or “since”.")
        if not token.term:
            between.append(key)
            continue
        if negation and "or" in between and groups and not groups[-1].negated:
            raise QuestionError(f"“or {negation}” is more than I can combine. Ask it as two questions.")
        if groups and not negation and _continues(sentence, groups[-1], between, token.term):
            groups[-1].terms.append(token.term)
            groups[-1].conjunctions.update(between)
        else:
            groups.append(_Group([token.term], negation.casefold()))
        between, negation = [], ""
    if negation:
        raise QuestionError(f"“{negation}” needs something after it, as in “no bots” or “not test/”.")
    return _merged(groups, keep_areas_apart=_asks_for_both(sentence))


def _continues(sentence: Sentence, group: _Group, between: list[str], term: Term) -> bool:
    """Whether the term is the next of a list, which means any of them, and after a negation none."""
    if "TIME" in between:
        return False
    if "or" in between or "nor" in between:
        return True
    last = group.terms[-1]
    is_alike = last.kind == term.kind
    if is_alike and not between and group.negation in _OPENING_A_LIST:
        return term.kind != "text"
    allowed = _WITHIN_A_LIST | PREPOSITIONS if is_alike and not group.negated else _WITHIN_A_LIST
    if not (conjunctions := set(between) & set(_CONJUNCTIONS)) or not allowed.issuperset(between):
        return False
    if group.negated:
        return is_alike or term.kind == "flag" or ("and" in conjunctions and term.kind in ("path", "text"))
    if _asks_for_both(sentence):
        return False
    if is_alike and term.kind == "text" and "," not in conjunctions | group.conjunctions:
        return not sentence.has(*_HAVING) and not sentence.vocabulary.is_phrase(f"{last.value} and {term.value}")
    if is_alike:
        return term.kind != "range" or all(each.value.startswith(RELEASE_BEFORE) for each in (last, term))
    return "and" in conjunctions and _is_a_place(sentence, last) and _is_a_place(sentence, term)


def _is_a_place(sentence: Sentence, term: Term) -> bool:
    is_a_name = term.kind == "text" and term.value.isalnum() and sentence.vocabulary.is_path(term.value)
    return term.kind in ("area", "path") or is_a_name


def _asks_for_both(sentence: Sentence) -> bool:
    """`touching both a and b`, where `show both a and b` is still a list."""
    keys = sentence.keys
    before = keys[keys.index("both") - 1] if "both" in keys else ""
    return before in CHANGE_VERBS or before in ("change", "in", "with", *_HAVING)


def _merged(groups: list[_Group], keep_areas_apart: bool) -> Filter:
    clauses: list[Clause] = []
    places: dict[TermKind, int] = {}
    for group in groups:
        terms = tuple(dict.fromkeys(group.terms))
        kind = terms[0].kind
        if group.negated:
            clauses += [Clause((_ruled_out(term),), negated=True) for term in terms]
        elif kind not in _ANY_OF or any(term.kind != kind for term in terms) or (kind == "area" and keep_areas_apart):
            clauses.append(Clause(terms))
        elif kind in places:
            clauses[places[kind]] = Clause(tuple(dict.fromkeys((*clauses[places[kind]].terms, *terms))))
        else:
            places[kind] = len(clauses)
            clauses.append(Clause(terms))
    return tuple(dict.fromkeys(clauses))


def _ruled_out(term: Term) -> Term:
    """What is `in` a release is what it added, but what is `not in` it is all that it lacks."""
    return term._replace(value=term.value.removeprefix(RELEASE_BEFORE)) if term.kind == "range" else term
