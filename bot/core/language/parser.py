"""Words in any order and any case, into one `Query`."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from bot.core.commits.paths import has_wildcard
from bot.core.commits.words import tokens
from bot.core.errors import QuestionError
from bot.core.language.query import Clause, Kind, Query, Term
from bot.core.language.ranges import RangeReader
from bot.core.language.schedule import Cadence
from bot.core.language.timespans import TimeReader, Window
from bot.core.language.typed_text import SLACK_USER, Word
from bot.core.language.verb_words import VerbWords
from bot.core.language.vocabulary import FILLER, FLAGS, NEGATED_FLAGS, NEGATIONS

_SHA = re.compile(r"[0-9a-f]{7,64}")
_NUMBER = re.compile(r"(?:pr|mr)?[#!]([0-9]{1,9})")
_FILE_NAME = re.compile(r".*\.[^\W\d]\w*")
_PREFIX = re.compile(r"(repo|branch|area|path|author|by):(?!:)(.*)", re.IGNORECASE)
_CADENCES: dict[str, Cadence] = {"live": "live", "daily": "daily", "weekly": "weekly"}
# A commit has one author and one repository, and several areas or branches mean any of them.
_ANY_OF: set[Kind] = {"area", "author", "repo", "branch", "commit"}


class Vocabulary(Protocol):
    """The names that a question may use, of those that its asker may see."""

    @property
    def verbs(self) -> Sequence[VerbWords]: ...

    def area(self, name: str) -> str | None:
        """The proper name of the area that answers to this."""

    def is_person(self, name: str) -> bool: ...

    def is_path(self, name: str) -> bool: ...

    def is_commit(self, reference: str) -> bool: ...

    def is_tag(self, name: str) -> bool: ...

    def slack_user(self, user_id: str | None) -> str:
        """`Name <address>` of a mentioned user, or for None of the asker."""


def parse(words: list[Word], vocabulary: Vocabulary, now: datetime) -> Query:
    return _Parser(words, vocabulary, now).query()


class _Parser:
    def __init__(self, words: list[Word], vocabulary: Vocabulary, now: datetime) -> None:
        self._words = [part for word in words for part in _spaced_out(word)]
        self._vocabulary = vocabulary
        # A quoted word is never a keyword.
        self._keys = ['"' if word.is_quoted else word.text.casefold() for word in self._words] + [""] * 4
        self._time = TimeReader(self._keys, now)
        self._ranges = RangeReader([word.text for word in self._words], self._keys, vocabulary.is_tag)
        self._at = 0
        self._verb, self._takes_cadence = "list", False
        self._cadence: Cadence | None = None
        self._window = Window()
        self._clauses: list[Clause] = []

    def query(self) -> Query:
        while self._at < len(self._words):
            if not (self._read_verb() or self._read_time()):
                self._read_clause()
        if self._verb == "help":
            return Query("help")
        terms = [term for clause in self._clauses if not clause.negated for term in clause.terms]
        commits = tuple(term for term in terms if term.kind == "commit")
        if commits and self._verb in ("list", "who"):
            releases = [term.value.rpartition("..")[2] for term in terms if term.kind == "range"]
            places = (clause for clause in self._clauses if clause.terms[0].kind in ("repo", "branch"))
            return Query("card", (Clause(commits), *places), in_release=next(filter(None, releases), None))
        return Query(self._verb, tuple(self._clauses), self._window, self._cadence)

    def _take(self, count: int = 1) -> str:
        self._at += count
        return " ".join(word.text for word in self._words[self._at - count : self._at])

    def _read_verb(self) -> bool:
        key = self._keys[self._at]
        if key in _CADENCES and (self._takes_cadence or "digest" in self._keys):
            self._cadence = _CADENCES[key]
        elif key == "digest" and self._takes_cadence:
            self._cadence = self._cadence or "weekly"  # "subscribe rocdl digest"
        elif self._verb == "list" and (found := self._verb_here()):
            verb, count = found
            self._verb, self._takes_cadence = verb.name, verb.takes_cadence
            self._at += count - 1
        else:
            return False
        self._at += 1
        return True

    def _verb_here(self) -> tuple[VerbWords, int] | None:
        """The longest spelling, and its count of words. The name of an area wins."""
        for count in (4, 3, 2, 1):
            phrase = " ".join(self._keys[self._at : self._at + count])
            if self._vocabulary.area(phrase):
                return None
            for verb in self._vocabulary.verbs:
                if phrase in verb.spellings and self._is_in_position(verb, phrase):
                    return verb, count
        return None

    def _is_in_position(self, verb: VerbWords, phrase: str) -> bool:
        match verb.position:
            case "alone":
                return all(other in FILLER or other in (*phrase.split(), "my", "") for other in self._keys)
            case "first":
                return self._at == 0
            case "anywhere":
                return True

    def _read_time(self) -> bool:
        if self._vocabulary.area(self._keys[self._at]) or not (found := self._time.read(self._at)):
            return False
        window, is_another = found[0], self._window != Window() and self._keys[self._at - 1] in ("or", "and", ",")
        both = self._window & window
        if is_another and both.start is not None and both.start == both.end:  # "in may and june"
            both = self._window | window
        if both.end is not None and (both.start or 0) >= both.end and self._window != Window():
            phrase = " ".join(self._keys[self._at : found[1]])
            raise QuestionError(
                f"“{phrase}” does not overlap the other time given. Ask about one period, as FROM to TO."
            )
        self._window, self._at = both, found[1]
        return True

    def _read_clause(self) -> None:
        joined = self._is_joined()
        negated = self._keys[self._at] in NEGATIONS
        if negated:
            negation = self._take()
            if self._time.read(self._at):
                raise QuestionError(f"“{negation}” cannot rule out a time. Try “before” or “since”.")
            while (term := self._read_term(negated=True)) is None:
                if self._at >= len(self._words):
                    raise QuestionError(f"“{negation}” needs something after it, as in “no bots” or “not test/”.")
        elif (term := self._read_term(negated=False)) is None:
            return
        for position, clause in reversed(list(enumerate(self._clauses))):
            alike = term.kind in _ANY_OF and not clause.negated and all(t.kind == term.kind for t in clause.terms)
            if not negated and (joined or alike):
                self._clauses[position] = clause._replace(terms=tuple(dict.fromkeys([*clause.terms, term])))
                return
        self._clauses.append(Clause((term,), negated))

    def _is_joined(self) -> bool:
        """To the clause before: by "or", or by a comma in a list of what to leave out, as in `no nfc, bots`."""
        if not self._clauses:
            return False
        last, before = self._clauses[-1], self._keys[self._at - 1]
        return before == "or" or (
            before == "," and last.negated and last.terms[0].kind == "flag" and self._keys[self._at] in FLAGS
        )

    def _read_term(self, negated: bool) -> Term | None:
        """None for a word that asks for nothing."""
        if self._at >= len(self._words):
            return None
        if self._words[self._at].is_quoted:
            text = self._take()
            return Term("area", area) if " " in text and (area := self._vocabulary.area(text)) else _text(text)
        for count in (4, 3, 2, 1):
            if all(keys := self._keys[self._at : self._at + count]) and (area := self._vocabulary.area(" ".join(keys))):
                self._take(count)
                return Term("area", area)
        if term := self._read_prefixed() or self._read_commit() or self._read_range(negated) or self._read_author():
            return term
        key, text = self._keys[self._at], self._take()
        if flag := (NEGATED_FLAGS if negated else FLAGS).get(key):
            return Term("flag", flag)
        is_a_count = key.isdecimal() and self._keys[self._at] in ("commits", "changes")  # the newest come first anyway
        if key in FILLER or is_a_count or (key == "release" and "which" in self._keys):
            return None
        if "/" in text or has_wildcard(text.replace("[", "")):
            return Term("path", text)
        is_file = _FILE_NAME.fullmatch(text) and self._vocabulary.is_path(text)
        return Term("path", text) if is_file else _text(text)

    def _read_prefixed(self) -> Term | None:
        if not (found := _PREFIX.fullmatch(self._words[self._at].text)):
            return None
        self._at += 1
        prefix = found[1].lower()
        if not (value := found[2] or self._take()):
            raise QuestionError(f"“{found[0]}” needs a name after it.")
        if prefix in ("author", "by"):
            return self._author(value)
        kinds: dict[str, Kind] = {"repo": "repo", "branch": "branch", "area": "area", "path": "path"}
        return Term(kinds[prefix], (self._vocabulary.area(value) or value) if prefix == "area" else value)

    def _read_commit(self) -> Term | None:
        key, following = self._keys[self._at : self._at + 2]
        if key in ("pr", "mr", "cl") and (found := _NUMBER.fullmatch("#" + following.lstrip("#!"))):
            self._take(2)
            return Term("commit", f"#{found[1]}")
        if key.startswith(("http://", "https://")):
            return Term("commit", self._take())
        is_question = any(other in ("was", "is", "why", "which") for other in self._keys)
        is_alone = len(self._words) == 1
        if found := _NUMBER.fullmatch(key):
            reference = f"#{found[1]}"
        elif _SHA.fullmatch(key) and (
            self._vocabulary.is_commit(key) or ((is_question or is_alone) and not key.isalpha())
        ):
            reference = key
        elif _NUMBER.fullmatch("#" + key) and (is_question or (is_alone and self._vocabulary.is_commit("#" + key))):
            reference = "#" + key
        else:
            return None
        self._take()
        return Term("commit", reference)

    def _read_range(self, negated: bool) -> Term | None:
        if not (found := self._ranges.read(self._at, negated)):
            return None
        text, self._at = found
        return Term("range", text)

    def _read_author(self) -> Term | None:
        key, following = self._keys[self._at : self._at + 2]
        if key in ("mine", "my") or (key in ("by", "from") and following == "me"):
            self._take(1 + (following == "me"))
            return Term("author", self._vocabulary.slack_user(None))
        if key == "by" and following in ("bots", "bot"):
            self._take(2)
            return Term("flag", "bot")
        if key == "by":
            if not following:
                raise QuestionError("“by” needs a name after it, as in “by ada”.")
            self._at += 1
        elif not (re.match(r"<?@\w", key) or self._is_another_author()):
            return None
        name = self._take()
        while self._may_continue_a_name() and self._vocabulary.is_person(f"{name} {self._words[self._at].text}"):
            name += " " + self._take()
        return self._author(name)

    def _is_another_author(self) -> bool:
        """As in `by ada or grace`, or an address on its own."""
        key = self._keys[self._at]
        after_author = bool(self._clauses) and self._clauses[-1].terms[-1].kind == "author"
        is_listed = after_author and self._keys[self._at - 1] in ("or", "and", ",")
        return (is_listed or "@" in key) and self._vocabulary.is_person(key)

    def _may_continue_a_name(self) -> bool:
        key = self._keys[self._at]
        return key not in ("", ",", '"') and not self._words[self._at - 1].is_quoted and not self._vocabulary.area(key)

    def _author(self, name: str) -> Term:
        mention = SLACK_USER.fullmatch(name)
        return Term("author", self._vocabulary.slack_user(mention[1]) if mention else name.removeprefix("@"))


def _text(text: str) -> Term:
    if not tokens(text):
        raise QuestionError(f"“{text}” has no letter or digit to look for.")
    return Term("text", text)


def _spaced_out(word: Word) -> list[Word]:
    """`DATE..DATE`, `since:X` and `-X` as the words that they stand for."""
    if word.is_quoted:
        return [word]
    if found := re.fullmatch(r"(\d{4}-[\d-]+)\.\.(\d{4}-[\d-]+)", word.text):
        return [Word(found[1]), Word("to"), Word(found[2])]
    if found := re.fullmatch(r"(since|until|before|after):([^:].*)", word.text, re.IGNORECASE):
        return [Word(found[1]), Word(found[2])]
    if found := re.fullmatch(r"-([^\W\d]\w.*|[/*].+)", word.text):
        return [Word("not"), Word(found[1])]
    return [word]
