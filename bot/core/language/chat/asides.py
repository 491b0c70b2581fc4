"""Words that are neither chat nor a topic: they ask what the index cannot tell, or seem to be beside the point.

The answer names each word that was set aside.
"""

from bot.core.language.chat.chat_words import (
    ALWAYS_CHAT,
    AUXILIARIES,
    COULD_BE_CHAT,
    DETERMINERS,
    PLURAL_NOUNS,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION_WORDS,
    SINGULAR_NOUNS,
    TOPIC_MARKERS,
)
from bot.core.language.phrases import Phrases, word_set
from bot.core.language.sentence import NAMES, PLACES, Sentence

_RARE = 15  # commits
_SUBJECTS = NAMES | {"TIME", "RANGE"}
_STOPS = ("", ",", ".", "-", "because", "so")
_ASKING = QUESTION_WORDS | TOPIC_MARKERS | PLURAL_NOUNS | NAMES | word_set("VERB NOT show find list")
_ASKER = word_set("i we my our it")
_OPENINGS = word_set("hi hey hello morning afternoon evening good sorry apologies thanks dear quick")
_OCCASIONS = word_set("""
    standup stand-up meeting sync report slides deck presentation demo retro retrospective review newsletter manager
    boss notes
""")
_BEFORE_A_TOPIC = DETERMINERS | PREPOSITIONS | {"and", "or", "WORD"}
# Each looks like chat, but an answer that ignored it would be to another question.
_BEYOND_THE_INDEX = Phrases({True: """
    reviewed|approved|co-authored|coauthored; least|fewest|smallest; pending|unmerged|open|draft prs|mrs|AREA|PATH;
    which|what|many files|lines; only touch|touches|touched|touching; touch|touches|touched|touching only;
    by|from us; our|my team; after|before the? last|latest|first|COUNT|FLAG|AUTHOR
"""})  # fmt: skip


def read_beyond_the_index(sentence: Sentence, at: int) -> bool:
    """The card of one commit has its files, so there they are chat."""
    found = _BEYOND_THE_INDEX.at(sentence.keys, at)
    if not found or sentence.has("COMMIT") or not sentence.is_talk() or sentence.is_in_a_phrase(at):
        return False
    if sentence.keys[at - 1] in TOPIC_MARKERS | {"for"}:
        return False
    keys = sentence.keys
    end = at + 1 if keys[at] in ("after", "before") or keys[found[1] - 1].isupper() else found[1]
    return sentence.set_aside(at, end)


def is_beside_the_point(sentence: Sentence, at: int) -> bool:
    key, before = sentence.keys[at], sentence.keys[at - 1]
    if not key.replace("-", "").isalpha() or not sentence.is_talk() or before in TOPIC_MARKERS or before == "NOT":
        return False
    if _is_the_verb_of_a_request(sentence, at):
        return True
    return sentence.has(*_SUBJECTS) and any(
        test(sentence, at) for test in (_is_about_the_asker, _is_an_occasion, _is_an_everyday_word, _is_never_used)
    )


def _is_the_verb_of_a_request(sentence: Sentence, at: int) -> bool:
    """`can you dig up the…`, `hook me up with…`."""
    keys = sentence.keys
    is_requested = keys[at - 1] in ("you", "u", "please") or (
        keys[at - 1] == "to" and keys[at - 2] in ("want", "like", "need")
    )
    has_an_object = keys[at + 1] in DETERMINERS | QUESTION_WORDS | PREPOSITIONS or keys[at + 1] in ("up", "out", "down")
    return (is_requested and has_an_object) or keys[at + 1] in ("me", "us")


def _is_about_the_asker(sentence: Sentence, at: int) -> bool:
    """`i am back from holiday, what changed in auth`: a clause that asks nothing, beside one that does."""
    keys = sentence.keys
    start = next(each for each in range(at, -2, -1) if keys[each] in _STOPS) + 1
    end = next(
        each for each in range(at, len(keys)) if keys[each] in _STOPS or keys[each : each + 2] == ["and", "need"]
    )
    clause = keys[start:end]
    is_personal = not _ASKER.isdisjoint(clause[:3]) or not _OPENINGS.isdisjoint(clause[:1])
    return is_personal and _ASKING.isdisjoint(clause) and not _ASKING.isdisjoint(keys[:start] + keys[end:])


def _is_an_occasion(sentence: Sentence, at: int) -> bool:
    """`for the weekly sync`, `my manager wants…`."""
    keys = sentence.keys
    start = next(
        (each for each in range(at - 1, max(-1, at - 4), -1) if keys[each] in ("my", "our", "the", "a", "an")), None
    )
    if start is None or not NAMES.isdisjoint(keys[start:at]):
        return False
    is_named = keys[start - 1] == "for" and not _OCCASIONS.isdisjoint(keys[at : at + 3])
    return is_named or (keys[start] in ("my", "our") and keys[at] in _OCCASIONS)


def _is_an_everyday_word(sentence: Sentence, at: int) -> bool:
    """One that names no part of the repository, and stands where no topic would."""
    keys, vocabulary = sentence.keys, sentence.vocabulary
    key, before = keys[at], keys[at - 1]
    if sentence.is_in_a_phrase(at):
        return False
    if key in COULD_BE_CHAT:
        return before not in PREPOSITIONS and not vocabulary.names_a_part(key)
    if vocabulary.names_a_file(key) or vocabulary.mended(key):
        return False
    if sentence.query.verb == "who" and sentence.has(*PLACES) and before not in PREPOSITIONS | PLACES | {"WORD"}:
        return not key.endswith("ed") and keys[at + 1] not in ("in", "on")  # "who knows tiling in cpu"
    if key.endswith("ly"):
        return before not in _BEFORE_A_TOPIC
    is_a_verb = (
        (before in NAMES and keys[at - 2] in AUXILIARIES)
        or (before in AUXILIARIES and keys[at - 2] in NAMES)
        or before in PRONOUNS - {"me", "us", "there"}
        or (before in ("been", "be", "who") and key.endswith(("ing", "ed", "s")))
    )
    return is_a_verb and vocabulary.uses(key) <= _RARE


def _is_never_used(sentence: Sentence, at: int) -> bool:
    """It could only make the answer empty. A slip for a name is left in, so that it can be corrected."""
    keys, vocabulary = sentence.keys, sentence.vocabulary
    if vocabulary.uses(keys[at]):
        return False
    if mended := vocabulary.mended(keys[at]):
        return mended in ALWAYS_CHAT
    return keys[at - 1] not in _BEFORE_A_TOPIC and keys[at + 1] not in PLURAL_NOUNS | SINGULAR_NOUNS
