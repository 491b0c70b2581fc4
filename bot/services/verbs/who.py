"""`who`: the people who know some code best."""

from collections import Counter, defaultdict

from pyroaring import BitMap

from bot.core.commits.people import Person
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import Filter, Query
from bot.core.query.timespans import DAY, Window
from bot.core.reports.results import Expert, Experts, Listing
from bot.render import answers
from bot.render.blocks import Json
from bot.services.asking.question import Question
from bot.services.verbs import listing
from bot.services.verbs.verb import ReadingVerb

# Work counts half after this long, among so many of the latest commits.
_HALF_LIFE = 180 * DAY
_WEIGHED_COMMITS = 1000


def answer(question: Question, query: Query, limit: int) -> Experts | Listing:
    filters, window = question.filters(query), query.window
    if question.typed.as_list or not (found := question.find(filters, window)):
        return listing.answer(question, query, limit)
    return _experts(question, filters, window, found, min(limit, query.count or limit))


def _experts(question: Question, filters: list[Filter], window: Window, found: BitMap, limit: int) -> Experts:
    timeline, person_of = question.scope.timeline, question.scope.people.by_author_id
    counts: Counter[Person] = Counter()
    for author_id, count in timeline.count_by_author(found).items():
        counts[person_of[author_id]] += count
    weights: dict[Person, float] = defaultdict(float)
    # Moving a dependency touches code without showing knowledge of it.
    recent = timeline.newest(found - question.scope.of_kind("bump") or found, _WEIGHED_COMMITS)
    landed, authors = timeline.landed, timeline.authors
    latest: dict[Person, int] = {}
    newest = landed[recent[0]]
    for number in reversed(recent):
        person = person_of[authors[number]]
        weights[person] += 0.5 ** ((newest - landed[number]) / _HALF_LIFE)
        latest[person] = landed[number]
    people = sorted((p for p in counts if not p.is_bot), key=lambda p: (-weights[p], -counts[p], p.name))
    experts = [Expert(person.name, counts[person], latest.get(person)) for person in people[:limit]]
    return Experts(question.typed, question.restated(filters, window), len(found), len(people), experts)


def data(question: Question, query: Query, limit: int) -> Json:
    match found := answer(question, query, limit):
        case Experts():
            return {"total": found.total, "people": [{"name": p.name, "commits": p.commits} for p in found.people]}
        case Listing():
            return {"total": 0, "people": []}


_USAGE = Usage(("who {area}", "who {folder}"), "who knows this code")
VERB = ReadingVerb(
    VerbWords("who", (_USAGE,), ("who",), "anywhere"),
    answer,
    listing.or_listing(answers.experts),
    data,
    may_be_shared=True,
)
