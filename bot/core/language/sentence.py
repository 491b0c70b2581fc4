"""A question while it is being read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from bot.core.language.chat.chat_words import COULD_BE_CHAT, SIGNS_OF_TALK
from bot.core.language.phrases import skip
from bot.core.language.typed_text import Word
from bot.core.language.verb_words import VerbWords
from bot.core.language.vocabulary import Vocabulary
from bot.core.query.query import CODE_KINDS, Query, Term

# Past either end there are only empty keys, so that a reader may look around without counting.
_MARGIN = 12
QUOTED = '"'
# The marks of what is certainly a part of the repository.
PLACES = frozenset(("AREA", "OWNER", "PATH", "REPO", "BRANCH"))
NAMES = PLACES | {"AUTHOR", "COMMIT", "FLAG", "TEXT", *map(str.upper, CODE_KINDS)}


@dataclass
class Token:
    """A word as typed, or several that a reader has taken as one."""

    text: str
    term: Term | None = None
    # For a left-over word, which was neither quoted nor known.
    is_loose: bool = False


Reader = Callable[["Sentence", int], bool]


@dataclass
class Sentence:
    """The words, which readers replace with marks for what they have read.

    A word's key is in lower case and a mark is in capitals, such as AREA or TIME. So later readers see the grammar
    of what is left: `what did ada change in AREA TIME`. A quoted word has the key `"`, and is never a keyword.
    """

    vocabulary: Vocabulary
    now: datetime
    tokens: list[Token]
    keys: list[str]
    # All that has been read but the terms, which stay in their places.
    query: Query = field(default_factory=Query)

    @classmethod
    def of(cls, words: Sequence[Word], vocabulary: Vocabulary, now: datetime) -> "Sentence":
        keys = [QUOTED if word.is_quoted else word.text.casefold() for word in words]
        return cls(vocabulary, now, [Token(word.text) for word in words], keys + [""] * _MARGIN)

    def read_with(self, *readers: Reader) -> None:
        """At each word that is still unread, the first of these that reads something has it."""
        at = 0
        while at < len(self.tokens):
            length = len(self.tokens)
            if not self.keys[at].isupper():
                for reader in readers:
                    if reader(self, at):
                        break
            if len(self.tokens) >= length:  # else a mark may have taken in the word before, and moved the next one here
                at += 1

    def mark(self, start: int, end: int, mark: str) -> bool:
        self.tokens[start:end] = [Token(self.text(start, end))]
        self.keys[start:end] = [mark]
        return True

    def mark_term(self, start: int, end: int, term: Term) -> bool:
        self.mark(start, end, term.kind.upper())
        self.tokens[start].term = term
        return True

    def insert(self, at: int, implied: Term | str) -> None:
        """A term or a word that was not typed as such."""
        self.tokens.insert(at, Token(implied.value, implied) if isinstance(implied, Term) else Token(implied))
        self.keys.insert(at, implied.kind.upper() if isinstance(implied, Term) else implied)

    def note(self, **found: Any) -> None:
        self.query = replace(self.query, **found)

    def set_aside(self, start: int, end: int) -> bool:
        """Leaves words out of the question, in such a way that the answer says so."""
        self.note(set_aside=(*self.query.set_aside, self.text(start, end)))
        return self.mark(start, end, "CHAT")

    def text(self, start: int, end: int | None = None) -> str:
        """As typed."""
        return " ".join(token.text for token in self.tokens[start : start + 1 if end is None else end])

    def has(self, *keys: str) -> bool:
        return not set(keys).isdisjoint(self.keys)

    def is_talk(self) -> bool:
        return not SIGNS_OF_TALK.isdisjoint(self.keys)

    def is_unread(self, at: int) -> bool:
        return self.keys[at] not in ("", QUOTED) and not self.keys[at].isupper()

    def is_unknown(self, at: int) -> bool:
        """Whether the word is on its way to being left over."""
        return self.keys[at] == "WORD" or (self.is_unread(at) and self.keys[at] not in COULD_BE_CHAT)

    def is_in_a_phrase(self, at: int) -> bool:
        """Whether the history joins it to an unknown word beside it, as in `python 3.11` or `dead code`."""
        before, after, is_phrase = at - 1, skip(self.keys, at + 1, "of"), self.vocabulary.is_phrase
        if self.is_unknown(after) and is_phrase(self.text(at, after + 1)):
            return True
        return self.is_unknown(before) and is_phrase(self.text(before, at + 1))

    @property
    def verb(self) -> VerbWords:
        name = self.query.verb
        return next((verb for verb in self.vocabulary.verbs if verb.name == name), VerbWords(name, ()))
