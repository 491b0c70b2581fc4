"""The table of verbs, against the parser that reads it."""

import json
from zoneinfo import ZoneInfo

import pytest

from bot.core.language.keywords import RESERVED_NAMES
from bot.core.language.verb_words import VerbWords
from bot.core.query.query import only
from bot.core.query.typed_question import TypedQuestion
from bot.services.asking.question import Asker, open_question
from bot.services.context import Context
from bot.services.verbs import table
from bot.services.verbs.verb import ReadingVerb
from tests.support.bot import make_config
from tests.support.history import NOW, asked, reply_to, store
from tests.support.records import record

SPELLINGS = [(spelling, verb) for verb in table.VERBS for spelling in verb.words.spellings]


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    areas = [{"name": "Gossip", "prefixes": ["cpu"]}]
    with Context.open(make_config(tmp_path_factory.mktemp("table"), repo={"areas": areas})) as opened:
        store(opened, record("Tile loops (#1)", "cpu/a.c", when=NOW - 60))
        yield opened


def test_no_two_verbs_share_a_name_or_a_spelling():
    assert len({verb.name for verb in table.WORDS}) == len(table.WORDS)
    assert len(dict(SPELLINGS)) == len(SPELLINGS) and set(RESERVED_NAMES) <= dict(SPELLINGS).keys()


@pytest.mark.parametrize(("spelling", "verb"), SPELLINGS, ids=dict(SPELLINGS))
def test_each_spelling_reaches_its_verb(context, spelling, verb):
    with asked(context, spelling.upper()) as (_, query):
        assert table.verb_of(query) is verb


@pytest.mark.parametrize("text", ["tile", "#1", "who cpu/", "digest", "areas", "status", "help"])
def test_a_reading_verb_has_a_message_and_data(context, text):
    with asked(context, text) as (question, query):
        assert isinstance(table.verb_of(query), ReadingVerb)
        assert json.loads(json.dumps(table.data(question, query, 10)))
    assert reply_to(context, text)["blocks"]


@pytest.mark.parametrize(
    ("text", "verb", "clauses"),
    [
        ("rumours tile", "gossip", (only("text", "tile"),)),
        ("spill the beans tile", "gossip", (only("text", "tile"),)),
        ("gossip", "list", (only("area", "Gossip"),)),
    ],
)
def test_a_new_verb_is_parsed_but_an_area_keeps_its_name(context, text, verb, clauses):
    verbs = (*table.WORDS, VerbWords("gossip", (), ("gossip", "rumours", "spill the beans")))
    with context.reading() as history:
        question = open_question(context, history, Asker(ZoneInfo("UTC")), TypedQuestion(text), verbs)
        query = question.parse(question.words)
    assert (query.verb, query.filter) == (verb, clauses)
