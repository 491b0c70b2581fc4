"""What is left after the names, times and verbs: chat, or a word to look for."""

from bot.core.language.chat import chat_words
from bot.core.language.chat.asides import is_beside_the_point
from bot.core.language.chat.chat_words import (
    ALWAYS_CHAT,
    AUXILIARIES,
    CHANGE_VERBS,
    DETERMINERS,
    IDIOMS,
    LEAVING_OUT,
    NEGATIONS,
    PLURAL_NOUNS,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION_WORDS,
    SINGULAR_NOUNS,
    TOPIC_MARKERS,
)
from bot.core.language.intents import start_of_clause
from bot.core.language.names import text_term
from bot.core.language.phrases import word_set
from bot.core.language.sentence import NAMES, PLACES, Sentence

_LABELS = word_set("word keyword term phrase string")
_BEFORE_A_VERB = (
    PRONOUNS | AUXILIARIES | QUESTION_WORDS | word_set("to please pls plz kindly just not AUTHOR CHAT VERB RANGE")
)
_AFTER_A_VERB = (
    DETERMINERS | PRONOUNS | PREPOSITIONS | QUESTION_WORDS | word_set("up out down if my COUNT recent latest")
)
_OF_A_RANGE = word_set("release released version difference differences delta cut tagged out")
_ANY_VERB = chat_words.VERBS | chat_words.INFLECTED_VERBS
_CHANGES_TO = PLURAL_NOUNS | SINGULAR_NOUNS | CHANGE_VERBS | TOPIC_MARKERS
_SEEKING = word_set("search grep lookup see need want")
_NAMED = NAMES | {"'s", "RANGE", "TIME"}
_DESCRIBING = DETERMINERS | chat_words.MODIFIERS | QUESTION_WORDS | {"many"}
_OF_COMMITS = SINGULAR_NOUNS | PLURAL_NOUNS | {"COUNT"}
_LABELLED = {
    *((noun, mark) for noun in ("period", "range", "date", "month", "year", "timeframe") for mark in ("TIME", "RANGE")),
    *((noun, what) for noun in ("count", "total") for what in PLURAL_NOUNS | NAMES),
}
_ASKED_OF = word_set("there anything anyone anybody we you AUTHOR")
_ENDING_A_CLAUSE = word_set(", . so what which how when whether if")
_BEFORE_WHAT_IS_LEFT_OUT = DETERMINERS | word_set("anything everything in under")
_LEFT_OUT = word_set("excluded omitted hidden aside ignored")
# With one commit, its card answers all of these.
_OF_ONE_COMMIT = word_set("""
    release releases released version versions tag tags status fate story fix fixed fixes stick stuck stay stayed undone
    rolled backed backported cherry-picked picked reason author review reviewed live available standing sha hash number
    issue link url present
""")


def read_idiom(sentence: Sentence, at: int) -> bool:
    if sentence.keys[at : at + 2] == ["or", "not"] and sentence.keys[at + 2] in ("", ",", "."):
        return sentence.mark(at, at + 2, "CHAT")
    found = IDIOMS.at(sentence.keys, at)
    return found is not None and sentence.mark(at, found[1], found[0])


def read_negation(sentence: Sentence, at: int) -> bool:
    keys = sentence.keys
    if keys[at] in _LEFT_OUT and keys[at - 1] == "FLAG":  # "bots excluded"
        kind, negation = sentence.tokens[at - 1 : at + 1]
        sentence.tokens[at - 1 : at + 1] = negation, kind
        keys[at - 1 : at + 1] = "NOT", "FLAG"
        return True
    subject = next(key for key in keys[at + 1 :] if key not in _BEFORE_WHAT_IS_LEFT_OUT)
    is_an_order = keys[at] in LEAVING_OUT and (
        subject == "FLAG" or (subject in NAMES and keys[at - 1] in (",", ".", "but", "and"))
    )
    is_outside = keys[at] == "outside" and subject in PLACES
    if not (keys[at] in NEGATIONS or is_an_order or is_outside) or _is_in_a_message(sentence, at):
        return False
    return sentence.set_aside(at, at + 1) if _rules_nothing_out(sentence, at) else sentence.mark(at, at + 1, "NOT")


def _is_in_a_message(sentence: Sentence, at: int) -> bool:
    """`module not found`, where commits say so."""
    is_in_a_topic = sentence.is_unread(at - 1) and sentence.keys[at - 1] not in ALWAYS_CHAT - TOPIC_MARKERS
    return is_in_a_topic and sentence.is_unknown(at + 1) and sentence.vocabulary.is_phrase(sentence.text(at, at + 2))


