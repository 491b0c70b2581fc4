"""`notes`: what a release or any range brought, ready to paste."""

from dataclasses import replace

from bot.core.errors import QuestionError
from bot.core.language.verb_words import Usage, VerbWords
from bot.core.query.query import LAST_RELEASE, RELEASE_BEFORE, Query, only
from bot.core.reports.note_sections import Notes
from bot.core.reports.results import Listing
from bot.render import answers, markdown
from bot.render import notes as messages
from bot.render.blocks import Json, as_text
from bot.render.wording import Wording
from bot.services.asking.question import Question
from bot.services.history.release_notes import notes
from bot.services.verbs import listing
from bot.services.verbs.commit_data import commit_data
from bot.services.verbs.verb import ReadingVerb


def answer(question: Question, query: Query, limit: int) -> Notes | Listing:
    """They are complete, whatever the limit."""
    if query.is_of_some:
        raise QuestionError("Notes have every change of a release, a range or a time, so they take no count or order.")
    typed = question.typed
    if query.as_markdown:  # the form passes from the words to the buttons, so that one of them can change it
        typed = replace(typed, text=question.understood(replace(query, as_markdown=False)), as_markdown=True)
    if not query.has_period:
        query = replace(query, filter=(*query.filter, only("range", f"{RELEASE_BEFORE}..{LAST_RELEASE}")))
    filters, window = [query.filter], query.window
    if found := question.find(filters, window):
        return notes(question.scope, typed, question.restated(filters, window), filters, found)
    return listing.nothing(question, filters, window)


def document(wording: Wording, found: Notes | Listing, as_markdown: bool) -> str:
    match found:
        case Notes():
            return messages.document(wording, found, as_markdown)
        case Listing():
            said = as_text(answers.listing(wording, found))
            return markdown.paragraphs(said) if as_markdown else said


def data(question: Question, query: Query, limit: int) -> Json:
    covered = found.covered if isinstance(found := answer(question, query, limit), Notes) else []
    scope, zone = question.scope, question.asker.zone
    return {
        "total": len(covered),
        "commits": [commit_data(scope, entry, zone) | {"section": section} for section, entry in covered[:limit]],
    }


_USAGE = Usage(("notes {area} in v1.1.0", "notes since last release"), "release notes, complete and ready to paste")
_SPELLINGS = ("notes", "release notes", "relnotes", "draft release notes", "draft the release notes")
VERB = ReadingVerb(
    VerbWords("notes", (_USAGE,), _SPELLINGS),
    answer,
    listing.or_listing(messages.notes),
    data,
    may_be_shared=True,
    document=document,
)
