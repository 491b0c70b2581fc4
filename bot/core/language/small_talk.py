"""What is left after the names, times and verbs: chat, or a word to look for."""

from bot.core.language import chat_words
from bot.core.language.chat_words import (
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
from bot.core.language.names import text_term
from bot.core.language.phrases import word_set
from bot.core.language.sentence import NAMES, PLACES, Sentence

_LABELS = word_set("word keyword term phrase string")
_BEFORE_A_VERB = (
    PRONOUNS | AUXILIARIES | QUESTION_WORDS | word_set("to please pls plz kindly just not AUTHOR CHAT VERB")
)
_AFTER_A_VERB = (
    DETERMINERS | PRONOUNS | PREPOSITIONS | QUESTION_WORDS | word_set("up out down if my COUNT recent latest")
)
_OF_A_RANGE = word_set("release released version difference differences delta cut tagged out")
_ANY_VERB = chat_words.VERBS | chat_words.INFLECTED_VERBS
_CHANGES_TO = PLURAL_NOUNS | SINGULAR_NOUNS | CHANGE_VERBS | TOPIC_MARKERS
_SEEKING = word_set("search grep see need want")
_RARE = 15  # commits
_NAMED = NAMES | {"'s", "RANGE", "TIME"}
_DESCRIBING = DETERMINERS | chat_words.MODIFIERS | QUESTION_WORDS | {"many"}
_OF_COMMITS = SINGULAR_NOUNS | PLURAL_NOUNS | {"COUNT"}
_LABELLED = {
    *((noun, mark) for noun in ("period", "range", "date", "month", "year", "timeframe") for mark in ("TIME", "RANGE")),
    *((noun, what) for noun in ("count", "total") for what in PLURAL_NOUNS | NAMES),
}
_LEFT_OUT = word_set("excluded omitted hidden aside ignored")
_TALK = PRONOUNS | AUXILIARIES | QUESTION_WORDS | word_set("please pls plz hi hey hello thanks show give tell")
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
        keys[at - 1 : at + 1], sentence.tokens[at - 1 : at + 1] = (
            ["NOT", "FLAG"],
            sentence.tokens[at - 1 : at + 1][::-1],
        )
        return True
    subject = next(key for key in keys[at + 1 :] if key not in DETERMINERS)
    is_an_order = keys[at] in LEAVING_OUT and (
        subject == "FLAG" or (subject in NAMES and keys[at - 1] in (",", ".", "but", "and"))
    )
    is_outside = keys[at] == "outside" and subject in PLACES
    return (keys[at] in NEGATIONS or is_an_order or is_outside) and sentence.mark(at, at + 1, "NOT")


def read_left_over(sentence: Sentence, at: int) -> bool:
    """Chat keeps its key, since it is the grammar of the words after it."""
    if _is_chat(sentence, at):
        return True
    if not sentence.verb.takes_cadence and _is_beside_the_point(sentence, at):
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
        or (key in chat_words.MODIFIERS and _is_talk(sentence))
    )


def _stands_as_a_verb(sentence: Sentence, at: int) -> bool:
    """`can you check rocdl` and `check the rocdl commits`, but not `rocdl check` or `changes to fetch`."""
    keys = sentence.keys
    key, before, after = keys[at], keys[at - 1], keys[at + 1]
    if before == "to":
        return keys[at - 2] not in _CHANGES_TO
    if key in chat_words.INFLECTED_VERBS:
        return before not in DETERMINERS - {"that"} | PREPOSITIONS and (
            _is_talk(sentence) or after in ("RANGE", "TIME")
        )
    if before in _BEFORE_A_VERB or (before == "NOT" and keys[at - 2] in AUXILIARIES):
        is_a_subject = before in AUXILIARIES | {"AUTHOR", "VERB"} and sentence.vocabulary.names_a_part(key)
        return _is_talk(sentence) and not (is_a_subject and after not in _AFTER_A_VERB)
    if before not in ("", ",", ".", "and"):
        return before in PLACES | {"that"} and after in _AFTER_A_VERB and _is_talk(sentence)
    if sentence.vocabulary.names_a_part(key) and (
        after in PREPOSITIONS - {"for", "at", "on"} or sentence.is_unknown(at + 1)
    ):
        return key == "search"
    has_an_object = after in NAMES and sentence.has(*PLURAL_NOUNS)
    return after in _AFTER_A_VERB or after.endswith("ing") or has_an_object or (key in _SEEKING and bool(after))


