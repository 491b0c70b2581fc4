"""`suspects`: the commits of a range, by how likely each is to have caused a symptom."""

from dataclasses import replace

from bot.core.errors import QuestionError
from bot.core.index.postings import NOTHING, union
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import RELEASE_BEFORE, Query, only, terms_of
from bot.core.query.timespans import WEEK, Window
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.results import Listing
from bot.core.reports.suspect_list import SHORT_LIST, Suspects
from bot.render import suspects as messages
from bot.render.blocks import Json
from bot.services.asking.question import Question
from bot.services.history.suspect_ranking import came_and_went, rank, suspects, telling_bumps
from bot.services.verbs import listing
from bot.services.verbs.commit_data import commit_data
from bot.services.verbs.verb import ReadingVerb


def answer(question: Question, query: Query, limit: int) -> Suspects | Listing:
    scope, filters = question.scope, [query.filter]
    if not query.has_period:
        query = replace(query, window=Window(question.now - WEEK))
    if not (found := question.find(filters, query.window)):
        _refuse_swapped_ends(question, query)
        return listing.nothing(question, filters, query.window)
    # A fault that was seen some time in a period may well come from a change that has been reverted since.
    closed = [text for text in terms_of(query.filter, "range") if not text.endswith("..")]
    span = union(ids for text in closed for _, ids in scope.spans(text, query.filter))
    cancelled = came_and_went(scope, found, span) if span else NOTHING
    ranking = rank(scope, found, query.free_text, cancelled)
    bumps = (scope.of_kind("bump") & found) - cancelled
    # A button has no room for a log, and its gist gives the same answer.
    is_cut_down = ranking.gist != query.free_text
    text = question.understood(replace(query, free_text=ranking.gist)) if is_cut_down else question.typed.text
    every_bump = Query(filter=(*query.filter, only("flag", "bump")), window=query.window)
    return Suspects(
        typed=replace(question.typed, text=text),
        restated=question.restated(filters, query.window),
        total=len(found),
        suspects=suspects(scope, found, ranking, question.typed.skip, limit),
        stands_out=ranking.stands_out,
        gist=ranking.gist,
        is_cut_down=is_cut_down,
        unmatched=ranking.unmatched,
        has_code=ranking.has_code,
        bumps=telling_bumps(scope, bumps, ranking),
        bumps_total=len(bumps),
        all_bumps=TypedQuestion(question.understood(every_bump), question.now, asked_by=question.typed.asked_by),
    )


def _refuse_swapped_ends(question: Question, query: Query) -> None:
    def has_commits(text: str) -> bool:
        return any(ids for _, ids in question.scope.spans(text, query.filter))

    for text in terms_of(query.filter, "range"):
        good, _, bad = text.partition("..")
        if good and bad and good != RELEASE_BEFORE and not has_commits(text) and has_commits(f"{bad}..{good}"):
            raise QuestionError(f"“{good}” comes after “{bad}”. The good end of a range is the earlier one.")


def data(question: Question, query: Query, limit: int) -> Json:
    if isinstance(found := answer(question, query, limit), Listing):
        return {"total": 0, "commits": [], "stands_out": False, "bumps": []}
    scope, zone = question.scope, question.asker.zone
    return {
        "total": found.total,
        "commits": [commit_data(scope, each.entry, zone) | {"why": messages.why(each)} for each in found.suspects],
        "stands_out": found.stands_out,
        "bumps": [{"sha": each.entry.commit.sha, "upstream": dict(each.upstreams)} for each in found.bumps],
    }


_USAGE = Usage(
    ("suspects since friday wrong results in matmul", "suspects good v1.0.0 bad v1.1.0 crash"),
    "which commit broke it: give any symptom, or paste a log",
)
_CULPRITS = ("what", "who", "which commit", "what commit", "which change", "which pr")
_SPELLINGS = ("suspects", *(f"{culprit} {did}" for culprit in _CULPRITS for did in ("broke", "caused", "regressed")))
VERB = ReadingVerb(
    VerbWords("suspects", (_USAGE,), _SPELLINGS, takes_free_text=True),
    answer,
    listing.or_listing(messages.suspects),
    data,
    may_be_shared=True,
    rows=SHORT_LIST,
)
