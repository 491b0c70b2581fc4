import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.commits.commit import Identity
from bot.core.errors import QuestionError
from bot.core.language.keywords import QUERY_WORDS
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.card import Card
from bot.core.reports.results import Help
from bot.core.reports.status_report import Status
from bot.render.blocks import as_text
from bot.services.asking.question import Asker, open_question
from bot.services.context import Context
from bot.services.intake import sync
from bot.services.verbs import table, vetting
from tests.support.bot import URL, make_config
from tests.support.history import DAY, NOW, ask, asked, reply_to, store, titles
from tests.support.records import record
from tests.support.repository import Repository

RAVI = "Ravi Rao <ravi@example.org>"
DMA, TILING, DOCS, BUMP, TIDY, CJK = TITLES = [
    "[ROCDL] Enable DMA by default (#10)",
    "Fix llvm::cast in tiling for C++20 (#11)",
    "Explain the status page",
    "Bump zlib from 1.2 to 1.3",
    "Tidy. NFC",
    "修复内存泄漏",
]


@pytest.fixture
def context(context):
    store(
        context,
        record(
            DMA,
            "gpu/amd/ROCDLPrefetchCopySharedMemoryToRegistersPass.cpp",
            "gpu/amd/test/gfx950.mlir",
            when=NOW - 20 * DAY,
            sha="abc1234" + "0" * 33,
        ),
        record(TILING, "cpu/Tiling.cpp", "setup.py", body="Use linalg.generic.", when=NOW - 8 * DAY, author=RAVI),
        record(DOCS, "docs/cpu/status.md", when=NOW - 3 * DAY, author="Ravi Rao <12+rrao@users.noreply.github.com>"),
        record(BUMP, "cpu/deps.txt", when=NOW - 2 * DAY, author="dependabot[bot] <bot@example.org>"),
        record(TIDY, "gpu/amd/a_b.c", "cpu/a%b.c", when=NOW - DAY),
        record(CJK, "docs/Größe.md", when=NOW - 3600, author="Zoë Müller <zoe@example.org>"),
    )
    return context


ANSWERS = {
    "": TITLES,
    "AMD": [DMA, TIDY],
    "what changed in rocdl, CPU in the past 3 days?": [BUMP, TIDY],
    "rocdl: 2d": [TIDY],
    "7d cpu no bots": [TIDY],
    "cpu no nfc no integrates": [TILING],
    "amd not test/": [TIDY],
    "amd -test/": [TIDY],
    "/cpu": [TILING, BUMP, TIDY],
    "cpu/": [TILING, DOCS, BUMP, TIDY],
    "`rocdlprefetch*`": [DMA],
    "<http://setup.py|setup.py>": [TILING],
    "linalg.generic": [TILING],
    "a_b.c": [TIDY],
    "cpu/a_b.c": [],
    "*.md": [DOCS, CJK],
    "prefetch": [DMA],
    "prefetchcopy": [DMA],
    "sharedmemorytoregisters": [DMA],
    "last 3 commits in amd": [DMA, TIDY],
    "cpu no nfc, integrates": [TILING],
    "by zoe, ravi": [TILING, DOCS, CJK],
    "today or yesterday": [TIDY, CJK],
    "crash on subscribe": [],
    "after #11 amd": [DMA, TIDY],
    "GFX950": [DMA],
    "gfx95": [],
    "“dma BY default” amd": [DMA],
    '"default by DMA"': [],
    "llvm::cast": [TILING],
    "c++": [TILING],
    "page status": [DOCS],
    "内存": [CJK],
    "GRÖSSE": [CJK],
    "dma or tiling": [DMA, TILING],
    "by ravi": [TILING, DOCS],
    "by Ravi Rao cpu": [TILING],
    "@rrao": [TILING, DOCS],
    "by zoe or ravi": [TILING, DOCS, CJK],
    "not by ada no bots": [TILING, DOCS, CJK],
    "mine": [DMA, TIDY],
    "by <@U1|ravi>": [TILING, DOCS],
    "repo:QUILL yesterday": [TIDY],
    "#10 #11": [DMA, TILING],
    "x'; DROP TABLE commits; --": [],
}


