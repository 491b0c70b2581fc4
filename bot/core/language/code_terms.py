"""Names in the code and lines of a file: `removed:--old-flag`, `who renamed read_all`, `who last changed io.c:12`."""

import re

from bot.core.code.names import as_typed, looks_like_code
from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import ALWAYS_CHAT, AUXILIARIES, QUESTION_WORDS
from bot.core.language.phrases import word_set
from bot.core.language.sentence import Sentence
from bot.core.query.query import CODE_KINDS, RELEASE_BEFORE, CodeKind, Term

_PREFIX = re.compile(rf"({'|'.join(CODE_KINDS)}):(?!:|//)(.*)", re.IGNORECASE)
_NUMBERS = re.compile(r"(\d{1,9})(-L?\d+)?")
_LINE = re.compile(rf"(?<=\w)(?::L?|#L|\(){_NUMBERS.pattern}[\w:)-]*$")
_FUNCTIONS = word_set("function method func fn")
_NOUNS = _FUNCTIONS | word_set("flag option pass class struct type macro symbol variable constant identifier key name")
_CHANGING = word_set("changed change touched touch modified modify edited edit updated wrote written blame")
_ASKING: dict[tuple[CodeKind, ...], frozenset[str]] = {
    ("removed",): word_set("removed remove deleted delete dropped drop disappear disappeared gone replaced replaces"),
    ("added",): word_set("added add introduced introduce created create appear appeared"),
    ("added", "removed"): word_set("happened became renamed rename exist exists still"),
    ("code",): _CHANGING,
}
_WRITING = _CHANGING | _ASKING["added",]
_OF_THE_QUESTION = _NOUNS.union(*_ASKING.values(), ["who", "away", "first", "last", "code", "codebase", "get", "got"])


def read_prefixed(sentence: Sentence, at: int) -> bool:
    if not sentence.is_unread(at) or not (found := _PREFIX.fullmatch(sentence.text(at))):
        return False
    kind, end = next(kind for kind in CODE_KINDS if kind == found[1].lower()), at + (1 if found[2] else 2)
    text = found[2] or sentence.text(at + 1)
    if kind == "line":
        if not re.fullmatch(r".+:[0-9]{1,9}", text):
            raise QuestionError("“line:” needs a file and a number, as in line:src/main.c:12.")
        return sentence.mark_term(at, end, Term(kind, text))
    if not (name := as_typed(text)):
        raise QuestionError(f"“{text}” is no name: one has 2 to 100 ASCII letters, digits, “_”, “-” and “*”.")
    _note_the_qualifier(sentence, text, name)
    return sentence.mark_term(at, end, Term(kind, name))


def _note_the_qualifier(sentence: Sentence, text: str, name: str) -> None:
    """`Reader::open` finds every `open`."""
    if qualifier := text.rpartition(name)[0].lstrip("-"):
        sentence.note(set_aside=(*sentence.query.set_aside, qualifier))


def read_name(sentence: Sentence, at: int) -> bool:
    """The names that are all that a question is about, with the words that ask what became of them."""
    keys, text, vocabulary = sentence.keys, sentence.text(at), sentence.vocabulary
    beside = {keys[at - 1], keys[at + 1]}
    if not (asked := _what_is_asked(sentence, is_of_a_function=bool(beside & _FUNCTIONS))):
        return False
    if keys[at] in ALWAYS_CHAT or _is_of_the_question(keys, at) or not sentence.is_unread(at):
        return False
    others = [n for n in range(len(keys)) if n != at and sentence.is_unknown(n) and not _is_of_the_question(keys, n)]
    if not (name := as_typed(text)) or (others and asked == ("code",)):
        return False
    if not all(_is_a_known_name(sentence, each) for each in others):
        return False
    # `WebGPU` may be a topic of messages, but these are for the code even where there is none.
    is_certain = text.startswith("--") or "::" in text or "_" in name
    if not (is_certain or looks_like_code(name.encode()) or beside & _NOUNS):
        # Any word may come into a comment, but few leave the code altogether.
        is_of_its_end = "removed" in asked and sentence.has("when", "who", "why") and not others
        if not (is_of_its_end and vocabulary.code_has(Term("removed", name))) or vocabulary.is_person(name):
            return False
    if asked == ("code",):
        is_certain = is_certain and bool(beside & _NOUNS)
        asked = ("function",) if vocabulary.code_has(Term("function", name)) else asked
    elif asked == ("added",) and name.isalpha() and name.islower() and vocabulary.code_has(Term("function", name)):
        asked = ("function",)  # some comment has had the plain word for longer
        sentence.note(count=1, order="oldest")
    return (is_certain or vocabulary.code_has(Term("code", name))) and _mark_names(sentence, [at, *others], asked)


