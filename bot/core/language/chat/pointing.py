"""Questions that point at a commit or file instead of naming it, as people do under a post."""

from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import AUXILIARIES, CHANGE_VERBS, SINGULAR_NOUNS
from bot.core.language.phrases import word_set
from bot.core.language.sentence import NAMES, Sentence

_POINTERS = word_set("this that it")
_PARTS = word_set("file folder directory")
_ENDS = ("", ",", ".")
_SAID_OF_A_COMMIT = CHANGE_VERBS - {"going"} | word_set("FLAG RANGE still been get got released break cause fix")
_TAKING_AN_OBJECT = AUXILIARIES | CHANGE_VERBS - {"make", "made"} | word_set("VERB FLAG to watch follow contains")


def refuse_pointing(sentence: Sentence) -> None:
    """Without its `this`, `was this reverted` would list every reverted commit."""
    if sentence.has("COMMIT"):
        return
    for at in range(len(sentence.tokens)):
        if sentence.keys[at] == "this" and sentence.keys[at + 1] in _PARTS and not sentence.has("PATH"):
            raise QuestionError(f"I cannot tell which {sentence.keys[at + 1]} “this” is. Ask again with its path.")
        if sentence.keys[at] in _POINTERS and _points_outside(sentence, at):
            raise QuestionError(
                f"I cannot tell which commit “{sentence.text(at)}” is. Ask again with its number, SHA or link."
            )


def _points_outside(sentence: Sentence, at: int) -> bool:
    keys = sentence.keys
    if not (NAMES - {"FLAG"}).isdisjoint(keys[:at]) or (keys[at] == "it" and _follows_a_topic(sentence, at)):
        return False
    before, after = keys[at - 1], keys[at + 1]
    if keys[at] != "it" and after in SINGULAR_NOUNS | {"one"}:
        return keys[at] == "this" or before in AUXILIARIES
    if after in _ENDS:
        return before in _TAKING_AN_OBJECT and NAMES.isdisjoint(keys[at:])
    return before in AUXILIARIES and after in _SAID_OF_A_COMMIT


def _follows_a_topic(sentence: Sentence, at: int) -> bool:
    """`prefetch, who wrote it`, but not `which release has it`."""
    return any(sentence.is_unknown(each) and sentence.keys[each] != "release" for each in range(at))
