"""Names in the code and lines of a file: `removed:--old-flag`, `who renamed read_all`, `who last changed io.c:12`."""

import re

from bot.core.code.names import as_typed, looks_like_code
from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import ALWAYS_CHAT, AUXILIARIES, QUESTION_WORDS
from bot.core.language.phrases import word_set
from bot.core.language.sentence import Sentence
from bot.core.query.query import CODE_KINDS, CodeKind, Term

_PREFIX = re.compile(rf"({'|'.join(CODE_KINDS)}):(?!:|//)(.*)", re.IGNORECASE)
_LINE = re.compile(r"(?<=\w)(?::L?|#L|\()(\d{1,9})[\w:)-]*$")
_FUNCTIONS = word_set("function method func fn")
_NOUNS = _FUNCTIONS | word_set("flag option pass class struct type macro symbol variable constant identifier key name")
_CHANGING = word_set("changed change touched touch modified modify edited edit updated wrote written blame")
_ASKING: dict[tuple[CodeKind, ...], frozenset[str]] = {
    ("removed",): word_set("removed remove deleted delete dropped drop disappear disappeared gone replaced replaces"),
    ("added",): word_set("added add introduced introduce created create appear appeared"),
    ("added", "removed"): word_set("happened became renamed rename exist exists still"),
    ("code",): _CHANGING,
}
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
    """A name that is all that a question is about, with the words that ask what became of it."""
    keys, text, vocabulary = sentence.keys, sentence.text(at), sentence.vocabulary
    beside = {keys[at - 1], keys[at + 1]}
    if not (asked := _what_is_asked(sentence, is_of_a_function=bool(beside & _FUNCTIONS))):
        return False
    if keys[at] in ALWAYS_CHAT or keys[at] in _OF_THE_QUESTION or not sentence.is_unread(at):
        return False
    others = (each for each in range(len(sentence.tokens)) if each != at and keys[each] not in _OF_THE_QUESTION)
    if not (name := as_typed(text)) or any(map(sentence.is_unknown, others)):
        return False
    # `WebGPU` may be a topic of messages, but these are for the code even where there is none.
    is_certain = text.startswith("--") or "::" in text or "_" in name
    if not (is_certain or looks_like_code(name.encode()) or beside & _NOUNS):
        return False
    if asked == ("code",):
        is_certain = is_certain and bool(beside & _NOUNS)
        asked = ("function",) if vocabulary.is_function(name) else asked
    elif asked == ("added",) and name.isalpha() and name.islower() and vocabulary.is_function(name):
        asked = ("function",)  # some comment has had the plain word for longer
        sentence.note(count=1, order="oldest")
    return (is_certain or vocabulary.is_in_code(name)) and _mark_name(sentence, at, name, asked)


def _what_is_asked(sentence: Sentence, is_of_a_function: bool) -> tuple[CodeKind, ...] | None:
    """`remove read_all` is a search for a title, and `what changed with read_all` for messages, which say why."""
    asked = next((kinds for kinds, words in _ASKING.items() if sentence.has(*words)), None)
    if asked == ("code",):
        return asked if is_of_a_function or sentence.has("who", "when", "blame") else None
    return asked if sentence.has("who", *QUESTION_WORDS, *AUXILIARIES) else None


def _mark_name(sentence: Sentence, at: int, name: str, kinds: tuple[CodeKind, ...]) -> bool:
    is_of_a_change = kinds[0] in ("added", "removed") or sentence.query.order == "oldest"
    for place, key in enumerate(sentence.keys):
        if key in _NOUNS or (is_of_a_change and key in _OF_THE_QUESTION) or key == "blame":
            sentence.mark(place, place + 1, "CHAT")
    _note_the_qualifier(sentence, sentence.text(at), name)
    for kind in kinds[1:]:
        sentence.insert(at + 1, Term(kind, name))
        sentence.insert(at + 1, "or")
    return sentence.mark_term(at, at + 1, Term(kinds[0], name))


def settle_lines(sentence: Sentence) -> None:
    """Asked who or when, a file with a number is that line. Otherwise it is the file, and the answer says so."""
    keys = sentence.keys
    if "PATH" not in keys:
        return None
    at = keys.index("PATH")
    token, word = sentence.tokens[at], keys.index("line") if "line" in keys else None
    if found := _LINE.search(token.text):
        number, typed = found[1], found[0]
    elif word is not None and keys[word + 1].isdecimal():
        number, typed = keys[word + 1][:9], sentence.text(word, word + 2)
        sentence.mark(word, word + 2, "CHAT")
        at = keys.index("PATH")
    else:
        return None
    is_of_one = sentence.query.verb == "who" or sentence.has("when", "which", "why", "last")
    is_asked = sentence.has("blame") or (is_of_one and sentence.has(*_CHANGING))
    if not (is_asked and token.term) or sentence.verb.takes_cadence:
        return sentence.note(set_aside=(*sentence.query.set_aside, typed))
    sentence.mark_term(at, at + 1, Term("line", f"{token.term.value}:{number}"))
    keys[:] = ["CHAT" if key in _CHANGING or key == "last" else key for key in keys]
    return sentence.note(verb="list") if sentence.query.verb == "who" else None


def settle_loose_words(sentence: Sentence) -> None:
    """A word that no message has, but the code does, is looked for there."""
    vocabulary = sentence.vocabulary
    for token in () if sentence.verb.takes_cadence else sentence.tokens:
        name = as_typed(token.text) if token.is_loose and "." not in token.text else None
        if name and ("*" in name or not vocabulary.is_in_messages(token.text)) and vocabulary.is_in_code(name):
            token.term, token.is_loose = Term("code", name), False
            _note_the_qualifier(sentence, token.text, name)
