import pytest

from bot.core.errors import QuestionError
from bot.core.language.verb_words import VerbWords
from bot.core.query.query import only
from bot.core.query.timespans import Window
from bot.core.query.typed_question import TypedQuestion
from bot.services.asking.question import Asker, open_question
from bot.services.verbs import table
from tests.support.history import DAY, NOW, store
from tests.support.records import record

VERBS = (*table.WORDS, VerbWords("probe", (), ("probe",), takes_free_text=True))
GOOD, BAD = "1111abc", "2222abc"
LOG = 'FAILED at 2026-01-01: not "equal"\n' * 1000


@pytest.fixture
def read(context):
    store(context, *(record("Tile 2d loops", "cpu/a.c", when=NOW - DAY, sha=sha + "0" * 33) for sha in (GOOD, BAD)))

    def read(text):
        with context.reading() as history:
            asker = Asker(context.config.zone, as_of=NOW)
            question = open_question(context, history, asker, TypedQuestion(text), VERBS)
            query = question.parse(question.words)
            return query, question.understood(query)

    return read


@pytest.mark.parametrize(
    ("text", "span", "days", "free_text"),
    [
        (f"probe good {GOOD} bad {BAD} cpu is slow, no idea why", f"{GOOD}..{BAD}", None, "cpu is slow, no idea why"),
        (f"probe bad {BAD} good {GOOD}", f"{GOOD}..{BAD}", None, ""),
        (f"Probe {GOOD}..{BAD} bad results", f"{GOOD}..{BAD}", None, "bad results"),
        ("probe 3d: crash in a.c:12", None, 3, "crash in a.c:12"),
        ("probe 2d convolution is wrong in the last 2 days", None, 2, "2d convolution is wrong in the"),
        ("probe hangs... since the upgrade to 1.2", None, None, "hangs... since the upgrade to 1.2"),
        (f"probe last 3d ```{LOG}```", None, 3, LOG.strip()),
    ],
    ids=range(7),
)
def test_only_a_time_or_range_is_read(read, text, span, days, free_text):
    query, understood = read(text)
    assert (query.verb, query.filter, query.free_text) == ("probe", (only("range", span),) if span else (), free_text)
    assert query.window == Window(days and NOW - days * DAY) and read(understood)[0] == query


def test_too_long_a_text_is_refused(read):
    with pytest.raises(QuestionError, match="40,000"):
        read("probe " + "x" * 40_001)