def test_questions(context):
    asker = {"identity": Identity("A", "ada@example.org"), "mentioned": {"U1": Identity("Ravi Rao", "")}}
    assert {text: titles(context, text, **asker)[::-1] for text in ANSWERS} == ANSWERS


def test_days_are_the_askers(context):
    assert titles(context, "today", zone="Pacific/Kiritimati") == [CJK]
    assert titles(context, "today", zone="Pacific/Kiritimati", now=NOW - DAY) == [TIDY]
    assert titles(context, "today", zone="Pacific/Auckland", now=NOW - 3601) == [TIDY]


def test_one_commit_by_any_of_its_names(context):
    names = [
        "ABC1234",
        "#10",
        "PR 10",
        "was 10 reverted?",
        "why #10",
        f"<{URL}/pull/10/files>",
        f"{URL}/commit/abc1234",
    ]
    cards = [ask(context, name) for name in names]
    assert all(isinstance(card, Card) and card.entry.commit.title == DMA for card in cards)
    assert ask(context, "https://github.com/other/quill/pull/10").total == 0


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [
        ("rodcl lsat 7d", "ROCDL last 7d"),
        ("by rav", "by ravi"),
        ("Prefet", "*Prefet*"),
        ("hlep", "help"),
        ("zzz", None),
    ],
)
def test_typos(context, text, suggestion):
    answer = ask(context, text)
    assert (answer.total, answer.suggestion) == (0, suggestion) and answer.unmatched


def test_an_empty_answer_offers_the_last_match(context):
    assert ask(context, "dma 7d").last_match.title == DMA
    assert "The last match landed on 27 Jan" in as_text(reply_to(context, "amd today"))
    assert "The last match before then landed on 8 Jan" in as_text(reply_to(context, "amd last week"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("summarize the last 5 commits", TITLES[:0:-1]),
        ("catch me up on the last 5 commits", TITLES[:0:-1]),
        ("digest cpu oldest 1", [TILING]),
    ],
)
def test_a_digest_drops_no_count(context, text, expected):
    assert titles(context, text) == expected
    with asked(context, text) as (question, query):
        assert [each["title"] for each in table.data(question, query, 10)["commits"]] == expected


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("earliest contributors to cpu", "I left out “earliest”"),
        ("#10 last 5", "I left out “last 5”"),
        ("#10 #11 oldest first", "I left out “oldest first”"),
        ("which release first had #10", DMA),
        ('"a, in b" or "c or by d"', "“a, in b” or “c or by d” · "),
        ("by ravi or ada", "by Ravi Rao or Ada Quill · "),
        ("cpu or by ada", "CPU or by Ada Quill · "),
        ("cpu since 2030-01-01", "CPU · since 1 Jan 2030 00:00 (UTC) · "),
    ],
)
def test_an_answer_opens_with_how_the_question_was_taken(context, text, opening):
    assert as_text(reply_to(context, text)).startswith(opening)


@pytest.mark.parametrize("text", ["subscribe reverted", "subscribe still reverted", "subscribe cpu still reverted"])
def test_what_is_known_only_in_hindsight_cannot_be_followed(context, text):
    with asked(context, text) as (question, query), pytest.raises(QuestionError, match="reverted yet"):
        vetting.refuse_the_impossible(question, query)


@pytest.mark.parametrize(("period", "said"), [("last 7d", "Landed Thu, reverted Fri"), ("last 12d", "Landed 22 Jan,")])
def test_a_digest_of_over_a_week_gives_dates_and_not_weekdays(context, period, said):
    change = record("Add ink", "ink.c", when=NOW - 6 * DAY)
    body = f"This reverts commit {change['commit']}."
    store(context, change, record('Revert "Add ink"', "ink.c", body=body, when=NOW - 5 * DAY))
    assert said in as_text(reply_to(context, f"digest {period}"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("v1..v2", "v1"),
        ("a...b", "a...b"),
        ("since whenever", "whenever"),
        ("since last release", "no release"),
        ("in may or july", "july"),
        ("repo:nope", "nope"),
        ("amd by", "needs a name"),
        ("amd not", "needs something"),
        ("notes largest last 30d", "no count or order"),
        ("x" * 501, "500"),
    ],
)
def test_what_cannot_be_answered_is_named(context, text, words):
    with pytest.raises(QuestionError, match=words):
        ask(context, text)


