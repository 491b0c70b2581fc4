"""The commits that match, newest first: what a question with no verb asks for."""

from pyroaring import BitMap

from bot.core.language.query import Filter, Query
from bot.core.language.timespans import Window
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.reports.entry import Entry
from bot.core.reports.results import Listing
from bot.render import answers
from bot.render.blocks import Json
from bot.services.asking import corrections
from bot.services.asking.question import Question
from bot.services.history.entries import load_entries
from bot.services.verbs.commit_data import commit_data
from bot.services.verbs.verb import ReadingVerb
from bot.store import commits


def answer(question: Question, query: Query, limit: int) -> Listing:
    filters, window = question.filters(query), query.window
    if found := question.scope.find(filters, question.candidates(window)):
        return page(question, filters, window, found, limit)
    return nothing(question, filters, window)


def page(question: Question, filters: list[Filter], window: Window, found: BitMap, limit: int) -> Listing:
    scope, skip = question.scope, question.typed.skip
    shown = scope.timeline.newest(found, skip + limit)[skip:]
    return Listing(
        question.typed, question.restated(filters, window), len(found), load_entries(scope, shown, with_paths=False)
    )


def nothing(question: Question, filters: list[Filter], window: Window) -> Listing:
    scope = question.scope
    listing = Listing(question.typed, question.restated(filters, window), 0, [])
    listing.unmatched = tuple(clause for clauses in filters for clause in corrections.unmatched(scope, clauses))
    if listing.unmatched:
        listing.suggestion = corrections.correction(question, listing.unmatched)
    elif ever := scope.find(filters, scope.commits):
        earlier = scope.timeline.within(ever, Window(end=window.start))
        (listing.last_match,) = commits.by_id(scope.connection, scope.timeline.newest(earlier or ever, 1))
    else:
        listing.suggestion = corrections.correction(question, ())
    return listing


def listed(question: Question, total: int, entries: list[Entry]) -> Json:
    return {"total": total, "commits": [commit_data(question.scope, entry, question.asker.zone) for entry in entries]}


def data(question: Question, query: Query, limit: int) -> Json:
    found = answer(question, query, limit)
    return listed(question, found.total, found.entries)


_USAGE = (
    Usage(("{area} last 7d", "{area} yesterday", "since friday", "in may"), "what landed, and when"),
    Usage(("{folder}", "/docs", "*.md"), "a file or folder anywhere, from the root, or by pattern"),
    Usage(("crash", '"out of memory"'), "a word or phrase of the message or of a path"),
    Usage(("{area} since last release", "v1.0.0..v1.1.0"), "a range, by ancestry"),
    Usage(("mine", "by ada", "by @someone"), "an author"),
    Usage(("reverts", "no bots", "no nfc", "no bumps", "not test/"), "kinds of commit, and what to leave out"),
    Usage(("repo:NAME", "branch:NAME"), "one repository or branch"),
)
VERB = ReadingVerb(VerbWords("list", _USAGE), answer, answers.listing, data, may_be_shared=True)
