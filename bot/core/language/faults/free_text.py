"""A verb followed by any text, such as a pasted log, of which only a time, a range or a prefixed name is read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from bot.core.errors import QuestionError
from bot.core.language.clauses import filter_of
from bot.core.language.faults.fault_scope import read_fault_scope
from bot.core.language.formatting import without_marks
from bot.core.language.sentence import Sentence
from bot.core.language.typed_text import MAX_QUESTION_LENGTH, Word, as_typed, split_words, without_punctuation
from bot.core.language.verb_words import VerbWords
from bot.core.language.vocabulary import Vocabulary
from bot.core.query.query import Query

MAX_FREE_TEXT_LENGTH = 40_000

_FENCE = "```"
_PREAMBLE = (
    r"\s*(?:/commits\s+)?"
    r"(?:(?:please|hey|hi|so|help|find|show|list|give|tell|me|us|the|any|anyone|ideas?|can|could|do|does|you|know"
    r"|out)[\s,!]+){0,6}"
)


def split_question(text: str, vocabulary: Vocabulary) -> list[Word]:
    """After a verb that takes free text, all the rest is one word. An area's name wins, unless a log is fenced in."""
    head = text[:MAX_QUESTION_LENGTH].partition(_FENCE)[0]
    text = without_marks(head, vocabulary) + text[len(head) :]
    for spelling, end in free_text_verbs(text, vocabulary.verbs):
        if _FENCE in text or not vocabulary.area(spelling):
            if len(rest := as_typed(text[end:]).strip()) > MAX_FREE_TEXT_LENGTH:
                raise QuestionError(f"That has {len(rest):,} characters; “{spelling}” takes {MAX_FREE_TEXT_LENGTH:,}.")
            return [Word(spelling), Word(rest, is_quoted=True)]
    return split_words(text)


def free_text_verbs(text: str, verbs: Sequence[VerbWords]) -> Iterator[tuple[str, int]]:
    """Each spelling of such a verb that opens the text, and where it ends."""
    spellings = (spelling for verb in verbs if verb.takes_free_text for spelling in verb.spellings)
    for spelling in filter(text.casefold().__contains__, spellings):
        if found := re.match(rf"{_PREAMBLE}{re.escape(spelling)}(?![^\s:`]):?", text, re.I):
            yield spelling, found.end()


def parse_free_text(words: Sequence[Word], vocabulary: Vocabulary, now: datetime) -> Query | None:
    """None unless these are the words that `split_question` gives for such a verb."""
    if len(words) != 2 or not words[1].is_quoted:
        return None
    verb = next((verb for verb in vocabulary.verbs if verb.takes_free_text and words[0].text in verb.spellings), None)
    if not verb:
        return None
    text = words[1].text
    head = re.split(f"\n|{_FENCE}", text[:MAX_QUESTION_LENGTH])[0]
    head = head.rpartition(" ")[0] if len(head) == MAX_QUESTION_LENGTH else head
    body, tail = text[len(head) :], ""
    if body.count(_FENCE) > 1 and len(after := body.rpartition(_FENCE)[2]) < MAX_QUESTION_LENGTH:
        body, tail = body.removesuffix(after), f" {_FENCE} {after}"
    typed = re.sub(r"(?i)\b(good|bad)=", r"\1 ", head + tail).split()
    sentence = Sentence.of([Word(without_punctuation(word.strip("`,;")) or word) for word in typed], vocabulary, now)
    read_fault_scope(sentence)
    unread, position = [], 0
    for token, key in zip(sentence.tokens, sentence.keys, strict=False):
        unread += [] if key.isupper() else [typed[position]]
        position += len(token.text.split())
    free_text = (" ".join(unread) + body).replace(_FENCE, "\n").strip()
    return replace(sentence.query, verb=verb.name, filter=filter_of(sentence), free_text=free_text)
