"""What a question that finds nothing may have meant."""

import difflib
from contextlib import suppress

from bot.core.errors import QuestionError
from bot.core.language.query import Filter, Term
from bot.core.language.typed_text import Word
from bot.core.language.vocabulary import KEYWORDS
from bot.services.asking.question import Question
from bot.services.history.scope import Scope


def unmatched(scope: Scope, clauses: Filter) -> Filter:
    """The clauses that no commit has ever matched."""
    open_ended = [c for c in clauses if not c.negated and c.terms[0].kind in ("text", "path", "author", "branch")]
    return tuple(clause for clause in open_ended if not scope.select((clause,), scope.commits))


def correction(question: Question, dead: Filter) -> str | None:
    """The question with its typos mended, if that leaves no word that matches nothing."""
    scope = question.scope
    query = question.parse(question.words)
    suspects = {term.value: term for clause in query.filter for term in clause.terms if not clause.negated}
    surely_wrong = {term.value for clause in dead for term in clause.terms}
    areas = {name.casefold(): rule.name for rule in scope.rules() for name in (rule.name, *rule.aliases)}
    known = dict(zip(KEYWORDS, KEYWORDS, strict=True)) | areas
    mended = [
        _mended(question, word, suspects[word.text], known, word.text in surely_wrong)
        if word.text in suspects and not word.is_quoted
        else word
        for word in question.words
    ]
    if mended != question.words:
        with suppress(QuestionError):
            if not unmatched(scope, question.parse(mended).filter):
                return " ".join(map(str, mended)).replace(" ,", ",")
    return None


def _mended(question: Question, word: Word, term: Term, known: dict[str, str], is_dead: bool) -> Word:
    text = word.text.casefold()
    if term.kind == "author" and is_dead:
        names = {part.casefold() for who in question.scope.people.identities for part in who.name.split()}
        close = [name for name in sorted(names) if name.startswith(text)] + difflib.get_close_matches(text, names)
        return Word(next(filter(question.is_person, close[:10]), word.text))
    if term.kind == "text":
        # A word that some commit has is taken for a typo only if its letters are merely swapped.
        close = [
            name for name in difflib.get_close_matches(text, known, 3, 0.74) if is_dead or sorted(name) == sorted(text)
        ]
        if close:
            return Word(known[close[0]])
    if is_dead and term.kind in ("text", "path") and question.is_path(pattern := f"*{word.text.strip('/*')}*"):
        return Word(pattern)
    return Word(word.text, is_quoted=is_dead and term.kind == "path")
