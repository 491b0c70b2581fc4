"""How many, and from which end: `last 5`, `top ten`, `the latest commit`, `who last touched`, `the biggest`."""

from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import CHANGE_VERBS, PLURAL_NOUNS, PREPOSITIONS, SINGULAR_NOUNS
from bot.core.language.numbers import number_of
from bot.core.language.phrases import Phrases, skip, word_set
from bot.core.language.sentence import NAMES, Sentence
from bot.core.query.query import Order

_SUPERLATIVES: Phrases[Order] = Phrases({
    "newest": "very? last|latest|newest|freshest; most recent|recently; top",
    "oldest": "very? first|oldest|earliest; originally",
    "largest": "biggest|largest",
})  # fmt: skip
_BEFORE_A_COUNT = word_set("limit recent past previous final")
_ONE = SINGULAR_NOUNS | word_set("patch one time person author edit revision contribution")
_SEVERAL = PLURAL_NOUNS | word_set("results entries items people contributors authors committers experts owners")
_ORIGINS = word_set("created introduced added started")
_MOST = 1000


def read_count(sentence: Sentence, at: int) -> bool:
    keys = sentence.keys
    if superlative := _SUPERLATIVES.at(keys, at):
        order, end = superlative
        if (count := number_of(keys[end])) is not None and keys[end] != "one":
            # "Just the first 5" are the first of the list.
            is_of_the_list = order == "oldest" and keys[at] == "first" and sentence.has("just", "only", "results")
            then = _SUPERLATIVES.at(keys, end + 1) or ("newest" if is_of_the_list else order, end + 1)
            return _mark(sentence, at, then[1], count, then[0])
        if keys[at] == "top" or sentence.is_in_a_phrase(at):
            return False
        if _is_of_one(sentence, at, end):
            return _mark(sentence, at, skip(keys, end, "time", "person", "author", "one"), 1, order, names_commits=True)
        return order != "newest" and _mark(sentence, at, skip(keys, end, "first"), None, order)
    if keys[at] in _ORIGINS and sentence.query.verb == "who" and sentence.has("PATH"):
        return _mark(sentence, at, at + 1, 1, "oldest", names_commits=True)
    if (count := number_of(keys[at])) is None or count > _MOST:
        return False
    if superlative := _SUPERLATIVES.at(keys, at + 1):
        return _mark(sentence, at, superlative[1], count, superlative[0])
    before_at = at - 2 if keys[at - 1] == "to" else at - 1
    before = keys[before_at]
    if before in _BEFORE_A_COUNT or (before in ("max", "only", "just") and not sentence.is_unknown(at + 1)):
        return _mark(sentence, before_at, at + 1, count, "newest")
    head = _head(sentence, at + 1)
    is_counted = head in _SEVERAL or head == "FLAG" or (count == 1 and head in _ONE)
    if sentence.is_unknown(at - 1):  # "node 18 changes"
        return False
    is_requested = before in ("me", "show", "list") and keys[at + 1] in NAMES | {"of", "from"}
    return (is_counted or is_requested) and not sentence.is_in_a_phrase(at) and _mark(sentence, at, at + 1, count)


def _is_of_one(sentence: Sentence, at: int, end: int) -> bool:
    """`the last auth commit`, `when did it last change`, `who touched it last`."""
    head = _head(sentence, end)
    if head == "FLAG":
        kind = next(sentence.text(each) for each in range(end, len(sentence.tokens)) if sentence.keys[each] == "FLAG")
        return not kind.lower().endswith(("s", "ed")) and not sentence.has(*PLURAL_NOUNS)
    if head in _ONE or head in _SEVERAL:
        return head in _ONE
    is_asked = sentence.query.verb == "who" or sentence.has("when")
    is_of_a_verb = sentence.has(*CHANGE_VERBS, "change", "commit", "update", "edit", "FLAG")
    return (is_asked and is_of_a_verb) or sentence.keys[end] in ("to", "modified", "changed", "updated", "touched")


def _head(sentence: Sentence, at: int) -> str:
    """The noun that the words from here describe."""
    has_a_kind = False
    for key in sentence.keys[at:]:
        if key in _ONE or key in _SEVERAL:
            return key
        if not key or key in PREPOSITIONS or key in ("TIME", "RANGE", ",", ".", "that", "which", "NOT"):
            break
        has_a_kind = has_a_kind or key == "FLAG"
    return "FLAG" if has_a_kind else ""


def _mark(
    sentence: Sentence, start: int, end: int, count: int | None, order: Order = "newest", names_commits: bool = False
) -> bool:
    if count == 0:
        raise QuestionError(f"“{sentence.text(start, end)}” asks for no commits.")
    if sentence.verb.takes_cadence:
        raise QuestionError(f"A subscription follows all that lands from now on, so not “{sentence.text(start, end)}”.")
    is_of_commits = names_commits or _head(sentence, end) in PLURAL_NOUNS
    if sentence.query.verb == "who" and is_of_commits:  # their authors are in the list
        sentence.note(verb="list")
    elif sentence.query.verb == "who" and order == "oldest":  # people are ranked by their recent work
        return sentence.set_aside(start, end)
    known = sentence.query
    sentence.note(count=known.count or count, order=known.order if order == "newest" else order)
    return sentence.mark(start, end, "COUNT")
