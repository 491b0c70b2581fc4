"""Words as people type them, in any order and any case, into one `Query`.

The sentence is read several times. What is certain goes first, so that what is doubtful is judged by its neighbours.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from bot.core.language import authors, code_terms, counts, intents, names, ranges, subscribing
from bot.core.language.chat import asides, small_talk
from bot.core.language.chat.pointing import refuse_pointing
from bot.core.language.clauses import filter_of
from bot.core.language.commit_kinds import KIND_WORDS, read_kind, settle_reverter
from bot.core.language.faults.free_text import parse_free_text
from bot.core.language.respelling import respelt
from bot.core.language.sentence import Reader, Sentence
from bot.core.language.time import cadences, times
from bot.core.language.typed_text import Word
from bot.core.language.vocabulary import Vocabulary
from bot.core.query.query import Clause, Query, Term

# At each word, the first reader that reads something has it.
_CERTAIN: tuple[Reader, ...] = (
    names.read_quoted,
    names.read_long_area,
    intents.read_phrasing,
    cadences.read_cadence_phrase,
    names.read_area,
    names.read_prefixed,
    code_terms.read_prefixed,
    names.read_link,
    times.read_time,
    names.read_place,
    ranges.read_range,
    names.read_commit,
    read_kind,
    small_talk.read_idiom,
    authors.read_by,
    ranges.read_bare_tag,
    names.read_path,
)
_DOUBTFUL: tuple[Reader, ...] = (
    authors.read_name,
    times.read_doubtful_time,
    ranges.read_bare_version,
    names.read_worded_path,
)
_BY_THE_VERB: tuple[Reader, ...] = (
    intents.read_markdown,
    counts.read_count,
    names.read_bare_number,
    authors.read_asker,
    asides.read_beyond_the_index,
    small_talk.read_negation,
    intents.read_verbs_company,
)
# With a single commit, these have nothing to add to its card.
_ANSWERED_BY_A_CARD = ("list", "who", "digest")


def parse(words: Sequence[Word], vocabulary: Vocabulary, now: datetime) -> Query:
    if query := parse_free_text(words, vocabulary, now):
        return query
    spelt_out = respelt(words, lambda name: name in KIND_WORDS or bool(vocabulary.area(name)))
    sentence = Sentence.of(spelt_out, vocabulary, now)
    if intents.asks_for_help(sentence):
        return Query("help")
    sentence.read_with(ranges.join_series)
    sentence.read_with(*_CERTAIN)
    sentence.read_with(code_terms.read_name)
    sentence.read_with(*_DOUBTFUL)
    sentence.read_with(intents.read_verb)
    if sentence.query.verb == "help":
        return Query("help")
    refuse_pointing(sentence)
    cadences.settle_cadence(sentence)
    subscribing.settle_subscriber(sentence)
    settle_reverter(sentence)
    code_terms.settle_lines(sentence)
    sentence.read_with(*_BY_THE_VERB)
    sentence.read_with(small_talk.read_left_over)
    code_terms.settle_loose_words(sentence)
    if sentence.query.verb in _ANSWERED_BY_A_CARD and (commits := _commits_asked_for(sentence)):
        return _card(sentence, commits)
    if sentence.verb.position == "alone":
        aside = (*sentence.query.set_aside, *_terms_and_times(sentence))
        return Query(sentence.query.verb, is_personal=sentence.query.is_personal, set_aside=aside)
    loose = tuple(dict.fromkeys(token.text for token in sentence.tokens if token.is_loose))
    return replace(sentence.query, filter=filter_of(sentence), loose=loose)


def _terms_and_times(sentence: Sentence) -> list[str]:
    marked = zip(sentence.tokens, sentence.keys, strict=False)
    return [token.text for token, key in marked if token.term or key in ("TIME", "COUNT")]


def _commits_asked_for(sentence: Sentence) -> tuple[Term, ...]:
    """Not those of `auth except #123`."""
    keys = sentence.keys
    ruled_out_from = keys.index("NOT") if "NOT" in keys else len(keys)
    terms = (token.term for token in sentence.tokens[:ruled_out_from])
    return tuple(dict.fromkeys(term for term in terms if term and term.kind == "commit"))


def _card(sentence: Sentence, commits: tuple[Term, ...]) -> Query:
    """A card says whether its commit is reverted, fixed or released. Any other term has no bearing on it."""
    places: dict[str, list[Term]] = {}
    release, aside = None, list(sentence.query.set_aside)
    # In "which release first had #12", the card does say which was first.
    unanswered = ("TIME", "COUNT") if commits[1:] or (sentence.query.count or 1) > 1 else ("TIME",)
    for at, token in enumerate(sentence.tokens):
        term, key = token.term, sentence.keys[at]
        if term and key in ("REPO", "BRANCH") and sentence.keys[at - 1] != "NOT":
            places.setdefault(key, []).append(term)
        elif term and key == "RANGE" and not release:
            release = term.value.rpartition("..")[2] or None
        elif (term and key != "FLAG" and term not in commits) or key in unanswered:
            aside.append(token.text)
    clauses = (Clause(commits), *(Clause(tuple(terms)) for terms in places.values()))
    return Query("card", clauses, in_release=release, set_aside=tuple(aside))
