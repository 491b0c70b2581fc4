"""Answers to the questions that only read."""

from collections import Counter, defaultdict

from pyroaring import BitMap

from bot.core.commits.people import Person
from bot.core.errors import QuestionError
from bot.core.index.postings import flag_label
from bot.core.language.query import Filter, Query, has_kind, only
from bot.core.language.timespans import DAY, WEEK, Window
from bot.core.language.typed_question import PAGE_SIZE
from bot.core.reports.card import Card
from bot.core.reports.digest import Digest
from bot.core.reports.results import Activity, Expert, Experts, Help, Listing
from bot.core.reports.status import Status
from bot.services.asking.corrections import correction, unmatched
from bot.services.asking.question import Question
from bot.services.history.cards import card
from bot.services.history.digests import digest
from bot.services.history.entries import load_entries
from bot.services.history.references import lookup
from bot.services.posting.status import current_status
from bot.services.verbs import overview
from bot.store import commits

Answer = Listing | Card | Experts | Digest | Activity | Status | Help

# Work counts half after this long, among so many of the latest commits.
_HALF_LIFE = 180 * DAY
_WEIGHED_COMMITS = 1000


def answer(question: Question, query: Query, limit: int = PAGE_SIZE) -> Answer:
    match query.verb:
        case "help":
            return overview.help_for(question.scope)
        case "areas":
            return overview.activity(question.scope, question.now, question.asker.zone)
        case "status":
            return current_status(question.scope, in_full=not question.asker.addresses)
        case "subscribe" | "unsubscribe" | "subscriptions":
            raise QuestionError("Subscriptions belong to a channel; use /commits in Slack for them.")
        case "card":
            return _lookup(question, query, limit)
        case "list" | "who" | "digest":
            filters, window = question.filters(query), query.window
            verb = "list" if question.typed.as_list else query.verb
            if verb == "digest" and window == Window() and not has_kind(query.filter, "range"):
                window = Window(question.now - (DAY if query.cadence == "daily" else WEEK))
            found = question.scope.find(filters, question.candidates(window))
            if not found:
                return _nothing(question, filters, window)
            if verb == "who":
                return _experts(question, filters, window, found, limit)
            if verb == "digest":
                return digest(question.scope, question.typed, question.restated(filters, window), filters, found)
            return _listing(question, filters, window, found, limit)


def _listing(question: Question, filters: list[Filter], window: Window, found: BitMap, limit: int) -> Listing:
    scope, skip = question.scope, question.typed.skip
    page = scope.timeline.newest(found, skip + limit)[skip:]
    return Listing(
        question.typed, question.restated(filters, window), len(found), load_entries(scope, page, with_paths=False)
    )


def _lookup(question: Question, query: Query, limit: int) -> Card | Listing:
    scope, terms = question.scope, query.filter[0].terms
    named = [commit for term in terms for commit in lookup(scope.history, scope.hosts, term.value)]
    live = scope.select(query.filter[1:], scope.stored & BitMap([commit.id for commit in named]))
    if query.in_release and len(live) > 1:  # a change and its backports: the question is whether any is in it
        live = BitMap([min(scope.select((only("range", f"..{query.in_release}"),), live) or live)])
    if len(live) == 1:
        return card(scope, question.typed, live.min(), question.asker.zone, query.in_release)
    listing = _listing(question, [query.filter], Window(), live, limit)
    if not live:
        listing.unmatched = () if named else query.filter[:1]
        listing.is_removed = any(commit.id in scope.repos[commit.repo].state.gone for commit in named)
        word = terms[0].value.lstrip("#")
        if not named and word.isalnum() and scope.select((only("text", word),), scope.commits):
            listing.suggestion = f'"{word}"'
    return listing


def _experts(question: Question, filters: list[Filter], window: Window, found: BitMap, limit: int) -> Experts:
    timeline, person_of = question.scope.timeline, question.scope.people.by_author_id
    counts: Counter[Person] = Counter()
    for author_id, count in timeline.count_by_author(found).items():
        counts[person_of[author_id]] += count
    weights: dict[Person, float] = defaultdict(float)
    # Moving a dependency touches code without showing knowledge of it.
    recent = timeline.newest(found - question.scope.with_label(flag_label("bump")) or found, _WEIGHED_COMMITS)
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


def _nothing(question: Question, filters: list[Filter], window: Window) -> Listing:
    scope = question.scope
    listing = Listing(question.typed, question.restated(filters, window), 0, [])
    listing.unmatched = tuple(clause for clauses in filters for clause in unmatched(scope, clauses))
    if listing.unmatched:
        listing.suggestion = correction(question, listing.unmatched)
    elif ever := scope.find(filters, scope.commits):
        earlier = scope.timeline.within(ever, Window(end=window.start))
        (listing.last_match,) = commits.by_id(scope.connection, scope.timeline.newest(earlier or ever, 1))
    else:
        listing.suggestion = correction(question, ())
    return listing
