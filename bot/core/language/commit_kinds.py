"""Kinds of commit: by the spellings of their own table, or in other words."""

from bot.core.commits.kinds import KINDS
from bot.core.language.chat.chat_words import (
    AUXILIARIES,
    DETERMINERS,
    LEAVING_OUT,
    NEGATIONS,
    PLURAL_NOUNS,
    SINGULAR_NOUNS,
    TOPIC_MARKERS,
)
from bot.core.language.phrases import Phrases, word_set
from bot.core.language.sentence import Sentence
from bot.core.query.query import Term

_IN_OTHER_WORDS = {
    "revert": "roll backs; backouts; back-outs; reversions",
    "reverted": "rolled|backed back|out; rolled-back; undone",
    "still reverted": "reverted and|but not|never yet? relanded; remain|remains|stayed reverted",
    "reland": "re-land|re-lands|re-landed; reapplied; re-applied",
    "backport": "backported; cherry picks|picked; cherry-picked; cherrypicks; back-ports",
    "fix": "bug-fixes; hotfixes; got|was|were|been fixed; bugs were|got? fixed",
    "breaking": """
        will|would|might|could|does|to break if|when i|we upgrade|update|bump|move|migrate|go;
        breaks if|when i|we upgrade|update|bump|move|migrate|go; what will|would|might|could break; what breaks
    """,
    "bot": "by|from a|the? bots|bot; automated commits|changes|prs|updates?; robots",
    "nfc": "non-functional; nonfunctional; non functional",
    "bump": "dependency|dependencies|dep|deps|version|submodule bumps|bump|updates|upgrades|rolls",
}
_SPELLINGS = Phrases({name: ";".join([*kind.spellings, _IN_OTHER_WORDS.get(name, "")]) for name, kind in KINDS.items()})
_AMBIGUOUS = Phrases({name: ";".join(kind.negated_spellings) for name, kind in KINDS.items()})
_PEOPLE = Phrases(
    {True: "by|from humans|people; by|from real|actual people|humans; human commits|changes; humans only"}
)
# Kinds only where the history marks its commits so.
_TYPES = Phrases({"type:feat": "new? features", "type:chore": "chores", "type:refactor": "refactors|refactorings"})
_IN_A_LIST = DETERMINERS | word_set(", and or nor FLAG AREA PATH")
_NOUNS = PLURAL_NOUNS | SINGULAR_NOUNS

KIND_WORDS = frozenset(
    word for kind in KINDS.values() for word in (*kind.spellings, *kind.negated_spellings) if word.isalpha()
)


def read_kind(sentence: Sentence, at: int) -> bool:
    keys = sentence.keys
    if people := _PEOPLE.at(keys, at):
        sentence.mark(at, people[1], "NOT")
        sentence.insert(at + 1, Term("flag", "bot"))
        return True
    found = _SPELLINGS.at(keys, at)
    if not found and (ambiguous := _AMBIGUOUS.at(keys, at)) and _is_meant_as_a_kind(sentence, at, ambiguous[0]):
        found = ambiguous
    if not found and (typed := _TYPES.at(keys, at)) and sentence.vocabulary.has_kind(typed[0]):
        found = None if sentence.is_in_a_phrase(at) or keys[at - 1] in TOPIC_MARKERS else typed
    if not found:
        return False
    name = "revert" if found[0] == "reverted" and keys[at - 1] == "who" else found[0]
    return sentence.mark_term(at, found[1], Term("flag", name))


def settle_reverter(sentence: Sentence) -> None:
    """`what has ada reverted` and `commits reverted by ada` are her reverts, not commits of hers that were undone."""
    keys = sentence.keys
    for at, token in enumerate(sentence.tokens):
        if token.term == Term("flag", "reverted"):
            is_active = keys[at - 1] == "AUTHOR" and keys[at - 2] in _NOUNS | {"has", "have"}
            is_passive = keys[at + 1] == "AUTHOR" and keys[at - 1] in _NOUNS | AUXILIARIES
            person = sentence.text(at + 1 if is_passive else at - 1).casefold()
            if (is_active or is_passive) and person.startswith("by ") == is_passive:
                token.term = Term("flag", "revert")


def _is_meant_as_a_kind(sentence: Sentence, at: int, name: str) -> bool:
    """`bump` is a word to look for, but not in `no bump`, `bump commits` or `the last bump`."""
    keys = sentence.keys
    before = next(key for key in (*reversed(keys[:at]), "") if key not in _IN_A_LIST)
    if before in NEGATIONS or before in LEAVING_OUT or before == "NOT":
        return True
    is_the_latest = not {"last", "latest", "recent", "newest"}.isdisjoint(keys[max(0, at - 2) : at])
    return name != "merge" and (keys[at + 1] in _NOUNS or is_the_latest)