def test_a_verb_is_a_word_in_company(context):
    assert isinstance(ask(context, "status"), Status) and isinstance(ask(context, "help subscribe"), Help)


def test_a_search_that_runs_too_long_is_stopped(context):
    with context.reading(seconds=-1) as history, pytest.raises(QuestionError, match="too long"):
        question = open_question(
            context, history, Asker(context.config.zone), TypedQuestion('"dma by default"'), table.WORDS
        )
        table.data(question, question.parse(question.words), 10)


def test_who_weighs_recent_work_and_leaves_out_bots(context):
    store(
        context,
        *(record(f"Old {n}", "cpu/a.c", when=NOW - 900 * DAY, author="Old Hand <o@example.org>") for n in range(9)),
    )
    people = [(person.name, person.commits) for person in ask(context, "who knows cpu").people]
    assert people == [("Ada Quill", 1), ("Ravi Rao", 1), ("Old Hand", 9)]


_examples = [
    word for verb in table.WORDS for usage in verb.usage for example in usage.examples for word in example.split()
]
_odd = [
    "\udcff",
    '"',
    "..",
    "/",
    "*",
    "[",
    "]",
    "#",
    "<@U1>",
    "@",
    ":",
    "repo:",
    "or",
    "not",
    "9" * 30 + "d",
    "0001-01-01",
    "9999-12-31",
]
_words = st.sampled_from([*sorted(QUERY_WORDS), *_examples, *_odd * 5]) | st.text(max_size=6)


@settings(max_examples=400)
@given(st.lists(st.tuples(_words, st.sampled_from([" ", " ", ""])).map("".join), max_size=6).map("".join))
def test_no_text_crashes_or_reaches_sql(context, text):
    try:
        assert as_text(reply_to(context, text))
    except QuestionError as error:
        assert str(error)
    assert ask(context, "").total == len(TITLES)


def test_ranges_releases_and_branches_go_by_ancestry(tmp_path, database_url):
    git = Repository(tmp_path / "git")
    first = git.commit("First", "a", when=NOW - 9 * DAY)
    git.git("tag", "v1.0.0")
    git.git("checkout", "-qb", "release/1.0")
    git.commit("Backport", "b", when=NOW - 2 * DAY)
    git.git("tag", "v1.0.1")
    git.git("checkout", "-qb", "side", first)
    side = git.commit("Side", "c", when=NOW - 30 * DAY)
    git.git("checkout", "-q", "main")
    second = git.commit("Second", "d", when=NOW - 8 * DAY)
    git.merge("Bring the side (#5)", "side", when=NOW - 7 * DAY)
    git.git("tag", "v1.1.0")
    git.git("tag", "v2.0.0rc1")
    git.git("tag", "beta-2.0")
    git.commit("Third", "e", when=NOW - DAY)
    config = make_config(tmp_path, repo={"git": "git", "branches": ["main", "release/*"]}, database=database_url)
    with Context.open(config) as context:
        sync.sync(context, config.repos[0], sync.open_source(config, config.repos[0]), since=0)
        expected = {
            "v1.0.0..v1.1.0": ["Side", "Second"],
            "between 1.0 and 1.1": ["Side", "Second"],
            "v1.1.0..v1.0.1": ["Backport"],
            f"{second[:7]}..HEAD": ["Third", "Side"],
            "since last release": ["Third"],
            "since v2.0.0rc1": ["Third"],
            "since v1.0.0 branch:release/*": ["Backport"],
            "in v1.1.0": ["Side", "Second"],
            "not in v1.1.0": ["Third", "Backport"],
            "last release": ["Side", "Second"],
            "before the last release": ["Side", "Second", "First"],
            "branch:release/* since last release": [],
            "not branch:main": ["Backport"],
        }
        assert {text: titles(context, text) for text in expected} == expected
        assert [ask(context, sha).release for sha in (first, side, "#5")] == ["v1.0.0", "v1.1.0", "v1.1.0"]
        shipping = ask(context, "is #5 in v2.0.0rc1").entry.shipping
        assert (shipping.release, shipping.has_it) == ("v2.0.0rc1", True)
        assert ask(context, "#5 branch:release/*").total == 0
        shipping = ask(context, f"is {side[:7]} in 1.0.1?").entry.shipping
        assert (shipping.release, shipping.has_it) == ("v1.0.1", False)
