"""The commits that match, newest first: what a question with no verb asks for."""

import heapq
from collections.abc import Callable

from pyroaring import BitMap

from bot.core.errors import QuestionError
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import Filter, Order, Query, terms_of
from bot.core.query.timespans import Window
from bot.core.reports.entry import Entry
from bot.core.reports.results import Listing
from bot.render import answers
from bot.render.blocks import Json
from bot.render.wording import Wording
from bot.services.asking import code_remarks, corrections
from bot.services.asking.closest import closest
from bot.services.asking.question import Question
from bot.services.history.entries import add_code, keep_felt_breaks, load_entries
from bot.services.history.scope import Scope
from bot.services.history.shipping import first_release
from bot.services.verbs.commit_data import commit_data
from bot.services.verbs.verb import Answer, ReadingVerb
from bot.store.facts import batches, commits

_CLOSEST = 5
_MOST_WEIGHED = 5000


def answer(question: Question, query: Query, limit: int) -> Listing:
    filters, window = question.filters(query), query.window
    if found := question.find(filters, window):
        return page(question, filters, window, found, limit, query.count, query.order)
    return nothing(question, filters, window, min(limit, _CLOSEST))


def page(
    question: Question,
    filters: list[Filter],
    window: Window,
    found: BitMap,
    limit: int,
    count: int | None = None,
    order: Order = "newest",
) -> Listing:
    scope, skip = question.scope, question.typed.skip
    shown = _first(scope, found, min(skip + limit, count or len(found)), order)[skip:]
    is_of_names = any(terms_of(clauses, "added") or terms_of(clauses, "removed") for clauses in filters)
    entries = load_entries(scope, shown, with_paths=is_of_names)
    add_code(scope, entries if is_of_names else [], filters)
    keep_felt_breaks(scope, entries, filters)
    for entry in entries if is_of_names else ():
        entry.release = first_release(scope, entry)
    return Listing(question.typed, question.restated(filters, window), len(found), entries, count=count, order=order)


def _first(scope: Scope, found: BitMap, count: int, order: Order) -> list[int]:
    match order:
        case "newest":
            return scope.timeline.newest(found, count)
        case "oldest":
            return heapq.nsmallest(count, found, key=scope.timeline.landed.__getitem__)
        case "largest":
            if len(found) > _MOST_WEIGHED:
                raise QuestionError(f"I compare the sizes of up to {_MOST_WEIGHED:,} commits. Add a time or an area.")
            loaded = batches.by_id(scope.connection, found)
            sizes = {each.id: (len(each.paths), each.landed) for batch in loaded for each in batch}
            return heapq.nlargest(count, sizes, key=sizes.__getitem__)


def nothing(question: Question, filters: list[Filter], window: Window, limit: int = _CLOSEST) -> Listing:
    scope = question.scope
    listing = Listing(question.typed, question.restated(filters, window), 0, [])
    listing.unmatched = tuple(clause for clauses in filters for clause in corrections.unmatched(scope, clauses))
    listing.of_names = [said for clauses in filters for said in code_remarks.on_finding_nothing(scope, clauses)]
    if listing.unmatched:
        listing.suggestion = corrections.correction(question, listing.unmatched)
    elif ever := scope.find(filters, scope.commits):
        earlier = scope.timeline.within(ever, Window(end=window.start))
        (listing.last_match,) = commits.by_id(scope.connection, scope.timeline.newest(earlier or ever, 1))
        listing.has_later_matches = 0 < len(earlier) < len(ever)
    else:
        listing.suggestion = corrections.correction(question, ())
    if len(filters) == 1 and not listing.last_match:
        words_of = closest(scope, filters[0], question.candidates(window, filters), limit)
        entries = load_entries(scope, list(words_of), with_paths=False)
        listing.closest = [(entry, words_of[entry.commit.id]) for entry in entries]
    return listing


def or_listing(message: Callable[[Wording, Answer], Json]) -> Callable[[Wording, Answer | Listing], Json]:
    """For a verb that has a message of its own, but answers with a list where it finds nothing, or several."""

    def either(wording: Wording, found: Answer | Listing) -> Json:
        return answers.listing(wording, found) if isinstance(found, Listing) else message(wording, found)

    return either


def listed(question: Question, total: int, entries: list[Entry]) -> Json:
    return {"total": total, "commits": [commit_data(question.scope, entry, question.asker.zone) for entry in entries]}


def data(question: Question, query: Query, limit: int) -> Json:
    found = answer(question, query, limit)
    near = listed(question, 0, [entry for entry, _ in found.closest])["commits"]
    return listed(question, found.total, found.entries) | ({"closest": near} if near else {})


_USAGE = (
    Usage(("{area} last 7d", "{area} yesterday", "since friday", "in may"), "what landed, and when"),
    Usage(("{folder}", "/docs", "*.md"), "a file or folder anywhere, from the root, or by pattern"),
    Usage(("crash", '"out of memory"'), "a word or phrase of the message or of a path"),
    Usage(("{area} since last release", "v1.0.0..v1.1.0"), "a range, by ancestry"),
    Usage(("code:NAME", "added:NAME", "removed:--old-*"), "a name on changed lines, or when it came or went"),
    Usage(("who last changed main.c:12", "breaking since last release"), "one line, and what the diffs break"),
    Usage(("mine", "by ada", "by @someone"), "an author"),
    Usage(("reverts", "no bots", "no nfc", "no bumps", "not test/"), "kinds of commit, and what to leave out"),
    Usage(("last 5", "oldest 3", "largest 10 in may"), "only so many"),
    Usage(("repo:NAME", "branch:NAME"), "one repository or branch"),
)
VERB = ReadingVerb(VerbWords("list", _USAGE), answer, answers.listing, data, may_be_shared=True)
