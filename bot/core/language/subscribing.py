"""Whether a sentence orders a subscription, and for whom. These verbs change something, so a doubt is a refusal."""

from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import COURTESIES, NEGATIONS, QUESTION_WORDS
from bot.core.language.intents import start_of_clause
from bot.core.language.phrases import word_set
from bot.core.language.sentence import NAMES, Sentence

_THE_ASKER = word_set("me myself dm privately personally personal")
_WHAT_IS_OWNED = word_set("subscription subscriptions watch watches subs notifications alerts dms")
_THE_CHANNEL = word_set("channel us here everyone we our")
_ONLY_ASKING = QUESTION_WORDS - {"when"} | word_set("who did should shall has was you use ask type try")
# Any other word may narrow it, as in `everything else` or `all the new ones`.
_WITH_ALL = COURTESIES | _THE_ASKER | _THE_CHANNEL | _WHAT_IS_OWNED | {""} | word_set(
    "VERB CHAT all everything from of in for to the this my i want can could would you just now , ."
)  # fmt: skip
_DESTINATIONS = word_set("to in into for on")


def settle_subscriber(sentence: Sentence) -> None:
    """`me` asks for a personal watch, unless the channel is named too."""
    if sentence.verb.takes_cadence:
        _refuse_what_is_no_order(sentence)
        if (other := _someone_else(sentence)) is not None:
            named = "the person" if sentence.text(other).startswith("<@") else f"“{sentence.text(other)}”"
            raise QuestionError(
                f"That works only for the channel where you type it, or for you with “me”. Leave out {named}."
            )
    elif sentence.query.verb != "subscriptions":
        return
    plain = (at for at in range(len(sentence.tokens)) if not sentence.tokens[at].term and sentence.keys[at] != "TEXT")
    words = {word for at in plain for word in sentence.text(at).casefold().split()}
    is_own = not words.isdisjoint(_THE_ASKER) or ("my" in words and not words.isdisjoint(_WHAT_IS_OWNED))
    is_told = "i" in words and (sentence.query.verb == "subscriptions" or not words.isdisjoint(("notified", "alerted")))
    is_all = not words.isdisjoint(("all", "everything"))
    is_personal = (is_own or is_told) and words.isdisjoint(_THE_CHANNEL)
    if sentence.query.verb == "unsubscribe":  # "unsubscribe me from this channel" must stop nothing of others'
        is_personal = is_own or is_personal or (is_all and "i" in words and words.isdisjoint(_THE_CHANNEL))
        is_all = is_all and _WITH_ALL.issuperset(sentence.keys)
    sentence.note(is_personal=is_personal, is_all=is_all)


def _refuse_what_is_no_order(sentence: Sentence) -> None:
    """`do not subscribe us to cpu`, `why did you unsubscribe cpu`, `subscribe cpu instead of docs/`."""
    keys, verb = sentence.keys, sentence.query.verb
    if any(key == "NOT" and sentence.text(at).casefold() == "instead of" for at, key in enumerate(keys)):
        raise QuestionError("Nothing was changed. Unsubscribe from the one, then subscribe to the other.")
    at = keys.index("VERB") if sentence.has("VERB") else 0
    before = keys[start_of_clause(sentence, at) : at]
    if not NEGATIONS.isdisjoint(before) or (before and before[0] in _ONLY_ASKING):
        raise QuestionError(f"Nothing was changed. To {verb}, start with “{verb}”.", "subscriptions")


def _someone_else(sentence: Sentence) -> int | None:
    """The position of `bo` or `#ops` in `subscribe bo to docs/`, `subscribe docs/ for bo` or `follow docs/ in #ops`."""
    keys, has_a_subject = sentence.keys, False
    preposition = "from" if sentence.query.verb == "unsubscribe" else "to"
    for at in range(len(sentence.tokens)):
        is_a_channel = keys[at] != "COMMIT" and sentence.text(at).startswith("#")
        if has_a_subject:
            is_a_person = keys[at] == "AUTHOR" and keys[at - 1] == "for" and keys[at + 1] != "'s"
            if is_a_person or (is_a_channel and keys[at - 1] in _DESTINATIONS):
                return at
        elif is_a_channel or keys[at] == "AUTHOR" or (keys[at] == "AREA" and keys[at - 1] == "VERB"):
            is_an_object = keys[at - 1] in ("VERB", "and") and keys[at + 1] == preposition
            if is_an_object and keys[at + 2] != "AUTHOR" and not NAMES.isdisjoint(keys[at + 2 : at + 4]):
                return at
        has_a_subject = has_a_subject or keys[at] in NAMES
    return None