def _is_of_the_question(keys: list[str], at: int) -> bool:
    return keys[at] in _OF_THE_QUESTION or (keys[at] in ("release", "version") and keys[at - 1] in ("which", "what"))


def _is_a_known_name(sentence: Sentence, at: int) -> bool:
    name = as_typed(text := sentence.text(at)) or ""
    is_like_code = text.startswith("--") or looks_like_code(name.encode())
    return bool(name) and is_like_code and sentence.vocabulary.code_has(Term("code", name))


def _what_is_asked(sentence: Sentence, is_of_a_function: bool) -> tuple[CodeKind, ...] | None:
    """`remove read_all` is a search for a title, and `what changed with read_all` for messages, which say why."""
    asked = next((kinds for kinds, words in _ASKING.items() if sentence.has(*words)), None)
    if asked == ("code",):
        return asked if is_of_a_function or sentence.has("who", "when", "blame") else None
    return asked if sentence.has("who", *QUESTION_WORDS, *AUXILIARIES) else None


def _mark_names(sentence: Sentence, places: list[int], kinds: tuple[CodeKind, ...]) -> bool:
    """A commit may do any of these to any of them."""
    is_of_a_change = kinds[0] in ("added", "removed") or sentence.query.order == "oldest"
    for place, key in enumerate(sentence.keys):
        if key in _NOUNS or (is_of_a_change and _is_of_the_question(sentence.keys, place)) or key == "blame":
            sentence.mark(place, place + 1, "CHAT")
    for at in sorted(places, reverse=True):
        name = as_typed(sentence.text(at)) or ""
        _note_the_qualifier(sentence, sentence.text(at), name)
        if at < max(places):
            sentence.insert(at + 1, "or")
        for kind in kinds[1:]:
            sentence.insert(at + 1, Term(kind, name))
            sentence.insert(at + 1, "or")
        sentence.mark_term(at, at + 1, Term(kinds[0], name))
    return True


def settle_lines(sentence: Sentence) -> None:
    """Asked who or when, a file with a number is that line. Otherwise it is the file, and the answer says so."""
    keys = sentence.keys
    is_of_one = sentence.query.verb == "who" or sentence.has("when", "which", "why", "last")
    is_asked = not sentence.verb.takes_cadence and (sentence.has("blame") or (is_of_one and sentence.has(*_WRITING)))
    for at, token in enumerate(sentence.tokens):
        found, path = _LINE.search(token.text), _file_at(sentence, at, is_asked)
        if not path or not (found := found or _worded_line(sentence)):
            continue
        if left_out := found[2] if is_asked else found[0]:
            sentence.note(set_aside=(*sentence.query.set_aside, left_out))
        if is_asked:
            sentence.mark_term(at, at + 1, Term("line", f"{path}:{found[1]}"))
    if not sentence.has("LINE"):
        return
    keys[:] = ["CHAT" if key in _WRITING or key == "last" else key for key in keys]
    if sentence.query.verb == "who":
        sentence.note(verb="list")
    for token in sentence.tokens:  # a release has lines that are older than the one before it
        if token.term and token.term.kind == "range":
            token.term = Term("range", token.term.value.removeprefix(RELEASE_BEFORE))


def _file_at(sentence: Sentence, at: int, is_asked: bool) -> str | None:
    """With no extension, as in `Makefile:3`, only the question shows that it is a file."""
    token = sentence.tokens[at]
    if token.term and token.term.kind == "path":
        return _LINE.sub("", token.term.value)
    is_placed = _LINE.search(token.text) or sentence.has("line", "lines")
    name = _LINE.sub("", token.text)
    return name if is_asked and is_placed and sentence.is_unknown(at) and sentence.vocabulary.is_path(name) else None


def _worded_line(sentence: Sentence) -> re.Match[str] | None:
    for at, key in enumerate(sentence.keys):
        if key in ("line", "lines") and (found := re.fullmatch(rf"\w+ {_NUMBERS.pattern}", sentence.text(at, at + 2))):
            sentence.keys[at : at + 2] = "CHAT", "CHAT"
            return found
    return None


def settle_loose_words(sentence: Sentence) -> None:
    """A word that no message has, but the code does, is looked for there."""
    vocabulary = sentence.vocabulary
    for token in () if sentence.verb.takes_cadence else sentence.tokens:
        name = as_typed(token.text) if token.is_loose and "." not in token.text else None
        if not name or ("*" not in name and vocabulary.is_in_messages(token.text)):
            continue
        if vocabulary.code_has(term := Term("code", name)):
            token.term, token.is_loose = term, False
            _note_the_qualifier(sentence, token.text, name)