def _is_a_plain_noun(sentence: Sentence, at: int) -> bool:
    """`rocdl history` and `any update on rocdl`; but where files are named `log`, `log since friday` is about them."""
    key, before, after = sentence.keys[at], sentence.keys[at - 1], sentence.keys[at + 1]
    if len(sentence.tokens) == 1:
        return key == "history"
    if after in ("of", "on", "for") and before not in PREPOSITIONS:
        return key != "support" or sentence.keys[at + 2] in PLACES
    is_of_a_name = before in _NAMED or after in PLACES
    is_described = before in _DESCRIBING and _is_talk(sentence)
    if key in chat_words.HISTORY_NOUNS:
        return is_of_a_name or before == "any" or not sentence.vocabulary.names_a_part(key)
    if key in chat_words.PLACE_NOUNS:
        return is_of_a_name or is_described or (before == "WORD" and _is_talk(sentence))
    if key in chat_words.SETTING_NOUNS:
        return not sentence.is_unknown(at + 1)
    return is_described or before in _OF_COMMITS or (key, after) in _LABELLED or (key == "line" and after.isdecimal())


def _is_talk(sentence: Sentence) -> bool:
    """Whether it is a sentence, as opposed to a row of terms."""
    return not (_TALK | CHANGE_VERBS | PLURAL_NOUNS).isdisjoint(sentence.keys) or sentence.has("CHAT", "VERB", "the")


def _is_beside_the_point(sentence: Sentence, at: int) -> bool:
    """An unknown word that the grammar and the history both say is no topic. The answer names it all the same."""
    keys, vocabulary = sentence.keys, sentence.vocabulary
    key, before = keys[at], keys[at - 1]
    if not key.replace("-", "").isalpha() or not _is_talk(sentence) or before in TOPIC_MARKERS | {"NOT"}:
        return False
    is_requested = before in ("you", "u", "please") or (before == "to" and keys[at - 2] in ("want", "like", "need"))
    if (is_requested and keys[at + 1] in _AFTER_A_VERB) or keys[at + 1] in ("me", "us"):
        return True
    if not sentence.has(*NAMES, "TIME", "RANGE"):
        return False
    if _is_in_an_aside(sentence, at):
        return True
    if before in ("my", "our") or (before == "CHAT" and keys[at - 2] in ("my", "our")):
        return not sentence.has("AUTHOR") or "for" in keys[max(0, at - 3) : at]
    is_in_a_topics_place = before in DETERMINERS | PREPOSITIONS or keys[at + 1] in PLURAL_NOUNS | SINGULAR_NOUNS
    if key.endswith("ly") and not key.endswith(("ply", "bly", "mily", "tly")) and not is_in_a_topics_place:
        return not sentence.is_in_a_phrase(at)
    is_a_verb = (
        (before == "AUTHOR" and keys[at - 2] in AUXILIARIES)
        or before in PRONOUNS - {"me", "us", "there"}
        or (before in ("been", "be", "who") and key.endswith(("ing", "ed", "s")))
    )
    if vocabulary.uses(key) > (_RARE if is_a_verb else 0):
        return False
    mended = None if is_a_verb else vocabulary.mended(key)
    return mended in ALWAYS_CHAT if mended else not is_in_a_topics_place


def _is_in_an_aside(sentence: Sentence, at: int) -> bool:
    """As in `i am back from holiday, what changed in rocdl`: a clause about the asker, that names nothing."""
    keys, stops = sentence.keys, ("", ",", ".", "-", "because", "so")
    start = next(each for each in range(at, -2, -1) if keys[each] in stops) + 1
    clause = keys[start : next(each for each in range(at, len(keys)) if keys[each] in stops)]
    asks = QUESTION_WORDS | TOPIC_MARKERS | PLURAL_NOUNS | NAMES | {"TIME", "RANGE", "VERB", "show", "find", "list"}
    is_personal = not {"i", "we", "my", "our"}.isdisjoint(clause[:3]) or (
        start == 0 and clause[:1] in (["hi"], ["hey"])
    )
    return keys[at] == "because" or (is_personal and asks.isdisjoint(clause))
