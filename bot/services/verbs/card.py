"""All that is known of one commit: what a SHA, a number or a link asks for."""

from dataclasses import replace

from pyroaring import BitMap

from bot.core.commits.citations import citations
from bot.core.errors import QuestionError
from bot.core.index.postings import NOTHING, repo_label, union
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import Query, only, terms_of
from bot.core.query.timespans import Window
from bot.core.reports.card import Card
from bot.core.reports.results import Listing
from bot.render import cards
from bot.render.blocks import Json
from bot.services.asking.question import Question
from bot.services.history.cards import card
from bot.services.history.entries import load_entries
from bot.services.history.references import lookup, number_in
from bot.services.history.scope import Scope
from bot.services.history.shipping import first_release, series_of, shipping
from bot.services.verbs import listing
from bot.services.verbs.verb import ReadingVerb
from bot.store.facts import commits


def answer(question: Question, query: Query, limit: int) -> Card | Listing:
    scope, terms = question.scope, query.filter[0].terms
    query = _with_branch_as_release(scope, query)
    named = {term: _named(scope, term.value, query) for term in terms}
    ids = BitMap([number for found in named.values() for number in found])
    unknown = tuple(term for term in terms if not named[term])
    if len(ids) == 1 and not unknown:
        return card(scope, question.typed, ids.min(), question.asker.zone, query.in_release)
    if ids and unknown:
        raise QuestionError(f"I know no commit or review {' or '.join(term.value for term in unknown)}.")
    if not ids:
        return _instead(question, query, limit)
    found = _lines(question, query, ids, limit)
    if not query.in_release:
        found.entries = load_entries(scope, [entry.commit.id for entry in found.entries])
        for entry in found.entries:
            entry.release = first_release(scope, entry)
    return found


def _with_branch_as_release(scope: Scope, query: Query) -> Query:
    """A branch too can have a change by a copy, or lack it by a revert, so it is asked about and narrows nothing."""
    for name in () if query.in_release else terms_of(query.filter, "branch"):
        repos = [repo for repo, revisions in scope.repos.items() if name in revisions.branches]
        if repos and (asked := only("branch", name)) in query.filter:
            narrowing = (only("repo", *repos),) if len(repos) < len(scope.repos) else ()
            rest = (clause for clause in query.filter if clause != asked)
            return replace(query, filter=(*rest, *narrowing), in_release=name)
    return query


def _lines(question: Question, query: Query, ids: BitMap, limit: int) -> Listing:
    found = listing.page(question, [query.filter], Window(), ids, limit)
    if query.in_release:
        found.entries = load_entries(question.scope, [entry.commit.id for entry in found.entries])
        for entry in found.entries:
            entry.shipping = shipping(question.scope, entry, query.in_release)
    return found


def _named(scope: Scope, reference: str, query: Query) -> BitMap:
    """Of a change and its copies, which may share a number, only the first."""
    seen = [commit for commit in lookup(scope.history, scope.hosts, reference) if scope.sees(commit.id)]
    ids = scope.select(query.filter[1:], BitMap([commit.id for commit in seen]))
    if release := query.in_release:  # a fork has the same commits and numbers, and its own releases
        known = [c.id for c in seen if scope.repos[c.repo].resolve(release, series=series_of(scope, c))]
        ids = (ids & BitMap(known)) or ids
    if len(ids) < 2:
        return ids
    changes = {entry.story.steps[0].commit_id: entry.commit.id for entry in reversed(load_entries(scope, ids))}
    return BitMap(changes.values())


def _instead(question: Question, query: Query, limit: int) -> Listing:
    """For a number that is no review, the commits that cite it."""
    scope, terms = question.scope, query.filter[0].terms
    known = [commit for term in terms for commit in lookup(scope.history, scope.hosts, term.value)]
    citing = NOTHING if known else scope.select(query.filter[1:], union(_citing(scope, term.value) for term in terms))
    if citing:
        found = _lines(question, query, citing, limit)
        said = only("commit", *(f"commits that cite {term.value}" for term in terms))
        found.restated = found.restated._replace(filters=[(said, *query.filter[1:])])
        return found
    found = listing.page(question, [query.filter], Window(), NOTHING, limit)
    found.unmatched = () if known else query.filter[:1]
    found.is_removed = any(commit.id in scope.repos[commit.repo].state.gone for commit in known)
    word = terms[0].value.lstrip("#")
    if not known and word.isalnum() and scope.select((only("text", word),), scope.commits):
        found.suggestion = f'"{word}"'
    return found


def _citing(scope: Scope, reference: str) -> BitMap:
    found = BitMap()
    for repo, host in scope.hosts.items():
        if (number := number_in(repo, host, reference)) is None:
            continue
        candidates = scope.commits & scope.with_label(repo_label(repo)) & scope.with_label(str(number))
        for start in range(0, len(candidates), 1000):
            scope.check_time()
            for commit in commits.by_id(scope.connection, candidates[start : start + 1000], with_paths=False):
                if any(
                    c.value == str(number) and c.form != "sha" and c.slug in (None, host.slug)
                    for c in citations(commit)
                ):
                    found.add(commit.id)
    return found


def data(question: Question, query: Query, limit: int) -> Json:
    match found := answer(question, query, limit):
        case Card():
            return listing.listed(question, 1, [found.entry])
        case Listing():
            return listing.listed(question, found.total, found.entries)


_USAGE = Usage(("a1b2c3d", "#1234"), "one commit: its files and areas, what became of it, and where it shipped")
VERB = ReadingVerb(VerbWords("card", (_USAGE,)), answer, listing.or_listing(cards.card), data, may_be_shared=True)
