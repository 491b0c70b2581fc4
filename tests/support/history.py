"""A store filled with made-up commits, and questions put to it without Slack."""

import json
from contextlib import contextmanager
from zoneinfo import ZoneInfo

from bot.core.commits.commit import Commit, Identity
from bot.core.commits.records import parse_records
from bot.core.query.typed_question import TypedQuestion
from bot.render.wording import Wording
from bot.services.asking.question import Asker, open_question
from bot.services.history import entries
from bot.services.history.references import lookup
from bot.services.history.scope import Scope
from bot.services.intake import ingest
from bot.services.subscriptions import routing
from bot.services.verbs import table

NOW = 1_769_601_600  # Wednesday 28 January 2026, 12:00 UTC
DAY = 86_400


def commit(title, *paths, body="", author=("Ada Quill", "ada@example.org")):
    return Commit("ab" * 20, ("cd" * 20,), Identity(*author), f"{title}\n\n{body}", paths, NOW, repo="quill")


def store(context, *records, repo="quill", announce=False):
    ingest.ingest(context, [ingest.Shipment(repo, parse_records(json.dumps(records).encode()))], announce)
    if announce:
        routing.route_all(context)


@contextmanager
def asked(context, text, now=NOW, zone="UTC", repos=None, **asker):
    """The question and its query."""
    with context.reading() as history:
        who = Asker(ZoneInfo(zone), repos is not None, as_of=now, **asker)
        context = context if repos is None else context.showing(repos)
        question = open_question(context, history, who, TypedQuestion(text), table.WORDS)
        yield question, question.parse(question.words)


def ask(context, text, limit=100_000, **options):
    """The verb's answer, before it is worded."""
    with asked(context, text, **options) as (question, query):
        return table.reading_verb_of(query).answer(question, query, limit)


def reply_to(context, text, limit=10, **options):
    """The message that Slack would show."""
    with asked(context, text, **options) as (question, query):
        return table.reading_verb_of(query).reply(Wording(context.config), question, query, limit)


def titles(context, text, **options):
    return [entry.commit.title for entry in ask(context, text, **options).entries]


def announcements(context, shas, filters, now=NOW):
    """These commits as a channel that follows the filters is told of them."""
    with context.reading() as history:
        scope = Scope(context, history, as_of=now)
        return entries.announcements(
            scope, {lookup(scope.history, scope.hosts, sha)[0].id: None for sha in shas}, filters
        )