def _rules_nothing_out(sentence: Sentence, at: int) -> bool:
    """`i was not here, what changed in cpu`, `were there no cpu commits`, `did not ada change cpu`, `who never…`."""
    keys = sentence.keys
    if sentence.query.verb == "who" and keys[at + 1] in CHANGE_VERBS and keys[at - 1] in AUXILIARIES | {"VERB"}:
        return True
    opening = keys[start_of_clause(sentence, at) : at]
    if opening and opening[0] in AUXILIARIES | {"why"} and (keys[at - 1] == "there" or keys[at + 1] in _ASKED_OF):
        return True
    ahead = (key for key in keys[at + 1 :] if key in _ENDING_A_CLAUSE or key not in chat_words.COULD_BE_CHAT | {"CHAT"})
    return next(ahead) in _ENDING_A_CLAUSE


def read_left_over(sentence: Sentence, at: int) -> bool:
    """Chat keeps its key, since it is the grammar of the words after it."""
    if _is_chat(sentence, at):
        return True
    if not sentence.verb.takes_cadence and is_beside_the_point(sentence, at):
        return sentence.set_aside(at, at + 1)
    sentence.mark_term(at, at + 1, text_term(sentence.text(at)))
    sentence.keys[at], sentence.tokens[at].is_loose = "WORD", True
    return True


def _is_chat(sentence: Sentence, at: int) -> bool:
    key, before = sentence.keys[at], sentence.keys[at - 1]
    if before in _LABELS and sentence.keys[at - 2] == "the":
        return False
    if key in chat_words.OPENING_A_PHRASE and sentence.is_unknown(at + 1) and not sentence.has("COMMIT"):
        return not sentence.vocabulary.is_phrase(sentence.text(at, at + 2))
    if key in ALWAYS_CHAT or key == "my" or (key in _OF_ONE_COMMIT and sentence.has("COMMIT")):
        return True
    if key in _OF_A_RANGE and sentence.has("RANGE"):
        return True
    if key.isdecimal() and before == "line":
        return True
    if key not in chat_words.COULD_BE_CHAT or before in TOPIC_MARKERS - {"related"} or sentence.is_in_a_phrase(at):
        return False
    return (
        (key in _ANY_VERB and _stands_as_a_verb(sentence, at))
        or (key in chat_words.NOUNS and _is_a_plain_noun(sentence, at))
        or (key in chat_words.MODIFIERS and sentence.is_talk())
    )


def _stands_as_a_verb(sentence: Sentence, at: int) -> bool:
    """`can you check auth` and `check the auth commits`, but not `auth check` or `changes to fetch`."""
    keys = sentence.keys
    key, before, after = keys[at], keys[at - 1], keys[at + 1]
    if before == "to":
        return keys[at - 2] not in _CHANGES_TO
    if key in chat_words.INFLECTED_VERBS:
        return before not in DETERMINERS - {"that"} | PREPOSITIONS and (
            sentence.is_talk() or after in ("RANGE", "TIME")
        )
    if before in _BEFORE_A_VERB or (before == "NOT" and keys[at - 2] in AUXILIARIES):
        is_a_subject = before in AUXILIARIES | {"AUTHOR", "VERB"} and sentence.vocabulary.names_a_part(key)
        return sentence.is_talk() and not (is_a_subject and after not in _AFTER_A_VERB)
    if before not in ("", ",", ".", "and"):
        return before in PLACES | {"that"} and after in _AFTER_A_VERB and sentence.is_talk()
    if sentence.vocabulary.names_a_part(key) and (
        after in PREPOSITIONS - {"for", "at", "on"} or sentence.is_unknown(at + 1)
    ):
        return key == "search"
    has_an_object = after in NAMES and sentence.has(*PLURAL_NOUNS)
    return after in _AFTER_A_VERB or after.endswith("ing") or has_an_object or (key in _SEEKING and bool(after))


def _is_a_plain_noun(sentence: Sentence, at: int) -> bool:
    """`auth history` and `any update on auth`; but where files are named `log`, `log since friday` is about them."""
    key, before, after = sentence.keys[at], sentence.keys[at - 1], sentence.keys[at + 1]
    if len(sentence.tokens) == 1:
        return key == "history"
    is_followed = after in ("of", "on", "for") or (after == "RANGE" and sentence.text(at + 1).lower().startswith("of "))
    if is_followed and before not in PREPOSITIONS:
        return key != "support" or sentence.keys[at + 2] in PLACES
    if before == "REPO" and sentence.vocabulary.names_a_part(key):  # a program, and one of its commands
        return False
    is_of_a_name = before in _NAMED or after in PLACES
    is_described = before in _DESCRIBING and sentence.is_talk()
    if key in chat_words.HISTORY_NOUNS:
        return is_of_a_name or before == "any" or not sentence.vocabulary.names_a_part(key)
    if key in chat_words.PLACE_NOUNS:
        return is_of_a_name or is_described or (before == "WORD" and sentence.is_talk())
    if key in chat_words.SETTING_NOUNS:
        return not sentence.is_unknown(at + 1)
    return is_described or before in _OF_COMMITS or (key, after) in _LABELLED or (key == "line" and after.isdecimal())
