"""People: `by ada`, `from Ada Quill`, `ada's`, `what did ada change`, `mine`, or a name alone."""

import re

from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import (
    ALWAYS_CHAT,
    AUXILIARIES,
    CHANGE_VERBS,
    COULD_BE_CHAT,
    PLURAL_NOUNS,
    SINGULAR_NOUNS,
)
from bot.core.language.keywords import KEYWORDS
from bot.core.language.phrases import Phrases, skip, word_set
from bot.core.language.sentence import NAMES, QUOTED, Sentence
from bot.core.language.typed_text import SLACK_USER
from bot.core.query.query import Term

# How many commits a person must have written for each that uses their name as a plain word, such as `max`.
_ODDS_ALONE = 3.0
_ODDS_AS_A_SUBJECT = 1.0
_ODDS_WITH_A_CUE = 0.3

_THE_ASKER = Phrases({True: "mine; by|from me|myself; author me"})
_OWN_WORK = (
    PLURAL_NOUNS
    | SINGULAR_NOUNS
    | NAMES
    | word_set("work stuff activity history own last latest recent first TIME COUNT")
)
_DOING = CHANGE_VERBS | word_set("change commit merge do done push write work submit add added FLAG")
_WRITING = word_set("made wrote written authored landed merged committed pushed submitted changed touched shipped did")
_BEFORE_MY_VERB = word_set("have been last recently ever just")
_CUES_BEFORE = word_set("user did has")
_NO_NAMES = COULD_BE_CHAT | {*KEYWORDS, "monthly", "hourly"}
_QUOTING = word_set("mention mentions mentioning containing")
_TITLES = word_set("mr ms mrs dr user author")


def read_by(sentence: Sentence, at: int) -> bool:
    """What can only be an author, known or not."""
    keys, vocabulary = sentence.keys, sentence.vocabulary
    if (asker := _THE_ASKER.at(keys, at)) and not vocabulary.is_person(sentence.text(at) if keys[at] == "mine" else ""):
        return sentence.mark_term(at, asker[1], Term("author", vocabulary.slack_user(None)))
    if keys[at] in ("cc", "fyi") and SLACK_USER.fullmatch(sentence.text(at + 1)):
        return sentence.mark(at, at + 2, "CHAT")
    start = skip(keys, at, "by")
    if start == at and not (re.match(r"<?@\w[^/]*$", keys[at]) or ("@" in keys[at] and vocabulary.is_person(keys[at]))):
        return False
    if not keys[start]:
        raise QuestionError("“by” needs a name after it, as in “by ada”.")
    if keys[start] in _TITLES and keys[start + 1] not in ("", ","):
        start += 1
    end = start + 1 if keys[start] == QUOTED else max(start + 1, _end_of_name(sentence, start))
    name = sentence.text(start, end)
    if keys[at] == "by" and keys[start] != QUOTED and "@" not in name and not vocabulary.is_person(name):
        if keys[start] in ALWAYS_CHAT:  # "by the team", "by anyone"
            return False
        if vocabulary.is_phrase(f"by {name}"):  # "by default"
            return sentence.mark(at, start, "CHAT")
    return sentence.mark_term(at, end, author_term(sentence, name))


def read_asker(sentence: Sentence, at: int) -> bool:
    """`my commits` and `what did i land`, but not `my manager`, `i need` or `who can review my change`."""
    keys = sentence.keys
    if keys[at] == "my":
        is_of_work = keys[at + 1] in _OWN_WORK | {""} or keys[at + 2] in PLURAL_NOUNS
        is_meant = is_of_work and sentence.query.verb != "who" and not sentence.has("subscription", "subscriptions")
    elif keys[at] == "i":
        following = next(key for key in keys[at + 1 :] if key not in _BEFORE_MY_VERB)
        is_asked = keys[at - 1] in ("did", "have") and following in _DOING
        is_meant = is_asked or (following in _WRITING and keys[at - 1] not in ("can", "do", "how"))
    else:
        is_meant = keys[at] == "me" and keys[at - 1] in ("or", "and") and keys[at - 2] == "AUTHOR"
    return is_meant and sentence.mark_term(at, at + 1, Term("author", sentence.vocabulary.slack_user(None)))


def read_name(sentence: Sentence, at: int) -> bool:
    """A name with no `by`. The less the grammar says, the more the history must."""
    keys, vocabulary, name = sentence.keys, sentence.vocabulary, sentence.text(at)
    if keys[at - 1] in _QUOTING:
        return False
    key, end = keys[at], _end_of_name(sentence, at)
    if end > at + 1 and not COULD_BE_CHAT.issuperset(keys[at:end]):
        return sentence.mark_term(at, end, Term("author", sentence.text(at, end)))
    if not key[:1].isalpha() or (key in COULD_BE_CHAT and keys[at + 1] != "'s"):
        return False
    if end == at and key.endswith("s") and keys[at + 1] in _OWN_WORK and vocabulary.is_person(name[:-1]):
        is_meant, name = not vocabulary.uses(key), name[:-1]  # "adas commits"
    elif end == at:  # a stranger or a slip, of whom the answer says that nothing matches
        is_meant = _is_announced(sentence, at) and key.isalpha() and key not in _NO_NAMES and not vocabulary.uses(key)
    elif _is_announced(sentence, at) or keys[at - 1] in _CUES_BEFORE:
        is_meant = keys[at - 1] == "author" or vocabulary.odds_of_a_name(name) >= _ODDS_WITH_A_CUE
    else:
        is_a_subject = keys[at + 1] in _DOING or keys[at + 1] in PLURAL_NOUNS or keys[at + 1] in AUXILIARIES
        needed = _ODDS_AS_A_SUBJECT if is_a_subject or keys[at - 1] == "of" else _ODDS_ALONE
        is_meant = vocabulary.odds_of_a_name(name) >= needed and not sentence.is_in_a_phrase(at)
    start = at - 1 if keys[at - 1] in _TITLES else at
    return is_meant and sentence.mark_term(start, at + 1, Term("author", name))


def _is_announced(sentence: Sentence, at: int) -> bool:
    keys = sentence.keys
    is_listed = keys[at - 1] in ("or", "and", ",", "nor") and keys[at - 2] == "AUTHOR"
    is_left = keys[at - 1] == "from" and not sentence.has("unsubscribe")
    return is_listed or is_left or keys[at + 1] == "'s" or keys[at - 1] == "author"


def _end_of_name(sentence: Sentence, start: int) -> int:
    end, vocabulary = start, sentence.vocabulary
    while (
        sentence.is_unread(end)
        and sentence.keys[end] not in (",", ".", "'s", "-")
        and (end == start or not vocabulary.area(sentence.keys[end]))
        and vocabulary.is_person(sentence.text(start, end + 1))
    ):
        end += 1
    return end


def author_term(sentence: Sentence, name: str) -> Term:
    if name.casefold() in ("me", "@me"):
        return Term("author", sentence.vocabulary.slack_user(None))
    mention = SLACK_USER.fullmatch(name)
    return Term("author", sentence.vocabulary.slack_user(mention[1]) if mention else name.removeprefix("@"))
