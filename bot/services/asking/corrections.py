"""What a question that finds nothing may have meant."""

from contextlib import suppress

from bot.core.errors import QuestionError
from bot.core.language.typed_text import Word, joined
from bot.core.query.query import Filter, Term
from bot.services.asking.question import Question
from bot.services.history.scope import Scope

_OPEN_ENDED = ("text", "path", "author", "branch", "owner")


def unmatched(scope: Scope, clauses: Filter) -> Filter:
    """The clauses that no commit has ever matched."""
    open_ended = [clause for clause in clauses if not clause.negated and clause.terms[0].kind in _OPEN_ENDED]
    return tuple(clause for clause in open_ended if not scope.select((clause,), scope.commits))


def correction(question: Question, dead: Filter) -> str | None:
    """The question with its typos mended, if that leaves no word that matches nothing."""
    query = question.parse(question.words)
    doubted = {term.value: term for clause in query.filter for term in clause.terms if not clause.negated}
    surely_wrong = {term.value for clause in dead for term in clause.terms}
    mended = []
    for word in question.words:
        stem = word.text.removesuffix("'s")
        if stem in doubted and not word.is_quoted:
            new = _mended(question, doubted[stem], stem in surely_wrong)
            word = new._replace(text=new.text + word.text[len(stem) :])
        mended.append(word)
    if mended != question.words:
        with suppress(QuestionError):
            if not unmatched(question.scope, question.parse(mended).filter):
                return joined(mended)
    return None


def _mended(question: Question, term: Term, is_dead: bool) -> Word:
    vocabulary, text = question.vocabulary, term.value.casefold()
    if term.kind == "author" and is_dead:
        close = [name for name in vocabulary.name_parts() if name.startswith(text)][:10]
        return Word(next(filter(vocabulary.is_person, close), None) or vocabulary.mended(text) or term.value)
    # A word that some commit has is taken for a typo only if its letters are merely swapped.
    if (
        term.kind == "text"
        and (meant := vocabulary.mended(text))
        and (is_dead or sorted(meant.casefold()) == sorted(text))
    ):
        return Word(meant)
    if is_dead and term.kind in ("text", "path") and vocabulary.is_path(pattern := f"*{term.value.strip('/*')}*"):
        return Word(pattern)
    return Word(term.value, is_quoted=is_dead and term.kind == "path")
